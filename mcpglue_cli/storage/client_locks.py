"""Take the lock that a client takes on its own file: a directory that only one can create."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mcpglue_cli.diagnostics.codes import settings as codes
from mcpglue_cli.diagnostics.model import Refusal

# The clients themselves take a lock for abandoned when it has not been touched for this long.
STALE_SECONDS = 10
WAIT_SECONDS = 15


@contextmanager
def client_locked(lock: Path) -> Iterator[None]:
    """Hold the lock, after waiting for the client to finish. Refuses if it does not."""
    taken = _take(lock)
    try:
        yield
    finally:
        # After a long pause, the client may have replaced it with its own.
        if taken and _identity(lock) == taken:
            with suppress(OSError):
                lock.rmdir()


def _take(lock: Path) -> tuple[int, int] | None:
    """None where there can be no lock: the directory is missing, or is not ours to write in."""
    deadline = time.monotonic() + WAIT_SECONDS
    while time.monotonic() < deadline:
        try:
            lock.mkdir()
        except FileExistsError:
            with suppress(OSError):
                if time.time() - lock.stat().st_mtime > STALE_SECONDS:
                    lock.rmdir()
            time.sleep(0.02)
        except OSError:
            return None
        else:
            return _identity(lock)
    message = f"the client has held its lock, {lock}, for {WAIT_SECONDS} s"
    raise Refusal(codes.LOCK_TIMEOUT(message, "Try again. If the client has ended, remove it."))


def _identity(lock: Path) -> tuple[int, int] | None:
    try:
        status = os.lstat(lock)
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns
