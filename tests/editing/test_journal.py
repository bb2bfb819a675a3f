"""A transaction of five files ends wholly old or wholly new, whatever cuts it short."""

import json
import os
import shutil
import signal
import stat
from itertools import count
from pathlib import Path

import pytest

from mcpglue_cli.editing.history import history_path, load_history
from mcpglue_cli.storage.locks import locked
from mcpglue_cli.storage.unfinished import journal_path, unfinished_edit
from tests.repository import CODEX, CURSOR, GEMINI, ROOT, VSCODE

FIXTURES = Path(__file__).parents[1] / "fixtures"
RENAME = ("edit", "--server", "db", "--rename", "store")
FILES = (ROOT, VSCODE, CODEX, CURSOR, GEMINI)
ENTRY = {"command": "sh", "env": {"A": "b"}}
# One of these follows each change that a commit makes on the disk.
CALLS = ("fsync", "replace", "unlink")


def lay_out(repo):
    for path in (ROOT, VSCODE, CURSOR, GEMINI):
        repo.declare(path, db=ENTRY)
    repo.write(CODEX, '[mcp_servers.db]\r\ncommand = "sh"\r\nenv = { A = "b" } # é\r\n')
    return repo.contents()


def cut_short(repo, arguments, number, calls, when):
    """Run a command in a child, which signals itself before the first call that `when` picks."""
    if (child := os.fork()) == 0:
        seen = count(1)

        def hooked(real):
            def call(*given, **named):
                if when(next(seen), given):
                    os.kill(os.getpid(), number)
                return real(*given, **named)

            return call

        try:
            for name in calls:
                setattr(os, name, hooked(getattr(os, name)))
            os._exit(repo.run(*arguments).code)
        finally:
            os._exit(99)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def kill_before(repo, path, arguments=RENAME, number=signal.SIGKILL):
    def is_replaced(_, given):
        return Path(given[1]) == repo.root / path

    return cut_short(repo, arguments, number, ["replace"], is_replaced)


def test_a_kill_at_each_step_ends_wholly_old_or_wholly_new(repo):
    old = lay_out(repo)
    repo.ok(*RENAME)
    new = repo.contents()
    mixtures = set()
    for step in count(1):
        assert lay_out(repo) == old
        code = cut_short(repo, RENAME, signal.SIGKILL, CALLS, lambda n, _, step=step: n == step)
        if code == 0:
            break
        assert code == -signal.SIGKILL
        found = repo.contents()
        assert all(found[path] in (old[path], new[path]) for path in FILES)
        mixtures.add(sum(found[path] == new[path] for path in FILES))
        if found not in (old, new):
            assert unfinished_edit(repo.root), step
            repo.ok("validate", "--fix")
        elif unfinished_edit(repo.root):
            repo.ok("sync")
        assert repo.contents() in (old, new), step
        assert not journal_path(repo.root).exists()
    assert mixtures == {0, 1, 2, 3, 4, 5}
    assert repo.contents() == new


def test_a_kill_at_each_step_of_the_undoing_loses_nothing(repo):
    old = lay_out(repo)
    for step in count(1):
        kill_before(repo, CODEX)
        code = cut_short(repo, ["sync"], signal.SIGKILL, CALLS, lambda n, _, step=step: n == step)
        repo.ok("sync")
        assert repo.contents() == old, step
        if code == 0:
            break
    assert step > 10


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP", "QUIT", "USR1", "XCPU"])
@pytest.mark.parametrize("path", [VSCODE, GEMINI])
def test_a_signal_rolls_back(repo, name, path):
    old, number = lay_out(repo), getattr(signal, f"SIG{name}")
    previous = signal.signal(number, signal.SIG_DFL)
    try:
        assert kill_before(repo, path, number=number) == 128 + number
    finally:
        signal.signal(number, previous)
    assert (repo.contents(), journal_path(repo.root).exists()) == (old, False)


def test_a_signal_that_the_caller_ignores_stays_ignored(repo):
    lay_out(repo)
    previous = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        assert kill_before(repo, VSCODE, number=signal.SIGHUP) == 0
    finally:
        signal.signal(signal.SIGHUP, previous)


@pytest.mark.parametrize(
    "command",
    [
        *("scan", "scan --json", "scan --server db", "validate", "validate .mcp.json"),
        *("validate --format sarif", "validate --format github", "status", "allow --all"),
        *("trust", "presets list", "sync --check", "edit --server db --remove --dry-run"),
        *("tools", "call db x", "connect --once", "validate --fix --dry-run"),
    ],
)
def test_every_later_command_warns_and_undoes_nothing(repo, command):
    lay_out(repo)
    kill_before(repo, VSCODE)
    half = repo.contents()
    if command.startswith("connect"):  # It would allow the servers, and start them.
        command += " --server absent"
    assert "UNFINISHED_EDIT" in repo.run(*command.split()).text
    assert repo.contents() == half


def test_only_strict_fails_and_the_retry_succeeds(repo):
    lay_out(repo)
    repo.ok("validate", "--strict")
    kill_before(repo, VSCODE)
    assert [repo.run("validate", *flag).code for flag in ((), ["--strict"])] == [0, 1]
    assert f"it is now undone in {ROOT}" in repo.ok(*RENAME).text
    assert list(repo.snapshot().workspace.servers) == ["store"]
    repo.ok("validate", "--strict")


def test_a_refused_write_says_what_it_undid_first(repo):
    old = lay_out(repo)
    kill_before(repo, VSCODE)
    result = repo.run("edit", "--server", "store", "--remove", "--json")
    assert (result.codes, repo.contents()) == (["SERVER_NOT_FOUND", "UNFINISHED_EDIT"], old)


@pytest.mark.parametrize("saved", FILES)
def test_a_newer_save_is_kept_and_the_rest_is_undone(repo, saved):
    old = lay_out(repo)
    kill_before(repo, CODEX)
    theirs = repo.write(saved, repo.read(saved) + "\n").read_bytes()
    result = repo.run("validate", "--fix")
    assert repo.contents() == {**old, saved: theirs}
    assert (f"{saved}: the file was not put back" in result.text) == (saved in (ROOT, VSCODE))
    assert not unfinished_edit(repo.root)


def test_a_move_to_a_new_directory_is_undone_whole(repo):
    repo.declare(db=ENTRY)
    old = repo.contents()
    kill_before(repo, ROOT, ("migrate", "--server", "db", "--to", "codex"))
    assert CODEX in repo.contents()
    repo.ok("validate", "--fix")
    assert repo.contents() == old


def test_a_file_that_has_become_a_link_is_not_written_through(repo, tmp_path):
    lay_out(repo)
    kill_before(repo, CODEX)
    outside = shutil.move(repo.root / ".vscode", tmp_path / "outside")
    (repo.root / ".vscode").symlink_to(outside)
    repo.run("validate", "--fix")
    assert "store" in (outside / "mcp.json").read_text()


def test_the_journal_is_private_and_holds_only_what_changes(repo):
    lay_out(repo)
    repo.declare(db=ENTRY, other={"command": "sh", "env": {"TOKEN": "canary-inline"}})
    kill_before(repo, VSCODE)
    journal = journal_path(repo.root)
    assert [stat.S_IMODE(each.stat().st_mode) for each in (journal, journal.parent)] == [
        0o600,
        0o700,
    ]
    assert [each["old_base64"] for each in json.loads(journal.read_text())["files"]] == ["ZGI="] * 2


def test_a_write_in_progress_draws_no_warning(repo):
    lay_out(repo)
    kill_before(repo, VSCODE)
    with locked(repo.root):
        assert "UNFINISHED_EDIT" not in repo.ok("scan").text


def store(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.mark.parametrize(("text", "cause"), [('{"version": 3}', "newer"), ("{", "damaged")])
def test_a_journal_that_cannot_be_followed_stops_writes_and_is_kept(repo, text, cause):
    old = lay_out(repo)
    store(journal_path(repo.root), text)
    result = repo.run(*RENAME)
    assert (result.code, repo.contents(), journal_path(repo.root).read_text()) == (1, old, text)
    assert cause in result.err


def test_a_journal_of_version_1_is_undone(repo):
    text = (FIXTURES / "journal-1" / "journal.json").read_text()
    store(journal_path(repo.root), text.replace("/workspace", str(repo.root)))
    repo.write(CURSOR, (FIXTURES / "journal-1" / "cursor.json").read_bytes())
    repo.write(ROOT, '{"mcpServers": {}}\n')
    repo.ok("validate", "--fix")
    assert repo.contents() == {ROOT: b'{"mcpServers": {"db": {"command": "sh"}}}\n'}


@pytest.mark.parametrize(
    ("version", "found_empty"), [(1, set()), (2, {(ROOT, "mcpServers", "db", "env")})]
)
def test_a_stored_history_opens(repo, version, found_empty):
    store(history_path(repo.root), (FIXTURES / f"history-{version}" / "history.json").read_text())
    added = {".zed/settings.json": ("context_servers",)}
    assert load_history(repo.root) == ("zed", (added, found_empty))


def test_a_journal_of_version_2_is_undone(repo):
    text = (FIXTURES / "journal-2" / "journal.json").read_text()
    store(journal_path(repo.root), text.replace("/workspace", str(repo.root)))
    repo.write(ROOT, '{"mcpServers": {}, "key": "private", "z": 2}\n')
    repo.ok("validate", "--fix")
    assert (
        repo.read(ROOT) == '{"mcpServers": {"db": {"command": "sh"}}, "key": "private", "z": 1}\n'
    )
