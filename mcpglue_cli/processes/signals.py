"""The things that end a session from outside: a signal, or nobody reading its output any more."""

import asyncio
import os
import select
import signal
import stat
import sys

import anyio

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


def cancel_on_signals(scope: anyio.CancelScope) -> None:
    """Cancel the scope on each ending signal, so a second Ctrl-C cannot cut the clean-up short."""
    for number in _SIGNALS:
        asyncio.get_running_loop().add_signal_handler(number, scope.cancel)


def cancel_when_reader_leaves(scope: anyio.CancelScope) -> None:
    """Cancel the scope when the other end of standard output is closed."""
    loop = asyncio.get_running_loop()
    mode = os.fstat(sys.stdout.fileno()).st_mode
    if sys.platform == "linux" and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)):
        # A quiet session writes nothing that could fail. With no events asked for, epoll still
        # reports that the other end is gone.
        hangup = select.epoll()
        hangup.register(sys.stdout, 0)

        def reader_gone() -> None:
            loop.remove_reader(hangup)
            scope.cancel()

        loop.add_reader(hangup, reader_gone)
