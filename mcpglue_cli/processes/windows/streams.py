"""On Windows: standard input and output as a protocol's wire, which never blocks the loop.

The pipes that a client hands over can only be read and written by waiting, so threads do that.
"""

import asyncio
import msvcrt
import os
import queue
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Generic, TypeVar

T = TypeVar("T")
_CHUNK = 64 * 1024


@contextmanager
def protocol_descriptors() -> Iterator[tuple[int, int]]:
    """Take input and output for the protocol alone: a stray `print` goes to stderr.

    They are not given back, since any call on one would wait behind the thread that uses it.
    For the same reason standard input becomes NUL: some libraries look at it as they load.
    """
    incoming, outgoing = os.dup(0), os.dup(1)
    for descriptor in (incoming, outgoing):
        msvcrt.setmode(descriptor, os.O_BINARY)
    os.dup2(2, 1)
    os.dup2(nothing := os.open(os.devnull, os.O_RDONLY), 0)
    os.close(nothing)
    yield incoming, outgoing


class _Worker(Generic[T]):
    """A thread that makes one blocking call at a time, and keeps its outcome until it is taken."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._calls: queue.SimpleQueue[Callable[[], T]] = queue.SimpleQueue()
        self._outcome: list[T | OSError] = []
        self._is_busy = False
        self._listener: Callable[[], None] | None = None
        threading.Thread(target=self._work, daemon=True).start()

    def take(self, call: Callable[[], T]) -> T:
        """The outcome of the last call. If there is none yet, see that one is under way."""
        if not self._outcome:
            if not self._is_busy:
                self._is_busy = True
                self._calls.put(call)
            raise BlockingIOError
        self._loop.call_soon(self._tell)
        if isinstance(outcome := self._outcome.pop(), OSError):
            raise outcome
        return outcome

    def when_idle(self, listener: Callable[[], None] | None) -> None:
        self._listener = listener
        self._loop.call_soon(self._tell)

    def _tell(self) -> None:
        if self._listener and not self._is_busy:
            self._listener()

    def _finished(self, outcome: T | OSError) -> None:
        self._outcome, self._is_busy = [outcome], False
        self._tell()

    def _work(self) -> None:
        with suppress(RuntimeError):  # The loop has ended.
            while True:
                try:
                    outcome: T | OSError = self._calls.get()()
                except OSError as error:
                    outcome = error
                self._loop.call_soon_threadsafe(self._finished, outcome)


class ThreadedWire:
    """Two descriptors, each served by a thread."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._reader, self._writer = _Worker[bytes](), _Worker[int]()

    def read(self) -> bytes:
        """What has come, or nothing at the end. Raises `BlockingIOError` if it must wait."""
        return self._reader.take(partial(os.read, self._incoming, _CHUNK))

    def write(self, data: bytes | memoryview) -> int:
        """How much was written. After `BlockingIOError`, offer the same data again."""
        return self._writer.take(partial(os.write, self._outgoing, memoryview(data)[:_CHUNK]))

    def on_readable(self, call: Callable[[], None] | None) -> None:
        """Call this while there may be input."""
        self._reader.when_idle(call)

    def on_writable(self, call: Callable[[], None] | None) -> None:
        """Call this while more can be written."""
        self._writer.when_idle(call)


open_wire = ThreadedWire
