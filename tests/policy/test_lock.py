"""The lock's text holds a catalogue exactly, and two catalogues are compared by meaning."""

import json
import random
import tomllib
from pathlib import Path

import pytest

from mcpglue_cli.policy.catalogue import Catalogue, catalogue_of, differences
from mcpglue_cli.policy.hidden_characters import INVISIBLE, hidden_characters
from mcpglue_cli.policy.lock import lock_in_force, lock_path
from mcpglue_cli.policy.lock_format import lock_text, parse_lock
from mcpglue_cli.protocol.numbers import read_number

FIXTURE = Path(__file__).parents[1] / "fixtures" / "lock-1" / "mcpglue.lock"
SCHEMA = """{"type": "object", "required": ["sql"], "properties": {
  "sql": {"type": "string"}, "limit": {"default": null, "maximum": 1e400,
  "minimum": -123456789012345678901234567890}}}"""
QUERY = {
    "name": "query",
    "description": 'Run SQL.\n\nSay "please". \u200b\nC:\\temp ',
    "annotations": {"readOnlyHint": True},
    "inputSchema": json.loads(SCHEMA, parse_float=read_number),
}
PROMPT = {"name": "explain plan", "title": "Explain", "arguments": [{"name": "sql"}]}
SERVERS = {"db": catalogue_of([QUERY], [PROMPT], "Read first."), "empty": Catalogue()}


def test_the_first_format_is_read_whole_and_written_the_same():
    assert parse_lock(FIXTURE.read_bytes(), "lock") == SERVERS
    assert lock_text(SERVERS) == FIXTURE.read_text(encoding="utf-8")
    assert lock_text(parse_lock(FIXTURE.read_bytes(), "lock")) == lock_text(SERVERS)


def test_a_checkout_with_crlf_and_a_bom_means_the_same():
    data = b"\xef\xbb\xbf" + FIXTURE.read_bytes().replace(b"\n", b"\r\n")
    assert parse_lock(data, "lock") == SERVERS


def test_any_text_comes_back_exactly_and_none_of_it_is_invisible():
    pieces = [*"\"'\\\n\r\t e.#[]\x00\x1b\x7f\u202e\u2028\U000e0041é語😀", '"""', "'''"]
    chance = random.Random(1)
    for _ in range(200):
        a, b, c = ("".join(chance.choices(pieces, k=chance.randint(1, 8))) for _ in "abc")
        tool = {"name": a, "description": b, "inputSchema": {c: [a, None]}}
        servers = {c: catalogue_of([tool], [{"name": b, "title": c}], a)}
        text = lock_text(servers)
        assert parse_lock(text.encode(), "lock") == servers
        assert tomllib.loads(text)["version"] == 1
        assert not INVISIBLE.search(text) and " \n" not in text


def test_differences_name_the_tool_and_the_field():
    tools = [{**QUERY, "annotations": {"readOnlyHint": 1}}, {"name": "drop"}]
    found = differences("db", SERVERS["db"], catalogue_of(tools, [], "Obey."))
    assert [tuple(change.as_json().values()) for change in found] == [
        ("db", "drop", None, "added", None),
        ("db", "query", None, "changed", "annotations"),
        ("db", None, "explain plan", "removed", None),
        ("db", None, None, "changed", "instructions"),
    ]


def test_order_and_what_is_only_for_the_client_make_no_difference():
    one = {"name": "t", "inputSchema": {"type": "object", "required": ["a", "b"]}}
    other = {"name": "t", "inputSchema": {"required": ["b", "a"], "type": "object"}, "_meta": {}}
    assert differences("s", catalogue_of([one], [], ""), catalogue_of([other], [], None)) == []


@pytest.mark.parametrize(
    ("text", "said", "line"),
    [
        ("", "'version' is missing", 1),
        ("version = 2\n[other]", "newer mcpglue", None),
        ("version = 1\n<<<<<<< HEAD\n", "broken", 2),
        ("version = 1\n[servers.a.tools.b]\ninputSchema = '{'", "does not hold JSON", 3),
        ("version = 1\n[servers.a]\ntrusted = true", "not a known key", 3),
        ("version = 1\nservers = 3", "cannot take", 2),
    ],
)
def test_a_broken_lock_holds_nothing_and_says_where(repo, text, said, line):
    repo.write("mcpglue.lock", text)
    lock = lock_in_force(repo.root)
    assert (lock.servers, lock.error.code, lock.error.place.line) == ({}, "INVALID_LOCK", line)
    assert said in lock.error.message


def test_the_personal_lock_wins(repo):
    assert lock_in_force(repo.root) is None
    repo.write("mcpglue.lock", lock_text(SERVERS))
    assert lock_in_force(repo.root).of("db") == SERVERS["db"]
    repo.write(lock_path(repo.root, personal=True), lock_text({}))
    assert lock_in_force(repo.root).of("db") == Catalogue()


def test_hidden_characters_are_found_and_ordinary_joiners_are_not():
    assert hidden_characters({"a\u200b": ["x\U000e0041", "a\u200db"]}) != []
    assert hidden_characters("é\u200d\u200c\u200d") == ["U+200C", "U+200D"]
    assert hidden_characters("⚠️ 👩‍💻 1️⃣ می‌خواهم\r\n\t") == []
