"""Write a change set whole, or leave every file as it was."""

import os
import stat
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from mcpglue_cli.diagnostics.codes import editing as codes
from mcpglue_cli.diagnostics.model import Place, Refusal
from mcpglue_cli.documents.partial import private_spans
from mcpglue_cli.documents.tree import Document
from mcpglue_cli.editing.changes import ChangeSet, FileChange
from mcpglue_cli.storage.atomic import replace_file
from mcpglue_cli.storage.client_locks import client_locked
from mcpglue_cli.storage.fence import read_regular, real_path
from mcpglue_cli.storage.interruption import signals_held
from mcpglue_cli.storage.journal import (
    JournalEntry,
    close_journal,
    read_journal,
    undo,
    write_journal,
)
from mcpglue_cli.storage.locks import locked


def commit(changes: ChangeSet, subject: Path, verify: Callable[[], object]) -> None:
    """Write the files, then call `verify`, which refuses to have them put back.

    `subject` is the workspace, or the one file of mcpglue's own, whose lock is held and whose
    journal is kept. The files may lie anywhere. A signal puts them back too.
    """
    paths = [change.real_path for change in changes.files]
    with locked(subject), _directories_locked(paths), signals_held() as stop_if_signalled:
        check_writable(changes)
        begun: list[JournalEntry] = []
        try:
            for change in changes.files:
                _check_unchanged(change)
                begun.append(_journal_entry(change))
                # One file is replaced in one step, and no command looks for its journal.
                if subject.is_dir():
                    write_journal(subject, list(map(_storable, begun, changes.files)))
                _write(change, begun)
                stop_if_signalled()
            verify()
            stop_if_signalled()
            close_journal(subject)
        except BaseException as error:
            if left := undo(subject, begun).left:
                causes = error.diagnostics if isinstance(error, Refusal) else ()
                raise Refusal(*causes, *left) from error
            raise


def undo_unfinished(root: Path) -> list[str]:
    """Undo the edit that a kill or a power cut left in a workspace, and give notes on it."""
    with locked(root):
        if not (entries := read_journal(root)):
            return []
        with _directories_locked(Path(entry.real_path) for entry in entries), signals_held():
            outcome = undo(root, entries)
    if outcome.failed:
        message = "an edit was cut short, and it could not be undone"
        remedy = "Check the free space and the permissions, and try again."
        raise Refusal(codes.UNFINISHED_EDIT(message, remedy, severity="error"), *outcome.left)
    restored = ", ".join(outcome.restored)
    what = f"it is now undone in {restored}" if restored else "no file was put back"
    return [
        f"an earlier edit was cut short; {what}",
        *(f"{each.place}: {each.message}. {each.help}" for each in outcome.left),
    ]


@contextmanager
def _directories_locked(files: Iterable[Path]) -> Iterator[None]:
    """Lock each file's directory, or the nearest that exists. Two workspaces may share a file."""
    directories = {next(each for each in file.parents if each.is_dir()) for file in files}
    with ExitStack() as stack:
        for directory in sorted(directories):
            stack.enter_context(locked(directory))
        yield


@contextmanager
def clients_locked(changes: ChangeSet) -> Iterator[None]:
    """Hold the locks that clients take on these files. Ours come first, as in every command."""
    locks = {
        Path(f"{source.location}{source.personal.lock}")
        for source in (change.personal for change in changes.files)
        if source and source.personal and source.personal.lock
    }
    with ExitStack() as stack:
        if locks:
            stack.enter_context(_directories_locked(each.real_path for each in changes.files))
        for lock in sorted(locks):
            stack.enter_context(client_locked(lock))
        yield


def _storable(entry: JournalEntry, change: FileChange) -> JournalEntry:
    """Two changes far apart may have sign-in state between them, which is never copied."""
    if change.personal and change.before:
        return entry.without(_private_bytes(change.before), change.new_bytes)
    return entry


def _private_bytes(document: Document) -> Iterator[tuple[int, int]]:
    text, done = document.source.text, 0
    end = len(BOM_UTF8) * document.source.bom
    for span in private_spans(document):
        start = end + len(text[done : span.start].encode())
        end, done = start + len(text[span.start : span.end].encode()), span.end
        yield start, end


def _journal_entry(change: FileChange) -> JournalEntry:
    return JournalEntry.of(
        change.path, change.real_path, change.old_bytes, change.new_bytes, change.loses_server
    )


def check_writable(changes: ChangeSet, *, planning: bool = False) -> None:
    """Refuse a file that has changed since it was read, or that must not be replaced.

    While `planning`, a personal file may have changed: the commit catches up with its client.
    """
    for change in changes.files:
        if not (change.personal and planning):
            _check_unchanged(change)
        if change.before is None or not change.real_path.exists():
            continue
        status = change.real_path.stat()
        if not status.st_mode & stat.S_IWUSR or not os.access(change.real_path, os.W_OK):
            message, remedy = "the file is read-only", "Make it writable, and try again."
        elif status.st_nlink > 1:
            message, remedy = "the file has a second hard link", "Use a symbolic link instead."
        else:
            continue
        raise Refusal(codes.DECLARATION_READ_ONLY(message, remedy, Place(change.path)))


def _holds(change: FileChange, data: bytes | None) -> bool:
    # A link put on the path since it was resolved could lead anywhere.
    if real_path(change.real_path) != change.real_path:
        return False
    try:
        return read_regular(change.real_path, change.path, len(data or b"")) == data
    except Refusal:
        return False


def _check_unchanged(change: FileChange) -> None:
    if not _holds(change, change.old_bytes):
        raise Refusal(
            codes.DECLARATION_STALE(
                "the file has changed since it was read", "Try again.", Place(change.path)
            )
        )


def _write(change: FileChange, begun: list[JournalEntry]) -> None:
    mode = None if change.before else change.mode
    try:
        change.real_path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(change.real_path, change.new_bytes, mode, partial(_check_unchanged, change))
    except Refusal:
        begun.pop()  # Someone else's save came first, so there is nothing of ours to undo.
        raise
    except OSError as error:
        raise Refusal(
            codes.WRITE_FAILED(
                f"the file could not be written: {error.strerror}",
                "Check the free space and the directory's permissions, and try again.",
                Place(change.path),
            )
        ) from None
