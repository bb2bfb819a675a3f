"""The tools that `[tool_limits]` says Claude Code loses are those that it does lose."""

import json

from mcpglue_cli.client_view.tool_limits import ListedTools, unusable_tools
from mcpglue_cli.declarations.entry import ToolFilter
from mcpglue_cli.declarations.preset_loading import builtin_presets
from tests.gateway.projects import Project
from tests.interop.real_starts import ALL_AT_ONCE, CLAUDE_TURN, start
from tests.servers.launch import recorded

EITHER = [{"properties": {key: {"type": "string"}}, "required": [key]} for key in "ab"]
SCHEMAS = {
    "fine": {"properties": {"type": {"type": ["string", "null"], "default": {"type": "x"}}}},
    "any_of": {"anyOf": EITHER},
    "one_of": {"oneOf": EITHER},
    "all_of": {"allOf": EITHER},
    "odd": {"properties": {"a b[0]": {"type": "string"}}},
    "long_parameter": {"properties": {"p" * 65: {"type": "string"}}},
    "odd_within": {"properties": {"a": {"type": "object", "properties": {"a b": {}}}}},
    "invalid": {"properties": {"a": {"type": "array", "items": {"type": "str"}}}},
    "x" * 119: {},
    "y" * 120: {},
}


def test_claude_code_loses_what_is_predicted(tmp_path, node_modules):
    tools = [
        {"name": name, "description": "A tool.", "inputSchema": {"type": "object", **schema}}
        for name, schema in SCHEMAS.items()
    ]
    with Project(tmp_path) as project:
        project.declare(db=project.listing("db", tools))
    (tmp_path / "call.json").write_text(json.dumps({"ending": "none", "arguments": {}}))
    start(CLAUDE_TURN, node_modules, tmp_path, project.root, ALL_AT_ONCE, model="calling_model.py")
    sent = {
        tool["name"].removeprefix("mcp__db__"): tool["input_schema"]
        for request in recorded(tmp_path / "log", event="model")
        for tool in request["tools"]
    }
    # Anthropic's API refuses these at a root.
    usable = {n for n in sent if sent[n].keys().isdisjoint(("anyOf", "oneOf", "allOf"))}
    found = unusable_tools(ListedTools("db", tools, (), ToolFilter()), builtin_presets()[:1])
    said = " ".join(each.message for each in found)
    assert {name for name in SCHEMAS if f"'{name}'" not in said} == usable & SCHEMAS.keys()
