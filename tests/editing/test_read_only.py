"""`MCPGLUE_READ_ONLY` and the setting `read_only`."""

import pytest


@pytest.fixture(params=["variable", "setting"])
def locked(repo, request, monkeypatch):
    repo.declare(a={"url": "https://a.example/mcp"})
    if request.param == "variable":
        monkeypatch.setenv("MCPGLUE_READ_ONLY", "1")
    else:
        repo.ok("config", "set", "read_only", "true")
    return repo


@pytest.mark.parametrize(
    "command",
    [
        "edit a --remove",
        "edit b --scope user --preset claude --create --command b",
        "add b https://b.example/mcp",
        "migrate a --to cursor",
        "sync --to cursor",
        "validate --fix",
    ],
)
def test_no_declaration_is_written_and_a_dry_run_still_works(locked, user_home, command):
    before = locked.contents()
    result = locked.run(*command.split(), "--json")
    assert (result.code, "DECLARATION_READ_ONLY" in result.codes) == (1, True)
    assert "+++" in locked.run(*command.split(), "--dry-run").out
    assert (locked.contents(), (user_home / ".claude.json").exists()) == (before, False)


def test_the_setting_can_be_switched_off_again(repo):
    repo.settings("read_only = true\n")
    add = ("add", "b", "https://b.example/mcp", "--json")
    assert "DECLARATION_READ_ONLY" in repo.run(*add).codes
    repo.ok("config", "set", "read_only", "false")
    repo.ok(*add)
    assert repo.server("b").state == "ready"
