"""One list of prompts or resources from all servers, which no slow one holds up for long."""

import asyncio
from collections.abc import Callable

from mcpglue_cli.gateway.servers import Servers
from mcpglue_cli.protocol.jsonrpc import (
    LIST_CHANGES,
    Json,
)
from mcpglue_cli.protocol.listing import SHAPES, Listing
from mcpglue_cli.supervisor.supervised_server import SupervisedServer

PATIENCE_SECONDS = 5.0


class JointLists:
    """Asks every server afresh. A late one is served as it last listed, and announced later."""

    def __init__(self, servers: Servers, announce: Callable[[str], None]) -> None:
        self._servers, self._announce = servers, announce
        # These are not waited for again until they have answered or timed out.
        self._late: set[tuple[SupervisedServer, Listing]] = set()

    async def items(self, method: Listing) -> list[tuple[SupervisedServer, Json]]:
        """Each item with its server. A server that is alone is waited for in full."""
        await self._servers.first_settled()
        members = self._servers.selected()
        tasks = {m: asyncio.create_task(self._servers.listing(m, method)) for m in members}
        try:
            if awaited := [t for m, t in tasks.items() if (m, method) not in self._late]:
                await asyncio.wait(awaited, timeout=PATIENCE_SECONDS if members[1:] else None)
        except asyncio.CancelledError:
            for task in tasks.values():
                task.cancel()
            raise
        found = []
        for member, task in tasks.items():
            items = task.result() if task.done() else member.offering.admitted(method)
            if not task.done():
                self._late.add((member, method))
                self._servers.in_background(self._catch_up(member, method, task, items))
            found += [(member, item) for item in items]
        return found

    async def _catch_up(
        self,
        member: SupervisedServer,
        method: Listing,
        task: asyncio.Task[list[Json]],
        served: list[Json],
    ) -> None:
        items = await task
        self._late.discard((member, method))
        if items != served:
            self._announce(LIST_CHANGES[SHAPES[method].capability])
