"""Check the arguments of the gateway's own tools, against as much of JSON Schema as those use."""

import json
import re
from typing import Any

from mcpglue_cli.diagnostics.model import Code, Refusal
from mcpglue_cli.diagnostics.suggestions import choices
from mcpglue_cli.protocol.jsonrpc import Json

_PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    **{"string": (str,), "integer": (int,), "number": (int, float), "boolean": (bool,)},
    **{"array": (list,), "object": (dict,), "null": (type(None),)},
}


def without_nulls(arguments: Json) -> Json:
    """The arguments that were given. Some models send null for what they mean to leave out."""
    return {key: value for key, value in arguments.items() if value is not None}


def conform(arguments: Json, schema: Json, tool: str, code: Code) -> Json:
    """The arguments, with whole floats made integers where those are wanted. Raises `Refusal`."""
    properties = schema["properties"]
    for name in arguments.keys() - properties.keys():
        remedy = choices(name, properties) if properties else "It takes no arguments."
        raise Refusal(code(f"{tool} has no argument '{name[:80]}'", remedy))
    if missing := [name for name in schema.get("required", ()) if name not in arguments]:
        wanted = json.dumps({name: properties[name] for name in missing}, ensure_ascii=False)
        raise Refusal(code(f"{tool} needs {', '.join(missing)}", f"Add {wanted}"))
    conformed = {}
    for name, value in arguments.items():
        try:
            conformed[name] = _conform(value, properties[name], name)
        except ValueError as error:
            remedy = f"Pass a value that fits {json.dumps(properties[name], ensure_ascii=False)}"
            raise Refusal(code(f"{tool}: {error}", remedy)) from None
    return conformed


def _conform(value: Any, schema: Json, path: str) -> Any:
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


def _fits(value: Any, schema: Json) -> bool:
    if "type" in schema and type(value) not in _PYTHON_TYPES[schema["type"]]:
        return False
    if isinstance(value, str):
        is_short = len(value) <= schema.get("maxLength", len(value))
        if not is_short or ("pattern" in schema and not re.fullmatch(schema["pattern"], value)):
            return False
    return "enum" not in schema or value in schema["enum"]
