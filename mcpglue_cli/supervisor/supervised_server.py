"""One server in a session: feeds its state machine, and carries out the effects."""

import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from anyio.abc import TaskGroup

from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.diagnostics.codes.supervising import NOT_CONNECTED
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.policy.settings import Limits
from mcpglue_cli.protocol.jsonrpc import Json
from mcpglue_cli.supervisor import events
from mcpglue_cli.supervisor.attempt import Attempt, Slots
from mcpglue_cli.supervisor.machine import step
from mcpglue_cli.supervisor.state import ConnectionState, Eligibility, Intent
from mcpglue_cli.supervisor.status import StateChange, Status
from mcpglue_cli.supervisor.timing import Timing
from mcpglue_cli.supervisor.value_reader import ValueReader
from mcpglue_cli.upstream.contract import Connection, Hooks

STDERR_LINES = 200
STDERR_LINES_IN_A_FAILURE = 10


class SessionContext(NamedTuple):
    """What the members of one session share."""

    tasks: TaskGroup
    slots: Slots
    timing: Timing
    limits: Callable[[], Limits]
    hooks: Callable[[str], Hooks]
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
        # The latest list, unfiltered. It is kept while the server is down.
        self.tools: list[Json] = []
        self.tools_by_name: dict[str, Json] = {}
        # Masked, and kept across restarts.
        self.stderr: deque[str] = deque(maxlen=STDERR_LINES)
        self.attempt: Attempt | None = None
        self._context = context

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
        return own or self._context.limits().startup_seconds

    @property
    def call_seconds(self) -> float:
        """The entry's call timeout, or else the user's setting."""
        return self.server.entry.call_timeout or self._context.limits().call_seconds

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
        self.state, effects = step(before, event, now, self._context.timing)
        listed = isinstance(event, events.Listed) and self.state.link == "open"
        if listed and self.attempt:
            self.tools = self.attempt.tools
            self.tools_by_name = {tool["name"]: tool for tool in self.tools}
        changes = []
        for effect in effects:
            if isinstance(effect, events.Announce):
                changes.append(self._note(effect.status, now, isinstance(event, events.Lost)))
            else:
                self._carry_out(effect)
        self._context.stepped(self, changes, listed or before.pid != self.state.pid)

    def declare_first(self, eligibility: Eligibility, watched: bool) -> None:
        """The first state is announced even if it is the one that the machine starts from."""
        initial = self.latest
        if watched:
            self.send(events.Watched())
        self.send(events.Declared(eligibility))
        if self.latest is initial:
            self._context.stepped(self, [initial], True)

    def catch_up(self) -> None:
        """Tell the machine of the latest answer from a remote server."""
        if self.state.eligibility.remote and (connection := self.connection):
            self.send(events.Heard(self.state.token, connection.last_heard))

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
                self.attempt = Attempt(token, launch, self._hooks(), self.send, context.values)
                troubled = self.state.attempt > 1
                deadlines = self.startup_seconds, self.call_seconds
                context.tasks.start_soon(self.attempt.run, context.slots, troubled, *deadlines)
            case events.Close() if attempt and self.state.link == "stuck":
                context.tasks.start_soon(attempt.close)
            case events.Close() if attempt:
                attempt.stop(effect)
            case events.Probe() if attempt:
                context.tasks.start_soon(attempt.probe, context.timing.probe_timeout)
            case events.Reread():
                context.reread()

    def _hooks(self) -> Hooks:
        hooks = self._context.hooks(self.server.name)

        def on_stderr(line: str) -> None:
            self.stderr.append(line)
            if hooks.on_stderr:
                hooks.on_stderr(line)

        return hooks._replace(on_stderr=on_stderr)
