"""Patterns and output schemas, against Node and the Ajv that is installed in tests/interop."""

import json
import subprocess
from functools import cache
from pathlib import Path

from mcpglue_cli.protocol.output_schema import is_compilable
from mcpglue_cli.protocol.patterns import is_javascript_pattern
from tests.fuzz.inputs import Choices, spelt

SCRIPT = """
import { createInterface } from "node:readline";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
console.warn = console.error = () => {};
let ajv, count = 0;
for await (const line of createInterface(process.stdin)) {
  const value = JSON.parse(line);
  if (count++ % 1000 == 0) ajv = new AjvJsonSchemaValidator();
  try {
    typeof value == "string" ? new RegExp(value, "u") : ajv.getValidator(value);
    console.log('""');
  } catch (error) { console.log(JSON.stringify(`${error}`)); }
}
"""
PIECES = r"""a - , ^ $ * ? | ( ) [ ] [^ { } {2} {2,1} {1,} (?: (?= (?<! (?<n> \ \d \b \B \- \0 \1 \2
\k<n> \cA \x41 \u00e9 \u{ \u{1F600} \ud83d \ude00 \p{L} \p{ é 😀""".split()  # noqa: SIM905
PIECES += ["\ud83d", "\ude00"]
KEYWORDS = """type enum const required nullable format pattern minimum multipleOf maxLength a 0
uniqueItems items prefixItems not if then else anyOf allOf oneOf properties patternProperties
additionalProperties dependencies contains propertyNames $defs definitions $ref $anchor $schema
$dynamicAnchor $dynamicRef $recursiveRef $comment default __proto__""".split()  # noqa: SIM905
SCALARS = ["string", "null", "a", "#", "#a", "#/", "#/$defs/a", "#/not", "#/allOf/0", "/a", "", "("]
SCALARS += ["date", 1, 0, True, False, None, [], ["a"], ["string", "null"], {}]


@cache
def node():
    return subprocess.Popen(
        ["node", "--input-type=module", "-e", SCRIPT],
        cwd=Path(__file__).parents[1] / "interop",
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )


def assert_compiles(value):
    node().stdin.write(json.dumps(value).encode() + b"\n")
    node().stdin.flush()
    assert not (error := json.loads(node().stdout.readline())), (value, error)


def check_pattern(data):
    # As it would arrive, with the halves of a surrogate pair joined.
    if is_javascript_pattern(pattern := json.loads(json.dumps(spelt(data[:24], PIECES)))):
        assert_compiles(pattern)


def check_schema(data):
    if is_compilable(schema := json.loads(json.dumps(Choices(data).table(KEYWORDS, SCALARS)))):
        assert_compiles(schema)


TARGETS = {"pattern": check_pattern, "schema": check_schema}
