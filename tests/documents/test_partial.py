"""Reading only some paths of a file gives what reading all of it gives there."""

import json
import random

import pytest

from mcpglue_cli.documents.edit import Delete, Set, edit
from mcpglue_cli.documents.parse import parse
from mcpglue_cli.documents.partial import private_spans
from mcpglue_cli.documents.tree import DocumentError

KEPT = (("a", "b"), ("c",))
DATA = {
    "x": [1.5, {"c": 'é"}'}, None],
    "a": {"y": {"b": []}, "b": {"k": [1, 2]}, "z": "text"},
    "c": {"k": True},
    "w": {"v": {}},
}


def outcome(data, kept):
    try:
        root = parse(data, "jsonc", kept).root
    except DocumentError as error:
        return error.reason, error.span
    return [root.find(path) for path in KEPT]


def test_damaged_text_gets_the_same_nodes_or_the_same_error():
    chance, errors = random.Random(1), 0
    for _ in range(2000):
        text = json.dumps(DATA, indent=chance.choice([None, 2]), ensure_ascii=False)
        at = chance.randrange(len(text))
        junk = chance.choice(["", *',:"{}[]\\\t0', "NaN", "-Infinity", "/* c */", "// c\n"])
        data = (text[:at] + junk + text[at + chance.randrange(4) :]).encode()
        found = outcome(data, KEPT)
        assert found == outcome(data, None), data
        errors += isinstance(found, tuple)
    assert 200 < errors < 1800


@pytest.mark.parametrize("indent", [None, 2, "\t"])
@pytest.mark.parametrize("operation", [Set(("a", "b", "n"), 1), Delete(("a", "b")), Delete(("c",))])
def test_an_edit_gives_the_same_text(indent, operation):
    data = json.dumps(DATA, indent=indent).encode()
    whole, partial = (edit(parse(data, "json", kept), [operation]) for kept in (None, KEPT))
    assert partial.source.text == whole.source.text


def test_all_else_is_private():
    text = '{"x": 1, "a": {"b": [2], "y": {"b": 3}}, /* note */ "c": 4}'
    spans = private_spans(parse(text.encode(), "jsonc", KEPT))
    assert [text[start:end] for start, end in spans] == ['"x": 1', '"y": {"b": 3}}, /* note */']
