"""Each stated limit takes input of its size, and refuses one more by naming itself."""

import asyncio
import json
from unittest.mock import Mock

import pytest

from mcpglue_cli.policy.lock import load_lock
from mcpglue_cli.protocol.listing import read_pages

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
