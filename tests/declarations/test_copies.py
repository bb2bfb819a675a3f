"""One name in several files."""

import pytest

from mcpglue_cli.declarations.entry import ToolFilter
from mcpglue_cli.declarations.sandbox import SandboxRights
from tests.repository import CODEX, CURSOR, GEMINI, ROOT, VSCODE


def test_copies_that_differ_in_spelling_are_one_server(repo, monkeypatch):
    monkeypatch.setenv("T", "t")
    repo.declare(s={"command": "node", "args": ["./s.js"], "env": {"T": "${T}", "N": "1"}})
    entry = {"command": "node", "args": ["${workspaceFolder}/s.js"], "cwd": "${workspaceFolder}"}
    repo.declare(VSCODE, s={"type": "stdio", **entry, "env": {"N": 1, "T": "${env:T}"}})
    repo.declare(GEMINI, s={"command": "node", "args": ["./s.js"], "env": {"T": "$T", "N": "1"}})
    repo.write(
        CODEX, '[mcp_servers.s]\ncommand="node"\nargs=["./s.js"]\nenv_vars=["T"]\nenv={N="1"}'
    )
    (server,) = repo.ok("scan", "--json").json["servers"]
    assert server["state"] == "ready"
    assert [origin["path"] for origin in server["origins"]] == [ROOT, VSCODE, CODEX, GEMINI]


def test_the_workspace_folder_is_not_the_dot_of_another_directory(repo):
    repo.declare(VSCODE, s={"command": "node", "cwd": "sub", "args": ["${workspaceFolder}/s.js"]})
    repo.declare(GEMINI, s={"command": "node", "cwd": "sub", "args": ["./s.js"]})
    assert repo.server("s").state == "conflict"


def test_a_bare_command_is_not_the_file_of_that_name(repo):
    repo.declare(s={"command": "node"})
    repo.declare(CURSOR, s={"command": "./node"})
    assert repo.server("s").state == "conflict"


def test_the_strictest_filter_any_required_and_the_first_timeout_hold(repo):
    repo.declare(s={"command": "x", "timeout": 1000})
    repo.declare(CURSOR, s={"command": "other", "disabled": True, "excludeTools": ["b"]})
    repo.write(
        CODEX,
        '[mcp_servers.s]\ncommand="x"\nrequired=true\ntool_timeout_sec=9\nenabled_tools=["a","b"]',
    )
    repo.declare(GEMINI, s={"command": "x", "includeTools": ["b", "c"], "excludeTools": ["d"]})
    server = repo.server("s")
    assert (server.state, server.entry.required, server.entry.call_timeout) == ("ready", True, 1)
    assert server.entry.tools == ToolFilter(("b",), ("d",))


def test_a_sandbox_in_one_copy_holds_for_all(repo):
    repo.declare(s={"command": "x"})
    repo.declare(VSCODE, s={"command": "x", "sandboxEnabled": True})
    assert repo.server("s").sandbox == SandboxRights()


@pytest.fixture
def drifted(repo):
    repo.declare(s={"url": "http://a/", "headers": {"Authorization": "Bearer hunter2-a"}})
    repo.declare(CURSOR, s={"url": "http://b/", "headers": {"X-Key": "hunter2-b"}})
    return repo


def test_a_conflict_is_shown_field_by_field_with_each_place(drifted):
    server = drifted.server("s")
    assert (server.state, server.spec, server.fingerprint) == ("conflict", None, None)
    url, *headers = server.differences
    assert [(place.path, place.line, text) for place, text in url.values] == [
        (ROOT, 4, "http://a/"),
        (CURSOR, 4, "http://b/"),
    ]
    assert len(headers) == 2
    assert "hunter2" not in drifted.ok("scan").text


@pytest.mark.parametrize(
    ("policy", "url", "header"),
    [("first-wins", "http://a/", "Authorization"), ("last-wins", "http://b/", "X-Key")],
)
def test_a_winner_is_taken_whole(drifted, policy, url, header):
    drifted.settings(f'conflict_policy = "{policy}"')
    spec = drifted.server("s").spec
    assert (spec.url, list(spec.headers)) == (url, [header])
