"""Run a function in a copy of this process, which has nothing to import or to read again."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Thread
from typing import IO


def spare_cores() -> int:
    """How many copies can run beside this process."""
    allowed = getattr(os, "sched_getaffinity", None)  # macOS has none.
    return (len(allowed(0)) if allowed else os.cpu_count() or 1) - 1


@contextmanager
def forked(job: Callable[[IO[bytes]], None]) -> Iterator[IO[bytes]]:
    """Give what `job` writes, for the caller to close. The copy ends with the block, or with us."""
    (output, written), (lifeline, held) = os.pipe(), os.pipe()
    if (pid := os.fork()) == 0:
        try:
            os.close(held)
            Thread(target=_end_with_parent, args=(lifeline,), daemon=True).start()
            job(os.fdopen(written, "wb"))
        finally:
            os._exit(0)
    try:
        os.close(written)
        os.close(lifeline)
        yield os.fdopen(output, "rb")
    finally:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        os.close(held)


def _end_with_parent(lifeline: int) -> None:
    """The system closes the parent's end of the pipe, however the parent ends."""
    os.read(lifeline, 1)
    os._exit(0)
