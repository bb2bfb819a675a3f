"""What keeps an allowance, and what ends it."""

import json

import pytest

from tests.repository import CODEX, CURSOR, GEMINI, ROOT, VSCODE

LOCAL = {"command": "./bin/x", "args": ["a", "./b"], "env": {"T": "${T}", "N": "1"}}
REMOTE = {"type": "http", "url": "https://h/mcp", "headers": {"Authorization": "Bearer ${T}"}}


def access(repo):
    snapshot = repo.snapshot()
    return snapshot.access(snapshot.workspace.servers["a"])


def allowed(repo, entry):
    repo.declare(a=entry)
    repo.ok("allow", "--server", "a")
    assert access(repo) == "allowed"


@pytest.mark.parametrize(
    ("entry", "change"),
    [
        (LOCAL, {"type": "stdio"}),
        (LOCAL, {"command": "${workspaceFolder}/bin/x"}),
        (LOCAL, {"command": "bin//x"}),
        (LOCAL, {"args": ["a", "${workspaceFolder}${/}b"]}),
        (LOCAL, {"cwd": "${workspaceFolder}"}),
        (LOCAL, {"cwd": "."}),
        (LOCAL, {"env": {"N": 1, "T": "${env:T}"}}),
        (LOCAL, {"description": "new", "timeout": 5000, "required": True}),
        (LOCAL, {"excludeTools": ["x"]}),
        (LOCAL, {"disabled": True}),
        (REMOTE, {"type": "streamable-http"}),
        (REMOTE, {"headers": {"authorization": "Bearer ${env:T}"}}),
        (REMOTE | {"oauth": {"scopes": "a b"}}, {"oauth": {"scopes": ["b", "a"]}}),
    ],
    ids=json.dumps,
)
def test_another_spelling_keeps_it(repo, entry, change):
    allowed(repo, entry)
    repo.declare(a=entry | change)
    assert access(repo) == "allowed"


@pytest.mark.parametrize(
    ("entry", "path", "text"),
    [
        (LOCAL, VSCODE, f'\ufeff// moved\r\n{{"servers":{{"a":{json.dumps(LOCAL)},}}}}'),
        (LOCAL, GEMINI, json.dumps({"mcpServers": {"a": LOCAL}}).replace("${T}", "$T")),
        (
            LOCAL,
            CODEX,
            "[mcp_servers.a]\ncommand='./bin/x'\nargs=['a','./b']\nenv_vars=['T']\nenv.N='1'",
        ),
        (REMOTE, CODEX, "[mcp_servers.a]\nurl='https://h/mcp'\nbearer_token_env_var='T'"),
        (REMOTE, CURSOR, json.dumps({"mcpServers": {"a": REMOTE}}).replace("${", "${env:")),
    ],
)
def test_a_copy_or_a_move_keeps_it(repo, entry, path, text):
    allowed(repo, entry)
    repo.write(path, text)
    assert access(repo) == "allowed"
    (repo.root / ROOT).unlink()
    assert access(repo) == "allowed"


@pytest.mark.parametrize(
    ("entry", "change", "field"),
    [
        (LOCAL, {"command": "./bin/y"}, "command"),
        (LOCAL | {"command": "x"}, {"command": "./x"}, "command"),
        (LOCAL, {"args": ["./b", "a"]}, "args"),
        (LOCAL, {"args": ["a ./b"]}, "args"),
        (LOCAL, {"args": ["a", "./b", ""]}, "args"),
        (LOCAL, {"args": []}, "args"),
        (LOCAL | {"args": ["--token", "a"]}, {"args": ["--token", "b"]}, "args"),
        (LOCAL | {"cwd": "sub"}, {"args": ["a", "${workspaceFolder}/b"]}, "args"),
        (LOCAL, {"cwd": "sub"}, "cwd"),
        (LOCAL, {"env": {"T": "${U}", "N": "1"}}, "env.T"),
        (LOCAL, {"env": {"T": "${T:-}", "N": "1"}}, "env.T"),
        (LOCAL, {"env": {"T": "${input:T}", "N": "1"}}, "env.T"),
        (LOCAL, {"env": {"T": "${T}"}}, "env.N"),
        (LOCAL, {"env": LOCAL["env"] | {"NODE_OPTIONS": "-r x"}}, "env.NODE_OPTIONS"),
        (LOCAL | {"env": {"N": None}}, {"env": {"N": ""}}, "env.N"),
        (LOCAL, {"envFile": ".env"}, "env_file"),
        (LOCAL | {"sandboxEnabled": True}, {"sandboxEnabled": False}, "sandboxEnabled"),
        (REMOTE, {"type": "sse"}, "transport"),
        (REMOTE, {"url": "https://other/mcp"}, "url"),
        (REMOTE, {"headers": {"Authorization": "Bearer ${U}"}}, "headers.authorization"),
        (REMOTE, {"oauth": {"clientId": "c"}}, "oauth.client_id"),
        (REMOTE | {"oauth": {"scopes": "a"}}, {"oauth": {"scopes": "a b"}}, "oauth.scopes"),
    ],
    ids=json.dumps,
)
def test_another_meaning_ends_it_and_is_named(repo, entry, change, field):
    allowed(repo, entry)
    repo.declare(a=entry | change)
    (server,) = repo.ok("scan", "--json").json["servers"]
    assert server["access"] == "changed"
    assert [each["field"] for each in server["changes"]] == [field]
    repo.declare(a=entry)
    assert access(repo) == "allowed"


def test_a_reference_that_becomes_literal_text_ends_it(repo):
    allowed(repo, {"command": "x", "args": ["${T}"]})
    (repo.root / ROOT).unlink()
    repo.write(CODEX, "[mcp_servers.a]\ncommand='x'\nargs=['${T}']")
    assert access(repo) == "changed"


def test_the_values_of_variables_and_inputs_are_not_in_it(repo, monkeypatch):
    allowed(repo, {"command": "x", "args": ["${T}", "${input:i}"]})
    monkeypatch.setenv("T", "new")
    repo.settings("inputs.i = 'new'")
    assert (repo.server("a").state, access(repo)) == ("ready", "allowed")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("# note\r\nexport B='2'\r\n\r\nA=1", "allowed"),
        ("A=1\nB=3\n", "changed"),
        ("A=1\n", "changed"),
        ("A=1\nB=2\nLD_PRELOAD=./x.so\n", "changed"),
        ("A=1\nB='2\n", "changed"),
    ],
)
def test_the_env_file_counts_by_its_variables(repo, content, expected):
    repo.write(".env", "A=1\nB=2\n")
    allowed(repo, {"command": "x", "envFile": ".env"})
    repo.write(".env", content)
    assert access(repo) == expected


def test_an_env_file_that_appears_later_ends_it(repo):
    allowed(repo, {"command": "x", "envFile": ".env"})
    repo.write(".env", "A=1\n")
    assert access(repo) == "changed"


def test_a_second_copy_cannot_take_over_an_allowance(repo):
    allowed(repo, LOCAL)
    repo.declare(CURSOR, a={"command": "other"})
    assert access(repo) == "changed"
    repo.settings("conflict_policy = 'last-wins'")
    assert access(repo) == "changed"
    repo.settings("conflict_policy = 'first-wins'")
    assert access(repo) == "allowed"
