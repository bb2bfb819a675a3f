import tomllib
from datetime import time

import pytest

from mcpglue_cli.documents.edit import Delete, EditError, Rename, Set
from tests.documents.examples import check_creation, edited

SERVER = {"command": "y", "env": {"K": "v"}}
CREATIONS = {
    "other servers keep comments, unknown keys and numbers": (
        '[s.a]\ncommand = "x" # why\nowner = "ops"\ntool_timeout_sec = 30\n',
        ("s", "b"),
        SERVER,
        '[s.a]\ncommand = "x" # why\nowner = "ops"\ntool_timeout_sec = 30\n\n'
        '[s.b]\ncommand = "y"\nenv = { K = "v" }\n',
    ),
    "after its siblings, above the next table's comment": (
        "[s.a]\nx = 1\n[s.a.env]\nA = '1'\n\n[s.c]\nx = 1\n\n# about t\n[t]\n",
        ("s", "b"),
        SERVER,
        "[s.a]\nx = 1\n[s.a.env]\nA = '1'\n\n[s.c]\nx = 1\n\n"
        "[s.b]\ncommand = 'y'\n[s.b.env]\nK = 'v'\n\n# about t\n[t]\n",
    ),
    "dotted servers capture no later key": (
        's.a.command = "x"\nmodel = "m"\n',
        ("s", "b"),
        SERVER,
        's.a.command = "x"\ns.b.command = "y"\ns.b.env.K = "v"\nmodel = "m"\n',
    ),
    "a table in a dotted server": (
        's.a.command = "x"\nmodel = "m"\n',
        ("s", "a", "env"),
        {"K": "v"},
        's.a.command = "x"\ns.a.env.K = "v"\nmodel = "m"\n',
    ),
    "inline servers": (
        '[s]\na = {command = "x"}\n',
        ("s", "b"),
        {"command": "y"},
        '[s]\na = {command = "x"}\nb = {command = "y"}\n',
    ),
    "into an inline table": ("e = { A = 1 }", ("e", "B"), [2], "e = { A = 1, B = [2] }"),
    "into an empty inline table": ("e = {}\n", ("e", "B"), 2, "e = { B = 2 }\n"),
    "dotted keys in an inline table": (
        "s = { e.A = 1 }",
        ("s", "e", "B"),
        2,
        "s = { e.A = 1, e.B = 2 }",
    ),
    "a key goes above the subtables and their comments": (
        "[a]\nx = 1\n\n# env\n[a.env]\n",
        ("a", "y"),
        2,
        "[a]\nx = 1\ny = 2\n\n# env\n[a.env]\n",
    ),
    "a first top-level key": (
        "#:schema x\n\n# about a\n[a]\n",
        ("k",),
        1,
        "#:schema x\n\nk = 1\n\n# about a\n[a]\n",
    ),
    "a key in a table that has no header": ("[s.a]\n", ("s", "k"), 1, "[s.a]\n\n[s]\nk = 1\n"),
    "under an empty parent": ("[s]\n", ("s", "a"), {"x": 1}, "[s]\n\n[s.a]\nx = 1\n"),
    "the first server, with no final newline": (
        'model = "m"',
        ("s", "a"),
        {"x": 1},
        'model = "m"\n\n[s.a]\nx = 1',
    ),
    "a file of comments": ("# c\n", ("s", "a"), {"x": 1}, "# c\n\n[s.a]\nx = 1\n"),
    "below a section's closing comment": (
        "[s.a]\n# x = 1\n",
        ("s", "b"),
        {},
        "[s.a]\n# x = 1\n\n[s.b]\n",
    ),
    "indented, with quoted names": (
        '[s]\n  [s."a"]\n    x=1\n',
        ("s", "b"),
        {"x": 2},
        '[s]\n  [s."a"]\n    x=1\n  [s."b"]\n    x=2\n',
    ),
    "interleaved arrays of tables": (
        "[[h.x]]\n\n[[h.y]]\n\n[[h.x]]\n[h.x.e]\n\n[t]\n",
        ("h", "x", 2),
        {"k": 1},
        "[[h.x]]\n\n[[h.y]]\n\n[[h.x]]\n[h.x.e]\n\n[[h.x]]\nk = 1\n\n[t]\n",
    ),
    "arrays over several lines": (
        "[s.a]\nargs = [\n    1,\n]\n",
        ("s", "b", "args"),
        [2],
        "[s.a]\nargs = [\n    1,\n]\n\n[s.b]\nargs = [\n    2,\n]\n",
    ),
}
CHANGES = {
    "a table takes its comments and leaves the next one's": (
        "x = 1\n\n# a\n[s.a] # a\nk = 1\n\n[s.a.env]\n\n# b\n[s.b]\n",
        Delete(("s", "a")),
        "x = 1\n\n# b\n[s.b]\n",
    ),
    "the heading stays": ("# file\n[a]\n\n# b\n[b]\n", Delete(("a",)), "# file\n\n# b\n[b]\n"),
    "a # in a string is no comment": (
        'a = """\n# x"""\nb = 1\n',
        Delete(("b",)),
        'a = """\n# x"""\n',
    ),
    "subtables out of order": ("[s.a]\n[s.b]\n[s.a.e]\nk = 1\n", Delete(("s", "a")), "[s.b]\n"),
    "a rename moves nothing": (
        "[s.a]\n[s.b]\n[ s . 'a' . e ]\n",
        Rename(("s", "a"), "c"),
        "[s.c]\n[s.b]\n[ s . 'c' . e ]\n",
    ),
    "a dotted rename": (
        "s.a.x = 1\nm = 2\ns.a.y = 3\n",
        Rename(("s", "a"), "b c"),
        's."b c".x = 1\nm = 2\ns."b c".y = 3\n',
    ),
    "inline tables keep their spacing": (
        "e = { a = 1, b = 2 }",
        Delete(("e", "b")),
        "e = { a = 1 }",
    ),
    "an implicit table goes with its last member": (
        "m = 1\n\n[s.a]\n",
        Delete(("s", "a")),
        "m = 1\n",
    ),
    "a table that is set empty stays": ("[a]\ne.K = 1\n", Set(("a", "e"), {}), "[a]\ne = {}\n"),
    "an explicit table stays": ("[s]\nk = 1\n", Delete(("s", "k")), "[s]\n"),
    "an array of tables stays, empty": ("[[h]]\n", Delete(("h", 0)), "h = []\n"),
    "a table becomes a value": ("[a]\n[a.e]\nK = 1\n", Set(("a", "e"), 1), "[a]\ne = 1\n"),
    "one argument": (
        "args = [\n  '-y', # yes\n  'C:\\old', # pinned\n]\nt = 3_0\n",
        Set((), {"args": ["-y", "C:\\new"], "t": 30.0}),
        "args = [\n  '-y', # yes\n  'C:\\new', # pinned\n]\nt = 3_0\n",
    ),
    "TOML 1.1 stays as it is": (
        'e = {\n  a = "\\e", # a\n}\n',
        Set(("e", "b"), 1),
        'e = {\n  a = "\\e", # a\n  b = 1,\n}\n',
    ),
}


@pytest.mark.parametrize("name", CREATIONS)
def test_new_text_imitates_the_file_and_can_be_removed_again(name):
    check_creation("toml", *CREATIONS[name])


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_touches_only_what_it_must(name):
    before, operation, after = CHANGES[name]
    assert edited(before, "toml", operation) == after


def test_new_text_is_toml_1_0():
    value = {"text": "\x1b\x7f\0", "tables": [{"a": [1]}, 2]}
    text = edited("a = [\n  1,\n]\ne = {}\n", "toml", Set(("e", "k"), value))
    assert tomllib.loads(text)["e"]["k"] == value


def test_a_rename_and_a_removal_can_meet_in_one_statement():
    operations = Rename(("a",), "b"), Delete(("b", "x"))
    assert edited("a.x = 1\na.y = 2\n", "toml", *operations) == "b.y = 2\n"


@pytest.mark.parametrize("operation", [Set(("h", 0), 1), Set(("h", 1), 1), Set((), [])])
def test_only_a_table_can_stand_where_the_syntax_needs_one(operation):
    with pytest.raises(EditError, match=r"only tables|must be a table"):
        edited("[[h]] # keep\n", "toml", operation)


def test_new_text_stays_within_toml_1_0():
    """Version 1.1 adds the escapes for ESC and for two hex digits, and times without seconds."""
    text = "\x1b\x01\x7f\x85\ufeff"
    written = r'"\u001b\u0001\u007f\u0085\ufeff"'
    operations = Set((text,), text), Set(("t",), time(7, 32))
    assert edited("", "toml", *operations) == f"{written} = {written}\nt = 07:32:00\n"


def test_a_lone_surrogate_is_refused():
    with pytest.raises(EditError, match="invalid escape"):
        edited("", "toml", Set(("a",), "\ud800"))


def test_a_new_key_keeps_its_place_among_dotted_keys_that_are_spread_out():
    before = "[s]\nenv.A = 1\nargs = 2\nenv.B = 3\n"
    value = {"env": {"A": 1, "B": 3}, "cwd": 4, "args": 2, "url": 5}
    after = "[s]\nenv.A = 1\ncwd = 4\nargs = 2\nenv.B = 3\nurl = 5\n"
    assert edited(before, "toml", Set(("s",), value)) == after
