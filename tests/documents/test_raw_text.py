"""One member's text, out and in again."""

import pytest

from mcpglue_cli.documents.parse import parse
from mcpglue_cli.documents.raw_text import raw_text, with_raw_text
from mcpglue_cli.documents.tree import EditError

PATH = ("s", "db")
# Each format's text before the entry, what is shown, and the text after it.
CASES = {
    "json": ("jsonc", '{"s": {\n\t"db": ', '{\n\t\t"c": "old" // é\n\t}', ',\n\t"x": {}}}\n'),
    "one line": ("json", '{"k":1.0,"s":{"db":', '{"c":"old"}', ',"x":{}}}'),
    "toml": ("toml", "k = 1\n\n", '[s.db]\nc = "old"\n[s.db.env]\nA = "b" # é', "\n\n[s.x]\n"),
    "toml apart": ("toml", "", '[s.db]\nc = "old"\n[s.x]\n[s.db.env]', ""),
    "toml inline": ("toml", "[s]\n", 'db = { c = "old" }', "\nx = {}\n"),
    "toml dotted": ("toml", "[s]\n", 'db.c = "old"\ndb.a = [\n  1,\n]', "\nx.c = 1\n"),
    "yaml": ("yaml", "s:\n", "  db:\n    c: old\n    a:\n      - 1 # é", "\n\n  # x\n  x: {}\n"),
    "yaml block": ("yaml", "s:\n", "  db:\n    c: |\n      old", "\n  x: {}"),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("editors_ending", ["\n", "\r\n"])
def test_only_what_was_rewritten_changes(case, ending, editors_ending):
    format, before, entry, after = CASES[case]
    data = (before + entry + after).replace("\n", ending).encode("utf-8-sig")
    document = parse(data, format)
    shown = raw_text(document, PATH).replace("\r\n", "\n")
    assert shown.lstrip("\t") == entry + "\n"
    saved = shown.replace("\n", editors_ending)
    assert with_raw_text(document, PATH, saved).source.encode() == data
    result = with_raw_text(document, PATH, saved.replace("old", "new"))
    assert result.source.encode() == data.replace(b"old", b"new")


@pytest.mark.parametrize(
    ("case", "text", "reason"),
    [
        ("json", '{\n"c": 1\n"d": 2}', "line 3 of your text: a comma is missing"),
        ("json", '{"c": 1,\n"c": 2}', "line 2 of your text: a key is written twice"),
        ("json", '{}, "more": {}', "more than this one entry"),
        ("toml", "[s.other]\n", "more than this one entry"),
        ("toml", "[s.db]\n[elsewhere]\n", "more than this one entry"),
        ("toml apart", "[s.db]\n", "more than this one entry"),
        ("yaml", "  db:\n  c: 1\n", "more than this one entry"),
    ],
)
def test_a_text_that_does_not_parse_or_reaches_further_is_refused(case, text, reason):
    format, *pieces = CASES[case]
    with pytest.raises(EditError, match=reason):
        with_raw_text(parse("".join(pieces).encode(), format), PATH, text)
