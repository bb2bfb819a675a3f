"""A session's lines for the log, gathered briefly so that no call waits for the disk."""

import asyncio
import time
from collections.abc import Callable

from mcpglue_cli.policy.activity import Activity, record_all
from mcpglue_cli.policy.snapshot import Snapshot

_GATHER_SECONDS = 0.1


class SessionLog:
    """Writes what it is given within a moment, and the rest at `flush`."""

    def __init__(self, snapshot: Callable[[], Snapshot]) -> None:
        self._snapshot = snapshot
        self._pending: list[tuple[float, Activity]] = []

    def __call__(self, activity: Activity) -> None:
        """Log one thing."""
        if not self._pending:
            asyncio.get_running_loop().call_later(_GATHER_SECONDS, self.flush)
        self._pending.append((time.time(), activity))

    def flush(self) -> None:
        """Write what is waiting."""
        if self._pending:
            pending, self._pending, snapshot = self._pending, [], self._snapshot()
            record_all(snapshot.root, pending, snapshot.settings)
