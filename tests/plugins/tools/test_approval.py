"""A package with a view waits for the user, and its view's errors come back to the model."""

import json
import os
import pty
import signal
import subprocess
import threading

import pytest

from mcpglue_cli.cli.main import run
from mcpglue_cli.supervisor.control import registry
from tests.gateway.peers import Failure
from tests.gateway.projects import MCPGLUE
from tests.plugins.models import VIEW, Model, deciding, returning, texts
from tests.servers.launch import PATIENCE, wait_until


def waiting(project):
    return json.loads(project.run("approve", "--json").stdout)["requests"]


def read(model, plugin, package):
    uri = f"ui://mcpglue/plugins/{plugin}/{package}"
    return model.peer.request("resources/read", {"uri": uri})["contents"][0]


def notices(model):
    return texts(model.peer.call("glue_inspect_query", {"topic": "log"}))[1:]


def test_it_waits_while_the_old_version_serves_until_a_terminal_approves(project, model):
    plugin = model.start()
    model.define(returning(43), plugin=plugin, view="<p>\x1b[2J[bold]a view</p>")
    receipt = model.data("glue_run", plugin=plugin, mode="update")
    request = receipt["request"]
    assert receipt["state"] == "awaiting-approval"
    assert f"mcpglue approve {request} -C {project.root}" in receipt["message"]
    assert model.data("glue_run", plugin=plugin, mode="update")["request"] == request
    assert model.peer.text(f"{plugin}__answer") == "42"
    with pytest.raises(Failure, match="not found"):
        read(model, plugin, "pkg-2")

    shown = project.run("approve").stdout
    assert "2 |     return 43" in shown and "1 | <p>\\x1b[2J[bold]a view</p>" in shown
    assert model.states(plugin) == ["running", "awaiting-approval"]
    assert "Approved demo-1 pkg-2. It is running." in project.run("approve", request).stdout
    value, notice = texts(model.peer.call(f"{plugin}__answer"))
    assert value == "43" and notice.startswith("The user approved demo-1 pkg-2.")
    assert notices(model) == []
    assert "APPROVAL_NOT_FOUND" in project.run("approve", request, status=1).stderr

    model.start(plugin=plugin, view=VIEW)
    assert model.states(plugin) == ["stopped", "running", "awaiting-approval"]


def test_later_versions_are_approved_for_that_plugin_alone(project, model):
    plugin = model.start(view=VIEW)
    project.run("approve", plugin, "--future")
    model.start(plugin=plugin, view="<p>another</p>")
    assert model.states(plugin) == ["stopped", "running"]
    assert read(model, plugin, "pkg-1")["text"].endswith(VIEW)
    assert model.states(model.start(view=VIEW)) == ["awaiting-approval"]


def test_a_refusal_reaches_the_model_with_a_servers_result(project):
    project.trust(db=project.server("db"))
    model = Model(project.serve("--plugins"))
    plugin = model.start(view=VIEW)
    project.run("approve", plugin, "--reject")
    said, notice = texts(model.peer.call("db__echo", {"text": "hello"}))
    assert said == "hello" and notice.startswith("The user refused demo-1 pkg-1.")
    assert model.states(plugin) == ["rejected"]


@pytest.mark.parametrize(
    ("typed", "status", "state"), [("y", 0, "running"), ("", 1, "awaiting-approval")]
)
def test_on_a_terminal_it_asks_first(project, model, typed, status, state):
    plugin = model.start(view=VIEW)
    keyboard, terminal = pty.openpty()
    project.callback(os.close, keyboard)
    project.callback(os.close, terminal)
    os.write(keyboard, f"{typed}\n".encode())
    command = [*MCPGLUE, "approve", plugin, "-C", project.root]
    done = subprocess.run(
        command, stdin=terminal, stdout=terminal, env=project.environment, timeout=PATIENCE
    )
    assert (done.returncode, model.states(plugin)) == (status, [state])


def test_a_suspended_gateway_does_not_hide_anothers_requests(project, model, monkeypatch, capsys):
    suspended = project.process
    Model(project.serve("--plugins")).start(view=VIEW)
    monkeypatch.setenv("MCPGLUE_HOME", str(project.home))
    monkeypatch.setattr(registry, "ANSWER_SECONDS", 3)
    suspended.send_signal(signal.SIGSTOP)
    project.callback(suspended.send_signal, signal.SIGCONT)
    assert run(["approve", "-C", str(project.root)]) == 0
    out, err = capsys.readouterr()
    assert "demo-1 pkg-1 waits" in out and f"(pid {suspended.pid}) did not answer" in err


@pytest.mark.parametrize("ending", ["glue_stop", "glue_undefine", "another version"])
def test_a_request_is_withdrawn(project, model, ending):
    plugin = model.start(view=VIEW)
    if ending == "another version":
        model.define(plugin=plugin)
    model.data(ending if ending.startswith("glue") else "glue_run", plugin=plugin)
    assert waiting(project) == []


@pytest.mark.parametrize("way", ["stdio-legacy", "http-modern"])
def test_only_an_explicit_yes_in_the_form_approves(project, way):
    model = Model(project.serve("--plugins", way=way, answer=deciding("once")))
    for action, decision, state in [
        ("accept", "once", "running"),
        ("accept", "deny", "rejected"),
        ("decline", "once", "rejected"),
        ("cancel", "once", "awaiting-approval"),
        ("accept", "yes", "awaiting-approval"),
        ("accept", ["once"], "awaiting-approval"),
    ]:
        answer = {"action": action, "content": {"decision": decision}}
        model.peer.answer = lambda method, params, answer=answer: answer
        result = model.peer.call("glue_run", {"plugin": model.define(view=VIEW)})
        assert result["structuredContent"]["state"] == state
        assert result.get("isError", False) == (state == "rejected")
    model.peer.answer = deciding("always")
    plugin, asked = model.start(view=VIEW), len(model.peer.questions)
    model.start(plugin=plugin, view=VIEW)
    assert model.states(plugin) == ["stopped", "running"] and len(model.peer.questions) == asked


def test_the_form_is_in_the_users_language(project):
    project.environment["LANGUAGE"] = "zh_CN"
    model = Model(project.serve("--plugins", answer=deciding("once")))
    assert model.states(model.start(view=VIEW)) == ["running"]
    message = model.peer.questions[0]["params"]["message"]
    assert message.startswith("显示模型为插件 demo-1 pkg-1 编写的视图吗？")
    assert "\n代码：\n| " in message and "\n视图：\n| " in message


def test_a_terminal_can_decide_while_the_form_is_open(project):
    closed = threading.Event()
    project.callback(closed.set)
    model = Model(project.serve("--plugins", answer=lambda *question: closed.wait()))
    arguments = {"plugin": model.define(view=VIEW)}
    call = model.peer.send("tools/call", {"name": "glue_run", "arguments": arguments})
    wait_until(lambda: model.peer.questions)
    project.run("approve", arguments["plugin"])
    assert model.peer.result(call)["structuredContent"]["state"] == "running"
    model.peer.wait_for("notifications/cancelled")


def test_a_view_has_no_network_and_cannot_use_the_models_tools(project):
    model = Model(project.serve("--plugins", answer=deciding("once")))
    plugin = model.start(view=VIEW)
    page = read(model, plugin, "pkg-1")
    assert not any(page["_meta"]["ui"]["csp"].values()) and "default-src 'none'" in page["text"]
    (listed,) = model.peer.request("resources/list")["resources"]
    assert listed["uri"] == page["uri"]
    tools = model.peer.request("tools/list")["tools"]
    for_views = [t["name"] for t in tools if "app" in t["_meta"]["ui"].get("visibility", ["app"])]
    assert for_views == ["glue_view", f"{plugin}__answer"]
    model.data("glue_stop", plugin=plugin)
    assert "glue_view" not in model.peer.tools()
    with pytest.raises(Failure, match="not found"):
        read(model, plugin, "pkg-1")


def test_a_views_error_is_told_once_to_the_model_and_never_to_the_view(project):
    model = Model(project.serve("--plugins", answer=deciding("once")))
    version = {"plugin": model.start(view="<script>\nboom()\n</script>"), "package": "pkg-1"}
    error = {**version, "error": "boom is not defined", "line": 2, "column": 1}
    for _ in range(3):
        assert texts(model.peer.call("glue_view", error)) == ["Reported."]
    assert texts(model.peer.call("glue_view", {**version, "function": "answer"})) == ["42"]
    (notice,) = notices(model)
    assert "boom is not defined" in notice and "2 | boom()" in notice
    assert notice.endswith("Attempted package: pkg-1. (3 times)")
    model.peer.call("glue_view", error)
    assert notices(model) == []
    assert model.data("glue_inspect_self")["plugins"][0]["failures"][0]["times"] == 4
