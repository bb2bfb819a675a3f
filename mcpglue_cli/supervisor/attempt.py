"""One connection's life, from waiting for a slot to its close, told as events."""

import gc
import random
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager

import anyio

from mcpglue_cli.diagnostics.codes.connecting import AUTH_REQUIRED
from mcpglue_cli.diagnostics.codes.supervising import TOOLS_NOT_LISTED
from mcpglue_cli.diagnostics.masking import printable
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.protocol.jsonrpc import TOOLS_CHANGED, Json, RpcError
from mcpglue_cli.supervisor import events
from mcpglue_cli.supervisor.state import Launch
from mcpglue_cli.supervisor.value_reader import ValueReader
from mcpglue_cli.upstream.connection import Connection
from mcpglue_cli.upstream.contract import CallFailed, ConnectionFailed, Hooks

# Between two listings, so that a server that keeps announcing changes cannot keep us busy.
_RELIST_PAUSE = 0.1
# A listing that failed is tried again after a pause that doubles.
_FIRST_RETRY, _LONGEST_RETRY = 1.0, 60.0
# An ended connection leaves reference cycles, which an idle process is slow to collect. Until
# then they pin fragments of the heap, and a crash loop would make the session grow.
_ATTEMPTS_PER_COLLECTION = 20
# A connection that lived long leaves more, so time counts too, for all servers together.
_SECONDS_PER_COLLECTION = 30
_collected_at = time.monotonic()


class Slots:
    """Bounds how many servers start at a time."""

    def __init__(self) -> None:
        self._all, self._troubled = anyio.CapacityLimiter(1), anyio.CapacityLimiter(1)

    def resize(self, count: int) -> None:
        """Set the number of slots."""
        # Servers that keep failing may hang until their deadline. They leave a slot to the others.
        self._all.total_tokens, self._troubled.total_tokens = count, max(count - 1, 1)

    @asynccontextmanager
    async def take(self, troubled: bool) -> AsyncIterator[None]:
        """Hold a slot for the length of the block."""
        async with AsyncExitStack() as held:
            if troubled:
                await held.enter_async_context(self._troubled)
            async with self._all:
                yield


class Attempt:
    """Owns one connection, and reports what happens to it to the state machine."""

    def __init__(
        self,
        token: int,
        launch: Launch,
        hooks: Hooks,
        tell: Callable[[events.ConnectionEvent], None],
        values: ValueReader,
    ) -> None:
        self.token = token
        self.tools: list[Json] = []
        # The capabilities that the server was offered.
        self.offered: Json = {}
        # How many changes of its tools it has announced, and how many of them `tools` reflects.
        self.announced = self.caught_up = 0
        self.failed_listings = 0
        self.spec, self._hooks, self._tell = launch.spec, hooks, tell
        self._environment, self._values = launch.environment, values
        self._confinement = launch.confinement
        self._calls = 0
        self._began = self._held_until = 0.0
        self._hears = True
        self._reason: ConnectionFailed | None = None
        self._serving, self._draining = anyio.CancelScope(), anyio.CancelScope()
        self._stale = anyio.Event()
        self._own_hooks = hooks._replace(
            capabilities=self._capabilities,
            on_spawn=self._spawned,
            on_notification=self._notified,
            on_hearing=self._hearing,
            on_hold=self._held,
            discovers_first=self._discovers_first,
        )
        self._discovered_first = False
        self.connection = self._connect()

    async def run(
        self, slots: Slots, troubled: bool, startup_seconds: float, call_seconds: float
    ) -> None:
        """Connect, keep the tool list current until lost or stopped, and close."""
        try:
            with self._serving:
                try:
                    await self._read_values()
                    async with slots.take(troubled):
                        await self._open(startup_seconds)
                except ConnectionFailed as error:
                    failure = error
                else:
                    failure = await self._serve(call_seconds)
                chance, hold = random.random(), self._held_until - time.monotonic()
                self._tell(
                    events.Lost(self.token, failure.diagnostic, failure.permanent, chance, hold)
                )
            if self._calls:
                with self._draining:
                    await self.connection.lost()
        finally:
            await self.close()
        _collect_if_due(self.token)

    def stop(self, order: events.Close) -> None:
        """Make `run` close the connection, after the calls in flight if it is to drain."""
        if order.reason:
            self._reason = ConnectionFailed(order.reason)
        self._serving.cancel()
        if not order.drain:
            self._draining.cancel()

    async def close(self) -> None:
        """Close the connection, and report whether its processes are gone."""
        with anyio.CancelScope(shield=True):
            self._tell(events.Closed(self.token, await self.connection.close(self._reason)))

    async def probe(self, seconds: float) -> None:
        """Probe the server once, and report the outcome."""
        alive = await self.connection.probe(seconds)
        # An answer that came meanwhile, to a call still in flight, outweighs a miss.
        self._tell(events.Heard(self.token, self.connection.last_heard))
        self._tell(events.Probed(self.token, alive, random.random(), busy=self.is_busy))

    @property
    def is_busy(self) -> bool:
        """Whether a call is in flight."""
        return self._calls > 0

    def hurry_listing(self) -> None:
        """Try a listing that failed again now, and not after its pause."""
        if self.failed_listings:
            self._stale.set()

    def begin_call(self) -> None:
        """Count a call in flight, which a draining connection waits for."""
        self._calls += 1

    def end_call(self) -> None:
        """Count a call as ended. The last one lets a draining connection close."""
        self._calls -= 1
        if not self._calls and self._serving.cancel_called:
            self._draining.cancel()

    def _connect(self) -> Connection:
        return Connection(self.spec, self._environment, self._own_hooks, self._confinement)

    async def _read_values(self) -> None:
        """Only a server that may start has an attempt, so only such a one has its values read."""
        if not self.spec.unread:
            return
        before = self.spec.env
        try:
            self.spec = await self._values.complete(self.spec)
        except Refusal as refusal:
            # Each retry might ask the user to unlock something.
            error = refusal.diagnostics[0].reworded(server=self.spec.name)
            raise ConnectionFailed(error, permanent=True) from None
        filled = {k: v for k, v in self.spec.env.items() if v is not None and v != before.get(k)}
        self._environment = {**self._environment, **filled}
        self.connection = self._connect()

    async def _open(self, seconds: float) -> None:
        try:
            await self.connection.open(seconds)
        except ConnectionFailed as error:
            if error.permanent or not self._discovered_first or not await self.connection.close():
                raise
            # It may be a server that crashes on `server/discover`, so it starts again without.
            self.connection = self._connect()
            await self.connection.open(seconds)
        await self._list(max(self._began + seconds - anyio.current_time(), 1))
        if not self._hears:
            self._hearing(False)

    async def _serve(self, seconds: float) -> ConnectionFailed:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._follow_tools, seconds)
            failure = await self.connection.lost()
            tasks.cancel_scope.cancel()
        return failure

    async def _follow_tools(self, seconds: float) -> None:
        retry = 0.0
        while True:
            with anyio.move_on_after(retry or None):
                await self._stale.wait()
            self._stale = anyio.Event()
            try:
                await self._list(seconds)
                retry = 0
            except ConnectionFailed as failure:  # The old list stands. A loss is reported apart.
                if self._hooks.on_stderr and not retry:
                    self._hooks.on_stderr(f"mcpglue: {failure.diagnostic.message}")
                self.failed_listings += 1
                self._tell(events.Unlisted(self.token))
                retry = min(2 * retry or _FIRST_RETRY, _LONGEST_RETRY)
            await anyio.sleep(_RELIST_PAUSE)

    async def _list(self, seconds: float) -> None:
        announced = self.announced
        try:
            self.tools = await self.connection.list_all("tools/list", seconds=seconds)
        except (RpcError, CallFailed) as error:
            if isinstance(error, CallFailed) and error.diagnostic.code == AUTH_REQUIRED.name:
                raise ConnectionFailed(error.diagnostic, permanent=True) from None
            cause = printable(self.spec.redact(str(error)))[:300]
            message, remedy = f"the server did not list its tools: {cause}", "See its own log."
            raise ConnectionFailed(
                TOOLS_NOT_LISTED(message, remedy, server=self.spec.name)
            ) from None
        self.caught_up, self.failed_listings = announced, 0
        self._tell(events.Listed(self.token, len(self.tools)))

    async def _capabilities(self) -> Json:
        self.offered = await self._hooks.capabilities() if self._hooks.capabilities else {}
        # The handshake comes next. What went before was our time, not the server's.
        self._began = anyio.current_time()
        return self.offered

    def _hearing(self, hears: bool) -> None:
        self._hears = hears
        self._tell(events.Hearing(self.token, hears))

    def _held(self, seconds: float) -> None:
        self._held_until = time.monotonic() + seconds

    def _discovers_first(self) -> bool:
        wanted = self._hooks.discovers_first
        self._discovered_first = bool(wanted and wanted()) and not self._discovered_first
        return self._discovered_first

    def _spawned(self, pid: int) -> None:
        self._tell(events.Spawned(self.token, pid))
        if self._hooks.on_spawn:
            self._hooks.on_spawn(pid)

    def _notified(self, method: str, params: Json) -> None:
        if method == TOOLS_CHANGED:
            self.announced += 1
            self._stale.set()
        if self._hooks.on_notification:
            self._hooks.on_notification(method, params)


def _collect_if_due(token: int) -> None:
    global _collected_at
    now = time.monotonic()
    if token % _ATTEMPTS_PER_COLLECTION == 0 or now - _collected_at >= _SECONDS_PER_COLLECTION:
        _collected_at = now
        gc.collect()
