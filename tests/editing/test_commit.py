"""The write path under failure, competition and sudden death."""

import errno
import os
import subprocess
import sys

import pytest

from mcpglue_cli.editing import commit, plan
from tests import starts
from tests.repository import CODEX, CURSOR, ROOT

MOVE = ("migrate", "--server", "s", "--to", "codex", "--json")
# For each file, the journal and then the file are synced, renamed, and their directory synced.
STEPS = [*(("fsync", n) for n in range(1, 9)), *(("replace", n) for n in range(1, 5))]


@pytest.fixture(params=["a new file", "an old file"])
def movable(repo, request):
    repo.declare(s={"command": "x"}, other={"command": "y"})
    if request.param == "an old file":
        repo.write(CODEX, "# mine\r\n")
    return repo


def on_call(monkeypatch, owner, name, number, action):
    """Do `action` just before the numbered call."""
    real, calls = getattr(owner, name), []

    def counted(*arguments):
        calls.append(arguments)
        if len(calls) == number:
            action()
        return real(*arguments)

    monkeypatch.setattr(owner, name, counted)


def fill_the_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def interrupt():
    raise KeyboardInterrupt


@pytest.mark.parametrize(("call", "number"), STEPS)
@pytest.mark.parametrize(("failure", "code"), [(fill_the_disk, 1), (interrupt, 130)])
def test_a_failure_at_any_step_of_a_move_changes_nothing(
    movable, monkeypatch, call, number, failure, code
):
    before = movable.contents()
    on_call(monkeypatch, os, call, number, failure)
    assert movable.run(*MOVE).code == code
    assert movable.contents() == before


@pytest.mark.sweep
@pytest.mark.parametrize(("call", "number"), STEPS)
def test_a_kill_at_any_step_of_a_move_loses_no_server(movable, call, number):
    program = f"""
import os, sys
from mcpglue_cli.cli.main import run
real, calls = os.{call}, []
os.{call} = lambda *a: os._exit(9) if calls.append(a) or len(calls) == {number} else real(*a)
run(sys.argv[1:])
"""
    assert subprocess.run([sys.executable, "-c", program, *MOVE]).returncode == 9
    assert [movable.server(name).state for name in ("s", "other")] == ["ready", "ready"]
    movable.ok(*MOVE, "--from", "root", "--overwrite")
    assert set(movable.contents()) == {ROOT, ".codex", CODEX}


def test_a_workspace_that_does_not_read_back_as_meant_is_restored(movable, monkeypatch):
    before = movable.contents()
    rival = {"mcpServers": {"other": {"command": "different"}}}
    on_call(monkeypatch, plan, "reload", 1, lambda: movable.write(CURSOR, rival))
    assert movable.run(*MOVE).codes == ["DECLARATION_INVALID"]
    assert {path: movable.contents().get(path) for path in (ROOT, CODEX)} == {
        path: before.get(path) for path in (ROOT, CODEX)
    }


def test_a_file_saved_by_someone_else_meanwhile_is_not_overwritten(movable, monkeypatch):
    theirs = movable.read(ROOT) + "\n"
    expected = {**movable.contents(), ROOT: theirs.encode()}
    on_call(monkeypatch, commit, "replace_file", 1, lambda: movable.write(ROOT, theirs))
    assert movable.run(*MOVE).codes == ["DECLARATION_STALE"]
    assert movable.contents() == expected


def test_rollback_keeps_someone_elses_newer_change_and_the_moved_server(movable, monkeypatch):
    on_call(monkeypatch, plan, "reload", 1, lambda: movable.write(ROOT, "{}"))
    assert "ROLLBACK_INCOMPLETE" in movable.run(*MOVE).codes
    assert movable.read(ROOT) == "{}"
    assert movable.server("s").source.file.path == CODEX


def test_twenty_edits_at_once_all_land(repo):
    names = [f"s{number}" for number in range(20)]
    edits = [
        starts.popen([*starts.MCPGLUE, "edit", "--server", name, "--create", "--command", "x"])
        for name in names
    ]
    assert [each.wait() for each in edits] == [0] * 20
    assert set(repo.snapshot().workspace.servers) == set(names)
    assert set(repo.contents()) == {ROOT}


def test_an_edit_that_would_outgrow_the_size_limit_is_refused(repo):
    repo.settings("[limits]\nfile_bytes = 200\n")
    repo.declare(s={"command": "x"})
    before = repo.contents()
    for flags in ((), ("--dry-run",)):
        result = repo.run("edit", "--server", "s", "--arg", "a" * 200, "--json", *flags)
        assert (result.code, repo.contents()) == (1, before)
        assert "200" in result.out
