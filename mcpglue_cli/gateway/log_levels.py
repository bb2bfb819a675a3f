"""Ask the servers for as much logging as the most curious client wants."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from weakref import WeakKeyDictionary

from mcpglue_cli.gateway.client import LOG_LEVELS
from mcpglue_cli.gateway.servers import TROUBLE, Servers
from mcpglue_cli.supervisor.upstream.contract import Connection

_PATIENCE_SECONDS = 1.0


class LogLevels:
    def __init__(self, servers: Servers) -> None:
        self.level: str | None = None
        self._servers = servers
        self._told: WeakKeyDictionary[Connection, str] = WeakKeyDictionary()

    async def want(self, levels: Iterable[str | None]) -> None:
        self.level = min(filter(None, levels), key=LOG_LEVELS.index, default=None)
        connections = (member.connection for member in self._servers.selected())
        await asyncio.gather(*map(self.tell, filter(None, connections)))

    async def tell(self, connection: Connection) -> None:
        logs = "logging" in connection.handshake.capabilities
        if self.level and logs and self._told.get(connection) != self.level:
            self._told[connection] = self.level
            with suppress(*TROUBLE):
                params = {"level": self.level}
                await connection.request("logging/setLevel", params, seconds=_PATIENCE_SECONDS)
