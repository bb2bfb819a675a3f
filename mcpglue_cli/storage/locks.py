"""Locks between mcpglue processes, kept in the user's directory so that none litters a project."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mcpglue_cli.diagnostics.codes import settings as codes
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.storage.homes import make_private, state_home

WAIT_SECONDS = 60


def path_key(path: Path) -> str:
    """A file name that stands for `path` in the user's directory."""
    return hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()[:32]


@contextmanager
def locked(subject: Path) -> Iterator[None]:
    """Hold the lock of a file or of a whole workspace. A process may take it again."""
    import filelock

    lock = filelock.FileLock(
        make_private(state_home() / "locks") / f"{path_key(subject)}.lock", is_singleton=True
    )
    try:
        lock.acquire(timeout=WAIT_SECONDS)
    except filelock.Timeout:
        raise Refusal(
            codes.LOCK_TIMEOUT(
                f"another mcpglue command has been writing to {subject} for {WAIT_SECONDS} s",
                "Let it finish, or end it, and try again.",
            )
        ) from None
    try:
        yield
    finally:
        lock.release()
