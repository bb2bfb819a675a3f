"""One server in a session: feeds its state machine, and carries out the effects."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from anyio.abc import TaskGroup

from mcpglue_cli.declarations.meaning import digest
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.diagnostics.codes.supervising import NOT_CONNECTED
from mcpglue_cli.diagnostics.masking import printable
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.policy.activity import Activity
from mcpglue_cli.policy.lock import Lock
from mcpglue_cli.policy.sandboxes import blocked_host
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.protocol.items import readable
from mcpglue_cli.protocol.jsonrpc import Json
from mcpglue_cli.protocol.listing import SHAPES, Listing
from mcpglue_cli.supervisor import events
from mcpglue_cli.supervisor.attempt import Attempt, Slots
from mcpglue_cli.supervisor.machine import step
from mcpglue_cli.supervisor.offering import Offering
from mcpglue_cli.supervisor.options import SessionOptions, as_for_any_client
from mcpglue_cli.supervisor.state import ConnectionState, Eligibility, Intent
from mcpglue_cli.supervisor.status import StateChange, Status
from mcpglue_cli.supervisor.store import Inventory
from mcpglue_cli.supervisor.value_reader import ValueReader
from mcpglue_cli.upstream.connection import Connection
from mcpglue_cli.upstream.contract import REQUEST_ERRORS, ConnectionFailed, Hooks

STDERR_LINES = 200
STDERR_LINES_IN_A_FAILURE = 10


class SessionContext(NamedTuple):
    """What the members of one session share."""

    tasks: TaskGroup
    slots: Slots
    options: SessionOptions
    snapshot: Callable[[], Snapshot]
    lock: Callable[[], Lock | None]
    hooks: Callable[[str], Hooks]
    log: Callable[[Activity], None]
    reread: Callable[[], None]
    # Called after each step: the announced changes, and whether anything else shows it.
    stepped: Callable[["SupervisedServer", list[StateChange], bool], None]
    values: ValueReader


class SupervisedServer:
    """One server of a session: its state, its connection, its tools and its stderr."""

    def __init__(self, server: Server, intent: Intent, context: SessionContext) -> None:
        # As last read. It outlasts its declaration while the server stops.
        self.server = server
        self.state = ConnectionState(server.name, intent=intent)
        self.latest = StateChange(self.state.status, time.time(), time.monotonic())
        self.last_failure: StateChange | None = None
        self.offering = Offering(
            server, context.snapshot(), context.log, remembers=context.options.remembers
        )
        # Masked, and kept across restarts.
        self.stderr: deque[str] = deque(maxlen=STDERR_LINES)
        # The hosts that the sandbox of its latest start has refused.
        self.blocked: list[Diagnostic] = []
        self.attempt: Attempt | None = None
        self._context = context
        self._by_name: tuple[list[Json], dict[str, Json]] = [], {}
        self._uses = 0
        self._opened_at = 0.0
        self._is_for_any_client = False

    @property
    def tools(self) -> list[Json]:
        """The latest list, with what is excluded or withheld. It outlasts the connection."""
        return self.offering.listed("tools/list")

    @property
    def tools_by_name(self) -> dict[str, Json]:
        """The same tools."""
        if self._by_name[0] is not self.tools:
            self._by_name = self.tools, {tool["name"]: tool for tool in self.tools}
        return self._by_name[1]

    @property
    def status(self) -> Status:
        """Its state as it is shown."""
        return self.state.status

    @property
    def listed(self) -> bool:
        """A server that is no longer declared is remembered, since a disconnect is sticky."""
        return not self.state.eligibility.removed or self.state.link != "none"

    @property
    def awaited(self) -> bool:
        """On its first attempt, and not held back by a file that the user must mend first."""
        held_back = self.state.eligibility.unreadable and self.state.link not in ("opening", "open")
        return self.status.starting and not held_back

    @property
    def connection(self) -> Connection | None:
        """For listings and notifications. A call goes through `Supervisor.borrow`."""
        return self.attempt.connection if self.attempt and self.state.link == "open" else None

    @property
    def startup_seconds(self) -> float:
        """The entry's start-up timeout, or else the user's setting."""
        launch = self.state.eligibility.launch
        own = (launch and launch.startup_seconds) or self.server.entry.startup_timeout
        return own or self._context.snapshot().settings.limits.startup_seconds

    @property
    def call_seconds(self) -> float:
        """The entry's call timeout, or else the user's setting."""
        limits = self._context.snapshot().settings.limits
        return self.server.entry.call_timeout or limits.call_seconds

    def redact(self, text: str) -> str:
        """Mask text that came from the latest connection, whatever is declared by now."""
        return self.attempt.spec.redact(text) if self.attempt else text

    def unavailable(self) -> Diagnostic:
        """Why a call cannot be sent now, and when that may change."""
        status, name = self.status, self.server.name
        cause = status.diagnostic
        if status.state == "connecting" and self.last_failure and status.attempt:
            cause = self.last_failure.status.diagnostic
        cause = cause or self.state.eligibility.unreadable
        message = f"the server '{name}' is {status.state}"
        if cause:
            message += f": {cause.message.rstrip('.')} ({cause.code})"
        if (wait := status.retry_in(time.monotonic())) is not None:
            message += f"; the next retry is in {wait:.1f} s"
        return NOT_CONNECTED(message, cause.help if cause else "Try again shortly.", server=name)

    def send(self, event: events.Event) -> None:
        """Step the state machine with an event, and carry out the effects."""
        before, now = self.state, time.monotonic()
        self.state, effects = step(before, event, now, self._context.options.timing)
        listed = isinstance(event, events.Listed) and self.state.link == "open"
        if listed and self.attempt:
            self._take_tools(self.attempt, is_first=before.link == "opening")
        elif before.link == "opening" != self.state.link:
            self._never_opened(isinstance(event, events.Lost), now)
        changes = []
        for effect in effects:
            if isinstance(effect, events.Announce):
                changes.append(self._note(effect.status, now, isinstance(event, events.Lost)))
            else:
                self._carry_out(effect)
        self._context.stepped(self, changes, listed or before.pid != self.state.pid)
        if listed or isinstance(event, events.Declared):
            self._match_the_lock()

    def declare(self, eligibility: Eligibility) -> None:
        """Take a new reading of the files, the policy and the lock."""
        options, snapshot, offering = self._context.options, self._context.snapshot(), self.offering
        may_start = eligibility.grant == "granted" and not eligibility.obstacle
        recall = options.kind == "serve" and may_start and not eligibility.absence
        is_up = bool(self.connection) and eligibility.launch == self.state.eligibility.launch
        offering.declare(self.server, snapshot, self._context.lock(), recall=recall, is_up=is_up)
        # Nothing could tell whether a required server is down, if it did not run.
        if options.lazy and not self.server.entry.required:
            idle_after, remembered = (
                snapshot.settings.limits.idle_seconds,
                offering.is_enough_to_rest,
            )
            eligibility = eligibility._replace(idle_after=idle_after, remembered=remembered)
        self.send(events.Declared(eligibility))

    def begin_use(self) -> None:
        """Start the server if it is idle, and keep it from becoming so until `end_use`."""
        self._uses += 1
        if self._uses == 1 and self._context.options.lazy:
            self.send(events.Used(True))

    def end_use(self) -> None:
        """The idle time counts from the end of the last use."""
        self._uses -= 1
        if not self._uses and self._context.options.lazy:
            self.send(events.Used(False))

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """One use, for the length of the block."""
        self.begin_use()
        try:
            yield
        finally:
            self.end_use()

    async def relist(self, method: Listing) -> None:
        """Ask for a list, and take it into `offering`. Raises what a request raises."""
        if (connection := self.connection) is None:
            raise ConnectionFailed(self.unavailable())
        items = await connection.list_all(method, seconds=self.startup_seconds)
        if connection is self.connection and self.offering.relisted(method, items):
            self._context.stepped(self, [], True)

    async def survey(self, *always: Listing) -> None:
        """Ask for these lists, and for those that its record lacks. A failure leaves one out."""
        record = self.offering.record
        known = record.inventories[0].lists if record and record.inventories else SHAPES

        async def ask(method: Listing) -> None:
            with suppress(*REQUEST_ERRORS):
                await self.relist(method)

        await asyncio.gather(*(ask(each) for each in SHAPES if each in always or each not in known))

    def declare_first(self, eligibility: Eligibility, watched: bool) -> None:
        """The first state is announced even if it is the one that the machine starts from."""
        initial = self.latest
        if watched:
            self.send(events.Watched())
        self.declare(eligibility)
        if self.latest is initial:
            self._context.stepped(self, [initial], True)

    def catch_up(self) -> None:
        """Tell the machine of the latest answer from a remote server."""
        if self.state.eligibility.remote and (connection := self.connection):
            self.send(events.Heard(self.state.token, connection.last_heard))

    def _take_tools(self, attempt: Attempt, *, is_first: bool) -> None:
        if not is_first:
            self.offering.relisted("tools/list", attempt.tools)
            return
        revision, capabilities, instructions = attempt.connection.handshake
        inventory = Inventory(
            digest([revision, attempt.offered])[:16],
            tuple(name for name in ("tools", "prompts", "resources") if name in capabilities),
            readable(instructions),
            {"tools/list": attempt.tools},
        )
        self.offering.connected(attempt.spec, inventory)

    def _never_opened(self, is_lost: bool, now: float) -> None:
        record = self.offering.record
        if is_lost and not (self._context.options.lazy and record and record.started):
            self.offering.drop_recalled()
        # One that outlasts a short session would otherwise hold up the next one too.
        was_slow = now - self._opened_at > self._context.options.timing.known_patience
        if is_lost or (was_slow and record is None and self._context.options.kind == "serve"):
            self.offering.failed()

    def _match_the_lock(self) -> None:
        """A lock that comes after the handshake may differ only through what was offered in it."""
        if self.offering.withheld and self.connection and not self._is_for_any_client:
            self.send(events.Renew())

    def _note(self, status: Status, now: float, lost: bool) -> StateChange:
        tail = self.attempt.connection.stderr_tail() if lost and self.attempt else []
        self.latest = StateChange(
            status, time.time(), now, tuple(tail[-STDERR_LINES_IN_A_FAILURE:])
        )
        if status.selected and status.diagnostic and status.diagnostic.severity == "error":
            self.last_failure = self.latest
        return self.latest

    def _carry_out(self, effect: events.Effect) -> None:
        context, attempt = self._context, self.attempt
        match effect:
            case events.Open(token):
                launch = self.state.eligibility.launch
                assert launch, "a server that cannot be launched has an obstacle"
                self._opened_at = time.monotonic()
                self.attempt = Attempt(token, launch, self._hooks(), self.send, context.values)
                troubled = self.state.attempt > 1
                deadlines = self.startup_seconds, self.call_seconds
                context.tasks.start_soon(self.attempt.run, context.slots, troubled, *deadlines)
            case events.Close() if attempt and self.state.link == "stuck":
                context.tasks.start_soon(attempt.close)
            case events.Close() if attempt:
                attempt.stop(effect)
            case events.Probe() if attempt:
                context.tasks.start_soon(attempt.probe, context.options.timing.probe_timeout)
            case events.Reread():
                context.reread()

    def _hooks(self) -> Hooks:
        hooks = self._context.hooks(self.server.name)
        self._is_for_any_client = self.offering.lock is not None
        if self._is_for_any_client:
            hooks = as_for_any_client(hooks)

        def on_stderr(line: str) -> None:
            self.stderr.append(line)
            if hooks.on_stderr:
                hooks.on_stderr(line)

        def on_blocked(host: str) -> None:
            self._context.log(Activity("blocked", self.server.name, outcome="refused", detail=host))
            self.blocked.append(
                blocked := blocked_host(self._context.snapshot(), self.server, host)
            )
            on_stderr(printable(f"mcpglue: {blocked.message}. {blocked.help}"))

        self.blocked = []
        return hooks._replace(on_stderr=on_stderr, on_blocked=on_blocked)
