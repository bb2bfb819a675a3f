"""Make writers take turns, without leaving a lock file in a project."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from mcpglue_cli.diagnostics.codes import settings as codes
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.storage.digests import path_key
from mcpglue_cli.storage.homes import make_private, state_home
from mcpglue_cli.storage.platforms import files

WAIT_SECONDS = 60
# Each thread, with a directory that it has locked.
_held: set[tuple[int, str]] = set()


@contextmanager
def locked(subject: Path) -> Iterator[None]:
    """Hold the lock of a directory, or of one of mcpglue's own files. A thread may take it again.

    A directory is itself locked, so that the lock binds every writer, whoever it runs as and
    whatever its MCPGLUE_HOME. The lock file in the user's directory serves mcpglue's own files,
    older releases, and file systems that cannot lock a directory.
    """
    import filelock

    lock = filelock.FileLock(
        make_private(state_home() / "locks") / f"{path_key(subject)}.lock", is_singleton=True
    )
    try:
        lock.acquire(timeout=WAIT_SECONDS)
    except filelock.Timeout:
        raise _timeout(subject) from None
    try:
        with _directory_locked(subject) if subject.is_dir() else nullcontext():
            yield
    finally:
        lock.release()


@contextmanager
def _directory_locked(directory: Path) -> Iterator[None]:
    holder = (threading.get_ident(), os.path.realpath(directory))
    if holder in _held:
        yield
        return
    deadline = time.monotonic() + WAIT_SECONDS
    while time.monotonic() < deadline:
        with files.try_lock(directory) as taken:
            if taken:
                _held.add(holder)
                try:
                    yield
                finally:
                    _held.remove(holder)
                return
        time.sleep(0.02)
    raise _timeout(directory)


def _timeout(subject: Path) -> Refusal:
    return Refusal(
        codes.LOCK_TIMEOUT(
            f"another mcpglue command has been writing to {subject} for {WAIT_SECONDS} s",
            "Let it finish, or end it, and try again.",
        )
    )
