"""A tool as one would declare it: `search(query: string, limit?: integer = 10)`."""

import json

from mcpglue_cli.operations.tools.schemas import Alternative, Parameter, forms, parameters
from mcpglue_cli.protocol.jsonrpc import Json


def signature(tool: Json) -> str:
    """The tool's name with its parameters."""
    return f"{tool['name']}({', '.join(parameter_texts(tool))})"


def parameter_texts(tool: Json) -> list[str]:
    """Each parameter with its type and default."""
    root = tool["inputSchema"]
    return [_parameter(each, root) for each in parameters(root).values()]


def type_text(options: list[Alternative], root: Json, *, nested: bool = False) -> str:
    """The alternatives as a type, such as `string | integer[]`."""
    texts: list[str] = []
    for form in options:
        if form.choices:
            texts += map(_literal, form.choices)
        elif form.type == "array" and form.items and not nested:
            inner = type_text(forms(form.items, root), root, nested=True)
            texts.append(f"({inner})[]" if " | " in inner else f"{inner}[]")
        else:
            texts.append(form.type or "any")
    return " | ".join(dict.fromkeys(texts))


def _parameter(parameter: Parameter, root: Json) -> str:
    text = f"{parameter.name}{'' if parameter.required else '?'}: "
    text += type_text(parameter.forms, root)
    default = parameter.schema.get("default")
    return text if default is None else f"{text} = {_literal(default)}"


def _literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
