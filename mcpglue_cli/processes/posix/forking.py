"""Run a function in a copy of this process, which has nothing to import or to read again."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from threading import Thread
from typing import IO


def spare_cores() -> int:
    """How many copies can run beside this process."""
    allowed = getattr(os, "sched_getaffinity", None)  # macOS has none.
    return (len(allowed(0)) if allowed else os.cpu_count() or 1) - 1


@contextmanager
def forked(job: Callable[[IO[bytes]], None]) -> Iterator[Callable[[], bytes]]:
    """Gives a function for what `job` has written since its last call, which never waits.

    The copy ends with the block, or with this process.
    """
    with ExitStack() as stack:
        # If our launcher has it ignored, an ended copy's pid is given to another process.
        stack.callback(signal.signal, signal.SIGCHLD, signal.signal(signal.SIGCHLD, signal.SIG_DFL))
        output, written, lifeline, held = map(stack.enter_context, (*_pipe(), *_pipe()))
        if (pid := os.fork()) == 0:
            try:
                output.close()
                held.close()
                Thread(target=_end_with_parent, args=(lifeline.fileno(),), daemon=True).start()
                job(written)
            finally:
                os._exit(0)
        stack.callback(os.waitpid, pid, 0)
        stack.callback(os.kill, pid, signal.SIGKILL)
        written.close()
        os.set_blocking(output.fileno(), False)
        yield lambda: output.read() or b""


def _pipe() -> tuple[IO[bytes], IO[bytes]]:
    reading, writing = os.pipe()
    return os.fdopen(reading, "rb"), os.fdopen(writing, "wb")


def _end_with_parent(lifeline: int) -> None:
    """The system closes the parent's end of the pipe, however the parent ends."""
    os.read(lifeline, 1)
    os._exit(0)
