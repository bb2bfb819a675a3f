"""What goes into the state machine (events), and what it asks its driver to do (effects)."""

from dataclasses import dataclass

from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.supervisor.state import Eligibility
from mcpglue_cli.supervisor.status import Action, Status


@dataclass(frozen=True)
class Declared:
    """The files and the policy were just read."""

    eligibility: Eligibility


@dataclass(frozen=True)
class Command:
    """The user asked for an action."""

    action: Action


@dataclass(frozen=True)
class Watched:
    """The live view opened."""


@dataclass(frozen=True)
class Renew:
    """A new handshake is wanted, once the calls in flight have ended."""


@dataclass(frozen=True)
class Used:
    """The first call or subscription began, or the last one ended."""

    in_use: bool


@dataclass(frozen=True)
class Tick:
    """Time has passed. `machine.wake_at` says when that will next matter."""


@dataclass(frozen=True)
class ConnectionEvent:
    """Something that befell the connection numbered `token`."""

    token: int


@dataclass(frozen=True)
class Spawned(ConnectionEvent):
    """The server's process started."""

    pid: int


@dataclass(frozen=True)
class Listed(ConnectionEvent):
    """The server listed its tools. The first list makes it connected."""

    tools: int


@dataclass(frozen=True)
class Unlisted(ConnectionEvent):
    """Listing its tools again failed. The old list stands, but nobody should wait for a new one."""


@dataclass(frozen=True)
class Lost(ConnectionEvent):
    """The connection could not be made, or broke."""

    diagnostic: Diagnostic
    permanent: bool
    # A random number from 0 to 1, for the backoff's jitter.
    chance: float
    # The server asked not to be tried again for so many seconds.
    hold: float = 0.0


@dataclass(frozen=True)
class Calling(ConnectionEvent):
    """A call is about to be sent."""


@dataclass(frozen=True)
class Heard(ConnectionEvent):
    """MCP traffic came from the server at this time."""

    at: float


@dataclass(frozen=True)
class Probed(ConnectionEvent):
    """A probe was answered, could not reach the server, or (None) met silence."""

    alive: bool | None
    chance: float
    # A call is in flight, which may be what keeps the server silent.
    busy: bool = False


@dataclass(frozen=True)
class Hearing(ConnectionEvent):
    """The stream of the server's announcements is down and does not reopen, or is back."""

    hears: bool


@dataclass(frozen=True)
class Closed(ConnectionEvent):
    """The connection ended. `confirmed` says that none of its processes is left."""

    confirmed: bool


Event = Declared | Command | Watched | Renew | Used | Tick | ConnectionEvent


@dataclass(frozen=True)
class Open:
    """Start a connection with this number."""

    token: int


@dataclass(frozen=True)
class Close:
    """End the connection, and answer with `Closed`."""

    # Calls in flight finish first. A later `Close` without it cuts them short.
    drain: bool = False
    reason: Diagnostic | None = None


@dataclass(frozen=True)
class Probe:
    """Probe once, and answer with `Probed`."""


@dataclass(frozen=True)
class Reread:
    """Read the files and the policy, and answer with `Declared`."""


@dataclass(frozen=True)
class Announce:
    """Tell the listeners of a new status."""

    status: Status


Effect = Open | Close | Probe | Reread | Announce
