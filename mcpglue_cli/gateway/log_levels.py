"""Ask the servers for as much logging as the most curious client wants."""

from collections.abc import Iterable
from contextlib import suppress
from weakref import WeakKeyDictionary

from mcpglue_cli.gateway.frontend.client import LOG_LEVELS
from mcpglue_cli.upstream.connection import Connection
from mcpglue_cli.upstream.contract import REQUEST_ERRORS

_PATIENCE_SECONDS = 1.0


class LogLevels:
    """The most verbose level that is wanted, and which connections know it."""

    def __init__(self) -> None:
        self.level: str | None = None
        self._told: WeakKeyDictionary[Connection, str] = WeakKeyDictionary()

    def want(self, levels: Iterable[str | None]) -> None:
        """Take the most verbose of these levels."""
        self.level = min(filter(None, levels), key=LOG_LEVELS.index, default=None)

    async def tell(self, connection: Connection) -> None:
        """Set the level on a connection that logs and does not have it yet."""
        logs = "logging" in connection.handshake.capabilities
        if self.level and logs and self._told.get(connection) != self.level:
            self._told[connection] = self.level
            with suppress(*REQUEST_ERRORS):
                params = {"level": self.level}
                await connection.request("logging/setLevel", params, seconds=_PATIENCE_SECONDS)
