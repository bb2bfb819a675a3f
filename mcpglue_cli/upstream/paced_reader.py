"""Read a server's stdout in short turns, so that a flood of it delays no other server."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Iterator

from mcpglue_cli.protocol.framing import Frame, Framer, NonMessage

TURN_SECONDS = 0.001
# After a turn that was spent on junk. Other work then has the loop to itself.
_REST_SECONDS = 0.002
_CATCH_UP_SECONDS = 0.05
# Blank lines give no frames, so the clock is also read after this many bytes.
_PIECE_BYTES = 8192


class PacedReader:
    """Hands on frames in order. While it is behind it stops reading, and the server waits."""

    def __init__(self, take: Callable[[Frame], None]) -> None:
        self._take, self._framer = take, Framer()
        self._backlog: deque[Iterator[Frame | None]] = deque()
        self._next_turn: asyncio.TimerHandle | None = None
        self._pipe: asyncio.ReadTransport | None = None
        self._resumed_at = float("-inf")

    def attach(self, pipe: asyncio.ReadTransport) -> None:
        """Name the pipe to pause."""
        self._pipe = pipe

    def feed(self, data: bytes) -> None:
        """Take the next bytes."""
        self._backlog.append(self._frames(data))
        if self._next_turn is None:
            self._turn()

    def is_behind(self) -> bool:
        """Whether output is waiting, or may be in a pipe that was paused a moment ago."""
        return bool(self._backlog) or time.monotonic() < self._resumed_at + _CATCH_UP_SECONDS

    def close(self) -> None:
        """Drop what is unread."""
        self._backlog.clear()

    def _frames(self, data: bytes) -> Iterator[Frame | None]:
        for start in range(0, len(data), _PIECE_BYTES):
            if start:
                yield None
            yield from self._framer.feed(data[start : start + _PIECE_BYTES])

    def _turn(self) -> None:
        was_paused, self._next_turn = self._next_turn is not None, None
        ends = time.perf_counter() + TURN_SECONDS
        while self._backlog:
            for frame in self._backlog[0]:
                if time.perf_counter() >= ends and self._next_turn is None:
                    self._pause(_REST_SECONDS if isinstance(frame, NonMessage) else 0)
                if frame is not None:
                    self._take(frame)
                if self._next_turn:
                    return
            self._backlog.popleft()
        if was_paused and self._pipe:
            self._pipe.resume_reading()
            self._resumed_at = time.monotonic()

    def _pause(self, seconds: float) -> None:
        self._next_turn = asyncio.get_running_loop().call_later(seconds, self._turn)
        if self._pipe:
            self._pipe.pause_reading()
