"""A running session's servers: what they are doing, and how to use and steer them.

Get one from `session.supervise`. Everything here runs on the session's event loop.
"""

import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import NamedTuple

import anyio
from anyio.abc import TaskGroup

from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.diagnostics.codes.reading import SERVER_NOT_FOUND
from mcpglue_cli.diagnostics.model import Diagnostic, Refusal
from mcpglue_cli.diagnostics.suggestions import choices
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.protocol.jsonrpc import Json
from mcpglue_cli.supervisor import events
from mcpglue_cli.supervisor.attempt import Slots
from mcpglue_cli.supervisor.eligibility import (
    eligibility_of,
    session_diagnostics,
    updated_eligibility,
)
from mcpglue_cli.supervisor.file_watch import FileWatcher
from mcpglue_cli.supervisor.machine import refusal_of, wake_at
from mcpglue_cli.supervisor.state import Intent
from mcpglue_cli.supervisor.status import Action, SessionKind, StateChange
from mcpglue_cli.supervisor.supervised_server import SessionContext, SupervisedServer
from mcpglue_cli.supervisor.timing import Timing
from mcpglue_cli.upstream.contract import Connection, ConnectionFailed, Hooks


class SessionOptions(NamedTuple):
    """What a session is for. Servers are given by name or by id."""

    # With a kind, `status` and `control` can reach the session. A one-shot command needs none.
    kind: SessionKind | None = None
    # Start just these, and take their naming as consent. `control` can add the others.
    by_hand: tuple[str, ...] = ()
    # No other server is part of the session. This grants nothing.
    only: tuple[str, ...] = ()
    # Servers to leave out, such as the gateway itself.
    skip: Callable[[ServerSpec], bool] = lambda spec: False
    # Called with the server's name for each new connection.
    hooks: Callable[[str], Hooks] = lambda name: Hooks()
    timing: Timing = Timing()


class Supervisor:
    def __init__(self, snapshot: Snapshot, plan: SessionOptions, tasks: TaskGroup) -> None:
        # The latest reading that had usable settings.
        self.snapshot = snapshot
        # Why `status` and `control` cannot reach the session, if they should but cannot.
        self.unreachable: Diagnostic | None = None
        # What else other terminals may ask the session about, with `registry.consult`.
        self.topics: dict[str, Callable[[Json], Json]] = {}
        self._file_diagnostics: tuple[Diagnostic, ...] = ()
        self._plan = plan
        self._only = {snapshot.workspace.find(name).name for name in plan.only}
        self._by_hand = [snapshot.workspace.find(name).name for name in plan.by_hand]
        self._newcomers: Intent = "aside" if plan.by_hand else "auto"
        self._members: dict[str, SupervisedServer] = {}
        self._viewed = False
        self._subscribers: list[Callable[[StateChange], None]] = []
        self._watchers: list[Callable[[], None]] = []
        self._stepped: anyio.Event | None = None
        self._alarm = anyio.CancelScope()
        self._file_watcher = FileWatcher(snapshot, self._apply, plan.timing)
        self._context = SessionContext(
            tasks,
            Slots(),
            plan.timing,
            lambda: self.snapshot.settings.limits,
            plan.hooks,
            self._file_watcher.ask,
            self._after_step,
        )

    @property
    def members(self) -> list[SupervisedServer]:
        """Every declared server, and those that are no longer declared but still stopping."""
        return [member for member in self._members.values() if member.listed]

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """What is wrong with whole files or with the session, as opposed to one server."""
        return (*self._file_diagnostics, *filter(None, [self.unreachable]))

    def member(self, name: str) -> SupervisedServer:
        """By name or id. Raises `Refusal`."""
        if (member := self._members.get(name)) and member.listed:
            return member
        for member in self.members:
            if member.server.id == name:
                return member
        remedy = choices(name, [member.server.name for member in self.members])
        raise Refusal(SERVER_NOT_FOUND(f"this session has no server named '{name}'", remedy))

    def subscribe(self, listener: Callable[[StateChange], None]) -> None:
        """Hear each server's present state now, and then each change. Listeners must not block."""
        self._subscribers.append(listener)
        for member in self.members:
            listener(member.latest)

    def watch(self, listener: Callable[[], None]) -> None:
        """Be called on any change of a state, a pid, a tool list, `snapshot` or `diagnostics`."""
        self._watchers.append(listener)

    def subscribe_to_diagnostics(self, listener: Callable[[Diagnostic], None]) -> None:
        """Hear each of `diagnostics` now, and then each new one."""
        told: tuple[Diagnostic, ...] = ()

        def tell_new() -> None:
            nonlocal told
            before, told = told, self.diagnostics
            for diagnostic in told:
                if diagnostic not in before:
                    listener(diagnostic)

        tell_new()
        self.watch(tell_new)

    async def until(self, condition: Callable[[], object]) -> None:
        """Wait for a condition on the members or the snapshot."""
        while not condition():
            self._stepped = self._stepped or anyio.Event()
            await self._stepped.wait()

    async def settled(self) -> None:
        """Wait until no server is on its first attempt. Each attempt has its own deadline."""
        await self.until(lambda: not any(member.awaited for member in self.members))

    async def started(self, member: SupervisedServer) -> None:
        """Wait for one server's first attempt. Old calls can delay that beyond its deadline."""
        if member.state.phase == "connecting":
            with anyio.move_on_after(member.startup_seconds):
                await self.until(lambda: not member.awaited)

    @asynccontextmanager
    async def borrow(self, name: str) -> AsyncIterator[Connection]:
        """The live connection, for one call. A changed server stops only after it is returned.

        Waits for a server that is on its first attempt. Raises `ConnectionFailed` at once for
        one that is down, or that misses the probe made when its last proof of life is old.
        """
        member = self.member(name)
        await self.started(member)
        if member.state.eligibility.remote and member.connection:
            member.catch_up()
            member.send(events.Calling(member.state.token))
            if member.state.health.in_doubt(time.monotonic(), self._plan.timing):
                await self.until(
                    lambda: not member.connection or member.state.health.probing_since is None
                )
        attempt = member.attempt
        if attempt is None or member.state.phase != "connected":
            raise ConnectionFailed(member.unavailable())
        attempt.begin_call()
        try:
            yield attempt.connection
        finally:
            attempt.end_call()
            member.catch_up()

    async def reload(self, *, if_changed: bool = False) -> None:
        """Read the files and the policy now. `if_changed` makes it cheap when nothing has."""
        await self._file_watcher.read(if_changed=if_changed)

    def command(self, action: Action, name: str | None = None) -> list[SupervisedServer]:
        """Steer one server, or all that the action applies to, and return those.

        Connecting a server by name is consent to its declaration as the session knows it now.
        Connecting all gives no new consent. Raises `Refusal`.
        """
        if name is not None:
            members = [self.member(name)]
            if refusal := refusal_of(members[0].state, action):
                raise Refusal(refusal._replace(severity="error"))
        else:
            members = [member for member in self.members if _applies(action, member)]
            if action == "auto":
                self._newcomers, members = "auto", list(self._members.values())
        for member in members:
            member.send(events.Command(action))
        return [member for member in members if member.listed]

    def open_view(self) -> None:
        """A person is watching, so idle servers are still probed."""
        self._viewed = True
        for member in self._members.values():
            member.send(events.Watched())

    def start(self, services: TaskGroup) -> None:
        """For `supervise`. A refusal comes before anything is started."""
        self._apply(self.snapshot)
        named = [self.member(name) for name in self._by_hand]
        if refusals := [found for m in named if (found := refusal_of(m.state, "connect"))]:
            raise Refusal(*(refusal._replace(severity="error") for refusal in refusals))
        for member in named:
            member.send(events.Command("connect"))
        services.start_soon(self._file_watcher.run)
        services.start_soon(self._keep_time)

    def stop(self) -> None:
        """For `supervise`. Listeners do not hear of it."""
        self._subscribers, self._watchers = [], []
        for member in self._members.values():
            member.send(events.Command("disconnect"))

    def _apply(self, reading: Snapshot | Refusal) -> None:
        trouble = reading.diagnostics[0] if isinstance(reading, Refusal) else None
        if isinstance(reading, Snapshot):
            self.snapshot = reading
        snapshot = self.snapshot
        self._file_diagnostics = (trouble,) if trouble else session_diagnostics(snapshot)
        self._context.slots.resize(snapshot.settings.limits.concurrent_starts)
        declared = {
            name: server
            for name, server in snapshot.workspace.servers.items()
            if self._belongs(server)
        }
        for name, member in self._members.items():
            found = declared.pop(name, None)
            member.server, eligibility = updated_eligibility(
                snapshot, member.server, member.state.eligibility, found
            )
            member.send(
                events.Declared(eligibility._replace(unreadable=trouble or eligibility.unreadable))
            )
        for name, server in declared.items():
            member = self._members[name] = SupervisedServer(server, self._newcomers, self._context)
            member.declare_first(eligibility_of(snapshot, server), self._viewed)
        self._tell_watchers()

    def _belongs(self, server: Server) -> bool:
        if self._only and server.name not in self._only:
            return False
        return not (server.spec and self._plan.skip(server.spec))

    def _after_step(
        self, member: SupervisedServer, changes: list[StateChange], otherwise_changed: bool
    ) -> None:
        due = wake_at(member.state, self._plan.timing)
        if due is not None and due < self._alarm.deadline:
            self._alarm.deadline = due
        for change in changes:
            for listener in self._subscribers:
                listener(change)
        if changes or otherwise_changed:
            self._tell_watchers()
        else:
            self._wake_waiters()

    def _tell_watchers(self) -> None:
        for listener in self._watchers:
            listener()
        self._wake_waiters()

    def _wake_waiters(self) -> None:
        if self._stepped:
            self._stepped.set()
            self._stepped = None

    async def _keep_time(self) -> None:
        """One timer for all servers. Each step brings it forward if it must."""
        while True:
            self._alarm = anyio.CancelScope()
            for member in self._members.values():
                member.catch_up()
                member.send(events.Tick())
            with self._alarm:
                await anyio.sleep_forever()


def _applies(action: Action, member: SupervisedServer) -> bool:
    if refusal_of(member.state, action):
        return False
    if action == "retry":
        return member.status.down
    return member.state.admitted or action == "reload"
