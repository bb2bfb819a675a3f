"""A function's annotations as JSON Schema."""

import ast
from typing import Any

Schema = dict[str, Any]

ANNOTATIONS = (
    "str, int, float, bool, list[T], dict[str, T], Literal[...], A | B, T | None, Any and "
    'Annotated[T, "its description"]'
)
_NAMED = {
    **{"str": "string", "int": "integer", "float": "number", "bool": "boolean"},
    **{"list": "array", "List": "array", "dict": "object", "Dict": "object"},
}


class UnsupportedAnnotation(Exception):
    """An annotation has no JSON Schema here."""

    def __init__(self, node: ast.expr) -> None:
        self.node = node


def schema_of(node: ast.expr | None) -> Schema:
    """An annotation's schema; none admits anything. Raises `UnsupportedAnnotation`."""
    match node:
        case None:
            return {}
        case ast.Constant(value=None):
            return {"type": "null"}
        case ast.BinOp(left=left, op=ast.BitOr(), right=right):
            return _either([schema_of(left), schema_of(right)])
        case ast.Subscript(value=base, slice=inner):
            parts = inner.elts if isinstance(inner, ast.Tuple) else [inner]
            if (schema := _generic(_name_of(base), parts)) is not None:
                return schema
    if (name := _name_of(node)) in ("Any", "object"):
        return {}
    if name not in _NAMED:
        raise UnsupportedAnnotation(node)
    # Some clients refuse an array that has no `items`.
    return {"type": _NAMED[name], **({"items": {}} if _NAMED[name] == "array" else {})}


def object_schema(properties: dict[str, Schema], *required: str) -> Schema:
    """The schema of an object with these properties and no others."""
    needed = {"required": list(required)} if required else {}
    return {"type": "object", "properties": properties, **needed, "additionalProperties": False}


def _generic(name: str | None, parts: list[ast.expr]) -> Schema | None:
    match name, parts:
        case "list" | "List", [item]:
            return {"type": "array", "items": schema_of(item)}
        case "dict" | "Dict", [key, item] if _name_of(key) == "str":
            return {"type": "object", "additionalProperties": schema_of(item) or True}
        case "Optional", [item]:
            return _either([schema_of(item), {"type": "null"}])
        case "Union", [_, *_]:
            return _either([schema_of(part) for part in parts])
        case "Literal", [_, *_]:
            return _literal(parts)
        case "Annotated", [item, *notes]:
            texts = [n.value for n in notes if isinstance(n, ast.Constant) and type(n.value) is str]
            return {**schema_of(item), **({"description": " ".join(texts)} if texts else {})}
    return None


def _literal(parts: list[ast.expr]) -> Schema:
    by_type: dict[str, list[object]] = {}
    for part in parts:
        try:
            value = ast.literal_eval(part)
        except (ValueError, TypeError):
            raise UnsupportedAnnotation(part) from None
        if not isinstance(value, str | int | None):
            raise UnsupportedAnnotation(part)
        by_type.setdefault(_NAMED.get(type(value).__name__, "null"), []).append(value)
    return _either([{"type": kind, "enum": values} for kind, values in by_type.items()])


def _either(schemas: list[Schema]) -> Schema:
    """Descriptions move to the top, where clients look for a parameter's."""
    texts = [schema.pop("description") for schema in schemas if "description" in schema]
    options = [option for schema in schemas for option in schema.get("anyOf", [schema])]
    either = {"anyOf": options} if len(options) > 1 else options[0]
    return {**either, "description": " ".join(texts)} if texts else either


def _name_of(node: ast.expr) -> str | None:
    match node:
        case ast.Name(id=name) | ast.Attribute(value=ast.Name(id="typing"), attr=name):
            return name
    return None
