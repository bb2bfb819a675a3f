"""What a preset says of the tools that its client cannot use: its `[tool_limits]` table."""

from typing import NamedTuple

from mcpglue_cli.declarations import shapes
from mcpglue_cli.declarations.presets import Preset
from mcpglue_cli.documents.tree import KeyPath

# What a definition may have that some client minds, and how a message says so.
FLAWS = {
    "untyped_root": "an input schema without a `type`",
    "root_any_of": "`anyOf` at the root of the input schema",
    "root_one_of": "`oneOf` at the root of the input schema",
    "root_all_of": "`allOf` at the root of the input schema",
    "invalid_type": "a `type` that JSON Schema does not have",
    "odd_parameter": "a parameter whose name is not 1 to 64 letters, digits, `_`, `.` and `-`",
    "odd_name": "a name that is not a letter followed by letters, digits and `_`",
    "no_description": "no description",
}
# A name past `longest_name` is a flaw like the others, but only for that client.
LONG_NAME = "long_name"


class ToolLimits(NamedTuple):
    """A `[tool_limits]` table. The defaults claim nothing."""

    # The name that it gives a tool, and the most characters that this may have.
    name: str = "{tool}"
    longest_name: int | None = None
    # The most tools of all its servers together.
    most_tools: int | None = None
    # The flaws for which it leaves the tool out, and those that cost it the server's other tools.
    drops: tuple[str, ...] = ()
    loses_server: tuple[str, ...] = ()
    # The flaws that it passes on to a model's API that may then refuse every request.
    passes_on: tuple[str, ...] = ()
    # Tell only those who use this client, since so many tools are past its limits.
    only_where_used: bool = False


_FLAWS = shapes.list_of(shapes.one_of((*FLAWS, LONG_NAME)))
_SHAPES = {
    **dict.fromkeys(("longest_name", "most_tools"), shapes.COUNT),
    **dict.fromkeys(("drops", "loses_server", "passes_on"), _FLAWS),
}


def tool_limits_of(preset: Preset, at: KeyPath = ()) -> ToolLimits:
    """The limits of a preset's main client. Raises `ShapeError` for a bad table."""
    table = preset.table.get("tool_limits", {})
    return shapes.record(ToolLimits, table, _SHAPES, (*at, "tool_limits"))
