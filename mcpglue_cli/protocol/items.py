"""Make one listed tool, prompt or resource fit for a strict client.

The official clients throw away a whole list over one field of the wrong type, and through the
gateway that would hide every other server's items too. Unknown fields are never touched.
"""

from collections.abc import Callable
from typing import Any

from mcpglue_cli.protocol.jsonrpc import Json

# A form is a type, a tuple of types, a list holding its items' form, or the forms of an object's
# fields, of which those that end in "!" must be there.
_NAMED = dict.fromkeys(("name", "title", "description"), str)
_ICON = {"src!": str, "mimeType": str, "sizes": [str], "theme": str}
_ITEM = {**_NAMED, "_meta": dict, "icons": [_ICON]}
_HINTS = dict.fromkeys(("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"), bool)
_SCHEMA = {"properties": dict, "required": [str]}
TOOL: Json = {**_ITEM, "outputSchema": _SCHEMA, "annotations": {"title": str, **_HINTS}}
PROMPT: Json = {**_ITEM, "arguments": [{"name!": str, "required": bool, **_NAMED}]}
RESOURCE: Json = {
    **_ITEM,
    "mimeType": str,
    "size": int,
    "annotations": {"audience": [str], "priority": (int, float), "lastModified": str},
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


def with_usable_schemas(tool: Json) -> Json:
    """The tool, with schemas that every client accepts. Raises `Malformed`."""
    declared = tool.get("inputSchema")
    # Arguments are always an object, so a schema that does not say so means the same.
    schema = {"type": "object", **_fit({} if declared is None else declared, _SCHEMA)}
    if schema["type"] != "object":
        raise Malformed
    schemas = {"inputSchema": _spelled_out(schema)}
    if "outputSchema" in tool:
        schemas["outputSchema"] = _spelled_out(tool["outputSchema"])
    return {**tool, **schemas}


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
        if type(value) not in (form if isinstance(form, tuple) else (form,)):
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
