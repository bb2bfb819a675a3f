"""The quick reader of strict JSON gives what the full parser gives."""

import json
import random

import pytest

from mcpglue_cli.documents.plain_json import plain_tree
from mcpglue_cli.documents.tree import MAX_DEPTH
from tests.documents.oracles import check_plain_json
from tests.documents.texts import random_value


@pytest.mark.parametrize(
    "text",
    [
        *('""', "-0", "-0.0", "1E+2", "1e400", "9" * 400, "null", " [ ] \r\n", '{"":{"":[]}}'),
        '{"a\\"\\u0062" \t:\r\n "\\ud83d\\ude00\\\\", "é": ["a", "b: c", "]", "\x7f\u2028"]}',
        "[" * MAX_DEPTH + "]" * MAX_DEPTH,
    ],
)
def test_values_and_places_are_the_same(text):
    assert check_plain_json(text)


def test_random_documents_are_the_same():
    for rng in map(random.Random, range(200)):
        layout = {"indent": rng.choice([None, 0, "\t"]), "ensure_ascii": rng.random() < 0.5}
        assert check_plain_json(json.dumps(random_value(rng, "json", 3), **layout))


@pytest.mark.parametrize(
    "text",
    [
        *("", "[1,]", "{} // c", "NaN", '"\t"', "{}{}", "{}\xa0", '{"a":1,"\\u0061":{}}'),
        "[" * (MAX_DEPTH + 1) + "]" * (MAX_DEPTH + 1),
        "[" * 100_000,
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_anything_to_report_is_left_to_the_full_parser(text):
    assert plain_tree(text) is None
