import jsonschema
import pytest

from mcpglue_cli.diagnostics.codes.plugins import PLUGIN_ARGUMENTS
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.plugins.runtime.outline import Outline
from mcpglue_cli.protocol.arguments import conform

VALUES = [None, True, 0, 1, 2.0, 2.5, "", "a", [], [1], ["a", None], {}, {"k": 1}, {"k": [True]}]


def schema_of(annotation):
    (function,) = Outline(f"def tool(x: {annotation}): return x").tools()
    return function.schema


def is_accepted(value, schema):
    try:
        return conform({"x": value}, schema, "tool", PLUGIN_ARGUMENTS) == {"x": value}
    except Refusal:
        return False


@pytest.mark.parametrize(
    ("annotation", "accepted"),
    [
        ("str", ["", "a"]),
        ("int", [0, 1, 2.0]),
        ("float", [0, 1, 2.0, 2.5]),
        ("bool | None", [None, True]),
        ("list", [[], [1], ["a", None]]),
        ("List[Optional[str]]", [[], ["a", None]]),
        ("dict[str, list[bool]]", [{}, {"k": [True]}]),
        ("typing.Literal['a', 1]", [1, "a"]),
        ("Union[bool, dict[str, int]]", [True, {}, {"k": 1}]),
        ("Any", VALUES),
    ],
)
def test_the_check_and_a_clients_validator_agree(annotation, accepted):
    schema = schema_of(annotation)
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    assert repr([value for value in VALUES if validator.is_valid({"x": value})]) == repr(accepted)
    assert repr([value for value in VALUES if is_accepted(value, schema)]) == repr(accepted)


def test_a_whole_float_becomes_the_integer_that_is_wanted():
    assert (
        repr(conform({"x": [2.0]}, schema_of("list[int]"), "tool", PLUGIN_ARGUMENTS))
        == "{'x': [2]}"
    )
