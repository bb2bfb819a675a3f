"""Run a program for what it prints, and leave nothing of it running, however mcpglue ends."""

import asyncio
from typing import NamedTuple, cast

from mcpglue_cli.processes import platforms
from mcpglue_cli.processes.tree import ExitStatus, Invocation, ProcessTree

# A child that it leaves behind may hold its stdout open, so the end of that is not waited for.
_DRAIN_SECONDS = 0.5


class Captured(NamedTuple):
    """What a program printed, and how it ended."""

    stdout: bytes
    stderr: bytes
    # None if it was stopped: for printing more than the limit, or because it `is_late`.
    status: ExitStatus | None
    is_late: bool

    def __repr__(self) -> str:
        return "Captured(...)"


async def capture(
    invocation: Invocation,
    limit: int,
    *,
    seconds: float | None = None,
    tree: ProcessTree | None = None,
) -> Captured:
    """Run it with no input, by default in a plain tree. Raises what the tree's `start` raises.

    More than `limit` bytes on stdout stop it. Of stderr, only about as much is kept.
    """
    tree, collector, transport = tree or platforms.tree.new_tree(), _Collector(limit), None
    try:
        transport = await tree.start(invocation, collector)
        cast("asyncio.WriteTransport", transport.get_pipe_transport(0)).close()
        _, late = await asyncio.wait([collector.done], timeout=seconds)
        await asyncio.wait([collector.drained], timeout=0 if late else _DRAIN_SECONDS)
        status = None if late or len(collector.printed[1]) > limit else tree.exit_status()
    finally:
        await tree.end()
        if transport:
            transport.close()
    return Captured(bytes(collector.printed[1]), bytes(collector.printed[2]), status, bool(late))


class _Collector(asyncio.SubprocessProtocol):
    def __init__(self, limit: int) -> None:
        loop = asyncio.get_running_loop()
        self.printed, self._limit = {1: bytearray(), 2: bytearray()}, limit
        self.done: asyncio.Future[None] = loop.create_future()
        self.drained: asyncio.Future[None] = loop.create_future()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if len(self.printed[fd]) <= self._limit:
            self.printed[fd] += data
        if len(self.printed[1]) > self._limit:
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
