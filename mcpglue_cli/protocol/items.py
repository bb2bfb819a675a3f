"""Make one listed tool, prompt or resource fit for a strict client.

The official clients throw away a whole list over one field of the wrong type, and through the
gateway that would hide every other server's items too. Unknown fields are never touched.
"""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

from mcpglue_cli.protocol.jsonrpc import Json
from mcpglue_cli.protocol.output_schema import is_compilable

# The Python SDK cannot read a message that is nested 200 deep.
MAX_ITEM_DEPTH = 128

_MOMENT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:[0-5]\d)", re.ASCII)
_SURROGATE = re.compile("[\ud800-\udfff]")


def _is_moment(value: Any) -> bool:
    try:
        return bool(_MOMENT.fullmatch(value) and datetime.fromisoformat(value))
    except (TypeError, ValueError):
        return False


def _is_priority(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= 1


# A form is a type, a test of the value, a list holding its items' form, or the forms of an
# object's fields, of which those that end in "!" must be there.
_NAMED = dict.fromkeys(("name", "title", "description"), str)
_ICON = {"src!": str, "mimeType": str, "sizes": [str], "theme": ("light", "dark").__contains__}
_ITEM = {**_NAMED, "_meta": dict, "icons": [_ICON]}
_HINTS = dict.fromkeys(("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"), bool)
_SCHEMA = {"properties": dict, "required": [str], "$schema": str}
TOOL: Json = {**_ITEM, "outputSchema": _SCHEMA, "annotations": {"title": str, **_HINTS}}
PROMPT: Json = {**_ITEM, "arguments": [{"name!": str, "required": bool, **_NAMED}]}
RESOURCE: Json = {
    **_ITEM,
    "mimeType": str,
    "size": lambda value: type(value) is int and abs(value) < 2**63,
    "annotations": {
        "audience": [("user", "assistant").__contains__],
        "priority": _is_priority,
        "lastModified": _is_moment,
    },
}


class Malformed(ValueError):
    """A field does not have the type that the protocol gives it."""


def fitted(raw: Json, key: str, optional: Json, note: Callable[[str], None]) -> Json:
    """Without the optional fields that are malformed. `key` is the field that identifies it."""
    item = dict(raw)
    for field in filter(raw.__contains__, optional):
        try:
            item[field] = _fit(raw[field], optional[field])
        except Malformed:
            del item[field]
            if raw[field] is not None:
                note(f"left out the malformed {field} of {raw[key]!r}")
    item.setdefault("name", item[key])
    return item


def readable(value: Any, depth: int = MAX_ITEM_DEPTH) -> Any:
    """With U+FFFD for each half of a surrogate pair. Raises `Malformed` if it is nested too deep.

    Either would keep the Python SDK from reading the whole list.
    """
    if isinstance(value, str):
        return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
    if not depth:
        raise Malformed
    if isinstance(value, dict):
        return {readable(key): readable(item, depth - 1) for key, item in value.items()}
    return [readable(item, depth - 1) for item in value] if isinstance(value, list) else value


def with_usable_schemas(tool: Json, note: Callable[[str], None]) -> Json:
    """The tool, with schemas that every client accepts. Raises `Malformed`."""
    declared = tool.get("inputSchema")
    # Arguments are always an object, so a schema that does not say so means the same.
    schema = {"type": "object", **_fit({} if declared is None else declared, _SCHEMA)}
    if schema["type"] != "object":
        raise Malformed
    usable = {**tool, "inputSchema": _spelled_out(schema)}
    if "outputSchema" in tool:
        # A client looks a schema up by its `$id`, and would take another tool's for this one.
        output = {key: part for key, part in tool["outputSchema"].items() if key != "$id"}
        if is_compilable(output):
            usable["outputSchema"] = _spelled_out(output)
        else:
            del usable["outputSchema"]
            note(f"left out the outputSchema of {tool['name']!r}, which clients cannot compile")
    return usable


def _spelled_out(schema: Json) -> Json:
    """`true` and `false` are schemas, but before 2026-07-28 a property had to be an object."""
    if "properties" not in schema:
        return schema
    properties: Json = {
        name: {} if part is True else {"not": {}} if part is False else _fit(part, dict)
        for name, part in schema["properties"].items()
    }
    return {**schema, "properties": properties}


def _fit(value: Any, form: Any) -> Any:
    """The value, without the nulls that stand for a missing field. Raises `Malformed`."""
    if isinstance(form, list):
        return [_fit(item, form[0]) for item in _fit(value, list)]
    if not isinstance(form, dict):
        if not (type(value) is form if isinstance(form, type) else form(value)):
            raise Malformed
        return value
    fields = dict(_fit(value, dict))
    for marked, inner in form.items():
        name = marked.removesuffix("!")
        if fields.get(name) is None and name == marked:
            fields.pop(name, None)
        else:
            fields[name] = _fit(fields.get(name), inner)
    return fields
