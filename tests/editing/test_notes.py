"""What an edit that goes ahead still has to tell the user."""

import pytest

from tests.repository import CODEX, CURSOR, VSCODE


@pytest.mark.parametrize("change", [("--env", "T=$T_TOKEN"), ("--command", "npx -y foo")])
def test_an_error_that_the_edit_brings_in_is_noted_once(repo, change):
    repo.declare(db={"command": "x"})
    noted = repo.ok("edit", "--server", "db", *change).text
    (code,) = repo.run("validate", "--json").codes
    assert f"`validate` will report {code}" in noted
    assert "will report" not in repo.ok("edit", "--server", "db", "--env", "MODE=a").text


@pytest.mark.parametrize("command", ["edit --server db --remove", "migrate --server db --to codex"])
def test_a_file_that_cannot_be_read_may_hold_a_copy(repo, command):
    repo.declare(db={"command": "x"})
    repo.write(CURSOR, "{")
    assert f"{CURSOR} cannot be read" in repo.ok(*command.split()).text


def test_a_workspace_path_that_becomes_relative_is_noted(repo):
    repo.declare(VSCODE, db={"command": "x", "args": ["${workspaceFolder}/data"]})
    repo.write(CODEX, "")
    assert "so it gets a relative path" in repo.ok("sync").text


@pytest.mark.parametrize(
    ("settings", "key"),
    [
        ({"permissions": {"deny": ["mcp__db__drop"]}}, "permissions.deny"),
        ({"permissions": {"ask": ["mcp__db"]}}, "permissions.ask"),
        ({"disabledMcpjsonServers": ["db"]}, "disabledMcpjsonServers"),
        ({"permissions": {"deny": ["mcp__db2__drop"], "allow": ["mcp__db"]}}, None),
    ],
)
def test_a_new_name_escapes_a_clients_settings(repo, settings, key):
    repo.declare(db={"command": "x"})
    repo.write(".claude/settings.json", settings)
    notes = repo.ok("edit", "db", "--rename", "data", "--json").json["notes"]
    note = f"'{key}' in .claude/settings.json restricts 'db', and does not hold for 'data'"
    assert notes == [note] * bool(key)


def test_overwriting_by_a_migration_names_the_filter_that_goes(repo):
    repo.declare(db={"command": "x"})
    repo.declare(".gemini/settings.json", db={"command": "y", "excludeTools": ["drop"]})
    result = repo.ok("migrate", "db", "--from", "root", "--to", "gemini", "--copy", "--overwrite")
    assert "had exclude_tools in .gemini/settings.json" in result.err


def test_no_grant_is_said_to_lapse_where_every_workspace_is_trusted(repo):
    repo.declare(db={"command": "x"})
    repo.ok("allow", "db")
    repo.settings('trust_mode = "all"\n')
    assert repo.ok("edit", "db", "--command", "y", "--json").json["notes"] == []
