"""Who may use the HTTP gateway: this machine, no foreign web page, and the token's holder."""

import hmac
import os
import re
import secrets
import socket
from collections.abc import Mapping
from pathlib import Path

from mcpglue_cli.diagnostics.codes.gateway import GATEWAY_TOKEN_UNUSABLE, PORT_UNAVAILABLE
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.processes.platforms import output
from mcpglue_cli.storage.atomic import replace_file
from mcpglue_cli.storage.homes import config_home, make_private
from mcpglue_cli.storage.locks import locked
from mcpglue_cli.storage.platforms import access

TOKEN_VARIABLE = "MCPGLUE_TOKEN"

_LOOPBACK = r"(?:127\.0\.0\.1|localhost|\[::1\])(?::[0-9]+)?"
_HOST = re.compile(_LOOPBACK, re.IGNORECASE)
_ORIGIN = re.compile(f"https?://{_LOOPBACK}", re.IGNORECASE)


def listen(port: int) -> socket.socket:
    """Listen on a loopback port. Raises `Refusal`."""
    try:
        listener = socket.create_server(("127.0.0.1", port), backlog=1024)
    except OSError as error:
        message = f"cannot listen on 127.0.0.1:{port}: {output.cause_of(error)}"
        raise Refusal(PORT_UNAVAILABLE(message, "Choose another port, or 0 for any.")) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def load_token() -> tuple[str, str]:
    """The token, and where it is kept."""
    if token := os.environ.get(TOKEN_VARIABLE, "").strip():
        return token, f"${TOKEN_VARIABLE}"
    path = config_home() / "gateway-token"
    try:
        make_private(path.parent)
        with locked(path):
            if not path.exists():
                replace_file(path, secrets.token_urlsafe(32).encode() + b"\n", 0o600)
        if access.is_shared(path):
            raise _unusable(path, "other users have access to it")
        token = path.read_text(encoding="utf-8-sig").strip()
    except (OSError, UnicodeError) as error:
        raise _unusable(path, getattr(error, "strerror", None) or "it is not UTF-8") from None
    if not token:
        raise _unusable(path, "it is empty")
    return token, str(path)


def access_denial(headers: Mapping[str, str], token: str) -> tuple[int, str] | None:
    """The status and the reason with which to refuse a request."""
    if not _HOST.fullmatch(headers.get("host", "")):
        return 421, "The Host must be 127.0.0.1 or localhost"
    if "origin" in headers and not _ORIGIN.fullmatch(headers["origin"]):
        return 403, "Requests from this Origin are not served"
    scheme, _, given = headers.get("authorization", "").partition(" ")
    matches = hmac.compare_digest(given.strip().encode("latin-1"), os.fsencode(token))
    if scheme.lower() != "bearer" or not matches:
        return 401, "Send the gateway's token as 'Authorization: Bearer <token>'"
    return None


def cors_headers(verb: str, headers: Mapping[str, str]) -> dict[str, str]:
    """What lets a page on this machine, if it has the token, send requests and read responses."""
    if not (origin := headers.get("origin")) or not _ORIGIN.fullmatch(origin):
        return {}
    allowed = {
        "access-control-allow-origin": origin,
        "access-control-expose-headers": "mcp-session-id, www-authenticate",
        "vary": "origin",
    }
    if verb == "OPTIONS" and "access-control-request-method" in headers:
        allowed["access-control-allow-methods"] = "GET, POST, DELETE"
        # Each tool can have `Mcp-Param-*` headers of its own, so there is no fixed list.
        allowed["access-control-allow-headers"] = headers.get("access-control-request-headers", "")
    return allowed


def _unusable(path: Path, why: str) -> Refusal:
    remedy = f"Delete it to get a new token, or set {TOKEN_VARIABLE}."
    return Refusal(GATEWAY_TOKEN_UNUSABLE(f"the token file {path} cannot be used: {why}", remedy))
