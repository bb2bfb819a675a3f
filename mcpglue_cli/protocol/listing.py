"""Read a paged list to its end."""

from collections.abc import Awaitable, Callable
from typing import Any, Literal, NamedTuple

from mcpglue_cli.protocol.budget import MIB, weight
from mcpglue_cli.protocol.items import (
    PROMPT,
    RESOURCE,
    TOOL,
    Malformed,
    fitted,
    readable,
    with_usable_schemas,
)
from mcpglue_cli.protocol.jsonrpc import Json

Listing = Literal["tools/list", "prompts/list", "resources/list", "resources/templates/list"]
MAX_PAGES = 10_000
MAX_LIST_BYTES = 64 * MIB


class ListShape(NamedTuple):
    """For one kind of list: its capability, its field, and its items' key and other fields."""

    capability: str
    field: str
    key: str
    optional: Json


SHAPES: dict[Listing, ListShape] = {
    "tools/list": ListShape("tools", "tools", "name", TOOL),
    "prompts/list": ListShape("prompts", "prompts", "name", PROMPT),
    "resources/list": ListShape("resources", "resources", "uri", RESOURCE),
    "resources/templates/list": ListShape(
        "resources", "resourceTemplates", "uriTemplate", RESOURCE
    ),
}


class Repair(NamedTuple):
    """How a tool as its server lists it differs from the one that mcpglue uses."""

    name: str
    # The fields that were malformed. None when the whole tool is left out.
    fields: tuple[str, ...] | None
    # Its input schema lacked the `type`.
    was_untyped: bool = False


async def read_pages(
    method: Listing,
    fetch: Callable[[Json], Awaitable[Json]],
    note: Callable[[str], None],
    repairs: list[Repair] | None = None,
) -> list[Json]:
    """Fetch every page and return the usable items, each once. `note` hears of the rest.

    For a list of tools, `repairs` gains each one that a client would not get as mcpglue does.
    """
    shape = SHAPES[method]
    items: dict[str, Json] = {}
    cursors: set[str] = set()
    params: Json = {}
    size = 0
    while True:
        page = await fetch(params)
        listed = page.get(shape.field)
        if not isinstance(listed, list | None):
            note(f"skipped a page of {method} whose {shape.field} is not a list")
        for raw in listed if isinstance(listed, list) else ():
            if item := _usable(raw, shape, note):
                items.setdefault(item[shape.key], item)
            else:
                name = raw.get(shape.key) if isinstance(raw, dict) else raw
                note(f"skipped a malformed item of {method}: {name!r}")
            if repairs is not None and (repair := _repair(raw, item)):
                repairs.append(repair)
        cursor = page.get("nextCursor")
        if not isinstance(cursor, str):
            break
        size += weight(page)
        if cursor in cursors or len(cursors) + 1 >= MAX_PAGES or size > MAX_LIST_BYTES:
            note(f"{method} has too many pages; stopped after {len(cursors) + 1}")
            break
        cursors.add(cursor)
        params = {"cursor": cursor}
    return list(items.values())


def _repair(raw: Any, tool: Json | None) -> Repair | None:
    if tool is None:
        name = raw.get("name") if isinstance(raw, dict) else None
        return Repair(name if isinstance(name, str) else "", None)
    if raw == tool:
        return None
    schema = raw.get("inputSchema")
    is_untyped = isinstance(schema, dict) and "type" not in schema
    meant = {**raw, "inputSchema": {"type": "object", **schema} if is_untyped else schema}
    if isinstance(output := raw.get("outputSchema"), dict):  # Alone, its `$id` does no harm.
        meant["outputSchema"] = {key: part for key, part in output.items() if key != "$id"}
    fields = (key for key in (*TOOL, "inputSchema") if key in meant)
    changed = tuple(key for key in fields if key not in tool or meant[key] != tool[key])
    return Repair(tool["name"], changed, is_untyped)


def _usable(raw: object, shape: ListShape, note: Callable[[str], None]) -> Json | None:
    if not isinstance(raw, dict) or not isinstance(raw.get(shape.key), str) or not raw[shape.key]:
        return None
    try:
        item = fitted(readable(raw), shape.key, shape.optional, note)
        if item[shape.key] != raw[shape.key]:  # Its server would not know it by that name.
            return None
        return with_usable_schemas(item, note) if shape.field == "tools" else item
    except Malformed:
        return None
