"""What a connection raises, and what it tells and asks its owner."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.protocol.jsonrpc import Json, RpcError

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


# What a request to a server can raise.
REQUEST_ERRORS = (ConnectionFailed, CallFailed, RpcError)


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
