import random

import pytest
from ruamel.yaml import YAML

from mcpglue_cli.documents.parse import parse
from tests.documents import oracles, properties
from tests.documents.texts import random_sample


@pytest.mark.parametrize(
    ("format", "check", "count"),
    [
        ("json", oracles.check_json, 1000),
        ("json5", oracles.check_json5, 150),
        ("toml", oracles.check_toml, 1000),
    ],
)
def test_damaged_texts_are_judged_as_another_parser_judges_them(format, check, count):
    rng = random.Random(1)
    verdicts = {
        check(oracles.mutated(rng, random_sample(rng, format).text)) is None for _ in range(count)
    }
    assert verdicts == {True, False}


def test_the_shortcuts_in_the_yaml_scanner_change_no_event_and_no_error(sweep):
    rng, pieces = random.Random(1), oracles.YAML_PIECES
    texts = [oracles.mutated(rng, random_sample(rng, "yaml").text, pieces) for _ in range(200)]
    texts += ["".join(rng.choices(pieces, k=rng.randint(1, 9))) for _ in range(3000)]
    assert {oracles.check_yaml(text) is None for text in sweep.of(texts)} == {True, False}


def test_json5_literals_agree_with_the_json5_package():
    text = "{$a: +.5, é\\u0041: 5., नाम: -0xF,\xa0b: -Infinity, c: '\\x41\\v\\0\\a\\'\\\r\n\"'}"
    assert len(oracles.check_json5(text).root.members) == 5


def test_ruamel_reads_edited_yaml_as_we_do():
    rng = random.Random(1)
    for _ in range(60):
        document = parse(random_sample(rng, "yaml").text.encode(), "yaml")
        result = properties.check_exact_data(rng, document, 3)
        assert (YAML(typ="safe", pure=True).load(result.source.text) or {}) == result.root.data()
