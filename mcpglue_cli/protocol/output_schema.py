"""Whether a client can compile a tool's output schema.

The TypeScript SDK compiles each one with Ajv as it reads the list, and one failure loses the list.
"""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote

from mcpglue_cli.protocol.jsonrpc import Json
from mcpglue_cli.protocol.patterns import is_javascript_pattern

_TYPES = ("string", "number", "integer", "boolean", "null", "object", "array")
_ANCHOR = re.compile(r"[A-Za-z_][A-Za-z0-9._-]*")
_POINTER = re.compile(r"#(?:/(?:[^%#\s]|%[2-7][0-9A-Fa-f]|%C[2-9A-F]%[89AB][0-9A-F])*)?")
# The keywords that hold a schema, a list of schemas, and schemas by name.
_ONE = (
    *("not", "if", "then", "else", "contains", "propertyNames"),
    *("additionalItems", "additionalProperties", "unevaluatedItems", "unevaluatedProperties"),
)
_SEVERAL = ("allOf", "anyOf", "oneOf", "prefixItems")
_BY_NAME = ("properties", "patternProperties", "dependentSchemas", "dependencies")


def _is_number(value: Any) -> bool:
    return type(value) is int or (isinstance(value, float) and math.isfinite(value))


def _is_names(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value)


def _types(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_COUNTS = (end + of for end in ("min", "max") for of in ("Length", "Items", "Properties"))
_FORMAT_BOUNDS = (f"format{x}{end}imum" for x in ("", "Exclusive") for end in ("Min", "Max"))
_RULES: dict[str, Callable[[Any], bool]] = {
    **dict.fromkeys((*_BOUNDS, *_COUNTS), _is_number),
    **dict.fromkeys(_SEVERAL, lambda value: isinstance(value, list)),
    **dict.fromkeys(_BY_NAME, lambda value: isinstance(value, dict)),
    **dict.fromkeys(("format", "$schema", "$ref"), lambda value: isinstance(value, str)),
    **dict.fromkeys(("uniqueItems", "nullable"), lambda value: isinstance(value, bool)),
    **dict.fromkeys(("id", "$async", *_FORMAT_BOUNDS), lambda _: False),
    "type": lambda value: all(name in _TYPES for name in _types(value)),
    "enum": lambda value: isinstance(value, list) and bool(value),
    "required": _is_names,
    "pattern": is_javascript_pattern,
}


def is_compilable(root: Json) -> bool:
    """Whether the schema stands alone, and each keyword in use has a value that Ajv takes."""
    anchors: dict[str, Json] = {}
    for holder in _objects(root):
        # Ajv keeps one table of ids for all tools, so two servers' ids could collide.
        if isinstance(holder.get("$id"), str):
            return False
        for name in (holder.get("$anchor"), holder.get("$dynamicAnchor")):
            if isinstance(name, str):
                if name in anchors or not _ANCHOR.fullmatch(name):
                    return False
                anchors[name] = holder
    schemas: list[Any] = [root]
    seen: set[int] = set()
    # From each schema with a `$ref` to its target.
    leads_to: dict[int, int] = {}
    for schema in schemas:
        if isinstance(schema, bool) or id(schema) in seen:
            continue
        if not isinstance(schema, dict) or not _has_usable_keywords(schema):
            return False
        seen.add(id(schema))
        schemas += _parts(schema)
        if "$ref" in schema:
            schemas.append(_target(schema["$ref"], root, anchors))
            leads_to[id(schema)] = id(schemas[-1])
    return not _has_cycle(leads_to)


def _has_usable_keywords(schema: Json) -> bool:
    if not all(_RULES[keyword](schema[keyword]) for keyword in schema if keyword in _RULES):
        return False
    types = _types(schema.get("type", []))
    if "nullable" in schema and (not types or ("null" in types and not schema["nullable"])):
        return False
    return "$id" not in schema and all(
        map(is_javascript_pattern, schema.get("patternProperties", ()))
    )


def _parts(schema: Json) -> Iterator[Any]:
    for keyword, value in schema.items():
        if keyword in _SEVERAL or (keyword == "items" and isinstance(value, list)):
            yield from value
        elif keyword in _ONE or keyword == "items":
            yield value
        elif keyword == "dependencies":
            yield from (part for part in value.values() if not _is_names(part))
        elif keyword in _BY_NAME:
            yield from value.values()


def _target(reference: str, root: Json, anchors: dict[str, Json]) -> Any:
    """None if it leads nowhere, or out of this schema."""
    if not _POINTER.fullmatch(reference):
        return anchors.get(reference[1:]) if reference.startswith("#") else None
    found: Any = root
    for step in reference.split("/")[1:]:
        if isinstance(found, list):
            found = found[int(step)] if step in map(str, range(len(found))) else None
        elif isinstance(found, dict):
            found = found.get(unquote(step).replace("~1", "/").replace("~0", "~"))
        else:
            return None
    return found


def _objects(root: Json) -> Iterator[Json]:
    values: list[Any] = [root]
    for value in values:
        if isinstance(value, dict):
            yield value
            values += value.values()
        elif isinstance(value, list):
            values += value


def _has_cycle(leads_to: dict[int, int]) -> bool:
    """References that lead only to each other. Uses the table up."""
    while leads_to:
        start, at = leads_to.popitem()
        path = {start}
        while at in leads_to:
            path.add(at)
            at = leads_to.pop(at)
        if at in path:
            return True
    return False
