"""Write a change set whole, or leave every file as it was."""

import os
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from mcpglue_cli.diagnostics.codes import editing as codes
from mcpglue_cli.diagnostics.model import Diagnostic, Place, Refusal
from mcpglue_cli.editing.changes import ChangeSet, FileChange
from mcpglue_cli.storage.atomic import replace_file
from mcpglue_cli.storage.fence import read_regular, real_path
from mcpglue_cli.storage.locks import locked


def commit(changes: ChangeSet, subject: Path, verify: Callable[[], object]) -> None:
    """Write under the lock of `subject`, then call `verify`, which refuses to have it undone."""
    with locked(subject):
        check_writable(changes)
        begun: list[FileChange] = []
        new_directories: list[Path] = []
        try:
            for change in changes.files:
                _check_unchanged(change)
                begun.append(change)
                _write(change, new_directories)
            verify()
        except BaseException as error:
            left = _roll_back(begun, new_directories)
            if left:
                causes = error.diagnostics if isinstance(error, Refusal) else ()
                raise Refusal(*causes, *left) from error
            raise


def check_writable(changes: ChangeSet) -> None:
    for change in changes.files:
        _check_unchanged(change)
        if change.before is None:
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


def _write(change: FileChange, new_directories: list[Path]) -> None:
    try:
        for directory in reversed(change.real_path.parents):
            if not directory.exists():
                directory.mkdir()
                new_directories.append(directory)
        replace_file(change.real_path, change.new_bytes, None if change.before else change.mode)
    except OSError as error:
        raise Refusal(
            codes.WRITE_FAILED(
                f"the file could not be written: {error.strerror}",
                "Check the free space and the directory's permissions, and try again.",
                Place(change.path),
            )
        ) from None


def _roll_back(begun: list[FileChange], new_directories: list[Path]) -> list[Diagnostic]:
    """In reverse, stopping at the first failure: a moved server is then still in its new file."""
    for index, change in reversed(list(enumerate(begun))):
        if reason := _restore(change):
            kept = ", ".join(each.path for each in begun[: index + 1])
            message = f"the file was not put back, because {reason}"
            remedy = f"Look over {kept}, which may still hold the change."
            return [codes.ROLLBACK_INCOMPLETE(message, remedy, Place(change.path))]
    for directory in reversed(new_directories):
        with suppress(OSError):  # Someone else has put a file in it.
            directory.rmdir()
    return []


def _restore(change: FileChange) -> str | None:
    """Why the file could not be restored."""
    old = change.old_bytes
    if _holds(change, old):
        return None
    if not _holds(change, change.new_bytes):
        return "someone else has changed it since"
    try:
        if old is None:
            change.real_path.unlink()
        else:
            replace_file(change.real_path, old)
    except OSError as error:
        return f"writing failed: {error.strerror}"
    return None
