"""The team file is read as typed values, and can only restrict."""

from pathlib import Path

import pytest

from mcpglue_cli.declarations.sandbox import SandboxRights
from mcpglue_cli.declarations.team import Team, TeamServer, TeamVariable
from mcpglue_cli.policy.decisions import may_call
from mcpglue_cli.policy.snapshot import load_snapshot

TEAM = ".mcpglue.toml"
FIXTURE = (Path(__file__).parents[1] / "fixtures/team-1/team.toml").read_text()
DB = {"command": "node", "args": ["db.js"]}
NO_DROP = 'version = 1\n[servers.db]\nexclude_tools = ["drop"]\n'


@pytest.mark.parametrize("text", [FIXTURE, "\ufeff" + FIXTURE.replace("\n", "\r\n")])
def test_format_version_1_opens_whole(repo, text):
    repo.write(TEAM, text)
    team = repo.snapshot().team
    assert team.error is None
    assert team.clients == ("claude", "vscode", "codex")
    assert team.severity == {"UNPINNED_PACKAGE": "error"}
    assert team.servers == {
        "browser": TeamServer(("claude", "vscode"), ("run_code",)),
        "files": TeamServer(sandbox=SandboxRights((), ("out",), ("api.example.com",))),
    }
    assert team.variables == {
        "TRACKER_TOKEN": TeamVariable(
            "A personal token with the read scope", "https://tracker.example.com/settings/tokens"
        )
    }


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("version = 1\nclients = [", 2, ""),
        ("version = 2\nfuture = 1\n", 1, "Upgrade mcpglue"),
        ('version = "1"\n', 1, "whole number"),
        ('[servers.db]\nexclude_tool = ["x"]\n', 2, "Did you mean 'exclude_tools'?"),
        ('[servers.db]\nexclude_tools = "x"\n', 2, "a list of strings"),
        ('[servers.db.sandbox]\nhost = ["x"]\n', 2, "Did you mean 'hosts'?"),
        ("[servers]\ndb = 1\n", 2, "a table"),
        ('[severity]\nX = "warn"\n', 2, '"warning"'),
        ('[severity]\nclients = ["claude"]\n', 2, "Move it above"),
        ('[variables.T]\ncommand = "pass t"\n', 2, "description, url"),
        ('trust_mode = "all"\n', 1, "not a known key"),
        ('[[presets]]\nid = "x"\n', 1, "not a known key"),
    ],
)
def test_a_broken_file_is_placed_and_holds_every_server_back(repo, text, line, said):
    repo.declare(db=DB)
    fingerprint = repo.server("db").fingerprint
    repo.write(TEAM, text)
    [found] = repo.run("validate", "--json").json["diagnostics"]
    assert (found["code"], found["path"], found["line"]) == ("INVALID_TEAM_FILE", TEAM, line)
    assert said in found["message"] + found["help"]
    server = repo.server("db")
    assert (server.spec, server.fingerprint) == (None, fingerprint)
    assert "INVALID_TEAM_FILE" in repo.run("allow", "db", "--all-tools").err


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("[servers.db]\nexclude_tool = []\n", "2 | exclude_tool = []"),
        ("[servers.bd]\n", "1 | [servers.bd]"),
        ('[variables.T]\ntoken = "hunter2"\n', '2 | token = "****"'),
        ('[variables.T]\ntoken = "hunter2" x\n', '2 | token = "****"'),
    ],
)
def test_validate_shows_the_line_masked(repo, text, shown):
    repo.declare(db=DB)
    repo.write(TEAM, text)
    assert shown in repo.run("validate").out


@pytest.mark.parametrize("target", ["nowhere", "../outside.toml", "."])
def test_a_link_that_leads_to_no_file_in_the_directory_is_broken(repo, target):
    repo.declare(db=DB)
    repo.write("../outside.toml", "version = 1\n")
    (repo.root / TEAM).symlink_to(target)
    assert repo.server("db").obstacle.code == "INVALID_TEAM_FILE"


def test_it_covers_the_workspaces_below_that_have_none_within_one_repository(repo):
    repo.write(TEAM, NO_DROP)
    for folder in ("web", "own", "nested"):
        repo.declare(f"{folder}/.mcp.json", db=DB)
    assert load_snapshot(repo.root / "web").team == Team()
    (repo.root / ".git").mkdir()
    (repo.root / "nested/.git").mkdir()
    repo.write(f"own/{TEAM}", "")
    excluded = {
        folder: load_snapshot(repo.root / folder).workspace.servers["db"].entry.tools.exclude
        for folder in ("web", "own", "nested")
    }
    assert excluded == {"web": ("drop",), "own": (), "nested": ()}
    web = load_snapshot(repo.root / "web")
    assert web.team.path == f"../{TEAM}"
    assert {repo.root / TEAM, repo.root / "web" / TEAM} <= web.watched_paths()


def test_removing_an_exclusion_does_not_widen_a_grant(repo):
    def verdict(tool):
        return may_call(repo.snapshot(), repo.server("db"), tool).verdict

    repo.declare(db=DB)
    file = repo.write(TEAM, NO_DROP)
    repo.ok("allow", "db", "--all-tools")
    assert (verdict("query"), verdict("drop")) == ("allow", "deny")
    assert repo.run("allow", "db", "--tool", "drop").code == 1
    file.unlink()
    assert repo.snapshot().access(repo.server("db")) == "allowed"
    assert verdict("drop") == "ask"


def test_a_server_that_should_be_confined_does_not_start_without_a_sandbox(repo):
    repo.declare(db={"command": "docker", "args": ["run", "-i", "db:1"]})
    repo.write(TEAM, "[servers.db.sandbox]\n")
    server = repo.server("db")
    assert (server.spec, server.obstacle.code) == (None, "SANDBOX_UNSUPPORTED")
    assert repo.ok("validate", "--json").codes == []
