"""What a transport does, and whom it tells."""

from typing import Protocol

from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.diagnostics.codes.connecting import MESSAGE_TOO_LARGE
from mcpglue_cli.diagnostics.masking import printable
from mcpglue_cli.diagnostics.model import Code, Diagnostic
from mcpglue_cli.protocol.jsonrpc import MAX_MESSAGE_BYTES, Json
from mcpglue_cli.upstream.contract import CallFailed, ConnectionFailed

MESSAGE_WIDTH = 600


class MessageTransport(Protocol):
    """Carries messages to one server. What comes back goes to a `Receiver`."""

    pid: int | None

    async def start(self) -> None:
        """Raises `ConnectionFailed`. Never cancelled: `close` waits for it."""

    def send(self, message: Json) -> None:
        """Queue a message. Trouble is reported to the receiver."""

    async def close(self, *, politely: bool) -> bool:
        """End it, giving the server time to leave if `politely`. True if nothing is left."""

    async def probe(self, seconds: float) -> bool | None:
        """Whether the server is still there. None if it is silent, as a busy one is too."""


class Receiver(Protocol):
    """Takes the messages and failures that a transport brings."""

    def receive(self, message: Json, during: int | None = None) -> None:
        """`during` is the request on whose HTTP response the message came."""

    def fail(self, id: int | None, error: CallFailed) -> None:
        """Fail one request, or with None all that are in flight."""

    def lose(self, failure: ConnectionFailed) -> None:
        """End the connection, and fail all requests in flight."""


def diagnose(spec: ServerSpec, code: Code, message: str, remedy: str) -> Diagnostic:
    """The message may quote the server or its expanded declaration."""
    shown = printable(spec.redact(message[: 64 * MESSAGE_WIDTH]))
    if len(shown) > MESSAGE_WIDTH:
        shown = shown[: MESSAGE_WIDTH - 1] + "…"
    return code(shown, remedy, server=spec.name)


def too_large(spec: ServerSpec, reason: str = f"over {MAX_MESSAGE_BYTES >> 20} MiB") -> CallFailed:
    """The failure for a message that is past a limit of size or nesting."""
    message = f"the server sent a message {reason}"
    return CallFailed(diagnose(spec, MESSAGE_TOO_LARGE, message, "Ask it for less at a time."))
