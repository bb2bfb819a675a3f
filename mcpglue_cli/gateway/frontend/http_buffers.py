"""Bound the bytes that all HTTP exchanges hold together, at the cost of whoever has stalled."""

import asyncio
from collections import deque

from mcpglue_cli.gateway.frontend.backlog import RESULT_BYTES
from mcpglue_cli.protocol.budget import Budget
from mcpglue_cli.protocol.jsonrpc import MAX_MESSAGE_BYTES

# The server copies what it is handed, so a response is handed over in pieces.
PIECE_BYTES = 64 * 1024


class Buffers:
    """What one HTTP front holds: bodies on their way in, and responses on their way out."""

    def __init__(self) -> None:
        self.bodies = Budget(2 * MAX_MESSAGE_BYTES)
        self._total = 0
        # Those with unread bytes, the one that has stood still for longest first.
        self._waiting: dict[Outbox, None] = {}

    def grew(self, outbox: "Outbox", size: int) -> None:
        """Count new bytes, and cut responses off until the rest fit.

        The largest is not counted, so that one message of the greatest size costs nobody else.
        """
        self._total += size
        self._waiting.setdefault(outbox)
        while self._total > RESULT_BYTES:
            if self._total - max(other.size for other in self._waiting) <= RESULT_BYTES:
                break
            next(iter(self._waiting)).cut()

    def shrank(self, outbox: "Outbox", size: int) -> None:
        """Count bytes as written or dropped."""
        self._total -= size
        self._waiting.pop(outbox, None)
        if outbox.size:
            self._waiting[outbox] = None


class Outbox:
    """The bytes of one response that its client has not taken yet."""

    def __init__(self, buffers: Buffers) -> None:
        self.size = 0
        self.is_finished = self.is_cut = False
        self._buffers = buffers
        self._pieces: deque[bytes] = deque()
        self._waiter: asyncio.Future[None] | None = None

    def put(self, data: bytes) -> None:
        """Queue bytes, unless the response is over."""
        if not self.is_finished:
            for at in range(0, len(data), PIECE_BYTES):
                self._pieces.append(data[at : at + PIECE_BYTES])
            self.size += len(data)
            self._buffers.grew(self, len(data))
            self._wake()

    def finish(self) -> None:
        """Nothing more will be put."""
        self.is_finished = True
        self._wake()

    def cut(self) -> None:
        """Drop what is queued, and all that would follow."""
        self.is_cut, size, self.size = True, self.size, 0
        self._pieces.clear()
        self._buffers.shrank(self, size)
        self.finish()

    async def wait(self, seconds: float) -> bool:
        """Wait until there is something to take or the response is over. False if neither came."""
        if not self._pieces and not self.is_finished:
            loop = asyncio.get_running_loop()
            self._waiter, timer = loop.create_future(), loop.call_later(seconds, self._wake)
            try:
                await self._waiter
            finally:
                timer.cancel()
        return bool(self._pieces) or self.is_finished

    def take(self) -> bytes:
        """The next bytes to write. Empty when there are none."""
        data = bytearray()
        while self._pieces and len(data) < PIECE_BYTES:
            data += self._pieces.popleft()
        self.size -= len(data)
        self._buffers.shrank(self, len(data))
        return bytes(data)

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)
