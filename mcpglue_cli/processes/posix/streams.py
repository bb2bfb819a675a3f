"""On POSIX: standard input and output as a protocol's wire, which never blocks the loop."""

import asyncio
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_CHUNK = 64 * 1024


@contextmanager
def protocol_descriptors() -> Iterator[tuple[int, int]]:
    """Take input and output for the protocol alone: a stray `print` goes to stderr."""
    incoming, outgoing = os.dup(0), os.dup(1)
    was_blocking = os.get_blocking(outgoing)
    os.dup2(2, 1)
    os.set_blocking(outgoing, os.isatty(outgoing))  # A terminal is shared with the shell.
    try:
        yield incoming, outgoing
    finally:
        os.set_blocking(outgoing, was_blocking)
        os.dup2(outgoing, 1)
        os.close(incoming)
        os.close(outgoing)


class PolledWire:
    """Two descriptors that the loop watches."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._loop = asyncio.get_running_loop()

    def read(self) -> bytes:
        """What has come, or nothing at the end. Raises `BlockingIOError` if it must wait."""
        return os.read(self._incoming, _CHUNK)

    def write(self, data: bytes | memoryview) -> int:
        """How much was written. After `BlockingIOError`, offer the same data again."""
        return os.write(self._outgoing, data)

    def on_readable(self, call: Callable[[], None] | None) -> None:
        """Call this while there is input. Raises `PermissionError` for a regular file."""
        if call:
            self._loop.add_reader(self._incoming, call)
        else:
            self._loop.remove_reader(self._incoming)

    def on_writable(self, call: Callable[[], None] | None) -> None:
        """Call this while more can be written."""
        if call:
            self._loop.add_writer(self._outgoing, call)
        else:
            self._loop.remove_writer(self._outgoing)


open_wire = PolledWire
