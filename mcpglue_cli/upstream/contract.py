"""The types of one connection. `connection.new_connection` makes one; it needs an asyncio loop.

A connection is used once: `open`, any number of requests, `close`. It never reconnects and never
sends a request twice. It hides the protocol's era: callers send and see the same things whether
the server speaks an `initialize` revision or 2026-07-28.
"""

from collections.abc import Awaitable, Callable
from typing import NamedTuple, Protocol

from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.protocol.jsonrpc import Json
from mcpglue_cli.protocol.listing import Listing, Repair

# Takes a method and its params. Returns the result, or raises `RpcError`.
Responder = Callable[[str, Json], Awaitable[Json]]
Listener = Callable[[str, Json], None]


class ConnectionFailed(Exception):
    """The connection could not be made, or is lost. Its text is masked already."""

    def __init__(self, diagnostic: Diagnostic, *, permanent: bool = False) -> None:
        super().__init__(diagnostic.message)
        self.diagnostic = diagnostic
        # Trying again cannot help until the user acts: a missing program, 401, 403.
        self.permanent = permanent


class CallFailed(Exception):
    """One request got no answer (a timeout, a 429), but the connection holds. Masked already."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic.message)
        self.diagnostic = diagnostic


class Handshake(NamedTuple):
    """What a server said about itself when the connection opened."""

    revision: str
    capabilities: Json
    instructions: str | None


class Hooks(NamedTuple):
    """What the owner of a connection hears and answers. Plain callables must not block."""

    # Awaited after the process is spawned and before the handshake: the client capabilities.
    capabilities: Callable[[], Awaitable[Json]] | None = None
    # A request from the server that no call in flight takes. Pings are answered without it.
    on_request: Responder | None = None
    # Every notification but progress and cancellation, such as a list change.
    on_notification: Listener | None = None
    # A masked, printable line of the server's stderr, or a note about it. A flood is thinned.
    on_stderr: Callable[[str], None] | None = None
    on_spawn: Callable[[int], None] | None = None
    # False when the stream of announcements is down and does not reopen; True once it is back.
    on_hearing: Callable[[bool], None] | None = None
    # The server asks, by `Retry-After`, to be sent nothing for so many seconds.
    on_hold: Callable[[float], None] | None = None
    # Asked just before the handshake: should it try `server/discover` before `initialize`?
    discovers_first: Callable[[], bool] | None = None
    # The first line of its stdout that is not a message, masked and printable.
    on_junk: Callable[[str], None] | None = None
    # Its sandbox has refused `HOST:PORT`, which is masked. Each is told once.
    on_blocked: Callable[[str], None] | None = None


class Caller(NamedTuple):
    """Whom one request is made for."""

    # Calls with equal owners come from one client. Over stdio nothing ties a server's question to
    # a call, so it is put to a caller only while all calls in flight have the same owner.
    owner: object = None
    # The server's questions during the call. The timeout stands still while one is open.
    on_request: Responder | None = None
    # The call's progress (under the caller's own token) and the log messages sent during it.
    on_notification: Listener | None = None
    # For 2026-07-28 servers, which take them with each request. Default: those of the hooks.
    capabilities: Json | None = None
    # Their questions come by key, several at once. Without this, each goes to `on_request`.
    on_questions: Callable[[dict[str, Json]], Awaitable[Json]] | None = None


class Connection(Protocol):
    """One connection to one server, over any transport and in either era."""

    @property
    def pid(self) -> int | None:
        """Known as soon as the process is spawned; None over HTTP."""

    @property
    def handshake(self) -> Handshake:
        """Valid once `open` has returned."""

    @property
    def last_heard(self) -> float:
        """`time.monotonic()` at the server's latest answer: proof that it was alive."""

    @property
    def tool_repairs(self) -> list[Repair]:
        """What was mended in the latest list of tools, or left out of it."""

    async def open(self, seconds: float) -> Handshake:
        """Spawn or connect, and shake hands. Raises `ConnectionFailed`. Always `close` it."""

    async def request(
        self,
        method: str,
        params: Json | None = None,
        *,
        seconds: float | None = None,
        caller: Caller | None = None,
    ) -> Json:
        """The raw result. Raises `RpcError`, `CallFailed` or `ConnectionFailed`.

        Cancelling the awaiting task, like the timeout, cancels the request at the server.
        """

    async def list_all(self, method: Listing, *, seconds: float | None = None) -> list[Json]:
        """Every page, without malformed or repeated items. Empty without the capability.

        Stops at a looping cursor. Raises what `request` raises.
        """

    def mark_tools_stale(self) -> None:
        """Someone wants the tools. A change is presumed if none would be heard, or past `ttlMs`."""

    async def lost(self) -> ConnectionFailed:
        """Wait until the connection ends, by itself or by `close`."""

    def stderr_tail(self) -> list[str]:
        """The last lines of stderr, masked and printable. Still there after `close`."""

    async def close(self, reason: ConnectionFailed | None = None) -> bool:
        """Fail what is in flight (with `reason`), and end the process group or the session.

        A cancellation waits for it. It is bounded in time and safe to repeat. True when nothing is
        left of the process group. After False, call it again to kill and look once more.
        """

    async def probe(self, seconds: float) -> bool | None:
        """Whether a ping is answered or, over stdio, the process runs.

        False means that the server cannot be reached. None means silence, which proves nothing:
        a server that blocks while it runs a tool is silent too.
        """
