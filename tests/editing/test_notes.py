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
