"""From KEY=VALUE words to arguments, and from a schema to a signature."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.operations.tools.arguments import typed_arguments
from mcpglue_cli.operations.tools.signatures import signature
from mcpglue_cli.protocol.numbers import read_number

STRING, INTEGER, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}
DEFINITIONS = {"Size": {"enum": ["s", "l"]}, "Loop": {"$ref": "#/$defs/Loop"}}


def tool(schema, **root):
    whole = {"type": "object", "properties": {"limit": schema}, "$defs": DEFINITIONS, **root}
    return {"name": "t", "inputSchema": whole}


def read(schema, *texts):
    return typed_arguments(tool(schema), [("limit", text) for text in texts], {})["limit"]


@pytest.mark.parametrize(
    ("schema", "texts", "value"),
    [
        *((STRING, [text], text) for text in ("007", "12", "true", "null", "", '"q"', "[1]")),
        (INTEGER, ["-12"], -12),
        (INTEGER, ["007"], 7),
        (INTEGER, ["9007199254740993"], 9007199254740993),
        ({"type": "number"}, ["2"], 2),
        ({"type": "number"}, [".5"], 0.5),
        ({"type": "boolean"}, ["True"], True),
        ({"type": "object"}, ['{"a": [1]}'], {"a": [1]}),
        ({"type": "array", "items": INTEGER}, ["[1, 2]"], [1, 2]),
        ({"type": "array", "items": INTEGER}, ["1", "2"], [1, 2]),
        ({"type": "array", "items": STRING}, ["1"], ["1"]),
        ({"anyOf": [STRING, NULL]}, ["12"], "12"),
        ({"anyOf": [INTEGER, NULL]}, ["null"], None),
        ({"type": ["string", "integer"]}, ["007"], "007"),
        ({"type": ["string", "integer"]}, ["7"], 7),
        ({"enum": ["1", 2]}, ["1"], "1"),
        ({"$ref": "#/$defs/Size"}, ["l"], "l"),
        ({"$ref": "#/$defs/Loop"}, ["3"], 3),
        ({}, ["words"], "words"),
        ({}, ["NaN"], "NaN"),
    ],
)
def test_a_value_takes_the_type_of_its_schema(schema, texts, value):
    assert json.dumps(read(schema, *texts)) == json.dumps(value)


@pytest.mark.parametrize(
    ("schema", "texts", "problem"),
    [
        *((INTEGER, [text], "takes integer") for text in ("1.5", "true", "", "١٢", "9" * 5000)),
        *(({"type": "number"}, [text], "takes number") for text in ("NaN", "1e999", "1,5")),
        ({"type": "boolean"}, ["1"], "takes boolean"),
        ({"type": "object"}, ["[" * 100_000], "takes object, written as JSON"),
        ({"type": "array", "items": STRING}, ["[a, b]"], "takes string[], written as JSON"),
        ({"$ref": "#/$defs/Size"}, ["m"], 'takes "s" | "l"'),
        (STRING, ["a", "b"], "is given more than once"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_value_that_does_not_fit_is_refused_without_quoting_it(schema, texts, problem):
    with pytest.raises(Refusal) as caught:
        read(schema, *texts)
    assert str(caught.value) == f"'limit' {problem}"


def test_keys_are_checked_and_all_problems_come_at_once():
    with pytest.raises(Refusal) as caught:
        typed_arguments(tool(INTEGER, required=["limit"]), [("limt", "1")], {})
    assert str(caught.value) == (
        "'limt' is not a parameter (did you mean 'limit'?); 'limit' is required"
    )
    with pytest.raises(Refusal, match="'other' is not a parameter"):
        typed_arguments(tool(INTEGER, additionalProperties=False), [("other", "1")], {})
    assert typed_arguments(tool(INTEGER), [("other", "1")], {}) == {"other": 1}
    open_ended = tool(INTEGER, additionalProperties=STRING)
    assert typed_arguments(open_ended, [("limits", "1")], {}) == {"limits": "1"}


@pytest.mark.parametrize(
    ("schema", "text"),
    [
        ({**INTEGER, "default": 0}, "integer = 0"),
        ({"anyOf": [STRING, NULL], "default": None}, "string | null"),
        ({"type": "array", "items": {"$ref": "#/$defs/Size"}}, '("s" | "l")[]'),
        (True, "any"),
    ],
)
def test_a_signature_puts_required_parameters_first(schema, text):
    assert signature(tool(schema, required=["q"])) == f"t(q: any, limit?: {text})"


_WORDS = st.sampled_from(["string", "array", "integer", "#", "#/properties/limit", "#/x/0", ""])
_KEYWORDS = st.sampled_from(["type", "enum", "const", "items", "anyOf", "allOf", "$ref", "default"])
_SCHEMAS = st.recursive(
    st.none() | st.booleans() | st.integers() | _WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYWORDS, inner, max_size=3),
    max_leaves=12,
)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(_SCHEMAS, st.sampled_from(["1", "[1]", "x"]))
def test_any_schema_gives_a_signature_and_a_value_or_a_refusal(schema, text):
    assert signature(tool(schema)).startswith("t(limit?: ")
    try:
        assert read(schema, text) in (1, "1", [1], ["1"], [[1]], "[1]", "x", ["x"])
    except Refusal as refusal:
        assert str(refusal).startswith("'limit' takes ")


def test_a_choice_that_a_float_cannot_hold_exactly_is_a_number():
    tool = {"name": "t", "inputSchema": {"properties": {"a": {"enum": [read_number("1e3")]}}}}
    assert typed_arguments(tool, [("a", "1000.0")], {}) == {"a": 1000.0}
