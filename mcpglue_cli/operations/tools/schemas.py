"""Read a tool's JSON Schema, which comes from a server and may hold anything."""

from typing import Any, NamedTuple

from mcpglue_cli.protocol.jsonrpc import Json, table

# References may form a loop, or fan out without end.
_MOST_STEPS = 200
_TYPES = {
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
    type(None): "null",
}


class Alternative(NamedTuple):
    """One of the things that a value may be. Without a type it may be anything."""

    type: str | None = None
    # The only values it may have.
    choices: list[Any] | None = None
    items: object = None


class Parameter(NamedTuple):
    """One of a tool's parameters."""

    name: str
    forms: list[Alternative]
    required: bool
    schema: Json


def type_of(value: object) -> str:
    """The JSON Schema type of a JSON value."""
    return next(name for kind, name in _TYPES.items() if isinstance(value, kind))


def parameters(root: Json) -> dict[str, Parameter]:
    """A schema's parameters by name, the required ones first."""
    required = dict.fromkeys(name for name in root.get("required", ()) if isinstance(name, str))
    properties = table(root, "properties")
    return {
        name: Parameter(
            name, forms(properties.get(name), root), name in required, table(properties, name)
        )
        for name in {**required, **properties}
    }


def forms(schema: object, root: Json) -> list[Alternative]:
    """What a value may be, with references and unions followed."""
    found: list[Alternative] = []
    pending = [schema]
    for _ in range(_MOST_STEPS):
        if not pending:
            return found
        node = pending.pop()
        if not isinstance(node, dict):
            found.append(Alternative())
        elif own := _own_forms(node):
            found += own
        else:
            pending += reversed(_branches(node, root))
    return [Alternative()]


def _own_forms(node: Json) -> list[Alternative]:
    choices = [node["const"]] if "const" in node else node.get("enum")
    if isinstance(choices, list) and choices:
        kinds = dict.fromkeys(map(type_of, choices))
        return [
            Alternative(kind, [each for each in choices if type_of(each) == kind]) for kind in kinds
        ]
    named = node["type"] if isinstance(node.get("type"), list) else [node.get("type")]
    return [Alternative(kind, None, node.get("items")) for kind in _TYPES.values() if kind in named]


def _branches(node: Json, root: Json) -> list[object]:
    if isinstance(reference := node.get("$ref"), str):
        return [_follow(reference, root)]
    for keyword in ("anyOf", "oneOf", "allOf"):
        if isinstance(branches := node.get(keyword), list) and branches:
            return branches[:1] if keyword == "allOf" else branches[:_MOST_STEPS]
    return [None]


def _follow(reference: str, root: Json) -> Json | None:
    """Only within the schema. Nothing is fetched."""
    start, *steps = reference.split("/")
    node = root
    for step in steps:
        node = table(node, step.replace("~1", "/").replace("~0", "~"))
    return node if start == "#" else None
