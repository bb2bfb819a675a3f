import pytest

from mcpglue_cli.documents.edit import Delete, EditError, Rename, Set
from tests.documents.examples import check_creation, edited

SERVER = {"command": "x", "args": ["p", "8"]}
CREATIONS = {
    "four spaces, flush dashes and markers": (
        "# top\n---\na:\n    args:\n    - q\nz: ~\n...\n",
        ("b",),
        SERVER,
        "# top\n---\na:\n    args:\n    - q\nz: ~\n"
        'b:\n    command: x\n    args:\n    - p\n    - "8"\n...\n',
    ),
    "quotes and flow lists": (
        "a:\n  args: [ 'q' ]",
        ("b",),
        SERVER,
        "a:\n  args: [ 'q' ]\nb:\n  command: 'x'\n  args: [ 'p', '8' ]",
    ),
    "blank lines, above the next entry's comment": (
        "s:\n  a: 1\n\n  b: 2\n\n# t\nt: True\n",
        ("s", "c"),
        3,
        "s:\n  a: 1\n\n  b: 2\n\n  c: 3\n\n# t\nt: True\n",
    ),
    "below a comment inside the previous entry": (
        "a:\n  x: 1\n  # y: 2\n",
        ("b",),
        1,
        "a:\n  x: 1\n  # y: 2\nb: 1\n",
    ),
    "an empty map": ("s: {} # none\n", ("s", "a"), 1, "s: # none\n  a: 1\n"),
    "an empty list above a comment": ("l: []\n    # c\n", ("l", 0), 1, "l: [1]\n    # c\n"),
    "a flow map": ("s: {a: 1}\n", ("s", "b"), "x,y", 's: {a: 1, b: "x,y"}\n'),
    "a list of maps": ("-   a: 1\n", (1,), {"a": 2, "b": 3}, "-   a: 1\n-   a: 2\n    b: 3\n"),
    "after a block scalar": ("a: |\n  # x\n\n", ("b",), 1, "a: |\n  # x\nb: 1\n\n"),
    "after a block scalar that keeps blank lines": (
        "a: |+\n  x\n\n",
        ("b",),
        1,
        "a: |+\n  x\n\nb: 1\n",
    ),
    "a file of comments": ("# c\n", ("a",), 1, "# c\n\na: 1\n"),
    "an empty document": ("---\n", ("a",), 1, "---\na: 1\n"),
    "what YAML 1.1 would misread": (
        "a: b\n",
        ("on",),
        ["no", "12:30", "2026-01-01", 1e16],
        'a: b\n"on":\n  - "no"\n  - "12:30"\n  - "2026-01-01"\n  - 1.0e+16\n',
    ),
    "beside a merge": (
        "a: &a {x: 1}\nb:\n  <<: *a\n",
        ("b", "z"),
        2,
        "a: &a {x: 1}\nb:\n  <<: *a\n  z: 2\n",
    ),
}
CHANGES = {
    "an entry takes its comments and leaves the next one's": (
        "# file\nx: 1\n# a\na: # a\n  k: 1 # k\n  # inside\n# b\nb: 2\n",
        Delete(("a",)),
        "# file\nx: 1\n# b\nb: 2\n",
    ),
    "the heading stays": ("# file\na: 1\nb: 2\n", Delete(("a",)), "# file\nb: 2\n"),
    "a block map's last member": ("s:\n  a: 1\nt: 2\n", Delete(("s", "a")), "s: {}\nt: 2\n"),
    "a block list's last item": ("s:\n- 1\n", Delete(("s", 0)), "s: []\n"),
    "a tagged map's last member": ("s: !!map\n  a: 1\n", Delete(("s", "a")), "s: {}\n"),
    "the member beside a dash": ("- a: 1\n  b: 2\n", Delete((0, "a")), "- b: 2\n"),
    "the only member beside a dash": ("- a: 1\n", Delete((0, "a")), "- {}\n"),
    "a new member beside a dash": ("- b: 2\n", Set((0,), {"a": 1, "b": 2}), "- a: 1\n  b: 2\n"),
    "a key with no value": ("s: # none\n", Set(("s", "a"), 1), "s: # none\n  a: 1\n"),
    "an empty value": ("a:\nb: 1\n", Set(("a",), "x"), "a: x\nb: 1\n"),
    "a key without a colon": ("{a, b: 1}", Set(("a",), 2), "{a: 2, b: 1}"),
    "an empty file becomes a scalar": ("", Set((), "x"), "x\n"),
    "aligned values": ("a:    'x'  # c\n", Set(("a",), "y"), "a:    'y'  # c\n"),
    "a block scalar": ("a: >\n  x\n\nb: 1\n", Set(("a",), "z"), "a: z\n\nb: 1\n"),
    "a pair without braces": ("[a: 1]", Set((0, "b"), 2), "[{a: 1, b: 2}]"),
    "an explicit pair without braces": ("[? a : 1]", Set((0, "b"), 2), "[{ a: 1, b: 2 }]"),
    "a lone question mark": ("[?]", Set((0,), {}), "[{}]"),
    "a key that is a number": ("1: a\n", Rename(("1",), "2"), '"2": a\n'),
    "an entry that holds an alias": ("a: &a 1\nb:\n  c: *a\n", Delete(("b",)), "a: &a 1\n"),
}
SHARED = "base: &base\n  x: 1\n  y: {z: &z 2}\nalias: *base\nmerged:\n  <<: *base\n  x: 3\n"


@pytest.mark.parametrize("name", CREATIONS)
def test_new_text_imitates_the_file_and_can_be_removed_again(name):
    check_creation("yaml", *CREATIONS[name])


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_touches_only_what_it_must(name):
    before, operation, after = CHANGES[name]
    assert edited(before, "yaml", operation) == after


@pytest.mark.parametrize(
    ("operation", "through"),
    [
        (Set(("base", "x"), 2), "an anchor"),
        (Set(("base", "new"), 2), "an anchor"),
        (Delete(("base",)), "an anchor"),
        (Set(("alias", "x"), 2), "an alias"),
        (Rename(("alias", "x"), "w"), "an alias"),
        (Set(("merged", "y", "z"), 3), "a << merge"),
        (Delete(("merged", "y")), "a << merge"),
        (Rename(("merged", "y"), "w"), "a << merge"),
        (Delete(("merged", "x")), "a << merge"),
    ],
)
def test_an_edit_through_shared_text_is_refused(operation, through):
    with pytest.raises(EditError, match=f"goes through {through}"):
        edited(SHARED, "yaml", operation)


def test_a_map_with_a_merge_can_have_its_own_keys_changed():
    operation = Set(("merged",), {"x": 4, "y": {"z": 2}})
    assert edited(SHARED, "yaml", operation) == SHARED.replace("x: 3", "x: 4")


def test_a_line_break_that_would_change_a_block_scalar_is_refused():
    with pytest.raises(EditError, match="without a line break"):
        edited("a: |\n  x", "yaml", Set(("b",), 1))
    assert edited("a: |-\n  x", "yaml", Set(("b",), 1)) == "a: |-\n  x\nb: 1"
