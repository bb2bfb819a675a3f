"""The things that end a session from outside: Ctrl-C, or nobody reading its output any more."""

import asyncio
import ctypes
import msvcrt
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from ctypes.wintypes import HANDLE, LPVOID, ULONG

from mcpglue_cli.storage.windows.api import unchecked

_LOOK_SECONDS = 0.3
# The signals that are passed over just now. With SIG_IGN, a new server would inherit that.
_lent: set[int] = set()
# FILE_PIPE_LOCAL_INFORMATION: its number, the place of the state in it, and a closed other end.
_PIPE_INFORMATION, _STATE, _CLOSING = 24, 8, 4

_query = unchecked("ntdll.NtQueryInformationFile", HANDLE, LPVOID, LPVOID, ULONG, ctypes.c_int)


def on_signals(end: Callable[[], None]) -> None:
    """Call `end` on each Ctrl-C or Ctrl-Break while the loop lives."""
    loop = asyncio.get_running_loop()

    def handle(number: int, _frame: object) -> None:
        if loop.is_closed():
            raise KeyboardInterrupt
        if number not in _lent:
            loop.call_soon_threadsafe(end)

    for number in (signal.SIGINT, signal.SIGBREAK, signal.SIGTERM):
        signal.signal(number, handle)


@contextmanager
def keyboard_lent() -> Iterator[None]:
    """Meanwhile Ctrl-C is meant for a child that has the terminal, and does not end the session."""
    _lent.update((signal.SIGINT, signal.SIGBREAK))
    try:
        yield
    finally:
        _lent.clear()


def on_reader_gone(end: Callable[[], None]) -> None:
    """Call `end` when the other end of standard output is closed."""
    loop, output = asyncio.get_running_loop(), msvcrt.get_osfhandle(sys.stdout.fileno())

    def look() -> None:
        """In a thread, since the question waits behind a write that is stalled."""
        status, found = (LPVOID * 2)(), (ULONG * 10)()
        # It fails for anything but a pipe.
        while not _query(output, status, found, ctypes.sizeof(found), _PIPE_INFORMATION):
            if found[_STATE] == _CLOSING:
                with suppress(RuntimeError):  # The loop has ended.
                    loop.call_soon_threadsafe(end)
                return
            time.sleep(_LOOK_SECONDS)

    threading.Thread(target=look, daemon=True).start()
