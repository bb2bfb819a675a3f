import gc
import math
import subprocess
import sys

import json5
import pytest

from mcpglue_cli.documents import json5_literals
from mcpglue_cli.documents.parse import parse
from mcpglue_cli.documents.tree import MAX_DEPTH, DocumentError
from tests.documents.texts import FORMATS

SECRET = "s3cret"
# § marks the place that the error must point at.
ERRORS = [
    ("toml", "a = 1§\rb = 2\r", r"U\+000D"),
    ("toml", "a =§\xa01", r"U\+00A0"),
    ("yaml", "s:\n  a:§\xa0x\n  b:\n    - 1\n", r"U\+00A0"),
    ("jsonc", '{"a": "s3cret"\n §"b": 2}', "a comma is missing"),
    ("jsonc", '{"a": §"s3cret', "unterminated string"),
    ("jsonc", '{"a": §"s3cret\n"}', "unterminated string"),
    ("jsonc", '{"a": "s3cret§\\Users"}', "invalid escape"),
    ("jsonc", '{"a": "§\\uZZ"}', "invalid escape"),
    ("jsonc", '{"a": "s3cret§\0"}', "control character"),
    ("jsonc", '{"a": §s3cret}', "not a string"),
    ("jsonc", '{"a": §01}', "not a string"),
    ("jsonc", '{"a": §NaN}', "not a string"),
    ("jsonc", "{§a: 1}", "no quotes"),
    ("jsonc", "{§'a': 1}", "double quotes"),
    ("jsonc", "{§“a”: 1}", "double quotes"),
    ("jsonc", '{"a" §1}', "colon is missing"),
    ("jsonc", '{"a": §}', "value is missing"),
    ("jsonc", "[1,§,2]", "comma stands"),
    ("jsonc", '{\r\n"a": [1§}', r"\[ on line 2 is not closed"),
    ("jsonc", '{"a": [1, "b"§: 2}', "colon stands"),
    ("jsonc", '{"a": 1§', "{ on line 1 is not closed"),
    ("jsonc", "{} §{}", "follows the end"),
    ("jsonc", "{} §/* s3cret", "unterminated comment"),
    ("jsonc", "{§# s3cret\n}", "no comment"),
    ("jsonc", "{§\xa0}", r"U\+00A0"),
    ("jsonc", "{\n§<<<<<<< HEAD\n}", "merge conflict"),
    ("json", "{§// s3cret\n}", "no comments"),
    ("json", "[1§,]", "no trailing commas"),
    ("json5", "{a: §'s3cret}", "unterminated string"),
    ("json5", "'§\\1'", "invalid escape"),
    ("json5", "'s3cret\\x41§\\01'", "invalid escape"),
    ("json5", "'§\\u12'", "invalid escape"),
    ("json5", "[§0x]", "not a string"),
    ("json5", "[§-+1]", "not a string"),
    ("json5", "[§" + "-" * 5000 + "1]", "not a string"),
    ("json5", "{§a-b: 1}", "no quotes"),
    ("json5", "{§1: 1}", "no quotes"),
    ("json5", "{§\\u0031: 1}", "no quotes"),
    ("toml", "a = 1\r\nb = 2\r\nc = [1 §2]", "comma or ] is missing"),
    ("toml", 'a = "s3cret§\nb = 1', "unterminated string"),
    ("toml", "a = §'s3cret\nb = 1", "unterminated string"),
    ("toml", 'a = §"""s3cret\nb = 1', "unterminated string"),
    ("toml", "a = §s3cret", "without quotes"),
    ("toml", 'a = "C:§\\dir"', "invalid escape"),
    ("toml", 'a = "C:§\\Users"', "invalid escape"),
    ("toml", "a§: 1", "= is missing"),
    ("toml", "[a§\n", "header is not closed"),
    ("toml", "[a]\n[§a\n", "already defined"),
    ("toml", "a = 1 §s3cret", "follows the end"),
    ("toml", "§// s3cret", "not a key"),
    ("toml", "a = §" + "9" * 5000, "250 digits"),
    ("yaml", 'a: §"s3cret\nb: 1', "unterminated string"),
    ("yaml", "a:\n§\tb: s3cret", "tab"),
    ("yaml", "a: Bearer§: s3cret", "key stands"),
    ("yaml", "a:\n  b: 1\n §c: s3cret", "indentation"),
    ("yaml", "a: 1\n§s3cret\nb: 2", "colon is missing"),
    ("yaml", "a: §@s3cret", "reserved character"),
    ("yaml", "a: [$§{s3cret}]", "comma or ] is missing"),
    ("yaml", "a: §*s3cret", "no finished anchor"),
    ("yaml", "a: &a [§*a]", "no finished anchor"),
    ("yaml", "a: §!s3cret x", "custom tag"),
    ("yaml", "a: !s3cret §&b x", "custom tag"),
    ("yaml", "a: §&b !s3cret x", "custom tag"),
    ("yaml", "<<: §s3cret", "merges only maps"),
    ("yaml", "a: s3cret§\0", "control character"),
    ("yaml", "a: 1\n§---\nb: 2", "several YAML documents"),
]


def error_of(data, format):
    with pytest.raises(DocumentError) as caught:
        parse(data if isinstance(data, bytes) else data.encode(), format)
    return caught.value


def written(text, format):
    """The text of each key and value, by path."""
    nodes = parse(text.encode(), format).root.walk()
    return {
        path: (node.key and text[slice(*node.key)], text[slice(*node.span)])
        for path, node in nodes
        if path
    }


@pytest.mark.parametrize(("format", "text", "reason"), ERRORS, ids=lambda case: ascii(case)[:30])
def test_an_error_is_placed_and_named_without_quoting_the_file(format, text, reason):
    with pytest.raises(DocumentError, match=reason) as caught:
        parse(("\ufeff" + text.replace("§", "")).encode(), format)
    error = caught.value
    assert error.span.start == text.index("§")
    assert SECRET not in f"{error.reason} {error.remedy} {error.__cause__}"


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf_16_is_named(format, encoding):
    error = error_of("{}".encode(encoding), format)
    assert "UTF-16" in error.reason
    assert error.source.text == ""


def test_a_byte_that_is_not_utf_8_is_placed():
    error = error_of('{\n"é": "'.encode() + b'\xe9"}', "json")
    assert (error.reason, error.source.position(error.span.start)) == (
        "the file is not UTF-8",
        (2, 7),
    )


@pytest.mark.parametrize(
    ("format", "text"),
    [*((f, " \r\n") for f in FORMATS), ("jsonc", "// c"), ("toml", "# c"), ("yaml", "# c\n---\n")],
)
def test_a_file_without_a_value_is_an_empty_map(format, text):
    assert parse(text.encode(), format).root.data() == {}


def test_json_spans_count_characters():
    assert written('{"😀": /* } */ [1e+5, "a\\"//"]}', "jsonc") == {
        ("😀",): ('"😀"', '[1e+5, "a\\"//"]'),
        ("😀", 0): (None, "1e+5"),
        ("😀", 1): (None, '"a\\"//"'),
    }


def test_toml_spans_reach_into_arrays_and_inline_tables():
    text = "[[h.\"\\x41\"]]\r\nt = 1979-05-27 07:32 # ]\r\ne = {\n a.b = ['''}'''', # x\n],}"
    assert written(text, "toml") == {
        ("h",): ("h", "h"),
        ("h", "A"): ('"\\x41"', '"\\x41"'),
        ("h", "A", 0): (None, '"\\x41"'),
        ("h", "A", 0, "t"): ("t", "1979-05-27 07:32"),
        ("h", "A", 0, "e"): ("e", "{\n a.b = ['''}'''', # x\n],}"),
        ("h", "A", 0, "e", "a"): ("a", "a"),
        ("h", "A", 0, "e", "a", "b"): ("b", "['''}'''', # x\n]"),
        ("h", "A", 0, "e", "a", "b", 0): (None, "'''}''''"),
    }


def test_yaml_spans_end_with_the_value_and_an_alias_has_its_own():
    assert written("a:\n  - &x 1\n  - |\n    t\n\n# c\nb: *x\nc:\n", "yaml") == {
        ("a",): ("a", "- &x 1\n  - |\n    t"),
        ("a", 0): (None, "&x 1"),
        ("a", 1): (None, "|\n    t"),
        ("b",): ("b", "*x"),
        ("c",): ("c", ""),
    }


@pytest.mark.parametrize("format", ["json", "yaml"])
def test_a_duplicate_key_has_both_places(format):
    document = parse(b'{"s": [{"a": 1, "\\u0061": 2}]}', format)
    assert document.duplicates == ((("s", 0, "a"), (8, 11), (16, 24)),)
    assert document.root.data() == {"s": [{"a": 2}]}


@pytest.mark.parametrize(
    "text",
    [
        "k=1\nk=2",
        "[s.k]\r\n[t]\r\n[s.k]",
        "s={k=1,k=2}",
        "k={}\n[k.s]",
        "[s.k]\n[s]\nk.c=1",
        "k=1\n[[k]]",
    ],
)
def test_a_toml_duplicate_is_an_error_with_both_places(text):
    error = error_of(text, "toml")
    assert (error.related.start, error.span.start) == (text.index("k"), text.rindex("k"))


NESTINGS = [
    ("json", lambda n: "[" * n + "]" * n),
    ("yaml", lambda n: "[" * n + "]" * n),
    ("yaml", lambda n: "- " * n + "1"),
    ("yaml", lambda n: f"- &a {'[' * 50}{']' * 50}\n- {'[' * (n - 51)}*a{']' * (n - 51)}"),
    ("toml", lambda n: "a=" + "[" * (n - 1) + "]" * (n - 1)),
    ("toml", lambda n: "a={" * (n - 1) + "}" * (n - 1)),
    ("toml", lambda n: "a." * (n - 1) + "a=1"),
    ("toml", lambda n: "[" + "a." * (n - 2) + "a]"),
]


@pytest.mark.parametrize(("format", "nested"), NESTINGS)
def test_nesting_is_limited(format, nested):
    assert parse(nested(MAX_DEPTH).encode(), format).root.data()
    for depth in (MAX_DEPTH + 1, 100_000):
        assert "100 levels" in error_of(nested(depth), format).reason


@pytest.mark.parametrize("level", ["[*p, *p, *p, *p]", "{<<: [*p, *p, *p, *p]}"])
def test_an_alias_bomb_is_refused(level):
    levels = "".join(f"- &a{n + 1} {level.replace('p', f'a{n}')}\n" for n in range(30))
    assert "alias bomb" in error_of(f"- &a0 {{k: v}}\n{levels}", "yaml").reason


def test_json5_literals_may_be_long_and_many():
    han = "".join(map(chr, range(0x4E00, 0x4E00 + 9000)))
    literals = {
        "0x" + "0" * 40_000 + "f": 15,
        "." + "0" * 40_000: 0.0,
        "'" + "\\x41\\\n" * 9000 + "'": "A" * 9000,
        "'\\" + "\\".join(han) + "'": han,
        "{" + han * 4 + ": 1}": {han * 4: 1},
        "{" + "".join(f"{each}: 1," for each in han) + "}": dict.fromkeys(han, 1),
        "[" + ",".join(map(hex, range(9000))) + "]": list(range(9000)),
    }
    assert parse(f"[{','.join(literals)}]".encode(), "json5").root.data() == [*literals.values()]


def test_yaml_merges_prefer_own_keys_and_then_earlier_maps():
    text = b"- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- {x: 3, <<: [*a, *b], '<<': 4}"
    assert parse(text, "yaml").root.data()[2] == {"x": 3, "y": 1, "z": 2, "<<": 4}


def test_yaml_scalars_follow_the_core_schema_and_keys_are_text():
    text = b"1.0: [2026-01-01, no, 0o17, 010, 1e3, ~, !!str 3, !!float 3]\n~: a\n[b]: True"
    assert repr(parse(text, "yaml").root.data()) == repr(
        {"1.0": ["2026-01-01", "no", 15, 10, 1000.0, None, "3", 3.0], "~": "a", "[b]": True}
    )


@pytest.mark.parametrize("format", ["json", "json5", "yaml"])
def test_extreme_values_are_read_as_clients_read_them(format):
    text = f'[{"9" * 5000}, -1e999, "\\ud800", "\\ud83d\\ude00", "\\u0000"]'
    assert parse(text.encode(), format).root.data() == [math.inf, -math.inf, "\ud800", "😀", "\0"]


@pytest.mark.parametrize(
    ("format", "data", "kind"),
    [
        ("json", b"{", "syntax"),
        ("json", b'"\xe9"', "encoding"),
        ("json", "{}".encode("utf-16"), "encoding"),
        ("json", b"[" * 101, "limit"),
        ("toml", b"a = " + b"9" * 251, "limit"),
        ("yaml", b"- &a " + b"x" * 10_000 + b"\n- *a" * 101, "limit"),
    ],
    ids=lambda case: ascii(case)[:12],
)
def test_an_error_says_its_kind(format, data, kind):
    assert error_of(data, format).kind == kind


def test_json5_is_given_only_a_stand_in_for_each_kind_of_literal(monkeypatch):
    given, decode = [], json5.parse
    monkeypatch.setattr(
        json5, "parse", lambda text, **options: given.append(text) or decode(text, **options)
    )
    monkeypatch.setattr(json5_literals, "_first_of_category", {})
    json5_literals._decoded.cache_clear()
    text = r"{a: ['long \x7e text \x7e\u00e9', 1.5, 0x7e57, 0x2], ключ7: 'b'}"
    data = {"a": ["long ~ text ~é", 1.5, 0x7E57, 2], "ключ7": "b"}
    assert parse(text.encode(), "json5").root.data() == data
    assert sorted(given) == [r'"\x7e"', "0x1", "{a7:0}", "{aк:0}", "{к:0}"]


def test_the_collector_runs_again_after_an_error():
    error_of("{", "json")
    assert gc.isenabled()


def test_parsing_json_loads_no_other_format():
    script = (
        "import sys; from mcpglue_cli.documents.parse import parse; parse(b'{}', 'jsonc');"
        "print({'tomli', 'ruamel', 'json5', 'dataclasses'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
