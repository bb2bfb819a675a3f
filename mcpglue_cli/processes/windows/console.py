"""On Windows: a console's single keys and its size. Both are polled."""

import ctypes
import msvcrt
import os
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager, suppress
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPVOID, WORD

import anyio

from mcpglue_cli.processes.windows.output import ESCAPES, console_mode, set_console_mode
from mcpglue_cli.storage.windows.api import function

_KEY_SECONDS, _SIZE_SECONDS = 0.02, 0.1
_WHOLE_LINES, _ECHO, _KEYS_AS_ESCAPES = 0x2, 0x4, 0x200
_KEY_EVENT = 1
# For a console that does not spell these keys itself: Page Up to Home, then Up and Down.
_SEQUENCES = {0x21: "5~", 0x22: "6~", 0x23: "F", 0x24: "H", 0x26: "A", 0x28: "B"}

_count = function("kernel32.GetNumberOfConsoleInputEvents", HANDLE, LPVOID)
_read = function("kernel32.ReadConsoleInputW", HANDLE, LPVOID, DWORD, LPVOID)


class _Event(ctypes.Structure):
    _fields_ = (
        ("kind", WORD),
        ("is_down", BOOL),
        ("repeats", WORD),
        ("key", WORD),
        ("scan_code", WORD),
        ("character", WORD),
        ("modifiers", DWORD),
    )


def is_ours() -> bool:
    """Whether the console follows escape sequences, as all do since Windows 10."""
    return (console_mode(sys.stdout.fileno()) or 0) & ESCAPES == ESCAPES


def size() -> os.terminal_size:
    """Raises `OSError` once the console has gone."""
    return os.get_terminal_size(sys.stdout.fileno())


def take_keys() -> Callable[[], None]:
    """Have each key arrive at once, without an echo. Gives the function that undoes it."""
    keyboard = sys.stdin.fileno()
    saved = console_mode(keyboard) or 0
    single = saved & ~(_WHOLE_LINES | _ECHO)
    # Only keys that come as escape sequences have pasted text marked as such.
    if not set_console_mode(keyboard, single | _KEYS_AS_ESCAPES):
        set_console_mode(keyboard, single)

    def restore() -> None:
        set_console_mode(keyboard, saved)

    return restore


async def read_keys() -> str:
    """Wait for what is typed next. Empty once the console has gone."""
    with suppress(OSError):
        while not (typed := _typed(msvcrt.get_osfhandle(sys.stdin.fileno()))):
            await anyio.sleep(_KEY_SECONDS)
        return typed
    return ""


@contextmanager
def disturbances() -> Iterator[AsyncIterator[Callable[[], None] | None]]:
    """None for each resize. Windows has no Ctrl-Z."""
    yield _resizes()


async def _resizes() -> AsyncIterator[None]:
    with suppress(OSError):
        known = size()
        while True:
            await anyio.sleep(_SIZE_SECONDS)
            if known != (known := size()):
                yield None


def _typed(keyboard: int) -> str:
    count = DWORD()
    _count(keyboard, ctypes.byref(count))
    if not count.value:
        return ""
    events = (_Event * count.value)()
    _read(keyboard, events, len(events), ctypes.byref(count))
    pressed = (each for each in events[: count.value] if each.kind == _KEY_EVENT and each.is_down)
    return "".join(map(_spelt, pressed))


def _spelt(event: _Event) -> str:
    if event.character:
        return chr(event.character)
    return f"\x1b[{_SEQUENCES[event.key]}" if event.key in _SEQUENCES else ""
