"""On Windows: write to the standard streams, whatever the code page is."""

import ctypes
import errno
import io
import msvcrt
import os
import sys
from ctypes.wintypes import DWORD, HANDLE, LPVOID

from mcpglue_cli.storage.windows.api import unchecked

# ENABLE_PROCESSED_OUTPUT and ENABLE_VIRTUAL_TERMINAL_PROCESSING.
ESCAPES = 0x1 | 0x4

_FIRST_OF_SOCKETS = 10000

_get_mode = unchecked("kernel32.GetConsoleMode", HANDLE, LPVOID)
_set_mode = unchecked("kernel32.SetConsoleMode", HANDLE, DWORD)


class _Device(io.TextIOWrapper):
    """NUL, which Windows calls a terminal although nobody is there."""

    def isatty(self) -> bool:
        return False


def console_mode(descriptor: int) -> int | None:
    """The console's mode, or None for anything that is not a console."""
    mode = DWORD()
    return mode.value if _get_mode(msvcrt.get_osfhandle(descriptor), ctypes.byref(mode)) else None


def set_console_mode(descriptor: int, mode: int) -> bool:
    """False if the console does not know the mode, or has gone."""
    return bool(_set_mode(msvcrt.get_osfhandle(descriptor), mode))


def prepare_streams() -> None:
    """Have a console follow escape sequences, and a pipe or a file carry UTF-8 with LF."""
    encoding = None if os.environ.get("PYTHONIOENCODING") else "utf-8"
    for name in ("stdin", "stdout", "stderr"):
        if not isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            continue
        if (mode := console_mode(stream.fileno())) is not None:
            if name != "stdin":
                set_console_mode(stream.fileno(), mode | ESCAPES)
        elif stream.isatty():
            setattr(sys, name, _Device(stream.buffer, "utf-8", "replace"))
        else:
            newline = None if name == "stdin" else "\n"
            stream.reconfigure(encoding=encoding, errors=stream.errors, newline=newline)


def is_reader_gone(error: OSError) -> bool:
    """Whether a write failed because the other end of its pipe is closed."""
    is_bare = error.filename is None and error.winerror is None
    return isinstance(error, BrokenPipeError) or (error.errno == errno.EINVAL and is_bare)


def cause_of(error: OSError) -> str:
    """The system's words for an error's number. The C library has none for those of sockets."""
    if error.winerror:
        return ctypes.FormatError(error.winerror).rstrip(".")
    number = error.errno or 0
    return ctypes.FormatError(number) if number >= _FIRST_OF_SOCKETS else os.strerror(number)


def write_all(descriptor: int, data: bytes) -> None:
    """Write it all, however long that takes. A console gets UTF-8 as text, by no code page."""
    try:
        with open(descriptor, "wb", buffering=0, closefd=False) as raw:
            rest = memoryview(data)
            while rest:
                rest = rest[raw.write(rest) :]
    except OSError as error:
        if is_reader_gone(error):
            raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from None
        raise
