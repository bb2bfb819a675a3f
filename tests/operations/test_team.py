"""What the team file does to `init`, `sync`, `validate`, `edit` and `migrate`."""

import re
import tomllib
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.repository import CODEX, CURSOR, GEMINI, ROOT, VSCODE

TEAM = ".mcpglue.toml"
DB = {"command": "node", "args": ["db.js"]}
WEB = {"command": "node", "args": ["web.js"], "env": {"TOKEN": "${TOKEN}"}}
RULES = """\
version = 1

# Too risky.
[servers.db]
exclude_tools = ["drop"]  # reviewed

[servers.db.sandbox]
write = ["out"]

[variables.TOKEN]
description = "A token"
"""


def team(repo):
    return tomllib.loads(repo.read(TEAM))


def holders(repo, name):
    return {copy.file.path: copy.entry.tools for copy in repo.server(name).copies}


@pytest.fixture
def mono(repo):
    (repo.root / ".git").mkdir()
    repo.declare("api/.mcp.json", db=DB)
    repo.declare("web/.mcp.json", db=DB, web=WEB)
    return repo


def test_init_describes_what_is_there_so_that_the_checks_pass(repo):
    repo.declare(db=DB, **{"my.web": WEB})
    repo.declare(CURSOR, db=DB)
    repo.write(GEMINI, {"theme": "dark"})
    before = repo.contents()
    assert "+version = 1" in repo.ok("init", "--dry-run").out
    assert repo.contents() == before
    assert repo.run("sync", "--check").code == 1
    shown = repo.ok("init").out
    assert team(repo) == {
        "version": 1,
        "clients": ["claude", "cursor"],
        "servers": {"my.web": {"clients": ["claude"]}},
        "variables": {"TOKEN": {"description": "", "url": ""}},
    }
    assert repo.snapshot().team.variables["TOKEN"].description is None
    repo.ok("sync", "--check")
    assert repo.ok("validate", "--json").codes == []
    [hook] = YAML().load(shown.partition("under repos:")[2])[0]["hooks"]
    assert re.search(hook["files"], TEAM)
    repo.ok(*hook["entry"].split()[1:])
    assert repo.run("init", "--json").codes == ["TEAM_FILE_EXISTS"]


def test_init_with_a_new_client_leaves_nothing_out_of_it(repo):
    repo.declare(db=DB)
    repo.ok("init", "--client", "claude", "--client", "codex")
    repo.ok("sync")
    assert set(holders(repo, "db")) == {ROOT, CODEX}


def test_init_refuses_what_it_cannot_describe(repo):
    assert repo.run("init", "--client", "claude-desktop").code == 1
    repo.write(ROOT, "{")
    assert repo.run("init", "--json").codes == ["INVALID_DECLARATION"]
    assert not (repo.root / TEAM).exists()


def test_init_in_a_monorepo_covers_it_and_lifts_no_rule_below(mono):
    assert all("--recursive" in line for line in mono.ok("init", "--json").json["ci"])
    assert list(team(mono)["variables"]) == ["TOKEN"]
    assert mono.run("init", "-C", "web", "--json").codes == ["TEAM_FILE_EXISTS"]


def test_sync_keeps_the_teams_clients_and_leaves_servers_out_on_purpose(repo):
    repo.declare(db=DB, web=WEB)
    repo.declare(CURSOR)
    repo.write(TEAM, 'clients = ["claude", "codex"]\n[servers.web]\nclients = ["claude"]\n')
    repo.ok("sync")
    assert (set(holders(repo, "db")), set(holders(repo, "web"))) == ({ROOT, CODEX}, {ROOT})
    assert not repo.ok("sync", "--from", "codex", "--prune", "--json").json["files"]
    repo.ok("sync", "--check")
    assert "leaves 'web' out" in repo.ok("migrate", "web", "--copy", "--to", "codex").err
    assert repo.ok("validate", "--json").codes == ["LEFT_OUT_BUT_DECLARED"]


def test_add_writes_what_sync_would(repo):
    rules = '[servers.db]\nclients = ["claude", "codex"]\nexclude_tools = ["drop"]\n'
    repo.write(TEAM, f'clients = ["claude", "vscode", "codex"]\n{rules}')
    assert repo.run("add", "db", "--to", "vscode", "--", "node", "db.js").code == 1
    repo.ok("add", "db", "--", "node", "db.js")
    assert set(holders(repo, "db")) == {ROOT, CODEX}
    repo.ok("sync", "--check")


@pytest.mark.parametrize("text", ["[servers", 'clients = ["codx"]'])
def test_sync_refuses_when_it_cannot_tell_the_clients(repo, text):
    repo.declare(db=DB)
    repo.declare(CURSOR)
    repo.write(TEAM, text)
    before = repo.contents()
    assert (repo.run("sync").code, repo.run("sync", "--check").code) == (1, 1)
    assert repo.contents() == before


def test_sync_writes_exclusions_where_they_are_enforced_and_names_the_rest(repo):
    repo.declare(db=DB)
    repo.declare(GEMINI, db={**DB, "args": ["old.js"], "excludeTools": ["own"]})
    repo.write(CODEX, '[mcp_servers.db]\ncommand = "node"\nargs = ["db.js"]\n')
    repo.write(TEAM, '[servers.db]\nexclude_tools = ["drop"]\n')
    assert "cannot be written for Claude Code;" in repo.ok("sync", "--from", "claude").err
    excluded = {path: tools.exclude for path, tools in holders(repo, "db").items()}
    assert excluded == {ROOT: (), CODEX: ("drop",), GEMINI: ("own", "drop")}
    repo.ok("sync", "--check")


def test_a_synced_exclusion_does_not_keep_the_server_from_other_clients(repo):
    repo.declare(db=DB)
    repo.write(TEAM, 'clients = ["claude", "codex"]\n[servers.db]\nexclude_tools = ["drop"]\n')
    repo.ok("sync")
    assert holders(repo, "db")[CODEX].exclude == ("drop",)
    repo.ok("sync", "--to", "vscode")
    assert "Cursor" in repo.ok("migrate", "db", "--copy", "--to", "cursor").err
    assert set(holders(repo, "db")) == {ROOT, CODEX, VSCODE, CURSOR}


def test_severities_change_the_report_and_nothing_else(repo):
    repo.declare(loose={"command": "npx", "args": ["-y", "loose"]}, bad={"command": 1})
    states = {name: repo.server(name).state for name in ("loose", "bad")}
    [error] = [
        d for d in repo.run("validate", "--json").json["diagnostics"] if d["server"] == "bad"
    ]
    repo.write(TEAM, f'[severity]\n{error["code"]} = "off"\n')
    assert repo.ok("validate", "--json").codes == ["UNPINNED_PACKAGE"]
    repo.write(TEAM, repo.read(TEAM) + 'UNPINNED_PACKAGE = "error"\n')
    assert repo.run("validate").code == 1
    assert {name: repo.server(name).state for name in states} == states


def test_unknown_names_get_suggestions(repo):
    repo.declare(browser=DB)
    repo.write(TEAM, 'clients = ["codx"]\n[severity]\nMACHINE_PTH = "off"\n[servers.browsr]\n')
    found = repo.ok("validate", "--json").json["diagnostics"]
    assert [(each["line"], each["help"]) for each in found] == [
        (1, "Did you mean 'codex'?"),
        (3, "Did you mean 'MACHINE_PATH'?"),
        (4, "Did you mean 'browser'?"),
    ]


def test_the_hooks_check_every_workspace_that_a_changed_team_file_covers(mono):
    for hook in YAML().load(Path(__file__).parents[2] / ".pre-commit-hooks.yaml"):
        assert re.search(hook["files"], f"a/{TEAM}")
    mono.write(TEAM, '[servers.web]\nclients = ["codex"]\n[servers.gone]\n')
    found = mono.ok("validate", TEAM, "--json").json["diagnostics"]
    assert [(each["code"], each["path"]) for each in found] == [
        ("UNKNOWN_TEAM_NAME", TEAM),
        ("LEFT_OUT_BUT_DECLARED", "web/.mcp.json"),
    ]
    mono.write(TEAM, "[servers")
    for arguments in (["--recursive"], ["web/.mcp.json"], [TEAM]):
        assert mono.run("validate", *arguments, "--json").codes == ["INVALID_TEAM_FILE"]


@pytest.mark.parametrize(
    "command", ["edit db --rename store", "migrate db --to codex --as store"], ids=str
)
def test_a_rename_changes_only_the_name_in_the_team_file(repo, command):
    repo.declare(db=DB)
    repo.write(TEAM, RULES)
    assert "+[servers.store]" in repo.ok(*command.split(), "--dry-run").out
    assert repo.read(TEAM) == RULES
    repo.ok(*command.split())
    assert repo.read(TEAM) == RULES.replace("servers.db", "servers.store")


def test_a_copy_under_another_name_is_restricted_too(repo):
    repo.declare(db=DB)
    repo.write(TEAM, RULES)
    repo.ok("migrate", "db", "--copy", "--to", "codex", "--as", "store")
    assert team(repo)["servers"]["store"] == team(repo)["servers"]["db"]


@pytest.mark.parametrize(
    "command",
    [
        "edit db --remove",
        "sync --from cursor --prune",
        "migrate db --to cursor --to-scope user",
    ],
)
def test_a_server_that_goes_takes_its_table_along(repo, command):
    repo.declare(db=DB)
    repo.declare(CURSOR)
    repo.write(TEAM, RULES)
    repo.ok(*command.split())
    assert repo.read(TEAM) == 'version = 1\n\n[variables.TOKEN]\ndescription = "A token"\n'


def test_a_table_stays_while_any_covered_workspace_has_the_server(mono):
    mono.write(TEAM, RULES)
    mono.ok("edit", "db", "--rename", "store", "-C", "api")
    assert list(team(mono)["servers"]) == ["db", "store"]
    mono.ok("edit", "db", "--remove", "-C", "web")
    assert list(team(mono)["servers"]) == ["store"]


@pytest.mark.parametrize(
    ("text", "mode"), [(RULES, 0o444), ("[servers", 0o644), (RULES + "[servers.store]\n", 0o644)]
)
def test_a_rename_that_the_team_file_cannot_follow_changes_nothing(repo, text, mode):
    repo.declare(db=DB)
    repo.write(TEAM, text).chmod(mode)
    before = repo.contents()
    assert repo.run("edit", "db", "--rename", "store").code == 1
    assert repo.contents() == before


def test_init_without_any_client_says_how_to_name_them(repo):
    assert "init --client claude" in " ".join(repo.ok("init").err.split())
    (repo.root / ".mcpglue.toml").unlink()
    assert repo.ok("init", "--client", "claude", "--json").json["notes"] == []
    assert '\nclients = ["claude"]' in repo.read(".mcpglue.toml")


def test_a_walk_does_not_enter_a_junction(repo, monkeypatch):
    for folder in ("real", "junction"):
        repo.write(f"{folder}/.mcp.json", {"mcpServers": {"db": {"command": "x"}}})
    monkeypatch.setattr(
        "mcpglue_cli.storage.platforms.files.is_junction", lambda entry: entry.name == "junction"
    )
    found = repo.ok("scan", "--recursive", "--json").json["workspaces"]
    assert [each["workspace"].endswith("real") for each in found] == [True]
