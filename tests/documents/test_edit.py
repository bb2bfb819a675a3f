"""What holds in every format: the operations, their refusals, and the whole-document fixes."""

import math
from datetime import date

import pytest

from mcpglue_cli.documents import edit as edit_module
from mcpglue_cli.documents.edit import (
    Delete,
    EditError,
    Rename,
    Set,
    edit,
    new_document,
    without_bom,
    without_trailing_commas,
)
from mcpglue_cli.documents.editor import Editor
from mcpglue_cli.documents.parse import parse
from tests.documents.texts import FORMATS, STRINGS

every_format = pytest.mark.parametrize("format", FORMATS)


def holding(data, format):
    return edit(new_document(format), [Set((), data)])


@pytest.mark.parametrize(
    ("format", "text"),
    [
        (
            "json",
            '{\n  "s": {\n    "a": {\n      "args": ["-y"],\n'
            '      "env": {\n        "K": "v"\n      }\n    }\n  }\n}\n',
        ),
        ("toml", '[s.a]\nargs = ["-y"]\nenv = { K = "v" }\n'),
        ("yaml", "s:\n  a:\n    args:\n      - -y\n    env:\n      K: v\n"),
    ],
)
def test_a_new_file_has_the_usual_style(format, text):
    empty = new_document(format)
    created = edit(empty, [Set(("s", "a"), {"args": ["-y"], "env": {"K": "v"}})])
    assert created.source.text == text
    assert edit(created, [Delete(("s",))]).source.text == empty.source.text


@every_format
def test_operations_apply_in_order(format):
    operations = [
        Delete(("l", 0)),
        Set(("l", 0), "x"),
        Set(("l", 2), "y"),
        Rename(("a",), "c"),
        Rename(("b",), "a"),
        Set(("b",), 3),
    ]
    result = edit(holding({"a": 1, "b": 2, "l": [1, 2, 3]}, format), operations)
    assert list(result.root.data().items()) == [("c", 1), ("a", 2), ("l", ["x", 3, "y"]), ("b", 3)]


@every_format
def test_a_set_map_keeps_old_keys_in_place_and_puts_new_ones_where_it_has_them(format):
    document = holding({"a": 1, "b": 2, "c": 3}, format)
    result = edit(document, [Set((), {"first": 0, "c": 3, "a": 1, "after a": 0})])
    assert list(result.root.data()) == ["first", "a", "after a", "c"]


@every_format
def test_an_equal_number_keeps_its_spelling_and_true_is_not_one(format):
    document = holding({"t": 30, "l": [30], "n": 1}, format)
    assert edit(document, [Set(("t",), 30.0), Set(("l",), [30.0])]) is document
    assert edit(document, [Set(("n",), True)]).root.data()["n"] is True


@every_format
def test_any_text_survives_as_key_and_value(format):
    data = {text: text for text in (*STRINGS, "\0", "\x85\ufeff", "\r", "~", "0x1", "a ", "? a")}
    assert parse(holding(data, format).source.encode(), format).root.data() == data


@every_format
def test_many_operations_cost_one_parse(format, monkeypatch):
    document = holding({"s": {f"s{n}": {"a": 1} for n in range(50)}}, format)
    parses, parse_source = [], edit_module.parse_source
    monkeypatch.setattr(
        edit_module, "parse_source", lambda *args: parses.append(args) or parse_source(*args)
    )
    operations = [Set(("s", f"s{n}", "b"), n) for n in range(100)]
    assert edit(document, operations).root.data()["s"]["s99"] == {"b": 99}
    assert len(parses) == 1


@every_format
@pytest.mark.parametrize(
    ("operation", "reason"),
    [
        (Delete(("missing",)), "no such key"),
        (Delete(("l", 1)), "no such item"),
        (Delete(("l", -1)), "no such item"),
        (Delete(()), "whole document"),
        (Set(("l", 2), 0), "no such item"),
        (Set(("a", "b"), 0), "not a map"),
        (Set((0,), 0), "not a list"),
        (Set(("a",), object()), "cannot hold this object"),
        (Set(("a",), 10**5000), "cannot hold this int"),
        (Set(("deep",) * 101, 0), "100 levels"),
        (Rename(("a",), "l"), "already in use"),
        (Rename(("l", 0), "x"), "no key"),
    ],
    ids=lambda case: case if isinstance(case, str) else "",
)
def test_an_impossible_operation_is_refused(format, operation, reason):
    with pytest.raises(EditError, match=reason):
        edit(holding({"a": 1, "l": [1]}, format), [operation])


@pytest.mark.parametrize(
    ("format", "value"),
    [("json", math.inf), ("jsonc", math.nan), ("toml", None), ("yaml", date(2026, 1, 1))],
)
def test_a_value_that_the_format_lacks_is_refused(format, value):
    with pytest.raises(EditError, match="cannot hold"):
        holding({"a": value}, format)


@pytest.mark.parametrize("format", ["json5", "toml", "yaml"])
def test_infinity_and_nan_are_written_where_the_format_has_them(format):
    assert repr(holding({"a": [-math.inf, math.nan]}, format).root.data()) == "{'a': [-inf, nan]}"


@pytest.mark.parametrize(("format", "text"), [("json", '{"a":1,"a":2}'), ("yaml", "a: 1\na: 2")])
def test_a_document_with_a_duplicate_key_is_not_edited(format, text):
    document = parse(text.encode(), format)
    with pytest.raises(EditError, match="twice") as refusal:
        edit(document, [Set(("b",), 1)])
    assert refusal.value.span == document.duplicates[0].second


@pytest.mark.parametrize(
    "wrong", ['{"a":2.0,"b":1}', '{"b":1,"a":2}', '{"a":2,"b":true}', '{"a":1,"a":2,"b":1}', "{"]
)
def test_a_wrong_splice_is_caught(wrong, monkeypatch):
    monkeypatch.setattr(Editor, "write", lambda *_: wrong)
    with pytest.raises(EditError, match="the edited file would not"):
        edit(parse(b'{"a":1,"b":1}', "json"), [Set(("a",), 2)])


def test_trailing_commas_and_the_bom_can_be_removed_separately():
    document = parse('\ufeff{"a": [1, /* , */], "b": ",}", // x,\n}'.encode(), "jsonc")
    fixed = '{"a": [1 /* , */], "b": ",}" // x,\n}'
    assert without_trailing_commas(document).source.encode() == f"\ufeff{fixed}".encode()
    assert without_bom(without_trailing_commas(document)).source.encode() == fixed.encode()


def test_a_long_list_is_changed_only_where_it_differs():
    items = list(range(2000))
    document = parse(f"[-1, {'.0, '.join(map(str, items))}.0, -1]".encode(), "json")
    result = edit(document, [Set((), [-2, *items, -2])])
    assert result.source.text == document.source.text.replace("-1", "-2")
