"""Say what an HTTP failure means. No message holds the URL, any part of which may be secret."""

import os
import shlex
import socket
import ssl
from collections.abc import Iterator
from http import HTTPStatus

import httpx2
from mcp.client.oauth import AuthorizationRequiredError, OAuthError, OAuthUnavailableError

from mcpglue_cli.declarations.names import server_id
from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.diagnostics.codes import connecting as codes
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.protocol.jsonrpc import MAX_MESSAGE_BYTES, Json, table
from mcpglue_cli.upstream.contract import CallFailed, ConnectionFailed
from mcpglue_cli.upstream.transport import diagnose

_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_CHECK_URL = "Check the entry's URL, and whether its type should be http or sse."


def status_error(spec: ServerSpec, status: int) -> ConnectionFailed | CallFailed:
    """What an HTTP status means. Only 401 and 403 end the connection."""
    message = f"the server answered HTTP {status} {_PHRASES.get(status, '')}".rstrip()
    if status in (401, 403):
        return _auth_required(spec, message)
    remedy = "Try again later." if status == 429 or status >= 500 else _CHECK_URL
    if 300 <= status < 400:
        remedy = "Declare the URL that it redirects to, if that is the server you mean."
    return CallFailed(diagnose(spec, codes.HTTP_ERROR, message, remedy))


def not_mcp(spec: ServerSpec, what: str) -> CallFailed:
    """The URL answered, but with something else."""
    message = f"the server answered with {what}, not with MCP"
    return CallFailed(diagnose(spec, codes.HTTP_ERROR, message, _CHECK_URL))


def too_large(spec: ServerSpec) -> CallFailed:
    """A response was over the size limit."""
    message = f"the server sent a message over {MAX_MESSAGE_BYTES >> 20} MiB"
    return CallFailed(
        diagnose(spec, codes.MESSAGE_TOO_LARGE, message, "Ask it for less at a time.")
    )


def session_expired(spec: ServerSpec) -> ConnectionFailed:
    """The server no longer knows our session id."""
    message = "the server has forgotten the session"
    return ConnectionFailed(
        diagnose(spec, codes.SESSION_EXPIRED, message, "Call again once it is back.")
    )


def stream_ended(spec: ServerSpec) -> ConnectionFailed:
    """The server closed its stream of events."""
    message, remedy = "the server closed the connection", "Check that it is still running."
    return ConnectionFailed(diagnose(spec, codes.CONNECTION_LOST, message, remedy))


def untyped_sdk_failure(spec: ServerSpec, response: Json) -> CallFailed | None:
    """Recognise the two errors that the SDK marks with nothing but their text."""
    text = table(response, "error").get("message", "")
    if text.startswith("SSE stream failed"):
        return too_large(spec)
    if text.startswith("Failed to parse SSE message"):
        return not_mcp(spec, "an unreadable event")
    return None


def failure_from(spec: ServerSpec, error: BaseException) -> ConnectionFailed:
    """Explain an exception of the SDK or the HTTP library by the types of its causes."""
    causes = list(_causes(error))
    for cause in causes:
        if isinstance(cause, ConnectionFailed | CallFailed):
            return (
                cause if isinstance(cause, ConnectionFailed) else ConnectionFailed(cause.diagnostic)
            )
        if isinstance(cause, OAuthError):
            return _oauth_failure(spec, cause)
        if isinstance(cause, httpx2.LocalProtocolError | httpx2.InvalidURL):
            message, remedy = "the URL or a header is not valid in HTTP", "Correct the entry."
            return ConnectionFailed(
                diagnose(spec, codes.NETWORK_ERROR, message, remedy), permanent=True
            )
    reason = next(filter(None, map(_reason, causes)), type(causes[0]).__name__)
    remedy = "Check that it is running, the entry's URL, and the proxy and certificate variables."
    message = f"the server could not be reached: {reason}"
    return ConnectionFailed(diagnose(spec, codes.NETWORK_ERROR, message, remedy))


def lacks_scope(error: BaseException) -> bool:
    """Whether the server wants a scope that the login does not have."""
    return isinstance(error, AuthorizationRequiredError) and error.reason == "insufficient_scope"


def oauth_text(error: OAuthError) -> str:
    """The SDK's first sentence, since the rest is advice to programmers, and what lies under it."""
    sentence = str(error).partition(". ")[0]
    text = sentence[:1].lower() + sentence[1:]
    if reason := next(filter(None, map(_reason, _causes(error.__cause__))), None):
        text += f": {reason}"
    return f"{text} ({error.description})" if error.description else text


def _oauth_failure(spec: ServerSpec, error: OAuthError) -> ConnectionFailed:
    if isinstance(error.__cause__, Refusal):  # From the file of the login.
        return ConnectionFailed(error.__cause__.diagnostics[0], permanent=True)
    if isinstance(error, OAuthUnavailableError):
        message = f"the login could not be refreshed: {oauth_text(error)}"
        return ConnectionFailed(
            diagnose(spec, codes.NETWORK_ERROR, message, "It is kept. Try again later.")
        )
    if isinstance(error, AuthorizationRequiredError) and lacks_scope(error):
        scopes = error.challenge.scopes[:20] if error.challenge else ()
        options = [word for scope in scopes for word in ("--scope", spec.redact(scope[:200]))]
        return _auth_required(spec, "the server asks for a scope that the login lacks", *options)
    if error.reason == "no_tokens":
        return _auth_required(spec, "you have logged out")
    return _auth_required(spec, f"the login no longer works: {oauth_text(error)}")


def _auth_required(spec: ServerSpec, message: str, *options: str) -> ConnectionFailed:
    name = spec.name if spec.name.isprintable() else server_id(spec.name)
    words = ["mcpglue", "login", "--server", name, *options, "-C", str(spec.cwd)]
    remedy = f"Run: {shlex.join(words)}"
    if any(name.lower() == "authorization" for name in spec.headers):
        remedy = "Check the credential in the entry's Authorization header."
    elif spec.headers:
        remedy = f"Check the credential in the entry's headers. If it uses OAuth: {remedy[5:]}"
    return ConnectionFailed(diagnose(spec, codes.AUTH_REQUIRED, message, remedy), permanent=True)


def _causes(error: BaseException | None, depth: int = 0) -> Iterator[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        for member in error.exceptions:
            yield from _causes(member, depth + 1)
    elif error is not None and depth < 12:
        yield error
        yield from _causes(error.__cause__ or error.__context__, depth + 1)


def _reason(error: BaseException) -> str | None:
    """Never the exception's own text, which can quote a header."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate was not accepted ({error.verify_message})"
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({error.reason})"
    if isinstance(error, socket.gaierror):
        return "its host name does not resolve"
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno).lower()
    if isinstance(error, httpx2.TimeoutException):
        return "the connection timed out"
    if isinstance(error, httpx2.RemoteProtocolError):
        return "it broke off, or does not speak HTTP"
    if isinstance(error, httpx2.ProxyError | ImportError):
        return "the proxy could not be used"
    return None
