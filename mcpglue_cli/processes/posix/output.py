"""On POSIX: write to the standard streams. Every command loads this."""

import os
from contextlib import suppress


def prepare_streams() -> None:
    """Nothing: the locale says how to write, and every terminal knows colours."""


def is_reader_gone(error: OSError) -> bool:
    """Whether a write failed because the other end of its pipe is closed."""
    return isinstance(error, BrokenPipeError)


def cause_of(error: OSError) -> str:
    """The system's words for an error's number, which quote nothing."""
    return os.strerror(error.errno or 0)


def write_all(descriptor: int, data: bytes) -> None:
    """Write it all, however long that takes."""
    import select

    while data:
        # Another program that shares the descriptor may have made it non-blocking.
        select.select([], [descriptor], [])
        with suppress(BlockingIOError):
            data = data[os.write(descriptor, data) :]
