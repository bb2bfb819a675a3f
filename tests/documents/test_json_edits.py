import pytest

from mcpglue_cli.documents.edit import Delete, Rename, Set
from tests.documents.examples import check_creation, edited

SERVER = {"command": "x", "args": ["-y", "p"]}
CREATIONS = {
    "tabs, and lists on one line": (
        '{\n\t"a": {\n\t\t"args": ["q"]\n\t}\n}',
        ("b",),
        SERVER,
        '{\n\t"a": {\n\t\t"args": ["q"]\n\t},\n'
        '\t"b": {\n\t\t"command": "x",\n\t\t"args": ["-y", "p"]\n\t}\n}',
    ),
    "an item a line, with trailing commas": (
        '{\n "a": [\n  1,\n ],\n}\n',
        ("b",),
        [2, 3],
        '{\n "a": [\n  1,\n ],\n "b": [\n  2,\n  3,\n ],\n}\n',
    ),
    "a server a line": (
        '{\n  "a": { "url": "u" }\n}\n',
        ("b",),
        SERVER,
        '{\n  "a": { "url": "u" },\n  "b": { "command": "x", "args": ["-y", "p"] }\n}\n',
    ),
    "blank lines between entries": (
        '{\n  "a": 1,\n\n  "b": 2\n}\n',
        ("c",),
        3,
        '{\n  "a": 1,\n\n  "b": 2,\n\n  "c": 3\n}\n',
    ),
    "minified, with other settings": (
        '{"ui":{"theme":"x"}}',
        ("mcpServers", "a"),
        SERVER,
        '{"ui":{"theme":"x"},"mcpServers":{"a":{"command":"x","args":["-y","p"]}}}',
    ),
    "a comment, a trailing comma and // in a string": (
        '{"servers":{/* off for now */ "a":{"url":"http://127.0.0.1:1/x"},}}',
        ("servers", "b"),
        {},
        '{"servers":{/* off for now */ "a":{"url":"http://127.0.0.1:1/x"},"b":{},}}',
    ),
    "an empty table": (
        '{\n    "s": {}\n}\n',
        ("s", "a"),
        1,
        '{\n    "s": {\n        "a": 1\n    }\n}\n',
    ),
    "a table with only a blank line": ("{\n\t\n}", ("a",), 1, '{\n  "a": 1\n\t\n}'),
    "a table with only a comment": (
        "{\n  // add here\n}",
        ("a",),
        1,
        '{\n  "a": 1\n  // add here\n}',
    ),
    "the last member keeps its comment": (
        '{\n  "a": [1,2] // about a\n}',
        ("b",),
        2,
        '{\n  "a": [1,2], // about a\n  "b": 2\n}',
    ),
    "the last item keeps its comment": ("[1, 2 // two\n]", (2,), 3, "[1, 2, // two\n  3\n]"),
    "the last item keeps its block comment": ("[1 /* 1 */]", (1,), 2, "[1 /* 1 */, 2]"),
    "items aligned with the first": ("[1,\n 2]", (2,), 3, "[1,\n 2,\n 3]"),
    "two items a line": ("[\n  1, 2\n]", (2,), 3, "[\n  1, 2,\n  3\n]"),
    "commas first": ("[ 1\n, 2\n]", (2,), 3, "[ 1\n, 2, 3\n]"),
}
CHANGES = {
    "the last of two numbers": ("[1,2]", Delete((1,)), "[1]"),
    "the last of two strings": ('["x","y"]', Delete((1,)), '["x"]'),
    "the first of two": ("[ 1, 2 ]", Delete((0,)), "[ 2 ]"),
    "an only member with a trailing comma": ('{"a":1,}', Delete(("a",)), "{}"),
    "the first member, above a comment": (
        '{\n  // a\n  "a": 1,\n  // b\n  "b": 2\n}',
        Delete(("a",)),
        '{\n  // b\n  "b": 2\n}',
    ),
    "a later member, with comments at line ends": (
        '{\n  "a": 1, // a\n  /* about\n\n     b */\n  "b": 2 // b\n}',
        Delete(("b",)),
        '{\n  "a": 1 // a\n}',
    ),
    "the blank line between groups stays": (
        "[\n  1,\n\n  2,\n  3\n]",
        Delete((1,)),
        "[\n  1,\n\n  3\n]",
    ),
    "the named one of two equal items": (
        "[\n  1, // a\n  1 // b\n]",
        Delete((0,)),
        "[\n  1 // b\n]",
    ),
    "the middle item with commas first": ("[ 1\n, 2\n, 3\n]", Delete((1,)), "[ 1\n, 3\n]"),
    "one item of a commented list": (
        '[\n  "-y", // yes\n  // which\n  "old", // pinned\n  1.50\n]',
        Set((), ["-y", "new", 1.5]),
        '[\n  "-y", // yes\n  // which\n  "new", // pinned\n  1.50\n]',
    ),
    "one item in and a distant one out": (
        "[\n  1, // 1\n  2, // 2\n  3 // 3\n]",
        Set((), [0, 1, 2]),
        "[\n  0,\n  1, // 1\n  2 // 2\n]",
    ),
    "a whole line and half of the next": (
        "[\n  1, 2,\n  // c\n  3,\n  4, 5\n]",
        Set((), [5]),
        "[\n  5\n]",
    ),
    "one member takes another's place": (
        '{ "command": "x", "note": 1 }',
        Set((), {"url": "u", "note": 1}),
        '{ "url": "u", "note": 1 }',
    ),
    "a comma below a comment": ("[\n  1 // c\n  ,\n]", Set((1,), 2), "[\n  1 // c\n  ,\n  2,\n]"),
    "an equal number in another spelling": ("[30.0, 0e+0]", Set((), [30, 0]), "[30.0, 0e+0]"),
    "a null parent": ('{"s": null}', Set(("s", "a"), 1), '{"s": {"a": 1}}'),
    "a key": ('{"a" : 1, "b": 2}', Rename(("a",), 'é"'), '{"é\\"" : 1, "b": 2}'),
    "a file of comments": ("// c", Set(("a",), 1), '// c\n\n{\n  "a": 1\n}'),
    "an empty file": ("", Set(("a",), 1), '{\n  "a": 1\n}\n'),
    "brackets a line apart": ("{\n}\n", Set(("a",), 1), '{\n  "a": 1\n}\n'),
    "mixed line ends": ("[\n  1,\r\n  2\r\n]\n", Set((2,), 3), "[\n  1,\r\n  2,\r\n  3\r\n]\n"),
    "a carriage return at the very end": ("[1]\r", Set((0,), 2), "[2]\r"),
    "a lone surrogate": ('["a"]', Set((0,), "\ud800"), '["\\ud800"]'),
}


@pytest.mark.parametrize("name", CREATIONS)
def test_new_text_imitates_the_file_and_can_be_removed_again(name):
    check_creation("jsonc", *CREATIONS[name])


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_touches_only_what_it_must(name):
    before, operation, after = CHANGES[name]
    assert edited(before, "jsonc", operation) == after


def test_json5_keeps_bare_keys_and_single_quotes():
    after = "{a: 'x', n: 0x1E, b: {'c-d': 'it\\'s'}}"
    check_creation("json5", "{a: 'x', n: 0x1E}", ("b",), {"c-d": "it's"}, after)
