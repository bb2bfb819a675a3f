"""`allow` and `trust`."""

import pytest

from tests.cli.terminal import on_terminal
from tests.repository import CURSOR

QUESTION = "[y/N]: "


@pytest.fixture
def three(repo):
    repo.declare(**{name: {"command": f"run-{name}"} for name in "abc"})
    return repo


def scanned(repo, key="access"):
    return [server[key] for server in repo.ok("scan", "--json").json["servers"]]


@pytest.mark.parametrize("command", ["allow --all", "trust"])
def test_what_will_run_and_what_it_receives_is_shown_first(repo, command):
    repo.settings("pass_env = ['DEPLOY_KEY']")
    repo.write(".env", "FROM_FILE=1\n")
    env = {"T": "${MY_TOKEN}", "NODE_OPTIONS": "-r ./x.js", "K": "${input:k}", "OFF": None}
    repo.declare(a={"command": "sh", "args": ["-c", "x; y"], "env": env, "envFile": ".env"})
    assert repo.ok(*command.split()).out.splitlines()[:10] == [
        "a  .mcp.json:3  unresolved",
        "  runs: sh -c 'x; y'",
        "  variable: T=${MY_TOKEN}",
        "  variable: NODE_OPTIONS=-r ./x.js",
        "  variable: K=${input:k}",
        "  withheld: OFF",
        "  envFile: .env (FROM_FILE)",
        "  gets your variables: MY_TOKEN, DEPLOY_KEY",
        "  gets your inputs: k",
        "",
    ]


def test_a_mask_in_the_command_line_is_pointed_out(repo):
    repo.declare(a={"command": "x", "args": ["--token", "anything"]})
    assert "x --token ****\n  ****: looks like a credential" in repo.ok("allow", "--all").out


def test_allowing_again_shows_what_changed(repo):
    repo.declare(a={"command": "x", "args": ["1"], "env": {"TOKEN": "old", "GONE": "g"}})
    repo.ok("allow", "--all")
    repo.declare(a={"command": "x", "args": ["2"], "env": {"TOKEN": "new"}})
    assert (
        "  changed since it was allowed:\n"
        "    env.TOKEN  a hidden value differs\n"
        "    env.GONE\n      - g\n"
        "    args\n      - 1\n      + 2\n"
    ) in repo.ok("allow", "--server", "a").out
    repo.declare(a={"command": "y", "args": ["2"], "env": {"TOKEN": "new"}})
    (server,) = repo.ok("allow", "--all", "--json").json["servers"]
    assert server["access"] == "allowed"
    assert server["changes"] == [{"field": "command", "before": "x", "after": "y"}]


def test_all_is_what_is_declared_now_and_trust_is_whatever_comes(three):
    three.ok("allow", "--all")
    three.declare(CURSOR, d={"command": "x"})
    assert scanned(three) == ["allowed"] * 3 + ["unauthorized"]
    assert "later pull or checkout" in three.ok("trust").err
    three.declare(CURSOR, e={"command": "x"})
    assert scanned(three) == ["trusted"] * 4
    assert three.ok("trust", "--list").out == f"{three.root}\n"
    assert "allow --all --revoke" in three.ok("trust", "--revoke").err
    assert scanned(three) == ["allowed"] * 3 + ["unauthorized"]
    assert three.ok("trust", "--list", "--json").json["trusted"] == []


def test_all_says_what_it_left_out(three):
    three.declare(CURSOR, a={"command": "other"}, bad={})
    three.write(".vscode/mcp.json", "{")
    said = three.ok("allow", "--all").err
    assert all(text in said for text in ("a is left out", "bad is left out", ".vscode/mcp.json:1"))
    assert scanned(three) == ["unauthorized", "allowed", "allowed", "unauthorized"]


@pytest.mark.parametrize(("name", "code"), [("a", "NOT_GRANTABLE"), ("z", "SERVER_NOT_FOUND")])
def test_one_refused_name_grants_none(three, name, code):
    three.declare(CURSOR, a={"command": "other"})
    result = three.run("allow", "--server", "b", "--server", name, "--json")
    assert (result.code, result.codes[0]) == (1, code)
    assert scanned(three) == ["unauthorized"] * 3


def test_an_empty_workspace_has_nothing_to_allow(repo):
    result = repo.run("allow", "--all")
    assert (result.code, "mcpglue add" in result.err) == (1, True)


@pytest.mark.parametrize(
    "command",
    ["allow", "allow --revoke", "allow --all-tools", "allow --tool t", "trust --list --revoke"],
)
def test_wrong_usage_grants_nothing(three, command):
    assert three.run(*command.split()).code == 2
    assert not (three.home / "grants.json").exists()


def test_tools_are_named_in_either_form_and_revoked_alone(three):
    three.ok("allow", "--server", "a", "--tool", "t", "--tool", "mcp__a__u__v")
    three.ok("allow", "--tool", "mcp__b__t")
    assert scanned(three, "allowed_tools") == [["t", "u__v"], ["t"], []]
    said = three.ok("allow", "--revoke", "--server", "a", "--tool", "t", "--tool", "w").out
    assert said == "Revoked t of a\nw of a was not allowed\n"
    three.ok("allow", "--revoke", "--server", "b", "--all-tools")
    assert scanned(three, "allowed_tools") == [["u__v"], [], []]
    assert scanned(three) == ["allowed", "allowed", "unauthorized"]


def test_one_tool_cannot_be_taken_out_of_all(three):
    three.ok("allow", "--server", "a", "--all-tools")
    assert three.run("allow", "--revoke", "--server", "a", "--tool", "t").code == 1


def test_a_server_that_has_left_the_files_can_be_revoked(three):
    three.ok("allow", "--all")
    three.declare()
    assert three.ok("allow", "--revoke", "--server", "a").out == "Revoked a\n"
    assert three.ok("allow", "--revoke", "--all").out == "Revoked b\nRevoked c\n"
    assert three.ok("allow", "--revoke", "--all").out == "No server was allowed here.\n"


def test_a_revocation_that_a_wider_grant_defeats_says_so(three):
    three.settings("trust_mode = 'all'")
    assert "is trusted" in three.ok("allow", "--revoke", "--server", "a").err
    assert "every directory is trusted" in three.ok("trust", "--revoke").err


def test_trust_can_be_revoked_without_the_directory_or_sound_settings(repo):
    (repo.root / "gone").mkdir()
    assert repo.ok("trust", "-C", "gone", "--json").json["trusted"] is True
    (repo.root / "gone").rmdir()
    repo.settings("[")
    assert "No longer trusted" in repo.ok("trust", "--revoke", "-C", "gone").out


def test_on_a_terminal_each_pending_server_is_reviewed(three):
    three.ok("allow", "--server", "a")
    seen = on_terminal("allow", answers=[(QUESTION, "\n"), (QUESTION, "y\n")])
    assert (seen.code, [name for name in "abc" if f"run-{name}" in seen.text]) == (0, ["b", "c"])
    assert scanned(three) == ["allowed", "unauthorized", "allowed"]


@pytest.mark.parametrize("key", ["\x03", "\x04"])
def test_leaving_the_review_keeps_the_earlier_answers(three, key):
    assert on_terminal("allow", answers=[(QUESTION, "y\n"), (QUESTION, key)]).code == 130
    assert scanned(three) == ["allowed", "unauthorized", "unauthorized"]


def test_a_tool_named_like_another_servers_does_not_allow_that_server(three):
    three.ok("allow", "--server", "a", "--tool", "mcp__b__x")
    first, second, third = scanned(three)
    assert first != second == third
