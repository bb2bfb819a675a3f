"""A function's annotations as JSON Schema, and arguments checked against that much of it."""

import ast
import json
import re
from typing import Any

from mcpglue_cli.diagnostics.codes.plugins import PLUGIN_ARGUMENTS
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.diagnostics.suggestions import choices

Schema = dict[str, Any]

ANNOTATIONS = (
    "str, int, float, bool, list[T], dict[str, T], Literal[...], A | B, T | None, Any and "
    'Annotated[T, "its description"]'
)
_NAMED = {
    **{"str": "string", "int": "integer", "float": "number", "bool": "boolean"},
    **{"list": "array", "List": "array", "dict": "object", "Dict": "object"},
}
_PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    **{"string": (str,), "integer": (int,), "number": (int, float), "boolean": (bool,)},
    **{"array": (list,), "object": (dict,), "null": (type(None),)},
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


def conform(arguments: dict[str, Any], schema: Schema, tool: str) -> dict[str, Any]:
    """The arguments, with whole floats made integers where those are wanted. Raises `Refusal`."""
    properties = schema["properties"]
    for name in arguments.keys() - properties.keys():
        remedy = choices(name, properties) if properties else "It takes no arguments."
        raise Refusal(PLUGIN_ARGUMENTS(f"{tool} has no argument '{name[:80]}'", remedy))
    if missing := [name for name in schema.get("required", ()) if name not in arguments]:
        wanted = json.dumps({name: properties[name] for name in missing}, ensure_ascii=False)
        raise Refusal(PLUGIN_ARGUMENTS(f"{tool} needs {', '.join(missing)}", f"Add {wanted}"))
    conformed = {}
    for name, value in arguments.items():
        try:
            conformed[name] = _conform(value, properties[name], name)
        except ValueError as error:
            remedy = f"Pass a value that fits {json.dumps(properties[name], ensure_ascii=False)}"
            raise Refusal(PLUGIN_ARGUMENTS(f"{tool}: {error}", remedy)) from None
    return conformed


def _conform(value: Any, schema: Schema, path: str) -> Any:
    for option in schema.get("anyOf", ()):
        try:
            return _conform(value, option, path)
        except ValueError:
            continue
    kind = schema.get("type")
    if kind == "integer" and isinstance(value, float) and value.is_integer():
        value = int(value)
    if "anyOf" in schema or not _fits(value, schema):
        raise ValueError(f"{path} cannot be {json.dumps(value, ensure_ascii=False)[:80]}")
    if kind == "array" and schema["items"]:
        return [_conform(item, schema["items"], f"{path}[{i}]") for i, item in enumerate(value)]
    if kind == "object" and isinstance(each := schema.get("additionalProperties"), dict):
        return {key: _conform(item, each, f"{path}[{key[:40]!r}]") for key, item in value.items()}
    return value


def _fits(value: Any, schema: Schema) -> bool:
    if "type" in schema and type(value) not in _PYTHON_TYPES[schema["type"]]:
        return False
    if isinstance(value, str):
        is_short = len(value) <= schema.get("maxLength", len(value))
        if not is_short or ("pattern" in schema and not re.fullmatch(schema["pattern"], value)):
            return False
    return "enum" not in schema or value in schema["enum"]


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
