"""Filters first, then grants, then the user's explicit yes."""

import json
import shlex
import sys
import threading
import time

import pytest

from tests.gateway.peers import WAYS, Failure
from tests.servers.launch import text_of, wait_until


def decide(decision):
    return {"action": "accept", "content": {"decision": decision}}


def saying(*answers):
    remaining = iter(answers)
    return lambda method, params: next(remaining)


def calls(project, name="db"):
    return [call["params"]["name"] for call in project.received(name, method="tools/call")]


def test_an_excluded_tool_is_hidden_and_refused_even_when_trusted(project):
    filters = {"includeTools": ["echo", "announce", "fail"], "excludeTools": ["fail"]}
    project.trust(db=project.server("db", "--page-size", 1, **filters))
    client = project.serve(answer=saying())
    assert client.tools() == ["db__echo", "db__announce"]
    for tool in ("fail", "whoami"):
        assert "TOOL_EXCLUDED" in client.refusal(f"db__{tool}")
    assert client.text("db__echo", {"text": "hi"}) == "hi"
    assert (calls(project), client.questions) == (["echo"], [])


def test_a_tool_that_appears_later_is_filtered_too(project):
    project.trust(db=project.server("db", "--tools", "add_tool", excludeTools=["bad"]))
    client = project.serve()
    client.tools()
    for name in ("bad", "good"):
        client.text("db__add_tool", {"name": name})
    client.wait_for("notifications/tools/list_changed")
    assert client.tools() == ["db__add_tool", "db__good"]


@pytest.mark.parametrize("way", WAYS)
def test_only_an_explicit_yes_passes_and_only_once(project, way):
    refusals = [decide("deny"), decide("yes"), decide(["once"]), {"action": "accept"}, {}]
    refusals += [{**decide("once"), "action": action} for action in ("decline", "cancel")]
    project.allow(db=project.server("db"))
    client = project.serve(way=way, answer=saying(decide("once"), *refusals))
    assert client.text("db__echo", {"text": "hello \x1b"}) == "hello \x1b"
    for _ in refusals:
        assert "TOOL_REFUSED" in client.refusal("db__echo", {"text": "hello \x1b"})
    assert calls(project) == ["echo"]
    form = client.questions[0]["params"]
    assert all(word in form["message"] for word in ("'db'", "'echo'", r"hello \u001b"))
    (field,) = form["requestedSchema"]["properties"].items()
    assert (field[0], field[1]["enum"]) == ("decision", ["once", "always", "deny"])


def test_the_question_is_in_the_users_language_and_what_programs_read_is_not(project):
    project.allow(db=project.server("db"))
    project.environment["LANGUAGE"] = "zh_CN"
    client = project.serve(answer=saying(decide("once"), decide("deny")))
    assert client.text("db__echo", {"text": "{tool}"}) == "{tool}"
    form = client.questions[0]["params"]
    assert form["message"] == """调用服务器 'db' 的工具 'echo' 吗？\n"text": "{tool}\""""
    field = form["requestedSchema"]["properties"]["decision"]
    assert (field["title"], field["enum"]) == ("决定", ["once", "always", "deny"])
    assert "the user denied it" in client.refusal("db__whoami")


def test_always_is_stored_and_lapses_with_the_fingerprint(project):
    project.allow(db=project.server("db"))
    client = project.serve(answer=saying(decide("always"), decide("deny")))
    assert [client.text("db__echo", {"text": text}) for text in "ab"] == ["a", "b"]
    client.refusal("db__whoami")
    assert project.serve().text("db__echo", {"text": "c"}) == "c"
    project.allow(db=project.server("db", "--instructions", "changed"))
    assert "TOOL_NEEDS_APPROVAL" in project.serve().refusal("db__echo")


def test_a_client_that_cannot_be_asked_gets_a_command_that_works_at_once(project):
    project.declare(".gemini/settings.json", **{"my db": project.server("db", trust=True)})
    project.run("allow", "--all")
    client = project.serve(capabilities={"elicitation": {"url": {}}})
    echo = client.tools()[0]
    command = shlex.split(client.refusal(echo).partition("mcpglue allow")[2].split("\n")[0])
    project.run("allow", *command)
    assert client.text(echo, {"text": "hi"}) == "hi"
    assert client.questions == []


def test_unattended_calls_can_be_let_through_but_a_person_is_still_asked(project):
    project.allow(db=project.server("db", excludeTools=["fail"]))
    project.configure('unattended_tools = "allow"')
    unattended = project.serve()
    assert unattended.text("db__echo", {"text": "hi"}) == "hi"
    assert "TOOL_EXCLUDED" in unattended.refusal("db__fail")
    assert "TOOL_REFUSED" in project.serve(answer=saying(decide("deny"))).refusal("db__echo")


def test_all_tools_lapses_when_the_filter_widens(project):
    project.allow(db=project.server("db", includeTools=["echo"]))
    project.run("allow", "--server", "db", "--all-tools")
    client = project.serve()
    assert (client.tools(), client.text("db__echo", {"text": "hi"})) == (["db__echo"], "hi")
    project.declare(db=project.server("db"))
    client.wait_for("notifications/tools/list_changed")
    assert "TOOL_NEEDS_APPROVAL" in client.refusal("db__whoami")


@pytest.mark.parametrize("way", ["stdio-modern", "http-modern"])
def test_an_answer_is_good_for_one_call_with_those_arguments(project, way):
    project.allow(db=project.server("db"))
    client = project.serve(way=way, answer=saying())

    def send(text, **more):
        params = {"name": "db__echo", "arguments": {"text": text}, **more}
        return client.result(client.send("tools/call", params))

    question = send("safe")
    answers = dict.fromkeys(question["inputRequests"], decide("once"))
    assert send("safe", inputResponses=answers)["resultType"] == "input_required"
    approval = {"inputResponses": answers, "requestState": question["requestState"]}
    with pytest.raises(Failure, match="another call"):
        send("other", **approval)
    assert text_of(send("safe", **approval)) == "safe"
    with pytest.raises(Failure, match="used"):
        send("safe", **approval)
    assert calls(project) == ["echo"]


@pytest.mark.parametrize("way", ["stdio-legacy", "stdio-modern"])
def test_the_gate_and_then_the_server_ask_and_neither_counts_against_the_timeout(project, way):
    def slowly(method, params):
        time.sleep(1.2)
        return decide("once")

    project.allow(db=project.server("db", timeout=1000))
    client = project.serve(way=way, answer=slowly)
    answer = client.text("db__ask", {"method": "elicitation/create", "params": {"message": "?"}})
    assert (json.loads(answer), len(client.questions)) == (decide("once"), 2)


@pytest.mark.parametrize("change", [{"excludeTools": ["echo"]}, {"env": {"MODE": "other"}}])
def test_a_yes_does_not_outlive_a_change_made_while_the_user_thinks(project, change):
    changed = threading.Event()

    def answer(method, params):
        changed.wait()
        return decide("always")

    project.allow(db=project.server("db"))
    client = project.serve(answer=answer)
    id = client.send("tools/call", {"name": "db__echo"})
    wait_until(lambda: client.questions)
    project.allow(db=project.server("db", **change))
    project.run("control", "reload")
    changed.set()
    assert client.result(id)["isError"]
    assert calls(project) == []


def test_cancelling_a_call_withdraws_its_question(project):
    project.allow(db=project.server("db"))
    client = project.serve(answer=lambda method, params: threading.Event().wait())
    id = client.send("tools/call", {"name": "db__echo"})
    wait_until(lambda: client.questions)
    client.cancel(id)
    assert client.wait_for("notifications/cancelled") == [{"requestId": client.questions[0]["id"]}]
    assert calls(project) == []


def test_a_client_that_fails_to_show_the_question_gets_the_command(project):
    def fail(method, params):
        raise Failure({"code": -32601, "message": "No forms here"})

    project.allow(db=project.server("db"))
    text = project.serve(answer=fail).refusal("db__echo")
    assert "No forms here" in text and "mcpglue allow --server db --tool echo" in text
    assert calls(project) == []


@pytest.mark.parametrize("way", ["stdio-legacy", "stdio-modern"])
def test_silence_is_a_refusal_and_a_late_yes_changes_nothing(project, way):
    def late(method, params):
        time.sleep(1)
        return decide("always")

    impatient = "from mcpglue_cli.gateway.frontend import request; request.ANSWER_SECONDS = 0.5"
    project.program = [
        sys.executable,
        "-c",
        f"{impatient}; import mcpglue_cli.cli.main as m; m.main()",
    ]
    project.allow(db=project.server("db"))
    client = project.serve(way=way, answer=late)
    written, write = [], client.write
    client.write = lambda message: (write(message), written.append(message))
    assert "No answer came" in client.refusal("db__echo")
    wait_until(lambda: "always" in str(written))
    # The gateway reads in order, so it has the late yes before this call. Stored, it would pass.
    client.answer = saying(decide("deny"))
    assert "denied" in client.refusal("db__echo")
    assert calls(project) == []


def test_a_revocation_holds_for_the_very_next_call(project):
    project.allow(db=project.server("db"))
    project.run("allow", "--server", "db", "--tool", "echo")
    client = project.serve(answer=saying(decide("deny")))
    grants = project.home / "grants.json"
    assert client.text("db__echo", {"text": "hi"}) == "hi"
    grants.unlink()
    client.refusal("db__echo", {"text": "hi"})
    assert calls(project) == ["echo"]


@pytest.mark.parametrize("slip", [{"args": "no list"}, {"command": ""}])
def test_the_filter_of_an_invalid_copy_still_holds(project, slip):
    server = project.server("db", "--tools", "echo,fail")
    project.trust(db=server)
    project.declare(".gemini/settings.json", db={**server, "excludeTools": ["fail"], **slip})
    assert project.serve().tools() == ["db__echo"]
