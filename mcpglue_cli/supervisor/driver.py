"""A running session's servers: what they are doing, and how to use and steer them.

Get one from `session.supervise`. Everything here runs on the session's event loop.
"""

import time
from collections.abc import Callable

import anyio
from anyio.abc import TaskGroup

from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.diagnostics.codes.reading import SERVER_NOT_FOUND
from mcpglue_cli.diagnostics.model import Diagnostic, Refusal
from mcpglue_cli.diagnostics.suggestions import choices
from mcpglue_cli.policy.lock import Lock, lock_in_force
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.protocol.jsonrpc import Json
from mcpglue_cli.supervisor import events, recursion
from mcpglue_cli.supervisor.attempt import Attempt, Slots
from mcpglue_cli.supervisor.eligibility import (
    eligibility_of,
    session_diagnostics,
    updated_eligibility,
)
from mcpglue_cli.supervisor.file_watch import FileWatcher
from mcpglue_cli.supervisor.machine import command_refusal, wake_at
from mcpglue_cli.supervisor.options import SessionOptions, roots_only
from mcpglue_cli.supervisor.session_log import SessionLog
from mcpglue_cli.supervisor.state import Eligibility, Intent
from mcpglue_cli.supervisor.status import Action, StateChange
from mcpglue_cli.supervisor.supervised_server import SessionContext, SupervisedServer
from mcpglue_cli.supervisor.value_reader import ValueReader
from mcpglue_cli.upstream.connection import Connection
from mcpglue_cli.upstream.contract import ConnectionFailed


class Supervisor:
    """Keeps a session's servers in step with the files, the policy and the user's commands."""

    def __init__(self, snapshot: Snapshot, options: SessionOptions, tasks: TaskGroup) -> None:
        # The latest reading that had usable settings.
        self.snapshot = snapshot
        self.options = options
        self.lock: Lock | None = None
        # Why `status` and `control` cannot reach the session, if they should but cannot.
        self.unreachable: Diagnostic | None = None
        # What else other terminals may ask the session about, with `registry.consult`.
        self.topics: dict[str, Callable[[Json], Json]] = {}
        self._file_diagnostics: tuple[Diagnostic, ...] = ()
        self._only = {snapshot.workspace.find(name).name for name in options.only}
        self._by_hand = [snapshot.workspace.find(name).name for name in options.by_hand]
        self._newcomers: Intent = "aside" if options.by_hand else "auto"
        # A gateway never starts itself. Another session starts it only when it is named.
        serves = options.kind == "serve"
        self._exempt = set() if serves else {*self._only, *self._by_hand}
        self._nested = not self._exempt and recursion.mark_serving(snapshot.root) and serves
        self._skipped: list[Diagnostic] = []
        self.log = SessionLog(lambda: self.snapshot)
        self._members: dict[str, SupervisedServer] = {}
        self._viewed = False
        self._subscribers: list[Callable[[StateChange], None]] = []
        self._watchers: list[Callable[[], None]] = []
        self._stepped: anyio.Event | None = None
        self._alarm = anyio.CancelScope()
        self._file_watcher = FileWatcher(snapshot, self._apply, options.timing)
        self.values = ValueReader()
        self._context = SessionContext(
            tasks,
            Slots(),
            options,
            lambda: self.snapshot,
            lambda: self.lock,
            options.hooks or (lambda _: roots_only(snapshot.root)),
            self.log,
            self._file_watcher.ask,
            self._after_step,
            self.values,
        )

    @property
    def members(self) -> list[SupervisedServer]:
        """Every declared server, and those that are no longer declared but still stopping."""
        return [member for member in self._members.values() if member.listed]

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """What no server's state tells: of whole files, of the session, of entries left out."""
        own = filter(None, [self.lock and self.lock.error, self.unreachable])
        return (*self._file_diagnostics, *own, *self._skipped)

    @property
    def notices(self) -> tuple[Diagnostic, ...]:
        """What has changed in the servers' catalogues, hides in them, or is withheld."""
        selected = (member for member in self._members.values() if member.state.selected)
        return tuple(notice for member in selected for notice in member.offering.notices)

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
        """Hear each of `diagnostics` and `notices` now, and then each new one."""
        told: tuple[Diagnostic, ...] = ()

        def tell_new() -> None:
            nonlocal told
            before, told = told, (*self.diagnostics, *self.notices)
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
        """Wait for one server's first attempt, starting it if it is idle.

        Old calls can delay that beyond its deadline.
        """
        if member.state.phase in ("connecting", "idle"):
            with member.in_use(), anyio.move_on_after(member.startup_seconds):
                await self.until(lambda: not member.awaited)

    async def caught_up(self, member: SupervisedServer) -> bool:
        """Wait until the server's tools reflect each change that it has announced so far.

        One that announces none is listed again, if its list is old. False if listing fails.
        """
        if (attempt := member.attempt) is None or member.connection is None:
            return True
        member.connection.mark_tools_stale()
        announced, failures = attempt.announced, attempt.failed_listings

        def is_current() -> bool:
            return attempt.caught_up >= announced or member.connection is not attempt.connection

        if not is_current():
            attempt.hurry_listing()
            await self.until(lambda: is_current() or attempt.failed_listings > failures)
        return is_current()

    async def borrow(self, name: str) -> "Loan":
        """The live connection, for one call. A changed server stops only after it is returned.

        Waits for a server that is on its first attempt. Raises `ConnectionFailed` at once for
        one that is down, or that the probe cannot reach when its last proof of life is old.
        """
        member = self.member(name)
        await self.started(member)
        if member.state.eligibility.remote and member.connection:
            member.catch_up()
            member.send(events.Calling(member.state.token))
            if member.state.health.in_doubt(time.monotonic(), self.options.timing):
                await self.until(
                    lambda: not member.connection or member.state.health.probing_since is None
                )
        attempt = member.attempt
        if attempt is None or not member.state.takes_calls:
            raise ConnectionFailed(member.unavailable())
        return Loan(member, attempt)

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
            if refusal := command_refusal(members[0].state, action):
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

    @property
    def named(self) -> tuple[str, ...]:
        """The servers that the session was started for, if it was not for all."""
        return tuple(self._by_hand)

    def start(self, services: TaskGroup) -> None:
        """For `supervise`. A refusal comes before anything is started."""
        self._apply(self.snapshot)
        named = [self.member(name) for name in self._by_hand]
        if refusals := [found for m in named if (found := command_refusal(m.state, "connect"))]:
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
            if reading.team.error and not self.snapshot.team.error:
                # What the team file last said stands, but nothing is started on it.
                trouble = reading.team.error
                workspace = reading.workspace.with_team(self.snapshot.team)
                reading = reading._replace(workspace=workspace)
            self.snapshot = reading
        snapshot = self.snapshot
        self.lock = lock_in_force(snapshot.root)
        known = [m.server for m in self._members.values() if not m.state.eligibility.removed]
        self._file_diagnostics = (trouble,) if trouble else session_diagnostics(snapshot, known)
        self._context.slots.resize(snapshot.settings.limits.concurrent_starts)
        declared, self._skipped = self._select(snapshot)
        for name, member in self._members.items():
            found = declared.pop(name, None)
            member.server, eligibility = updated_eligibility(
                snapshot, member.server, member.state.eligibility, found
            )
            eligibility = self._relaunched(name, eligibility)
            member.declare(eligibility._replace(unreadable=trouble or eligibility.unreadable))
        for name, server in declared.items():
            member = self._members[name] = SupervisedServer(server, self._newcomers, self._context)
            eligibility = self._relaunched(name, eligibility_of(snapshot, server))
            member.declare_first(eligibility._replace(unreadable=trouble), self._viewed)
        self.tell_watchers()

    def _relaunched(self, name: str, eligibility: Eligibility) -> Eligibility:
        relaunch, launch = self.options.relaunch, eligibility.launch
        return (
            eligibility._replace(launch=relaunch(name, launch))
            if relaunch and launch
            else eligibility
        )

    def _select(self, snapshot: Snapshot) -> tuple[dict[str, Server], list[Diagnostic]]:
        """The servers that are part of the session, and a note for each that is skipped."""
        declared, notes = {}, []
        for name, server in snapshot.workspace.servers.items():
            if self._only and name not in self._only:
                continue
            spec = None if name in self._exempt else server.spec
            port = self.options.port
            if spec and (note := recursion.skip_note(spec, snapshot.root, port, self._nested)):
                notes.append(note)
            else:
                declared[name] = server
        return declared, notes

    def _after_step(
        self, member: SupervisedServer, changes: list[StateChange], otherwise_changed: bool
    ) -> None:
        due = wake_at(member.state, self.options.timing)
        if due is not None and due < self._alarm.deadline:
            self._alarm.deadline = due
        for change in changes:
            for listener in self._subscribers:
                listener(change)
        if changes or otherwise_changed:
            self.tell_watchers()
        else:
            self._wake_waiters()

    def tell_watchers(self) -> None:
        """Have each watcher look again."""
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


class Loan:
    """Within its `with` block, the connection counts as in use."""

    def __init__(self, member: SupervisedServer, attempt: Attempt) -> None:
        self._member, self._attempt = member, attempt

    def __enter__(self) -> Connection:
        self._attempt.begin_call()
        return self._attempt.connection

    def __exit__(self, *_: object) -> None:
        self._attempt.end_call()
        self._member.catch_up()


def _applies(action: Action, member: SupervisedServer) -> bool:
    if command_refusal(member.state, action):
        return False
    if action == "retry":
        return member.status.down
    return member.state.admitted or action == "reload"
