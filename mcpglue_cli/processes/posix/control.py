"""On POSIX: reach a session through its socket. `status` waits for this to load."""

import os
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import socket


_LONGEST_ADDRESS = 100


def is_listening(path: Path) -> bool:
    """Whether the socket accepts connections."""
    try:
        with _dial(path, 0):
            return True
    except (FileNotFoundError, ConnectionRefusedError):
        return False
    except BlockingIOError:  # Its queue is full, as when it has been suspended for long.
        return True


def ask(path: Path, request: bytes, seconds: float) -> bytes:
    """Send a line, and give the line that answers it. Raises `OSError`."""
    with _dial(path, seconds) as line, line.makefile("rb") as replies:
        line.sendall(request)
        return replies.readline()


@contextmanager
def address_of(path: Path) -> Iterator[str]:
    """A socket's path may have only about 100 bytes, so a longer one is used from inside."""
    if len(os.fsencode(path)) <= _LONGEST_ADDRESS:
        yield str(path)
    else:
        with chdir(path.parent):
            yield path.name


@contextmanager
def _dial(path: Path, seconds: float) -> Iterator["socket.socket"]:
    import socket

    with socket.socket(socket.AF_UNIX) as line:
        line.settimeout(seconds)
        with address_of(path) as address:
            line.connect(address)
        yield line
