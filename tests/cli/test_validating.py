"""A `validate` of many workspaces, which is shared with another process."""

import sys

import pytest

from mcpglue_cli.cli import validating
from mcpglue_cli.processes import workers
from mcpglue_cli.processes.platforms import forking
from tests.checks.workspaces import URL, file_text, local
from tests.servers.launch import wait_until

pytestmark = [
    pytest.mark.skipif(sys.platform == "win32", reason="Windows has no workers"),
    # pytest's own threads.
    pytest.mark.filterwarnings("ignore:This process .* is multi-threaded"),
]

NAMES = [f"w{number}" for number in range(4)]


@pytest.fixture
def delivered(repo, monkeypatch):
    """The results of each worker. Once workers are allowed, all the results are theirs."""
    repo.write("presets.toml", '[[presets]]\nid = "team"\nfiles = ["team.json"]\nextends = "root"')
    for name in NAMES:
        repo.write(f"{name}/.mcp.json", file_text("root", {"a": {"url": URL}}))
        servers = {"b": local(name), "c": local("p", command="npx")}
        repo.write(f"{name}/team.json", file_text("root", servers))
        repo.write(f"{name}/.cursor/mcp.json", file_text("cursor", {"b": local("other")}))
    repo.write("w3/below/.mcp.json", file_text("root", {"d": local()}))
    found, deliveries = [], workers._deliveries

    def awaited(arrived):
        results, each = {}, deliveries(arrived)
        wait_until(lambda: results.update(next(each)) or 0 in results)
        found.append(results)
        yield results

    monkeypatch.setattr(workers, "_deliveries", awaited)
    monkeypatch.setattr(forking, "spare_cores", lambda: 1)
    monkeypatch.chdir(repo.root)
    return found


@pytest.mark.parametrize("words", [NAMES, ["--recursive"], ["--recursive", "--json"]], ids=str)
def test_a_worker_changes_no_byte_of_the_output(repo, delivered, monkeypatch, words):
    line = "validate", "--presets", "presets.toml", "--ignore", "UNKNOWN_KEY", *words
    alone = repo.run(*line)
    assert "DUPLICATE_SERVER" in alone.out
    assert not delivered
    monkeypatch.setattr(validating, "WORKSPACES_PER_WORKER", 2)
    assert repo.run(*line) == alone
    assert [len(each) for each in delivered] == [4 + ("--recursive" in words)]


def test_repairs_are_never_left_to_a_worker(repo, delivered, monkeypatch):
    monkeypatch.setattr(validating, "WORKSPACES_PER_WORKER", 2)
    assert "Fixed 4" in repo.run("validate", "--presets", "presets.toml", "--fix", *NAMES).out
    assert not delivered


def test_a_team_files_error_is_printed_once_for_all_its_workspaces(repo, delivered, monkeypatch):
    repo.write(".git/HEAD", "")
    repo.write(".mcpglue.toml", "[")
    monkeypatch.setattr(validating, "WORKSPACES_PER_WORKER", 2)
    out = repo.run("validate", *NAMES).out
    assert (out.count("INVALID_TEAM_FILE"), out.count("MISSING_TYPE"), len(delivered)) == (1, 4, 1)


def test_a_file_is_known_by_the_name_of_a_linked_directory(repo):
    repo.write("settings/mcp.json", file_text("vscode", {"a": local()}))
    (repo.root / ".vscode").symlink_to("settings")
    assert "1 server" in repo.ok("validate", "-C", str(repo.root / ".vscode"), "mcp.json").out


@pytest.mark.parametrize("command", [{}, {"command": 5}, {"command": ""}], ids=str)
def test_arguments_are_judged_without_a_command(repo, command):
    args = ["-v", "/home/me/x", "a b", "~/x", "&&", "${A}", "'./x'", "--token", "<token>"]
    repo.declare(a={"type": "stdio", **command, "args": args})
    result = repo.run("validate")
    assert (result.code, "PLACEHOLDER_VALUE" in result.out) == (1, True)
