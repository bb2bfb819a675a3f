"""What a transport does, and how its failures are worded."""

from typing import Protocol

from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.diagnostics.codes.connecting import MESSAGE_TOO_LARGE
from mcpglue_cli.diagnostics.masking import printable
from mcpglue_cli.diagnostics.model import Code, Diagnostic
from mcpglue_cli.protocol.jsonrpc import MAX_MESSAGE_BYTES, Json
from mcpglue_cli.upstream.contract import CallFailed

MESSAGE_WIDTH = 600


class MessageTransport(Protocol):
    """Carries messages to one server. What comes back goes to the `Exchange`."""

    pid: int | None

    async def start(self) -> None:
        """Raises `ConnectionFailed`. `close` comes only after it has ended."""

    def send(self, message: Json) -> None:
        """Queue a message. Trouble is reported to the exchange."""

    async def close(self, *, politely: bool) -> bool:
        """End it, giving the server time to leave if `politely`. True if nothing is left."""

    async def probe(self, seconds: float) -> bool | None:
        """Whether the server is still there. None if it is silent, as a busy one is too."""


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
