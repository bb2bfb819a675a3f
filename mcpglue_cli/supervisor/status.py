"""What a session tells the outside about one server. It holds no secret."""

from typing import Any, Literal, NamedTuple

from mcpglue_cli.diagnostics.masking import mask_tokens
from mcpglue_cli.diagnostics.model import Diagnostic

Phase = Literal[
    "unauthorized",
    "connecting",
    "connected",
    "unverified",
    "reconnecting",
    "failed",
    "disconnected",
    # Only in `serve --lazy`: it starts when it is used.
    "idle",
]
Action = Literal["connect", "disconnect", "retry", "reload", "auto"]
SessionKind = Literal["connect", "serve"]


class Status(NamedTuple):
    """One server's state as it is shown. Times are those of `time.monotonic()`."""

    server: str
    state: Phase
    # Enabled, and either granted or connected by hand.
    selected: bool = False
    pid: int | None = None
    tools: int | None = None
    # The number of the retry that is awaited or under way.
    attempt: int | None = None
    retry_at: float | None = None
    connected_at: float | None = None
    # Why the server is in this state.
    diagnostic: Diagnostic | None = None

    @property
    def up(self) -> bool:
        """Whether it has an open connection."""
        return self.state in ("connected", "unverified")

    @property
    def down(self) -> bool:
        """Wanted, and neither up, nor idle, nor on its first attempt."""
        return self.selected and not self.up and not self.starting and self.state != "idle"

    @property
    def starting(self) -> bool:
        """Whether it is on its first attempt."""
        return self.state == "connecting" and self.attempt is None

    def retry_in(self, now: float) -> float | None:
        """The seconds until the next retry, if one is planned."""
        return None if self.retry_at is None else max(self.retry_at - now, 0.0)


class StateChange(NamedTuple):
    """A server entered a state."""

    status: Status
    # By the wall clock, and by the monotonic one.
    time: float
    now: float
    # The end of the server's stderr, masked, when the change is a failure.
    stderr: tuple[str, ...] = ()

    def as_json(self) -> dict[str, Any]:
        """The change as `connect --json` prints it."""
        status, diagnostic = self.status, self.status.diagnostic
        retry_in = status.retry_in(self.now)
        return {
            "event": "state",
            "time": timestamp(self.time),
            "server": mask_tokens(status.server),
            "state": status.state,
            "pid": status.pid,
            "tools": status.tools,
            "attempt": status.attempt,
            "retry_in": None if retry_in is None else round(retry_in, 3),
            "code": diagnostic and diagnostic.code,
            "message": diagnostic and diagnostic.message,
            "help": diagnostic and diagnostic.help,
            "place": str(diagnostic.place) if diagnostic and diagnostic.place else None,
            **({"stderr": list(self.stderr)} if self.stderr else {}),
        }


def timestamp(time: float) -> str:
    """A wall-clock time in ISO 8601, in the local zone."""
    from datetime import datetime  # `status` reads times that are written already

    return datetime.fromtimestamp(time).astimezone().isoformat(timespec="milliseconds")
