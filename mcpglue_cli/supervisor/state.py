"""All that the supervisor knows about one server. Only `machine.step` makes the next state."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.diagnostics.codes.supervising import CLOSE_UNCONFIRMED, DECLARATION_REMOVED
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.processes.sandbox.confinement import Confinement
from mcpglue_cli.supervisor.health import Health
from mcpglue_cli.supervisor.status import Phase, Status

# "off" is a disconnect by hand. "aside" is a server that `connect --server` did not name.
Intent = Literal["auto", "off", "aside"]
# What exists of a connection. A new one is opened only from "none".
Link = Literal["none", "opening", "open", "draining", "closing", "stuck"]


@dataclass(frozen=True, repr=False)
class Launch:
    """All that is needed to start a server. It holds expanded secrets, so it has no repr."""

    spec: ServerSpec
    environment: Mapping[str, str]
    # In place of the entry's start-up timeout.
    startup_seconds: float | None = None
    confinement: Confinement | None = None


class Eligibility(NamedTuple):
    """What the files and the policy say about a server now."""

    fingerprint: str = ""
    # A running server restarts when it differs.
    launch: Launch | None = None
    grant: Literal["granted", "changed", "none"] = "none"
    # Why policy does not start it, unless it is granted.
    refusal: Diagnostic | None = None
    # It is disabled, or not declared any more.
    absence: Diagnostic | None = None
    # It is invalid, unsupported, unresolved or in conflict.
    obstacle: Diagnostic | None = None
    # One of its files does not parse, so the rest is from the last reading that did.
    unreadable: Diagnostic | None = None
    # It has no process whose exit would tell of its death, so it is probed.
    remote: bool = False
    # It starts when it is used, and stops after so many seconds without use.
    idle_after: float | None = None
    # What it offers is known without starting it.
    remembered: bool = False

    @property
    def removed(self) -> bool:
        """Whether no file declares it any more."""
        return self.absence is not None and self.absence.code == DECLARATION_REMOVED.name


class ConnectionState(NamedTuple):
    """The state machine's state for one server."""

    name: str
    eligibility: Eligibility = Eligibility()
    intent: Intent = "auto"
    # The fingerprint that was connected by hand without a grant.
    consent: str | None = None
    phase: Phase = "disconnected"
    diagnostic: Diagnostic | None = None
    link: Link = "none"
    # Numbers the connections, so that late news of an earlier one is dropped.
    token: int = 0
    pid: int | None = None
    tools: int | None = None
    connected_at: float | None = None
    # Retries since the backoff was last reset.
    attempt: int = 0
    retry_at: float | None = None
    # The retry is due, and waits for the files to be read again.
    rereading: bool = False
    kill_again_at: float | None = None
    health: Health = Health()
    # A call or a subscription is open, and when the last one ended or the server connected.
    in_use: bool = False
    used_at: float = 0.0

    @property
    def may_rest(self) -> bool:
        """Whether it need not run just now."""
        eligibility = self.eligibility
        return eligibility.idle_after is not None and eligibility.remembered and not self.in_use

    @property
    def idle_at(self) -> float | None:
        """When its connection is closed, unless it is used before."""
        after = self.eligibility.idle_after
        return self.used_at + after if after and self.may_rest and self.link == "open" else None

    @property
    def admitted(self) -> bool:
        """A grant or this session's consent covers the declaration as it is now."""
        eligibility = self.eligibility
        consented = eligibility.grant == "none" and self.consent == eligibility.fingerprint
        return eligibility.grant == "granted" or consented

    @property
    def selected(self) -> bool:
        """Whether the session wants it running."""
        return self.intent == "auto" and self.admitted and not self.eligibility.absence

    @property
    def takes_calls(self) -> bool:
        """A server that is only silent or unheard is sent its calls, and they wait their turn."""
        return self.phase in ("connected", "unverified") and self.health.missed_at is None

    @property
    def status(self) -> Status:
        """The part of the state that is shown outside."""
        if self.link == "stuck":
            return Status(self.name, "failed", self.selected, self.pid, diagnostic=self._stuck())
        retrying = self.phase in ("connecting", "reconnecting")
        is_held_back = self.phase == "connecting" and self.link == "none"
        return Status(
            self.name,
            self.phase,
            self.selected,
            pid=self.pid if self.link in ("opening", "open") else None,
            tools=self.tools,
            attempt=self.attempt if retrying and self.attempt else None,
            retry_at=self.retry_at,
            connected_at=self.connected_at,
            diagnostic=self.diagnostic or (self.eligibility.unreadable if is_held_back else None),
        )

    def _stuck(self) -> Diagnostic:
        return CLOSE_UNCONFIRMED(
            f"process group {self.pid} is still there after SIGKILL",
            f"It is not started again until the group is gone. See: pgrep -a -g {self.pid}",
            server=self.name,
        )
