import subprocess
import sys

import pytest

from mcpglue_cli.plugins.runtime import limits
from tests.gateway.peers import Failure
from tests.plugins.models import ANSWER, MAIN, Model, definition, returning
from tests.servers.launch import text_of

CHANGED = "notifications/tools/list_changed"


def test_plugins_are_off_whatever_a_declaration_file_says(project):
    (project.root / ".mcp.json").write_text('{"plugins": true, "mcpServers": {}}')
    peer = project.serve()
    assert peer.tools() == []
    with pytest.raises(Failure, match="Unknown tool"):
        peer.call("glue_define", definition())


def test_without_the_extra_it_says_what_to_install(project):
    code = f"import sys; sys.modules['pydantic_monty'] = None; {MAIN}"
    command = [sys.executable, "-c", code, "serve", "--plugins", "-C", project.root]
    done = subprocess.run(command, input="", capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert "with its extra: mcpglue[plugins]" in done.stderr


def test_define_runs_nothing_and_a_refused_one_uses_no_id(model):
    model.peer.refusal("glue_define", definition("def answer(:"))
    plugin = model.define("log('ran')\nBROKEN = [1][len('ab')]\n" + ANSWER, "log")
    (own,) = model.data("glue_inspect_self", plugin=plugin)["plugins"]
    assert (plugin, own["state"], own["output"], own["failures"]) == ("demo-1", "defined", "", [])
    assert "is not running" in model.peer.refusal("demo-1__answer")
    assert "IndexError" in model.peer.refusal("glue_run", {"plugin": plugin})
    assert model.data("glue_inspect_self", plugin=plugin)["plugins"][0]["output"] == "Log:\nran"


@pytest.mark.parametrize("way", ["stdio-legacy", "stdio-modern", "http-legacy"])
def test_tools_are_announced_and_withdrawn(project, way):
    model = Model(project.serve("--plugins", way=way))
    model.peer.listen()
    plugin = model.start(ANSWER + "def _helper(): ...\n")
    model.peer.wait_for(CHANGED)
    assert model.plugin_tools() == ["demo-1__answer"]
    for _ in range(2):
        assert model.data("glue_stop", plugin=plugin)["state"] == "stopped"
    model.peer.wait_for(CHANGED, 2)
    assert model.plugin_tools() == []
    assert "is not running" in model.peer.refusal("glue_call", {"tool": "demo-1__answer"})
    model.data("glue_run", plugin=plugin)
    assert model.peer.text("glue_call", {"tool": "demo-1__answer"}) == "42"
    model.data("glue_undefine", plugin=plugin)
    assert len(model.peer.wait_for(CHANGED, 4)) == 4
    assert model.plugin_tools() == [] and model.data("glue_inspect_self") == {"plugins": []}
    assert model.define() == "demo-2"


def test_the_wrong_mode_is_refused_with_the_right_one(shared_model):
    model, plugin = shared_model, shared_model.define()
    assert '"mode": "run"' in model.peer.refusal("glue_run", {"plugin": plugin, "mode": "update"})
    model.data("glue_run", plugin=plugin)
    model.define(returning(43), plugin=plugin)
    assert '"mode": "update"' in model.peer.refusal("glue_run", {"plugin": plugin})
    assert model.peer.text(f"{plugin}__answer") == "42"
    model.data("glue_run", plugin=plugin, mode="update")
    assert model.peer.text(f"{plugin}__answer") == "43"
    model.data("glue_run", plugin=plugin, package="pkg-1", mode="update")
    assert model.peer.text(f"{plugin}__answer") == "42"
    assert model.states(plugin) == ["running", "stopped"]


def test_a_failure_names_the_current_and_the_attempted_package(shared_model):
    model, plugin = shared_model, shared_model.start()
    model.define("BROKEN = int('x')\n" + ANSWER, plugin=plugin)
    error = model.peer.refusal("glue_run", {"plugin": plugin, "mode": "update"})
    assert error.endswith("Current package: pkg-1 (still serving). Attempted package: pkg-2.")
    assert model.states(plugin) == ["running", "failed"]
    error = model.peer.refusal("glue_define", definition("(", plugin=plugin))
    assert error.endswith("Current package: pkg-1 (still serving).")


def test_a_stop_overtakes_a_start_that_is_under_way(model):
    plugin = model.define("import time\ntime.sleep(2)\n" + ANSWER)
    starting = model.peer.send("tools/call", {"name": "glue_run", "arguments": {"plugin": plugin}})
    model.data("glue_stop", plugin=plugin)
    assert "overtaken" in text_of(model.peer.result(starting))
    assert model.plugin_tools() == []


def test_a_tool_takes_its_description_and_schema_from_the_function(shared_model):
    code = (
        'def described(word: str, most: int = 3):\n    """Count it."""\n    return [word, most]\n'
        "def bare(): return 1\n"
    )
    plugin = shared_model.start(code)
    tools = {tool["name"]: tool for tool in shared_model.peer.request("tools/list")["tools"]}
    assert tools[f"{plugin}__described"] == {
        "name": f"{plugin}__described",
        "description": "Count it.",
        "inputSchema": {
            "type": "object",
            "properties": {"word": {"type": "string"}, "most": {"type": "integer", "default": 3}},
            "required": ["word"],
            "additionalProperties": False,
        },
    }
    assert tools[f"{plugin}__bare"]["description"] == "To be tested."
    assert "Did you mean 'word'?" in shared_model.peer.refusal(f"{plugin}__described", {"wrd": ""})


@pytest.mark.parametrize("function", ["long_" * 12, "计数"])
def test_a_name_that_clients_would_refuse_is_shortened(shared_model, function):
    plugin = shared_model.start(f"def {function}(): return 1")
    (name,) = [name for name in shared_model.plugin_tools() if name.startswith(f"{plugin}__")]
    assert len(name) <= 50 and name.isascii()
    assert shared_model.peer.text(name) == "1"
    assert shared_model.peer.text("glue_call", {"tool": f"{plugin}__{function}"}) == "1"


def test_no_state_outlives_a_call(shared_model):
    plugin = shared_model.start("SEEN = []\ndef answer():\n    SEEN.append(1)\n    return SEEN")
    assert [shared_model.peer.text(f"{plugin}__answer") for _ in range(2)] == ["[1]", "[1]"]


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"prefix": "ab"}, "3 to 6 lower-case letters"),
        ({"prefix": "toolong"}, "3 to 6 lower-case letters"),
        ({"prefix": "Demo"}, "3 to 6 lower-case letters"),
        ({"prefix": "abc\n"}, "3 to 6 lower-case letters"),
        ({"prefix": None}, "either prefix or plugin"),
        ({"name": " "}, "the name is empty"),
        ({"purpose": None}, "needs purpose"),
        ({"code": 3}, "code cannot be 3"),
        ({"inject": "fs"}, 'inject cannot be "fs"'),
        ({"inject": ["fs_read"]}, 'Name the service: "fs"'),
        ({"inject": ["mcp:db"]}, "there is no service 'mcp:db'"),
        ({"approved": True}, "has no argument 'approved'"),
        ({"prefix": None, "plugin": "none-1"}, "you have no plugin 'none-1'"),
        ({"code": "#" * (limits.CODE_CHARACTERS + 1)}, "PLUGIN_LIMIT: the code is longer"),
        ({"view": "x" * (limits.VIEW_CHARACTERS + 1)}, "PLUGIN_LIMIT: the view is longer"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_definition_is_explained(shared_model, fields, said):
    assert said in shared_model.peer.refusal("glue_define", {**definition(), **fields})


def test_glue_call_reaches_only_plugins(shared_model):
    refusal = shared_model.peer.refusal("glue_call", {"tool": "glue_define"})
    assert "is not of the form <plugin>__<function>" in refusal
