"""The store answers for a server that is slow or has not been started, and `--lazy` stops it."""

import json

import pytest

from tests.servers.launch import is_running, wait_until

CHANGED = "notifications/tools/list_changed"


def starts(project, name):
    return [event["pid"] for event in project.received(name, event="start")]


def states(project):
    (session,) = json.loads(project.run("status", "--json").stdout)["sessions"]
    return {server["server"]: server["state"] for server in session["servers"]}


def remember(project):
    """One session, which lasts until the store has every list."""
    client = project.serve()
    tools = client.tools()
    for method in ("prompts/list", "resources/list", "resources/templates/list"):
        client.request(method)
    project.process.terminate()
    project.process.wait()
    return tools


@pytest.mark.parametrize("way", ["stdio-legacy", "http-modern"])
def test_lazy_lists_without_starting_and_starts_only_what_is_called(project, way):
    project.trust(a=project.server("a", "--instructions", "Advice."), b=project.server("b"))
    tools = remember(project)
    client = project.serve("--lazy", way=way)
    assert client.tools() == tools
    assert "Advice." in client.introduction["instructions"]
    assert client.request("prompts/list")["prompts"]
    assert client.request("resources/list")["resources"]
    assert states(project) == {"a": "idle", "b": "idle"}
    assert client.text("a__echo", {"text": "hi"}) == "hi"
    assert (len(starts(project, "a")), len(starts(project, "b"))) == (2, 1)
    assert not client.heard(CHANGED)


def test_an_idle_server_stops_but_not_with_a_call_or_a_subscription_open(project):
    project.declare(**{name: project.server(name) for name in "abc"})
    project.configure('trust_mode = "all"\n[limits]\nidle_seconds = 0.3')
    client = project.serve("--lazy")
    tools = client.tools()
    client.listen("mcpglue://b/note://b")
    gate = project.home / "gate"
    call = client.send("tools/call", {"name": "c__wait_for", "arguments": {"path": str(gate)}})
    wait_until(lambda: project.received("c", method="tools/call"))
    client.text("a__echo", {"text": "hi"})
    wait_until(lambda: not is_running(starts(project, "a")[-1]))
    assert states(project) == {"a": "idle", "b": "connected", "c": "connected"}
    gate.touch()
    assert not client.result(call).get("isError")
    client.request("resources/unsubscribe", {"uri": "mcpglue://b/note://b"})
    wait_until(lambda: not any(is_running(starts(project, name)[-1]) for name in "bc"))
    assert set(tools) <= set(client.tools())
    assert client.text("a__echo", {"text": "again"}) == "again"


def test_a_slow_server_with_a_record_is_listed_and_a_call_waits_for_it(project):
    (gate := project.home / "gate").touch()
    project.trust(a=project.server("a", "--wait-for", gate))
    tools = remember(project)
    gate.unlink()
    client = project.serve()
    assert client.tools() == tools
    call = client.send("tools/call", {"name": "a__echo", "arguments": {"text": "hi"}})
    assert states(project) == {"a": "connecting"}
    gate.touch()
    assert client.result(call)["content"][0]["text"] == "hi"


def test_lazy_does_not_wait_long_for_an_unknown_server_and_nor_does_the_next_session(project):
    gate = project.home / "gate"

    project.configure('trust_mode = "all"\n[limits]\nstartup_seconds = 600')
    project.declare(a=project.server("a", "--wait-for", gate))
    assert project.serve("--lazy").tools() == []
    project.process.terminate()
    project.process.wait()
    client = project.serve()
    assert client.tools() == []
    gate.touch()
    client.wait_for(CHANGED)
    assert "a__echo" in client.tools()


def test_a_record_grants_nothing_and_is_for_one_declaration(project):
    project.allow(a=project.server("a", "--tools", "echo"))
    assert remember(project) == ["a__echo"]
    project.run("allow", "--revoke", "--server", "a")
    client = project.serve("--lazy")
    assert client.tools() == []
    assert "unauthorized" in client.refusal("a__echo")
    project.allow(a=project.server("a", "--tools", "whoami"))
    wait_until(lambda: client.tools() == ["a__whoami"])
    assert len(starts(project, "a")) == 2


def test_a_damaged_record_is_ignored(project):
    project.trust(a=project.server("a", "--tools", "echo"))
    remember(project)
    (record,) = (project.home / "state" / "catalogues").glob("*/*")
    record.write_bytes(record.read_bytes().replace(b'"echo"', b'"ohce"'))
    client = project.serve("--lazy")
    wait_until(lambda: client.tools() == ["a__echo"])


def test_a_stored_value_is_read_only_when_its_server_is_woken(project, tmp_path):
    ran = tmp_path / "ran"
    project.trust(a=project.server("a", env={"TOKEN": "${KEPT_TOKEN}"}))
    project.run("env", "set", "KEPT_TOKEN", "--command", f"echo >> {ran}; echo a-value")
    tools = remember(project)
    client = project.serve("--lazy")
    assert (client.tools(), ran.read_text()) == (tools, "\n")
    assert client.text("a__getenv", {"name": "TOKEN"}) == '["a-value"]'
    assert ran.read_text() == "\n\n"
