import socket

import pytest

from tests.cli.terminal import on_terminal
from tests.repository import CODEX, CURSOR, VSCODE

GITHUB = {"command": "npx", "args": ["-y", "@modelcontextprotocol/server-github"]}


@pytest.fixture
def mixed(repo):
    """One server in each state."""
    repo.declare(
        github=GITHUB,
        db={"command": "db", "args": ["one"]},
        wiki={"url": "https://wiki.example.com/mcp", "headers": {"X-Key": "${NOT_SET_HERE}"}},
        off={"command": "x", "disabled": True},
        bad={"command": "x", "args": "y"},
        boxed={"command": "x", "sandbox": True},
    )
    repo.declare(VSCODE, github=GITHUB, db={"command": "db", "args": ["two"]})
    return repo


def words(text):
    return [line.split() for line in text.splitlines()]


def test_the_json_keeps_its_contract(mixed):
    body = mixed.ok("scan", "--json").json
    assert (body["schema"], body["workspace"]) == (1, str(mixed.root))
    assert [(file["preset"], file["path"]) for file in body["files"]] == [
        ("root", ".mcp.json"),
        ("vscode", VSCODE),
    ]
    assert {server["name"]: server["state"] for server in body["servers"]} == {
        "github": "ready",
        "db": "conflict",
        "wiki": "unresolved",
        "off": "disabled",
        "bad": "invalid",
        "boxed": "unsupported",
    }
    github = body["servers"][0]
    assert github.items() >= {**GITHUB, "access": "unauthorized", "transport": "stdio"}.items()
    assert [(each["preset"], each["line"]) for each in github["origins"]] == [
        ("root", 3),
        ("vscode", 3),
    ]
    (fault,) = [each for each in body["diagnostics"] if each["server"] == "bad"]
    assert fault.keys() >= {"code", "severity", "path", "line", "column", "message", "help"}


def test_piped_text_is_whole_and_plain(mixed):
    result = mixed.ok("scan")
    assert result.out.isascii()
    assert "\x1b" not in result.out
    row = f"github stdio npx -y {GITHUB['args'][1]} .mcp.json,{VSCODE} ready not allowed"
    for line in (row, "db: the copies differ", ".mcp.json:12 one", f"{VSCODE}:12 two"):
        assert line.split() in words(result.out)
    assert result.err == ""


def test_a_terminal_of_80_columns_loses_nothing(mixed):
    seen = on_terminal("scan")
    row = words(seen.text).index(["github", "stdio", "claude,vscode", "ready", "not", "allowed"])
    assert seen.lines[row + 1] == "  npx -y @modelcontextprotocol/server-github"
    assert len(seen.lines) == seen.raw.count(b"\n"), "the terminal had to break a line"
    assert b"\x1b[" in seen.raw
    assert b"\x1b" not in on_terminal("scan", NO_COLOR="1").raw


def test_columns_line_up_in_any_script_and_long_cells_are_cut(repo):
    repo.declare(**{"数据库": {"command": "x"}, "db": {"command": "x"}})
    _, _, heading, *rows = on_terminal("scan").lines[:5]
    assert heading.split() == ["SERVER", "TYPE", "RUNS", "FILES", "STATE", "ACCESS"]
    # A wide character fills two of the screen's cells, and one place in its text.
    assert [row.index("stdio") for row in rows] == [heading.index("TYPE") - n for n in (3, 0)]
    repo.declare(**{"数" * 99: {"command": "x" * 99}})
    seen = on_terminal("scan")
    assert (seen.text.count("…"), len(seen.lines)) == (2, seen.raw.count(b"\n"))


def test_the_next_step_follows_the_state(repo):
    def steps(*options):
        hints = repo.ok("scan", *options).out.partition("Next:\n")[2].splitlines()
        return [line.partition("#")[0].strip() for line in hints]

    repo.declare(a={"command": "x"})
    assert steps() == ["mcpglue allow --all"]
    assert steps("--server", "a") == ["mcpglue allow --server a"]
    repo.ok("allow", "--all")
    assert steps("-C", "../repo") == ["mcpglue connect -C ../repo"]
    repo.declare(CURSOR, a={"command": "y"}, b={})
    assert steps() == ["mcpglue sync --from claude --dry-run", "mcpglue validate"]


def test_what_has_changed_since_it_was_allowed_is_shown(repo):
    repo.declare(a={"command": "old"})
    repo.ok("allow", "--all")
    repo.declare(a={"command": "new"})
    assert (
        "a: changed since it was allowed\n  command\n    - old\n    + new\n" in repo.ok("scan").out
    )


def test_one_server_in_full(repo):
    repo.write(
        CODEX,
        '[mcp_servers."my db"]\ncommand = "db"\ncwd = "sub"\nenv = { MODE = "ro" }\n'
        'required = true\ntool_timeout_sec = 5\nenabled_tools = ["q"]\n[mcp_servers.other]\n',
    )
    repo.ok("allow", "--server", "my db", "--tool", "q")
    shown = repo.ok("scan", "--server", repo.server("my db").id).out
    assert shown.startswith(f"my db  {CODEX}:1\n  runs: db\n  in: sub\n  variable: MODE=ro\n")
    for fact in ("only the tools: q", "call timeout: 5 s", "required: yes", "allowed tools: q"):
        assert f"  {fact}\n" in shown
    assert "other" not in shown
    body = repo.ok("scan", "--server", "my db", "--json").json
    assert (len(body["servers"]), body["diagnostics"]) == (1, [])


def test_a_mistyped_server_gets_a_suggestion(mixed):
    result = mixed.run("scan", "--server", "gihtub")
    assert (result.code, result.out) == (1, "")
    assert "Did you mean 'github'?" in result.err


def test_a_broken_file_hides_no_other(repo):
    repo.write(CURSOR, '{"mcpServers": {"a": {} "b": {}}}')
    repo.declare(good={"command": "x"})
    shown = repo.ok("scan").out
    assert "\ngood " in shown
    assert f"{CURSOR}:1:25: error INVALID_DECLARATION" in shown


def test_an_empty_workspace_says_where_it_looked_and_points_to_the_root(repo):
    (repo.root / ".git").mkdir()
    repo.write(".gemini/settings.json", {"ui": {}})
    result = repo.ok("scan", "-C", ".gemini")
    assert (result.out, CODEX in result.err, "Add: -C" in result.err) == ("", True, False)
    repo.declare(a={"command": "x"})
    assert f"-C {repo.root}\n" in repo.ok("scan", "-C", ".gemini").err


@pytest.mark.parametrize("command", ["scan", "scan --server run", "allow --all", "trust"])
def test_nothing_is_started_or_contacted(repo, command):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        repo.declare(run={"command": "touch", "args": ["started"]}, remote={"url": url})
        repo.settings("trust_mode = 'all'")
        repo.ok(*command.split())
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert list(repo.contents()) == [".mcp.json"]
