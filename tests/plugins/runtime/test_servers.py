"""`mcp_call` goes through the same filters and gate as the model's own calls."""

import json
import sys

import pytest

from tests.plugins.models import ANSWER, MAIN, Model, deciding, definition, returning
from tests.servers.launch import wait_until

ECHO = returning("mcp_call('db', 'echo', {'text': 'hello'})['text']")


def calls(project):
    return [event["params"]["name"] for event in project.received("db", method="tools/call")]


def test_inspection_shows_the_mounted_servers_without_their_excluded_tools(project):
    project.trust(**{"my db": project.server("db", excludeTools=["crash"])})
    model = Model(project.serve("--plugins"))
    overview = model.peer.text("glue_inspect_list")
    assert "- mcp:my db: echo, whoami" in overview and "crash" not in overview
    schema = model.peer.text("glue_inspect_query", {"topic": "mcp:my db", "tool": "echo"})
    assert json.loads(schema.split("\n")[-1]) == {
        "name": "echo",
        "description": "Return the text.",
        "inputSchema": {"type": "object", "properties": {"text": {"type": "string"}}},
    }
    everything = model.peer.text("glue_inspect_query")
    assert '"name": "whoami"' in everything and "crash" not in everything
    assert "Did you mean 'limits'?" in model.peer.refusal("glue_inspect_query", {"topic": "limit"})
    assert model.value(ECHO.replace("'db'", "'my db'"), "mcp:my db") == "hello"


def test_an_excluded_tool_is_refused_and_the_next_call_works(project):
    project.trust(db=project.server("db", excludeTools=["crash"]))
    model = Model(project.serve("--plugins"))
    assert "TOOL_EXCLUDED" in model.failure(returning("mcp_call('db', 'crash')"), "mcp:db")
    assert model.value(ECHO, "mcp:db") == "hello"
    assert calls(project) == ["echo"]


def test_only_an_injected_and_granted_server_is_reached(project):
    project.declare(**{name: project.server(name) for name in ("db", "wiki", "mail")})
    project.run("allow", "--server", "db", "--server", "wiki", "--all-tools")
    model = Model(project.serve("--plugins"))
    code = "def answer(server: str): return mcp_call(server, 'echo')"
    assert "PLUGIN_NOT_INJECTED" in model.failure(code, "mcp:wiki", server="db")
    assert "no service 'mcp:mail'" in model.peer.refusal(
        "glue_define", definition(code, "mcp:mail")
    )
    assert calls(project) == []


@pytest.mark.parametrize("way", ["stdio-legacy", "http-modern"])
def test_the_user_is_asked_at_the_gate(project, way):
    project.allow(db=project.server("db"))
    model = Model(project.serve("--plugins", way=way, answer=deciding("deny")))
    assert "the user denied it" in model.failure(ECHO, "mcp:db")
    assert calls(project) == []
    model.peer.answer = deciding("once")
    assert model.value(ECHO, "mcp:db") == "hello"
    assert calls(project) == ["echo"] and len(model.peer.questions) == 2


def test_where_nobody_can_be_asked_the_call_is_refused(project):
    project.allow(db=project.server("db"))
    refusal = Model(project.serve("--plugins")).failure(ECHO, "mcp:db")
    assert "mcpglue allow --server db --tool echo" in refusal and calls(project) == []


def test_a_slow_server_is_given_up_and_not_called_again(project):
    sooner = "from mcpglue_cli.plugins.runtime import limits; limits.SERVICE_SECONDS = 0.2"
    project.program = [sys.executable, "-c", f"{sooner}; {MAIN}"]
    project.trust(db=project.server("db"))
    code = returning("mcp_call('db', 'sleep', {'seconds': 600})")
    failure = Model(project.serve("--plugins")).failure(code, "mcp:db")
    assert "timed out after 0.2 s" in failure and "No timeout lifts" in failure
    assert wait_until(lambda: calls(project)) == ["sleep"]


def test_a_servers_own_words_are_not_taken_for_a_timeout(project):
    project.trust(db=project.server("db"))
    code = returning("mcp_call('db', 'fail', {'text': 'CALL_TIMEOUT is not set'})")
    assert "Act on that message" in Model(project.serve("--plugins")).failure(code, "mcp:db")


def test_top_level_code_cannot_replay_a_tool_call(project):
    project.trust(db=project.server("db"))
    model = Model(project.serve("--plugins"))
    plugin = model.define("mcp_call('db', 'echo')\n" + ANSWER, "mcp:db")
    assert "into the tool's function" in model.peer.refusal("glue_run", {"plugin": plugin})
    assert calls(project) == []


def test_a_failing_tool_raises_and_a_loop_of_calls_is_cut_off(project):
    project.trust(db=project.server("db"))
    code = (
        "def answer():\n    while True:\n"
        "        try: mcp_call('db', 'fail')\n        except RuntimeError: pass"
    )
    assert "may use mcp_call 200 times" in Model(project.serve("--plugins")).failure(code, "mcp:db")
    assert calls(project) == ["fail"] * 200


def test_a_tool_is_also_called_by_the_name_that_the_model_sees(project):
    project.trust(db=project.server("db", excludeTools=["crash"]), wiki=project.server("wiki"))
    model = Model(project.serve("--plugins"))
    assert model.value(ECHO.replace("'echo'", "'db__echo'"), "mcp:db") == "hello"
    assert "TOOL_EXCLUDED" in model.failure(returning("mcp_call('db', 'db__crash')"), "mcp:db")
    assert "Unknown tool" in model.failure(returning("mcp_call('db', 'wiki__echo')"), "mcp:db")
    assert calls(project) == ["echo"] and not project.received("wiki", method="tools/call")


def test_the_question_names_the_plugin_that_calls(project):
    project.allow(db=project.server("db"))
    model = Model(project.serve("--plugins", answer=deciding("once")))
    model.value(ECHO, "mcp:db")
    model.peer.text("db__echo")
    by_plugin, direct = (question["params"]["message"] for question in model.peer.questions)
    assert by_plugin.startswith("Let the plugin demo-1 call the tool 'echo' of the server 'db'?")
    assert direct.startswith("Call the tool 'echo' of the server 'db'?")
