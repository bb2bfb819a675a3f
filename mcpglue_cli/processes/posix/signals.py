"""The things that end a session from outside: a signal, or nobody reading its output any more."""

import asyncio
import os
import select
import signal
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
_LOOK_SECONDS = 0.3
# The signals that are passed over just now. With SIG_IGN, a new server would inherit that.
_lent: set[int] = set()


def on_signals(end: Callable[[], None]) -> None:
    """Call `end` on each signal while the loop lives, so a second Ctrl-C cuts no clean-up short."""

    def handle(number: int) -> None:
        if number not in _lent:
            end()

    for number in _SIGNALS:
        asyncio.get_running_loop().add_signal_handler(number, handle, number)


@contextmanager
def keyboard_lent() -> Iterator[None]:
    """Meanwhile Ctrl-C is meant for a child that has the terminal, and does not end the session."""
    _lent.update((signal.SIGINT, signal.SIGQUIT))
    try:
        yield
    finally:
        _lent.clear()


def on_reader_gone(end: Callable[[], None]) -> None:
    """Call `end` when the other end of standard output is closed."""
    loop = asyncio.get_running_loop()
    mode = os.fstat(sys.stdout.fileno()).st_mode
    if not stat.S_ISFIFO(mode) and not stat.S_ISSOCK(mode):
        return
    # A quiet session writes nothing that could fail, so it has to look.
    output = select.poll()
    output.register(sys.stdout, select.POLLOUT)

    def look() -> None:
        if any(events & (select.POLLERR | select.POLLHUP) for _, events in output.poll(0)):
            end()
        else:
            loop.call_later(_LOOK_SECONDS, look)

    loop.call_soon(look)
