"""`serve --search`: three tools, behind which every rule still judges the inner one."""

import json

import pytest

from tests.gateway.peers import WAYS, Failure
from tests.servers.launch import text_of, wait_until

THREE = ["glue_search", "glue_describe", "glue_call"]


def names(client, tool, **arguments):
    result = client.call(tool, arguments)
    assert json.loads(text_of(result)) == result["structuredContent"]
    return [each["name"] for each in result["structuredContent"]["tools"]]


def calls(project):
    return [call["params"]["name"] for call in project.received("db", method="tools/call")]


@pytest.mark.parametrize("way", [WAYS[0], WAYS[-1]])
def test_a_model_finds_describes_and_calls_a_tool(project, way):
    forecast = {"name": "forecast", "description": "查询天气\n\nMore.", "inputSchema": {}}
    project.trust(db=project.server("db"), **{"天气": project.listing("sky", [forecast])})
    client = project.serve("--search", way=way)
    listed = client.request("tools/list")["tools"]
    assert [tool["name"] for tool in listed] == THREE
    (found,) = names(client, "glue_search", query="明天的天气")
    assert f"The servers: db, {found.partition('__')[0]}." in listed[0]["description"]
    assert client.call("glue_describe", {"server": "天气"})["structuredContent"] == {
        "tools": [{"name": found, "description": "查询天气"}]
    }
    assert len(names(client, "glue_search", query="db", limit=None)) == 5
    assert names(client, "glue_search", query="echo db", limit=1.0) == ["db__echo"]
    (echo,) = client.call("glue_describe", {"tools": ["db__echo"]})["structuredContent"]["tools"]
    assert list(echo["inputSchema"]["properties"]) == ["text"]
    assert client.text("glue_call", {"tool": "db__echo", "arguments": {"text": "hi"}}) == "hi"
    progress = {"tool": "db__progress", "arguments": {"steps": 2}}
    client.call("glue_call", progress, _meta={"progressToken": "p"})
    client.wait_for("notifications/progress", 2)


def test_the_filter_and_the_gate_judge_the_inner_tool(project):
    for_views = json.dumps([{"name": "paint", "_meta": {"ui": {"visibility": ["app"]}}}])
    options = ("--tools", "echo,fail,whoami", "--extra-tools", for_views)
    project.allow(db=project.server("db", *options, excludeTools=["fail"]))
    project.run("allow", "--server", "db", "--tool", "echo", "--tool", "paint")
    views = {"extensions": {"io.modelcontextprotocol/ui": {}}}
    client = project.serve("--search", capabilities=views)
    admitted = ["db__echo", "db__whoami"]
    assert names(client, "glue_describe") == names(client, "glue_describe", server="db") == admitted
    assert names(client, "glue_search", query="fail paint") == []
    assert "no tool db__fail" in client.refusal("glue_describe", {"tools": ["db__fail"]})
    assert "TOOL_EXCLUDED" in client.refusal("glue_call", {"tool": "db__fail"})
    assert "--tool whoami" in client.refusal("glue_call", {"tool": "db__whoami"})
    for name in ("db__paint", "paint"):
        assert "only its server's views" in client.refusal("glue_call", {"tool": name})
    client.text("glue_call", {"tool": "db__echo"})
    assert calls(project) == ["echo"]


def test_the_user_is_asked_about_the_inner_tool(project):
    project.allow(db=project.server("db"))
    once = {"action": "accept", "content": {"decision": "once"}}
    client = project.serve("--search", way="stdio-modern", answer=lambda *_: once)
    assert client.text("glue_call", {"tool": "db__echo", "arguments": {"text": "hi"}}) == "hi"
    question = client.questions[0]["params"]["message"]
    assert question == "Call the tool 'echo' of the server 'db'?\n\"text\": \"hi\""


def test_mistakes_and_changes_are_told_to_the_model(project):
    project.trust(db=project.server("db"), dead=project.server("dead", "--exit-at-start", 3))
    client = project.serve("--search")
    for tool, arguments, said in [
        ("glue_search", {}, "glue_search needs query"),
        (
            "glue_search",
            {"query": "a", "limit": True},
            'limit cannot be true. Pass a value that fits {"type": "integer"',
        ),
        ("glue_describe", {"tools": [1]}, "tools[0] cannot be 1"),
        ("glue_describe", {"server": "dbb"}, "Did you mean 'db'?"),
        ("glue_describe", {"server": "dead"}, "exited with status 3"),
        ("glue_describe", {"tools": ["db__ecko"]}, "Try db__echo."),
        ("glue_call", {"tool": "db__echo", "text": "hi"}, "has no argument 'text'"),
        ("glue_call", {"tool": "db__echo", "arguments": "{}"}, 'arguments cannot be "{}"'),
        ("glue_call", {"tool": "db__ecko"}, "Did you mean db__echo?"),
        ("glue_call", {"tool": "glue_call"}, "Unknown tool"),
    ]:
        assert said in client.refusal(tool, arguments)
    assert calls(project) == []
    error = {"code": -32042, "message": "its own"}
    with pytest.raises(Failure, match="its own"):
        client.call("glue_call", {"tool": "db__error", "arguments": {"error": error}})
    assert names(client, "glue_search", query="zebra") == []
    client.text("glue_call", {"tool": "db__add_tool", "arguments": {"name": "zebra"}})
    wait_until(lambda: names(client, "glue_search", query="zebra") == ["db__zebra"])


def test_one_glue_call_serves_servers_and_plugins(project):
    project.trust(db=project.server("db"))
    client = project.serve("--search", "--plugins")
    listed = client.tools()
    assert (listed[:3], listed.count("glue_call"), "db__echo" in listed) == (THREE, 1, False)
    code = "def double(n: int):\n    return 2 * n\n"
    definition = {"name": "n", "purpose": "p", "prefix": "calc", "code": code}
    plugin = client.call("glue_define", definition)["structuredContent"]["plugin"]
    client.text("glue_run", {"plugin": plugin})
    assert client.text("glue_call", {"tool": f"{plugin}__double", "arguments": {"n": 4}}) == "8"
    assert client.text("glue_call", {"tool": "db__echo", "arguments": {"text": "hi"}}) == "hi"
    stop = {"tool": "glue_stop", "arguments": {"plugin": plugin}}
    assert "Unknown tool" in client.refusal("glue_call", stop)


def test_the_lock_and_the_log_judge_the_inner_tool_of_a_lazy_server(project):
    project.trust(db=project.server("db", "--tools", "echo,add_tool"))
    project.run("lock")
    client = project.serve("--search", "--lazy")
    assert names(client, "glue_search", query="echo") == ["db__echo"]
    assert len(project.received("db", method="initialize")) == 1
    client.text("glue_call", {"tool": "db__add_tool", "arguments": {"name": "zebra"}})
    wait_until(lambda: "mcpglue lock" in client.refusal("glue_call", {"tool": "db__zebra"}))
    assert names(client, "glue_search", query="zebra") == []
    assert "no tool db__zebra" in client.refusal("glue_describe", {"tools": ["db__zebra"]})
    assert calls(project) == ["add_tool"]
    project.refusals(1)  # A session gathers its lines for a moment.
    logged = map(json.loads, project.run("log", "--json").stdout.splitlines())
    outcomes = {(each["tool"], each["outcome"]) for each in logged}
    assert {("add_tool", "ok"), ("zebra", "refused")} <= outcomes
