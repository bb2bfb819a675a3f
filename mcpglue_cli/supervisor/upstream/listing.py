"""Read a paged list to its end."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from mcpglue_cli.supervisor.upstream.contract import Json, Listing

MAX_PAGES = 10_000


class ListShape(NamedTuple):
    capability: str
    field: str
    key: str


SHAPES: dict[Listing, ListShape] = {
    "tools/list": ListShape("tools", "tools", "name"),
    "prompts/list": ListShape("prompts", "prompts", "name"),
    "resources/list": ListShape("resources", "resources", "uri"),
    "resources/templates/list": ListShape("resources", "resourceTemplates", "uriTemplate"),
}
# A strict client throws away a whole list over one field of the wrong type.
_FIELD_TYPES = {
    **dict.fromkeys(("name", "title", "description", "mimeType"), str),
    **dict.fromkeys(("inputSchema", "outputSchema", "annotations", "_meta"), dict),
    **dict.fromkeys(("arguments", "icons"), list),
}


async def read_pages(
    method: Listing, fetch: Callable[[Json], Awaitable[Json]], note: Callable[[str], None]
) -> list[Json]:
    shape = SHAPES[method]
    items: dict[str, Json] = {}
    cursors: set[str] = set()
    params: Json = {}
    while True:
        page = await fetch(params)
        listed = page.get(shape.field)
        for raw in listed if isinstance(listed, list) else ():
            if item := _usable(raw, shape):
                items.setdefault(item[shape.key], item)
            else:
                name = raw.get(shape.key) if isinstance(raw, dict) else raw
                note(f"skipped a malformed item of {method}: {name!r}")
        cursor = page.get("nextCursor")
        if not isinstance(cursor, str):
            break
        if cursor in cursors or len(cursors) >= MAX_PAGES:
            note(f"the pages of {method} never end; stopped after {len(cursors) + 1}")
            break
        cursors.add(cursor)
        params = {"cursor": cursor}
    return list(items.values())


def _usable(raw: object, shape: ListShape) -> Json | None:
    if not isinstance(raw, dict) or not isinstance(raw.get(shape.key), str) or not raw[shape.key]:
        return None
    item = {
        key: value for key, value in raw.items() if value is not None or key not in _FIELD_TYPES
    }
    if any(key in item and not isinstance(item[key], kind) for key, kind in _FIELD_TYPES.items()):
        return None
    item.setdefault("name", item[shape.key])
    if shape.field == "tools":
        # Arguments are always an object, so a schema that does not say so means the same.
        item["inputSchema"] = {"type": "object", **item.get("inputSchema", {})}
        if not _describes_object(item["inputSchema"]):
            return None
    return item


def _describes_object(schema: Json) -> bool:
    return (
        schema["type"] == "object"
        and isinstance(schema.get("properties", {}), dict)
        and isinstance(schema.get("required", []), list)
    )
