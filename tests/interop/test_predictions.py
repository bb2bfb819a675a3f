"""Each real client misbehaves as `validate` says it will, and behaves after `--fix`."""

import json
from typing import NamedTuple

import pytest

from tests.checks.workspaces import file_text, findings
from tests.interop.real_clients import (
    CLAUDE,
    CODEX,
    CODEX_TURN,
    COPILOT,
    GEMINI,
    OPENCODE,
    Bench,
    holds,
)

pytestmark = pytest.mark.timeout(400)

WITHHELD = (
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"),
    "NPM_TOKEN",
)
VARIABLES = {"FOO": "foo", **dict.fromkeys(WITHHELD, "fixture")}
ABSENT, STARTS, NO_FIX = None, {}, "no fix"


class Case(NamedTuple):
    """An entry, the code that it draws, and what reaches its server before and after `--fix`."""

    entry: dict
    code: str | None
    before: dict | None
    after: dict | str = NO_FIX


@pytest.fixture
def bench(tmp_path, node_modules):
    return Bench(tmp_path, node_modules)


def codes_by_server(repo):
    # The interpreter that runs the fixtures may lie in a home directory.
    found = {}
    for each in findings(repo, "--ignore", "MACHINE_PATH"):
        found.setdefault(each["server"], set()).add(each["code"])
    return found


def check_entries(repo, bench, client, cases):
    """Faults that cost only their own entry share one run of the client."""
    repo.write(client.file, file_text(client.preset, {n: c.entry for n, c in cases.items()}))
    assert codes_by_server(repo) == {name: {c.code} for name, c in cases.items() if c.code}
    before = {name: case.before for name, case in cases.items()}
    seen = observe(repo, bench, client, before)
    if after := {name: case.after for name, case in cases.items() if case.after != NO_FIX}:
        repo.run("validate", "--fix")
        assert not after.keys() & codes_by_server(repo).keys()
        observe(repo, bench, client, {**before, **after})
    return seen


def observe(repo, bench, client, expected):
    awaited = [name for name, facts in expected.items() if facts is not ABSENT]
    seen = bench.run(client, repo.root, awaited, **VARIABLES)
    wrong = {
        n: seen.servers.get(n) for n in expected if not holds(seen.servers.get(n), expected[n])
    }
    assert not wrong, seen.output
    return seen


def ignored_keys(entry_for):
    """Keys of other clients, each with what shows that it was ignored."""
    return {
        "disabled": Case(entry_for("disabled", disabled=True), "IGNORED_KEY", STARTS),
        "file": Case(entry_for("file", envFile="a.env"), "IGNORED_KEY", {"env": {"A": None}}),
        "typo": Case(entry_for("typo", evn={"A": "b"}), "UNKNOWN_KEY", {"env": {"A": None}}),
    }


def test_claude_code_entries(repo, bench):
    local = bench.local

    def remote(name, **fields):
        return {"type": "http", "url": bench.url(name), **fields}

    repo.write("a.env", "A=b\n")
    repo.write("tools/keep", "")
    headers = {f"x-{index}": f"<${{{name}}}>" for index, name in enumerate(WITHHELD)}
    reserved = ("workspace", "claude-in-chrome", "computer-use", "Claude Preview", "Claude Browser")
    cases = {
        "good": Case(
            local("good", "${FOO}", "${CLAUDE_PROJECT_DIR:-.}"), None, {"args": ["foo", "."]}
        ),
        "untyped": Case({"url": bench.url("untyped")}, "MISSING_TYPE", ABSENT, STARTS),
        "camel": Case(remote("camel", type="streamableHttp"), "REJECTED_TYPE", ABSENT),
        "number": Case(local("number", env={"A": 1}), "REJECTED_VALUE", ABSENT),
        "fraction": Case(local("fraction", timeout=1500.5), "REJECTED_VALUE", ABSENT),
        "zero": Case(local("zero", timeout=0), "INVALID_TIMEOUT", ABSENT),
        "tools": Case(remote("tools", tools=["*"]), "REJECTED_VALUE", ABSENT),
        "scopes": Case(remote("scopes", oauth={"scopes": ["a"]}), "REJECTED_VALUE", ABSENT),
        "both": Case(local("both", "x", url=bench.url("url")), "AMBIGUOUS_TRANSPORT", STARTS),
        "spelling": Case(
            local("spelling", "${env:FOO}", env={"A": "{env:FOO}"}),
            "FOREIGN_VARIABLE",
            {"args": ["${env:FOO}"], "env": {"A": "{env:FOO}"}},
            {"args": ["foo"], "env": {"A": "foo"}},
        ),
        "folder": Case(
            local("folder", "${workspaceFolder}", "$FOO"),
            "FOREIGN_VARIABLE",
            {"args": ["${workspaceFolder}", "$FOO"]},
        ),
        "child": Case(
            local("child", "${CLAUDE_PROJECT_DIR}"),
            "WITHHELD_VARIABLE",
            {"args": ["${CLAUDE_PROJECT_DIR}"]},
        ),
        "withheld": Case(
            remote("withheld", headers=headers),
            "WITHHELD_VARIABLE",
            {"headers": dict.fromkeys(headers, "<>")},
        ),
        "cwd": Case(local("cwd", cwd="tools"), "IGNORED_KEY", STARTS),
        "line": Case({"command": " ".join(bench.words("line"))}, "COMMAND_LINE_IN_COMMAND", ABSENT),
        **{name: Case(local(name), "REJECTED_NAME", ABSENT) for name in reserved},
        **ignored_keys(local),
    }
    seen = check_entries(repo, bench, CLAUDE, cases)
    assert seen.servers["cwd"]["cwd"] == seen.servers["good"]["cwd"]
    assert "url" not in seen.servers


def test_codex_entries(repo, bench):
    local = bench.local
    repo.write("a.env", "A=b\n")
    cases = {
        "a.b/c:d@e": Case(local("a.b/c:d@e", env_vars=["FOO"]), None, {"env": {"FOO": "foo"}}),
        "my db": Case(local("my db"), "REJECTED_NAME", ABSENT),
        "spelling": Case(
            local("spelling", "${FOO}", env={"A": "${FOO}"}),
            "FOREIGN_VARIABLE",
            {"args": ["${FOO}"], "env": {"A": "${FOO}"}},
        ),
        "headers": Case(
            {"url": bench.url("headers"), "headers": {"x-a": "b"}},
            "IGNORED_KEY",
            {"headers": {"x-a": None}},
        ),
        "filter": Case(local("filter", includeTools=["echo"]), "IGNORED_KEY", STARTS),
        **ignored_keys(local),
    }
    seen = check_entries(repo, bench, CODEX_TURN, cases)
    assert "mcp_servers.filter.includeTools` is ignored" in seen.output
    assert "my db" in bench.run(CODEX, repo.root).servers


@pytest.mark.parametrize(
    ("name", "code", "complaint"),
    [
        ("my db", "REJECTED_NAME", "Invalid MCP server name"),
        ("line", "COMMAND_LINE_IN_COMMAND", "No such file or directory"),
    ],
)
def test_codex_says_why_it_cannot_start_a_server(repo, bench, name, code, complaint):
    entry = {"command": " ".join(bench.words(name))} if name == "line" else bench.local(name)
    repo.write(CODEX.file, file_text("codex", {name: entry}))
    assert codes_by_server(repo) == {name: {code}}
    seen = bench.run(CODEX_TURN, repo.root, [name])
    assert (seen.servers, complaint in seen.output) == ({}, True)


def test_gemini_entries(repo, bench):
    local = bench.local
    repo.write("a.env", "A=b\n")
    dropped = dict.fromkeys(("PYTHONPATH", "NODE_PATH", "LD_LIBRARY_PATH", "CLASSPATH"), "lib")
    cases = {
        "good": Case(
            local("good", "$FOO", env={"A": "pa\\$word"}),
            None,
            {"args": ["foo"], "env": {"A": "pa$word"}},
        ),
        "wrapped": Case(
            {"command": "env", "args": ["PYTHONPATH=lib", *bench.words("wrapped")]},
            None,
            {"env": {"PYTHONPATH": "lib"}},
        ),
        "spelling": Case(
            local("spelling", "${env:FOO}", env={"A": "${env:FOO}"}),
            "FOREIGN_VARIABLE",
            {"args": ["${env:FOO}"], "env": {"A": ""}},
            {"args": ["foo"], "env": {"A": "foo"}},
        ),
        "cut": Case(local("cut", env={"A": "pa$word"}), "CUT_VALUE", {"env": {"A": "pa"}}),
        "header": Case(
            {"url": bench.url("header"), "headers": {"x-a": "pa$word"}},
            "CUT_VALUE",
            {"headers": {"x-a": "pa"}},
        ),
        "percent": Case(
            local("percent", env={"A": "%FOO%"}), "WINDOWS_ONLY", {"env": {"A": "%FOO%"}}
        ),
        "dropped": Case(
            local("dropped", env=dropped), "DROPPED_ENV", {"env": dict.fromkeys(dropped)}
        ),
        "number": Case(local("number", env={"A": 1}), "REJECTED_VALUE", ABSENT),
        "local": Case(local("local", type="local"), "REJECTED_TYPE", STARTS),
        "both": Case(local("both", type="stdio", url=bench.url("url")), "REJECTED_KEY", ABSENT),
        "line": Case({"command": " ".join(bench.words("line"))}, "COMMAND_LINE_IN_COMMAND", ABSENT),
        **ignored_keys(local),
    }
    seen = check_entries(repo, bench, GEMINI, cases)
    assert "url" in seen.servers
    assert "Invalid configuration" in seen.output


def test_opencode_entries(repo, bench):
    def local(name, *args, **fields):
        return {"type": "local", "command": bench.words(name, *args), **fields}

    repo.write("a.env", "A=b\n")
    line = [" ".join(bench.words("line"))]
    cases = {
        **ignored_keys(local),
        "good": Case(local("good", "{env:FOO}"), None, {"args": ["foo"]}),
        "disabled": Case(local("disabled", disabled=True), None, ABSENT),
        "spelling": Case(
            local("spelling", "${FOO}", "${env:FOO}"),
            "FOREIGN_VARIABLE",
            {"args": ["${FOO}", "$foo"]},
            {"args": ["foo", "foo"]},
        ),
        "env": Case(local("env", env={"A": "b"}), "IGNORED_KEY", {"env": {"A": None}}),
        "args": Case(local("args", args=["a"]), "IGNORED_KEY", {"args": []}),
        # Beside `enabled`, a fault costs only its own entry.
        "untyped": Case(
            {"command": bench.words("untyped"), "enabled": True}, "MISSING_TYPE", ABSENT, STARTS
        ),
        "stdio": Case(local("stdio", type="stdio", enabled=True), "REJECTED_TYPE", ABSENT),
        "line": Case(local("line", command=line), "COMMAND_LINE_IN_COMMAND", ABSENT),
    }
    check_entries(repo, bench, OPENCODE, cases)


def with_entry(client, entry):
    return lambda good: file_text(client.preset, {"good": good, "bad": entry})


def under(client, table):
    return lambda good: file_text(client.preset, {"good": good}, table)


def spoilt(client, spoil):
    return lambda good: spoil(file_text(client.preset, {"good": good}))


# Nothing listens at this address, and nothing but loopback exists where the clients run.
URL = "http://127.0.0.1:1/mcp"
EXITS = True
WHOLE_FILE = [
    (CLAUDE, spoilt(CLAUDE, "// why\n".__add__), "REFUSED_COMMENT", not EXITS),
    (CLAUDE, spoilt(CLAUDE, lambda text: text[:-2] + ",}"), "REFUSED_TRAILING_COMMA", not EXITS),
    (CLAUDE, spoilt(CLAUDE, lambda text: text[:-2]), "INVALID_DECLARATION", not EXITS),
    (CLAUDE, under(CLAUDE, "servers"), "WRONG_SERVER_TABLE", not EXITS),
    (CLAUDE, lambda good: json.dumps({"good": good}), "WRONG_SERVER_TABLE", not EXITS),
    (CODEX, under(CODEX, "mcpServers"), "WRONG_SERVER_TABLE", not EXITS),
    (CODEX, with_entry(CODEX, {"command": "x", "env": {"A": 1}}), "REJECTED_VALUE", EXITS),
    (CODEX, with_entry(CODEX, {"command": "x", "args": [1]}), "INVALID_ARGS", EXITS),
    (CODEX, with_entry(CODEX, {"command": "x", "url": URL}), "AMBIGUOUS_TRANSPORT", EXITS),
    (CODEX, with_entry(CODEX, {"command": "x", "auth": "oauth"}), "REJECTED_KEY", EXITS),
    (CODEX, with_entry(CODEX, {"url": URL, "env": {}}), "REJECTED_KEY", EXITS),
    (CODEX, with_entry(CODEX, {"url": URL, "bearer_token": "x"}), "REJECTED_KEY", EXITS),
    (CODEX, with_entry(CODEX, {"enabled": False}), "PARTIAL_ENTRY", EXITS),
    (GEMINI, spoilt(GEMINI, lambda text: text[:-2] + ",}"), "REFUSED_TRAILING_COMMA", EXITS),
    (GEMINI, spoilt(GEMINI, "\ufeff".__add__), "REFUSED_BOM", EXITS),
    (GEMINI, lambda good: "", "REFUSED_EMPTY_FILE", EXITS),
    (GEMINI, under(GEMINI, "servers"), "WRONG_SERVER_TABLE", not EXITS),
    (OPENCODE, under(OPENCODE, "mcpServers"), "WRONG_SERVER_TABLE", not EXITS),
    (OPENCODE, with_entry(OPENCODE, {"url": URL}), "MISSING_TYPE", EXITS),
    (OPENCODE, with_entry(OPENCODE, {"type": "http", "url": URL}), "REJECTED_TYPE", EXITS),
    (OPENCODE, with_entry(OPENCODE, {"type": "local", "command": "x"}), "INVALID_COMMAND", EXITS),
    (
        OPENCODE,
        with_entry(OPENCODE, {"type": "local", "command": ["x"], "environment": {"A": 1}}),
        "REJECTED_VALUE",
        EXITS,
    ),
]
FIXED = ("REFUSED_TRAILING_COMMA", "REFUSED_BOM", "WRONG_SERVER_TABLE", "MISSING_TYPE")


def good_entry(bench, client):
    is_list = client is OPENCODE
    return {"type": "local", "command": bench.words("good")} if is_list else bench.local("good")


@pytest.mark.parametrize(
    ("client", "text", "code", "exits"),
    WHOLE_FILE,
    ids=[f"{client.preset}-{code}" for client, _, code, _ in WHOLE_FILE],
)
def test_one_fault_costs_the_whole_file(repo, bench, client, text, code, exits):
    repo.write(client.file, text(good_entry(bench, client)))
    (finding,) = findings(repo, "--ignore", "MACHINE_PATH")
    assert (finding["code"], "exits" in finding["message"]) == (code, exits)
    seen = bench.run(client, repo.root)
    assert (seen.servers, seen.status != 0) == ({}, exits), seen.output
    # The good server must show once the fault is gone, or a slip in the set-up could pass.
    if code in FIXED:
        repo.ok("validate", "--fix")
    else:
        repo.write(client.file, file_text(client.preset, {"good": good_entry(bench, client)}))
    seen = bench.run(client, repo.root)
    assert ("good" in seen.servers, seen.status) == (True, 0), seen.output


@pytest.mark.parametrize(
    ("client", "spoil"),
    [
        (GEMINI, "// why\n".__add__),
        (CODEX, "\ufeff# why\n".__add__),
        (OPENCODE, lambda text: f"\ufeff// why\n{text[:-2]},}}"),
    ],
    ids=["gemini", "codex", "opencode"],
)
def test_syntax_that_draws_nothing_loads(repo, bench, client, spoil):
    repo.write(client.file, spoilt(client, spoil)(good_entry(bench, client)))
    assert codes_by_server(repo) == {}
    assert "good" in bench.run(client, repo.root).servers


def test_claude_code_reports_a_file_with_no_table(repo, bench):
    repo.write(CLAUDE.file, "{}")
    assert codes_by_server(repo) == {None: {"NO_SERVER_TABLE"}}
    assert "[Error] mcpServers" in bench.run(CLAUDE, repo.root).output


def test_claude_code_loads_only_its_own_of_two_tables(repo, bench):
    tables = {"mcpServers": {"a": bench.local("a")}, "servers": {"b": bench.local("b")}}
    repo.write(CLAUDE.file, tables)
    assert codes_by_server(repo) == {None: {"AMBIGUOUS_SERVER_TABLE"}}
    assert [*bench.run(CLAUDE, repo.root).servers] == ["a"]


def test_a_bom_is_a_warning_because_only_another_reader_minds(repo, bench):
    repo.write(CLAUDE.file, "\ufeff" + file_text("root", {"good": bench.local("good")}))
    assert "warning REFUSED_BOM: Copilot CLI" in repo.ok("validate").out
    assert "good" in bench.run(CLAUDE, repo.root).servers
    assert "good (local)" not in bench.run(COPILOT, repo.root).output
    repo.ok("validate", "--fix")
    assert "good (local)" in bench.run(COPILOT, repo.root).output


def test_copilot_cli_entries(repo, bench):
    entries = {
        "untyped": {"url": URL},
        "remote": {"type": "remote", "url": URL},
        "number": bench.local("number", env={"A": 1}),
        "disabled": bench.local("disabled", disabled=True),
    }
    repo.write(".github/mcp.json", entries)
    assert codes_by_server(repo) == {
        "remote": {"REJECTED_TYPE"},
        "number": {"REJECTED_VALUE"},
    }
    lines = bench.run(COPILOT, repo.root).output.splitlines()
    listed = sorted(line.strip() for line in lines if line.startswith("  "))
    assert listed == ["disabled (local)", "untyped (http)"]
