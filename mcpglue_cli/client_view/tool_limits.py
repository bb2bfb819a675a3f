"""Name the tools that a client or its SDK would drop or fail over, and the way out."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from mcpglue_cli.declarations.entry import ToolFilter
from mcpglue_cli.declarations.presets import Preset
from mcpglue_cli.declarations.tool_limits import FLAWS, LONG_NAME, ToolLimits, tool_limits_of
from mcpglue_cli.diagnostics.codes.tool_limits import TOO_MANY_TOOLS, TOOL_MALFORMED, TOOL_UNUSABLE
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.protocol.jsonrpc import Json, table
from mcpglue_cli.protocol.listing import Repair

_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
_UNIONS = {"anyOf": "root_any_of", "oneOf": "root_one_of", "allOf": "root_all_of"}
_BY_NAME = ("properties", "patternProperties", "$defs", "definitions")
_NESTED = ("items", "prefixItems", "additionalProperties", "not", *_UNIONS)
_PARAMETER, _PLAIN_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}"), re.compile("[A-Za-z][A-Za-z0-9_]*")
_MENDED = {
    "untyped_root": "The gateway adds it: `mcpglue setup CLIENT`.",
    LONG_NAME: "Rename the server, or let the gateway shorten the name: `mcpglue setup CLIENT`.",
}
_EFFECTS = {
    "drops": "dropped by {}",
    "loses_server": "all of this server's tools are lost in {}",
    "passes_on": "the model's API may refuse every request from {}",
}
_SEARCH = "`mcpglue setup CLIENT --search`"
_OTHERWISE = (
    f"With {_SEARCH}, the client never gets the definition. Or have the gateway leave the tool "
    "out, with the server's exclude_tools in .mcpglue.toml."
)


class ListedTools(NamedTuple):
    """What one server listed."""

    server: str
    tools: Sequence[Json]
    repairs: Sequence[Repair]
    filter: ToolFilter

    @property
    def admitted(self) -> list[Json]:
        """The tools that its filter lets through."""
        return [tool for tool in self.tools if self.filter.admits(tool["name"])]


def unusable_tools(listed: ListedTools, presets: Iterable[Preset]) -> Iterator[Diagnostic]:
    """One diagnostic for each flaw, with the tools that have it and the clients that mind."""
    yield from _malformed(listed)
    limits = {preset.client.name: tool_limits_of(preset) for preset in presets}
    untyped = {each.name for each in listed.repairs if each.was_untyped}
    names: dict[tuple[str, str], list[str]] = defaultdict(list)
    for tool in listed.admitted:
        name = tool["name"]
        for flaw in dict.fromkeys([*(["untyped_root"] if name in untyped else []), *_flaws(tool)]):
            names[flaw, _effects(flaw, limits)].append(name)
        short = {
            f"{client} (at most {each.longest_name})": each
            for client, each in limits.items()
            if each.longest_name and _sent_length(each, listed.server, name) > each.longest_name
        }
        names[LONG_NAME, _effects(LONG_NAME, short)].append(name)
    for (flaw, effects), tools in names.items():
        if effects:
            what = FLAWS.get(flaw, "too long a name, with the server's before it")
            message = f"{_have(tools)} {what}: {effects}"
            remedy = _MENDED.get(flaw, _OTHERWISE)
            yield TOOL_UNUSABLE(message, remedy, server=listed.server)


def too_many_tools(servers: Sequence[ListedTools], presets: Iterable[Preset]) -> list[Diagnostic]:
    """A diagnostic if the servers together are past any of these clients' limits."""
    counts = {each.server: len(each.admitted) for each in servers}
    limits = {preset.client.name: tool_limits_of(preset).most_tools for preset in presets}
    total = sum(counts.values())
    passed = [f"{client} ({most})" for client, most in limits.items() if most and total > most]
    if not passed:
        return []
    largest = max(counts, key=counts.__getitem__)
    message = f"{total} tools are past the limit of {' and of '.join(passed)}"
    remedy = (
        f"List three in their place with {_SEARCH}, switch a server off, or exclude tools. "
        f"'{largest}' has the most, {counts[largest]}."
    )
    return [TOO_MANY_TOOLS(message, remedy)]


def _malformed(listed: ListedTools) -> Iterator[Diagnostic]:
    names: dict[tuple[str, ...] | None, list[str]] = defaultdict(list)
    for repair in listed.repairs:
        if repair.fields != ():
            names[repair.fields].append(repair.name)
    for fields, tools in names.items():
        what = f"a malformed {' and '.join(fields)}" if fields else "a malformed definition"
        message = f"{_have(tools)} {what}: an official SDK may refuse all of this server's tools"
        remedy = (
            "Tell its author. The gateway serves the list without that: `mcpglue setup CLIENT`."
        )
        yield TOOL_MALFORMED(message, remedy, server=listed.server)


def _flaws(tool: Json) -> Iterator[str]:
    schema = tool["inputSchema"]
    yield from (flaw for keyword, flaw in _UNIONS.items() if keyword in schema)
    if not all(map(_PARAMETER.fullmatch, table(schema, "properties"))):
        yield "odd_parameter"
    if not all(each in _TYPES for each in _types(schema)):
        yield "invalid_type"
    if not _PLAIN_NAME.fullmatch(tool["name"]):
        yield "odd_name"
    if not tool.get("description"):
        yield "no_description"


def _types(schema: Any) -> Iterator[object]:
    """Each value of a `type` keyword. A parameter or a default may also be called that."""
    if isinstance(schema, list):
        for part in schema:
            yield from _types(part)
    elif isinstance(schema, dict):
        named = schema.get("type", [])
        yield from named if isinstance(named, list) else [named]
        yield from _types([schema.get(keyword) for keyword in _NESTED])
        yield from _types([part for key in _BY_NAME for part in table(schema, key).values()])


def _sent_length(limits: ToolLimits, server: str, tool: str) -> int:
    return len(limits.name.replace("{server}", server).replace("{tool}", tool))


def _effects(flaw: str, limits: dict[str, ToolLimits]) -> str:
    minding = {
        words: [client for client, each in limits.items() if flaw in getattr(each, key)]
        for key, words in _EFFECTS.items()
    }
    return "; ".join(words.format(", ".join(who)) for words, who in minding.items() if who)


def _have(tools: Sequence[str]) -> str:
    quoted = ", ".join(f"'{name[:200]}'" for name in tools)
    return f"the tool {quoted} has" if len(tools) == 1 else f"the tools {quoted} have"
