"""Each stated limit takes input of its size, and refuses one more by naming itself."""

import asyncio
import json
import tracemalloc
from contextlib import nullcontext
from unittest.mock import Mock

import pytest

from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.documents.parse import parse
from mcpglue_cli.documents.tree import DocumentError, SourceText
from mcpglue_cli.policy import lock_format
from mcpglue_cli.policy.lock import load_lock
from mcpglue_cli.protocol.listing import read_pages
from tests.servers.launch import entry

ADD = ("add", "-", "--no-pin", "--to", "claude", "--dry-run")
TEAM = ".mcpglue.toml"


def server_json(value):
    argument = {"type": "positional", "isRequired": True, "value": value}
    package = {"registryType": "npm", "identifier": "p", "packageArguments": [argument]}
    return {"name": "a.b/c", "packages": [package]}


SOURCES = {
    "256 KiB": (256 * 1024, lambda n: '{"command": "x"}'.ljust(n)),
    "32 servers": (32, lambda n: {f"s{i}": {"command": "x"} for i in range(n)}),
    "500 values": (500, lambda n: {"command": "x", "args": ["a"] * (n - 1)}),
    "500 words": (500, lambda n: "npx" + " a" * (n - 1)),
    "100 secrets": (100, lambda n: {"command": "x", "args": ["--token=abcdef"] * n}),
    "100 characters": (100, lambda n: {"a" * n: {"command": "x"}}),
    "8,192 characters": (8192, lambda n: server_json("a" * n)),
    "16 inputs": (16, lambda n: server_json("${a}" * n)),
}


@pytest.mark.parametrize("stated", SOURCES)
def test_a_source_of_add(repo, stated):
    limit, source = SOURCES[stated]
    texts = (source(size) for size in (limit, limit + 1))
    at, past = (repo.piped(t if isinstance(t, str) else json.dumps(t), *ADD) for t in texts)
    assert (at.code, past.code) == (0, 1)
    assert stated in " ".join(past.err.split())


def test_a_stored_value(repo):
    at, past = (repo.piped("a" * n, "env", "set", "A", "--file") for n in (65536, 65537))
    assert (at.code, past.code, "65,536" in past.err) == (0, 1, True)


def test_the_rights_of_a_sandbox(repo):
    repo.declare(db={"command": "sh"})
    hosts = [f"--host=h{number}.example" for number in range(129)]
    assert "128" in repo.run("allow", "db", "--sandbox", *hosts).err
    repo.ok("allow", "db", "--sandbox", *hosts[1:])


def test_the_lock(repo):
    repo.write("mcpglue.lock", text := "version = 1\n#".ljust(16 * 2**20))
    assert load_lock(repo.root, personal=False).error is None
    repo.write("mcpglue.lock", text + " ")
    assert "16,777,216" in load_lock(repo.root, personal=False).error.message


def test_unknown_clients_in_the_team_file(repo):
    repo.write(TEAM, f"clients = {json.dumps([f'c{number}' for number in range(21)])}")
    assert repo.run("validate", "--json").codes.count("UNKNOWN_TEAM_NAME") == 20


def listed(page):
    async def fetch(params):
        return page(int(params.get("cursor", 1)))

    notes = []
    return len(asyncio.run(read_pages("prompts/list", fetch, notes.append))), notes


@pytest.mark.parametrize("pages", [10_000, 10_001])
def test_the_pages_of_a_list(pages):
    count, notes = listed(
        lambda n: {"prompts": [{"name": f"p{n}"}], "nextCursor": f"{n + 1}" if n < pages else None}
    )
    assert (count, len(notes)) == (10_000, pages - 10_000)


@pytest.mark.parametrize(("depth", "kept"), [(128, 1), (129, 0)])
def test_the_depth_of_an_item(depth, kept):
    nested = json.loads("[" * (depth - 1) + "]" * (depth - 1))
    count, notes = listed(lambda _: {"prompts": [{"name": "p", "x": nested}]})
    assert (count, len(notes)) == (kept, 1 - kept)


def test_running_out_of_memory_is_said_plainly(repo, monkeypatch):
    repo.declare(db={"command": "sh"})
    monkeypatch.setattr("mcpglue_cli.documents.parse.parse_source", Mock(side_effect=MemoryError))
    result = repo.run("scan")
    assert (result.code, "ran out of memory" in result.err) == (1, True)


def test_a_file_of_ignore_rules(repo):
    repo.declare("sub/.mcp.json", db={"command": "sh"})
    repo.write(".gitignore", "#" * 2**20)
    repo.ok("scan", "--recursive")
    repo.write(".gitignore", "#" * (2**20 + 1))
    said = repo.run("scan", "--recursive").err
    assert "1,048,576" in said and "limits.file_bytes" not in said


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("toml", lambda n: "".join(f"[t{i}]\n" for i in range(n))),
        ("toml", lambda n: "a = [" + ",".join(["{}"] * (n - 1)) + "]"),
        ("jsonc", lambda n: json.dumps({"kept": [{}] * (n - 1)})),
        ("jsonc", lambda n: json.dumps({f"k{i}": {"passed": ["over"]} for i in range(n)})),
        ("jsonc", lambda n: "//\n" * n + "{}"),
        ("yaml", lambda n: "- {}\n" * n),
    ],
)
def test_the_values_of_a_personal_file(monkeypatch, format, text):
    for module in ("toml_bounds", "json_reader", "yaml_reader", "tree"):
        monkeypatch.setattr(f"mcpglue_cli.documents.{module}.MAX_VALUES", 50)
    at, past = ((text(n) + " " * 8000).encode() for n in (50, 51))
    assert parse(at, format, (("kept",),)).format == parse(past, format).format == format
    with pytest.raises(DocumentError, match="more than 50 values"):
        parse(past, format, (("kept",),))


def test_a_personal_file_is_not_counted_in_its_strings_and_comments():
    marks = "[=,." * 60_000
    text = f"""a = "\\"{marks}"\nb = '{marks}' # {marks}\nc = '''\n'{marks}''''\n"""
    text += f'd = """\n"{marks}\\"""{marks}""""'
    assert list(parse(text.encode(), "toml", (("a",),)).root.members) == list("abcd")


@pytest.mark.parametrize("item", ["{}", "[]"])
def test_what_is_passed_over_in_a_personal_file_is_not_held(monkeypatch, item):
    monkeypatch.setattr("mcpglue_cli.documents.json_reader.MAX_VALUES", 50)
    monkeypatch.setattr("mcpglue_cli.documents.plain_json._MOST_LISTS", 500)
    data = ('{"history": [' + f"{item}," * 100_000 + "0]}").encode()
    tracemalloc.start()
    try:
        with pytest.raises(DocumentError) if item == "[]" else nullcontext():
            parse(data, "jsonc", (("kept",),))
        assert tracemalloc.get_traced_memory()[1] < 8 * len(data)
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("text", "stated"),
    [
        ("x = [" + "{}," * 200_000 + "]", "200,000 values"),
        ("[a" + ".a" * 900 + "]" + "\n" * 8000, "100 levels"),
    ],
    ids=["values", "depth"],
)
def test_a_lock_past_a_limit_is_not_given_to_tomli(repo, monkeypatch, text, stated):
    monkeypatch.setattr("tomli.loads", Mock(side_effect=AssertionError))
    repo.write("mcpglue.lock", text)
    assert stated in load_lock(repo.root, personal=False).error.message


def test_the_schemas_of_a_lock_are_counted_together(monkeypatch):
    monkeypatch.setattr(lock_format, "MAX_SCHEMA_VALUES", 6)
    text = "version = 1\n" + "".join(f"servers.{s}.tools.t.inputSchema = '[1,2,3]'\n" for s in "ab")
    assert list(lock_format.parse_lock(text.encode(), "lock")) == ["a", "b"]
    with pytest.raises(Refusal) as refused:
        lock_format.parse_lock(text.replace("3", "3,4", 1).encode(), "lock")
    assert "more than 6 values" in refused.value.diagnostics[0].message


@pytest.mark.parametrize("text", ["a", "\n\na\r\nb\rc\u2028", "a\n"])
def test_a_long_text_has_the_same_lines_as_a_short_one(monkeypatch, text):
    short = SourceText(text).line_starts
    monkeypatch.setattr("mcpglue_cli.documents.tree._LONG_TEXT", 0)
    assert SourceText(text).line_starts.tolist() == short


def test_a_lock_that_could_not_be_read_is_not_written(repo, monkeypatch):
    monkeypatch.setattr(lock_format, "MAX_SCHEMA_VALUES", 0)
    repo.declare(db=entry())
    repo.ok("trust")
    result = repo.run("lock")
    assert (result.code, "past a limit" in result.err) == (1, True)
    assert not (repo.root / "mcpglue.lock").exists()
