"""The things that end a session from outside: a signal, or nobody reading its output any more."""

import asyncio
import os
import select
import signal
import stat
import sys
from collections.abc import Callable

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


def on_signals(end: Callable[[], None]) -> None:
    """Call `end` on each signal while the loop lives, so a second Ctrl-C cuts no clean-up short."""
    for number in _SIGNALS:
        asyncio.get_running_loop().add_signal_handler(number, end)


def on_reader_gone(end: Callable[[], None]) -> None:
    """Call `end` when the other end of standard output is closed."""
    loop = asyncio.get_running_loop()
    mode = os.fstat(sys.stdout.fileno()).st_mode
    if sys.platform == "linux" and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)):
        # A quiet session writes nothing that could fail. With no events asked for, epoll still
        # reports that the other end is gone.
        hangup = select.epoll()
        hangup.register(sys.stdout, 0)

        def reader_gone() -> None:
            loop.remove_reader(hangup)
            end()

        loop.add_reader(hangup, reader_gone)
