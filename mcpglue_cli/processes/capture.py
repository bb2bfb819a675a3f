"""Run a program for the little that it prints, and leave nothing of it running."""

import asyncio
from typing import NamedTuple, cast

from mcpglue_cli.processes import platforms
from mcpglue_cli.processes.tree import ExitStatus, Invocation

# A child that it leaves behind may hold its stdout open, so the end of that is not waited for.
_DRAIN_SECONDS = 0.5


class Captured(NamedTuple):
    """What a program printed, and how it ended. No status: it printed more than the limit."""

    output: bytes
    status: ExitStatus | None

    def __repr__(self) -> str:
        return "Captured(...)"


async def capture(invocation: Invocation, limit: int) -> Captured:
    """Run it with no input, and discard its stderr. Raises `OSError` or `ValueError`."""
    tree, collector, transport = platforms.tree.new_tree(), _Collector(limit), None
    try:
        transport = await tree.start(invocation, collector)
        cast("asyncio.WriteTransport", transport.get_pipe_transport(0)).close()
        await collector.done
        await asyncio.wait([collector.drained], timeout=_DRAIN_SECONDS)
        is_whole = len(collector.output) <= limit
        return Captured(bytes(collector.output), tree.exit_status() if is_whole else None)
    finally:
        await tree.end()
        if transport:
            transport.close()


class _Collector(asyncio.SubprocessProtocol):
    def __init__(self, limit: int) -> None:
        loop = asyncio.get_running_loop()
        self.output, self._limit = bytearray(), limit
        self.done: asyncio.Future[None] = loop.create_future()
        self.drained: asyncio.Future[None] = loop.create_future()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 1 and len(self.output) <= self._limit:
            self.output += data
            if len(self.output) > self._limit:
                _settle(self.done, self.drained)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            _settle(self.drained)

    def process_exited(self) -> None:
        _settle(self.done)


def _settle(*futures: asyncio.Future[None]) -> None:
    for future in futures:
        if not future.done():
            future.set_result(None)
