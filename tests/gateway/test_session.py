"""The gateway as a session: what it starts, how it bears failures, and how it ends."""

import json
import os
import shlex
import signal
import threading

import pytest

from tests.gateway.peers import Failure, StdioPeer
from tests.gateway.projects import MCPGLUE
from tests.servers.launch import PATIENCE, is_running, listening, text_of, wait_until


def test_only_granted_servers_start_and_naming_one_grants_nothing(project):
    project.declare(a=project.server("a", "--tools", "echo"), b=project.server("b"))
    project.run("allow", "--server", "a")
    assert project.serve().tools() == ["a__echo"]
    narrowed = project.serve("--server", "b")
    assert narrowed.tools() == []
    assert "mcpglue allow" in narrowed.refusal("b__echo")
    assert not project.received("b")
    project.run("allow", "--server", "b")
    narrowed.wait_for("notifications/tools/list_changed")
    assert {name[:3] for name in narrowed.tools()} == {"b__"}


def test_wrong_usage_is_refused_with_nothing_on_stdout(project):
    project.trust(a=project.server("a"), b=project.server("b"))
    assert project.run("serve", "--no-prefix", status=2).stdout == ""
    assert (
        project.run("serve", "--no-prefix", "--server", "a", "--server", "b", status=2).stdout == ""
    )
    assert project.run("serve", "--server", "c", status=1).stdout == ""
    assert not project.received("a")


def test_status_and_control_reach_it(project):
    project.trust(a=project.server("a"))
    client = project.serve()
    client.tools()
    (session,) = json.loads(project.run("status", "--json").stdout)["sessions"]
    assert (session["kind"], session["pid"]) == ("serve", project.process.pid)
    project.run("control", "disconnect", "--server", "a")
    client.wait_for("notifications/tools/list_changed")
    assert client.tools() == []
    assert "disconnected" in client.refusal("a__echo")


def test_the_first_list_waits_for_a_starting_server_but_calls_to_others_do_not(project):
    gate = project.home / "go"
    project.trust(slow=project.server("slow", "--wait-for", gate), quick=project.server("quick"))
    client = StdioPeer(project.start(), era="modern")
    listing, early = client.send("tools/list"), client.send("tools/call", {"name": "slow__echo"})
    assert client.text("quick__echo", {"text": "hi"}) == "hi"
    gate.touch()
    assert "slow__echo" in [tool["name"] for tool in client.result(listing)["tools"]]
    assert not client.result(early).get("isError")


def test_a_server_that_never_starts_is_waited_for_only_until_its_deadline(project):
    mute = project.server("mute", "--mute")
    (project.root / ".codex").mkdir()
    (project.root / ".codex/config.toml").write_text(
        f"[mcp_servers.mute]\ncommand = {json.dumps(mute['command'])}\n"
        f"args = {json.dumps(mute['args'])}\nstartup_timeout_sec = 0.3\n"
    )
    project.trust(ok=project.server("ok", "--tools", "echo"))
    client = project.serve()
    assert client.tools() == ["ok__echo"]
    assert "STARTUP_TIMEOUT" in client.refusal("mute__echo")


def test_a_call_is_held_to_the_declared_timeout_else_to_the_setting(project):
    project.declare(a=project.server("a", timeout=200), b=project.server("b"))
    project.configure('trust_mode = "all"\n[limits]\ncall_seconds = 0.3')
    client = project.serve()
    assert "after 0.2 s" in client.refusal("a__sleep", {"seconds": 600})
    assert "after 0.3 s" in client.refusal("b__sleep", {"seconds": 600})
    assert len(project.received("a", event="start")) == 1


def test_a_dead_server_says_why_and_when_and_comes_back(project):
    project.trust(a=project.server("a"))
    client = project.serve()
    ids = [client.send("tools/call", {"name": "a__crash", "arguments": {"status": 7}})]
    assert "status 7" in text_of(client.result(ids[0]))
    text = client.refusal("a__echo")
    assert "status 7" in text and "retry" in text
    wait_until(lambda: not client.call("a__echo").get("isError"))
    names = [call["params"]["name"] for call in project.received("a", method="tools/call")]
    assert names == ["crash", "echo"]


def test_a_forgotten_http_session_is_opened_again_without_a_replay(project):
    with listening("--record", project.home / "web.jsonl") as server:
        project.trust(web={"type": "http", "url": server.url()})
        client = project.serve()
        client.text("web__whoami")
        server.order("/forget")
        assert "SESSION_EXPIRED" in client.refusal("web__fail")
        wait_until(lambda: not client.call("web__echo").get("isError"))
    names = [call["params"]["name"] for call in project.received("web", method="tools/call")]
    assert names == ["whoami", "echo"]


def test_a_required_server_blocks_calls_only_while_it_is_selected_and_down(project):
    project.declare(ok=project.server("ok"), core={"command": "no-such-program", "required": True})
    project.run("allow", "--server", "ok", "--all-tools")
    client = project.serve()
    pid = json.loads(client.text("ok__whoami"))["pid"]
    project.run("allow", "--server", "core")
    wait_until(lambda: client.call("ok__echo").get("isError"))
    text = client.refusal("ok__echo")
    assert all(word in text for word in ("REQUIRED_SERVER_DOWN", "core", "no-such-program"))
    project.run("control", "disconnect", "--server", "core")
    assert json.loads(client.text("ok__whoami"))["pid"] == pid


@pytest.mark.parametrize("way", ["stdio-legacy", "http-modern"])
def test_200_calls_at_once_each_get_their_own_answer_while_one_server_is_killed(project, way):
    project.trust(**{name: project.server(name) for name in "abcd"})
    client = project.serve(way=way)
    ids = {}
    for number in range(200):
        name = "abcd"[number % 4]
        arguments = {"seconds": 600 if name == "d" else number % 7 / 20, "text": str(number)}
        ids[number] = client.send("tools/call", {"name": f"{name}__sleep", "arguments": arguments})
    wait_until(lambda: len(project.received("d", method="tools/call")) == 50)
    os.kill(project.received("d", event="start")[-1]["pid"], signal.SIGKILL)
    for number, id in ids.items():
        result = client.result(id)
        if number % 4 == 3:
            assert result["isError"] and "SIGKILL" in text_of(result)
        else:
            assert text_of(result) == str(number)
    assert len(project.received("d", method="tools/call")) == 50


def test_noise_is_noted_with_secrets_masked_and_large_replies_pass(project):
    project.environment["DEMO_KEY"] = "canary-0f-the-test"
    noise = ("--stdout", "ready!\n\n42\n", "--stderr", "using $K\n")
    project.trust(a=project.server("a", *noise, env={"K": "${DEMO_KEY}"}))
    client = project.serve()
    assert len(client.text("a__big", {"size": 20_000_000})) == 20_000_000
    assert client.text("a__getenv", {"name": "MCPGLUE_TOKEN"}) == "[null]"
    wait_until(lambda: "ready!" in project.stderr.read_text())
    assert "using ****" in project.stderr.read_text()


def test_servers_are_offered_only_what_the_client_can_do(project):
    project.trust(a=project.server("a"))
    client = project.serve(capabilities={"sampling": {}, "tasks": {}})
    assert json.loads(client.text("a__whoami"))["capabilities"] == {"roots": {}, "sampling": {}}
    question = {"method": "elicitation/create", "params": {}}
    assert json.loads(client.text("a__ask", question)) == {"action": "decline"}


def test_bad_input_is_answered_and_the_next_request_works(project):
    client = StdioPeer(project.start())
    with pytest.raises(Failure, match="initialize"):
        client.tools()
    for line, code in [(b"{oops", -32700), (b"[]", -32600), (b"\xff\x00", -32700)]:
        client.write(line)
        with pytest.raises(Failure) as caught:
            client.result(None)
        assert caught.value.error["code"] == code
    assert client.introduce().tools() == []


def test_requests_from_a_file_are_answered_before_it_ends(project):
    params = {"protocolVersion": "2024-11-05", "capabilities": {}}
    requests = project.home / "requests"
    requests.write_text(
        json.dumps({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params})
    )
    with requests.open() as file:
        response = json.loads(project.run("serve", stdin=file).stdout)
    assert (response["id"], response["result"]["protocolVersion"]) == (0, "2024-11-05")


def test_the_gateways_own_declaration_is_not_started(project):
    hidden = project.root / "gateway.sh"
    hidden.write_text(f"echo >> launches; exec {shlex.join(MCPGLUE)} serve")
    project.trust(
        a=project.server("a", "--tools", "echo"),
        plain={"command": "mcpglue", "args": ["serve"]},
        launched={"command": "uvx", "args": ["mcpglue@1", "serve", "-C", "${workspaceFolder}"]},
        hidden={"command": "sh", "args": [hidden.name]},
    )
    assert project.serve().tools() == ["a__echo"]
    (session,) = [
        session
        for session in json.loads(project.run("status", "--json").stdout)["sessions"]
        if session["pid"] == project.process.pid
    ]
    assert [server["server"] for server in session["servers"]] == ["a", "hidden"]
    assert len(project.received("a", event="start")) == 1
    assert (project.root / "launches").read_text() == "\n"


@pytest.mark.parametrize("ending", ["input", "SIGTERM", "SIGINT", "SIGHUP", "SIGKILL"])
def test_no_process_outlives_it(project, ending):
    project.allow(a=project.server("a", "--grandchild", "group"))
    client = project.serve(answer=lambda method, params: threading.Event().wait())
    client.send("tools/call", {"name": "a__echo"})
    wait_until(lambda: client.questions)
    if ending == "input":
        project.process.stdin.close()
    else:
        project.process.send_signal(getattr(signal, ending))
    assert project.process.wait(PATIENCE) == (-9 if ending == "SIGKILL" else 0)
    started = project.received("a")[0]
    if ending == "SIGKILL":
        wait_until(lambda: not is_running(started["grandchild"]))
    assert not is_running(started["pid"]) and not is_running(started["grandchild"])


def test_a_closed_output_ends_it(project):
    process = project.start()
    process.stdout.close()
    process.stdin.write(b'{"jsonrpc":"2.0","id":1,"method":"ping"}\n')
    process.stdin.flush()
    assert process.wait(PATIENCE) == 0


def test_nesting_is_passed_up_to_the_limit_and_refused_past_it(project):
    def nested(depth):
        return json.loads("[" * depth + "]" * depth)

    project.trust(a=project.server("a"))
    client = project.serve()
    # The message, its params, the arguments and the result make four levels more.
    assert client.call("a__reply", {"result": {"x": nested(252)}}) == {"x": nested(252)}
    with pytest.raises(Failure, match="256 deep"):
        client.call("a__reply", {"result": {"x": nested(253)}})


def test_no_part_of_a_forwarded_log_message_holds_a_secret(project):
    project.environment |= {"DEMO_KEY": "canary-0f-the-test", "DEMO_PIN": "73110945"}
    env = {"K": "${DEMO_KEY}", "P": "${DEMO_PIN}", "D": "${UNSET_TOKEN:-default-canary}"}
    project.trust(a=project.server("a", env=env))
    client = project.serve()
    client.request("logging/setLevel", {"level": "info"})
    data = {"pin": 73110945, "default": "default-canary", "count": 7}
    params = {"level": "error", "logger": "canary-0f-the-test", "data": data}
    client.text("a__announce", {"method": "notifications/message", "params": params})
    assert client.wait_for("notifications/message") == [
        {"level": "error", "logger": "****", "data": {"pin": "****", "default": "****", "count": 7}}
    ]
