"""Copies that are one server in different words, and hints that work when they are followed."""

import json

import pytest

from tests.checks.workspaces import URL, declare, findings, follow, local, put, remote, verdicts
from tests.repository import CODEX, CURSOR, ROOT, VSCODE

BEARER = {"Authorization": "Bearer ${TOKEN}"}


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("TOKEN", "hidden-value")


def prompted(repo, entry):
    inputs = [{"id": "token", "type": "promptString"}]
    put(repo, "vscode", {"inputs": inputs, "servers": {"a": entry}})


def hint(result):
    (diagnostic,) = result.json["diagnostics"]
    return diagnostic["help"]


def test_a_prompt_and_a_variable_are_one_server_with_the_same_fingerprint(repo):
    declare(repo, "cursor", local(env={"TOKEN": "${env:TOKEN}"}))
    alone = repo.server("a").fingerprint
    prompted(repo, local(env={"TOKEN": "${input:token}"}))
    server = repo.server("a")
    assert (server.fingerprint, server.spec.env) == (alone, {"TOKEN": "hidden-value"})
    assert findings(repo) == []
    assert repo.ok("sync", "--from", "cursor").out == "Nothing to change.\n"
    repo.ok("sync", "--to", "codex")
    assert 'env_vars = ["TOKEN"]' in repo.read(CODEX)


@pytest.mark.parametrize(("policy", "winner"), [("first-wins", VSCODE), ("last-wins", CURSOR)])
def test_a_policy_keeps_its_winner(repo, policy, winner):
    repo.settings(f'conflict_policy = "{policy}"')
    prompted(repo, local(env={"T": "${input:token}"}))
    declare(repo, "cursor", local(env={"T": "${env:TOKEN}"}))
    assert (repo.server("a").source.file.path, findings(repo)) == (winner, [])


def test_settling_another_difference_keeps_the_prompt(repo):
    declare(repo, "root", local("--new", "--token", "${TOKEN}", env={"T": "${TOKEN}"}))
    prompted(repo, local("--token", "${input:token}", env={"T": "${input:token}"}))
    follow(repo, hint(repo.run("validate", "--json")))
    entry = json.loads(repo.read(VSCODE))["servers"]["a"]
    assert entry == local("--new", "--token", "${input:token}", env={"T": "${input:token}"})


@pytest.mark.parametrize(
    ("root", "cursor"),
    [("${A}", "${env:B}"), ("x${A}", "${env:A}"), ("literal", "${env:A}")],
)
def test_a_prompt_hides_no_real_difference(repo, root, cursor):
    declare(repo, "root", local(root))
    prompted(repo, local("${input:token}"))
    declare(repo, "cursor", local(cursor))
    assert repo.server("a").state == "conflict"


def test_a_windows_path_is_one_with_either_slash(repo):
    declare(repo, "root", local("D:/app/s.js", "--in=d:/a", command="C:/bin/node"))
    alone = repo.server("a").fingerprint
    declare(repo, "cursor", local("D:\\app\\s.js", "--in=D:\\a", command="C:\\bin\\node"))
    assert (repo.server("a").state, repo.server("a").fingerprint) == ("ready", alone)
    declare(repo, "root", local("a/b"))
    declare(repo, "cursor", local("a\\b"))
    assert repo.server("a").state == "conflict"


def test_a_client_without_variables_may_lack_a_header(repo):
    declare(repo, "root", remote(headers=BEARER))
    assert "--drop headers.Authorization." in hint(repo.run("sync", "--to", "zed", "--json"))
    repo.ok("sync", "--to", "zed", "--drop", "headers.Authorization")
    assert verdicts(repo) == ["warning INCOMPLETE_COPY"]
    assert repo.server("a").spec.headers == {"Authorization": "Bearer hidden-value"}
    assert repo.ok("sync", "--from", "zed").out == "Nothing to change.\n"
    follow(repo, findings(repo)[0]["help"])
    assert findings(repo) == []


def test_a_client_with_variables_may_not(repo):
    declare(repo, "root", remote(headers=BEARER))
    declare(repo, "cursor", {"url": URL})
    assert verdicts(repo) == ["error DUPLICATE_SERVER"]


@pytest.mark.parametrize("index", [0, 1])
def test_a_conflict_offers_only_what_would_not_be_refused(repo, index):
    declare(repo, "root", local("${TOKEN}"))
    declare(repo, "codex", local("fixed"))
    offered = hint(repo.run("validate", "--json"))
    assert "--from claude" not in offered
    assert offered == hint(repo.run("sync", "--json"))
    assert "sync --from codex" in repo.ok("scan").text
    follow(repo, offered, index)
    assert findings(repo) == []


def test_a_renamed_variable_is_first_offered_one_name(repo):
    declare(repo, "root", local(env={"GH_PAT": "${GITHUB_TOKEN}"}))
    offered = hint(repo.run("sync", "--to", "codex", "--json"))
    assert offered.startswith("Use one name on both sides")
    follow(repo, offered)
    repo.ok("sync", "--to", "codex")


def test_sync_offers_a_command_for_a_prompt(repo):
    prompted(repo, local(env={"TOKEN": "${input:token}"}))
    follow(repo, hint(repo.run("sync", "--to", "codex", "--json")))
    assert (repo.server("a").state, findings(repo)) == ("ready", [])


def test_sync_refuses_a_name_that_the_client_would_not_start(repo):
    repo.declare(**{"my db": local(), "my-db": local("other")})
    follow(repo, hint(repo.run("sync", "--to", "codex", "--json")))
    repo.ok("sync", "--to", "codex")
    assert (list(json.loads(repo.read(ROOT))["mcpServers"]), findings(repo)) == (
        ["my-db-2", "my-db"],
        [],
    )


def test_a_rejected_name_comes_with_a_better_one(repo):
    declare(repo, "codex", local(), "my db")
    follow(repo, hint(repo.run("validate", "--json")))
    assert findings(repo) == []


def test_scan_says_who_enforces_a_filter(repo):
    declare(repo, "codex", local(disabled_tools=["drop"]))
    assert "enforced" not in repo.ok("scan", "--server", "a").out
    declare(repo, "root", local())
    said = repo.ok("scan", "--server", "a").out
    assert "drop (enforced by mcpglue, Codex; not by Claude Code)" in said


@pytest.mark.parametrize(
    ("target", "is_noted"), [("roo", True), ("codex", True), ("vscode", False)]
)
def test_a_url_at_which_the_client_found_sse_by_itself(repo, target, is_noted):
    declare(repo, "cursor", {"url": "https://mcp.example.com/sse"})
    assert ("falls back to SSE" in repo.ok("sync", "--to", target).err) == is_noted
