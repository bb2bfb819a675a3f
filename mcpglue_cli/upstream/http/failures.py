"""Say what an HTTP failure means. No message holds the URL, any part of which may be secret."""

import re
import shlex
import socket
import ssl
from collections.abc import Iterable, Iterator
from http import HTTPStatus
from math import ceil

import httpx2
from mcp.client.oauth import (
    AuthorizationRequiredError,
    Challenge,
    OAuthError,
    OAuthUnavailableError,
)

from mcpglue_cli.declarations.names import server_id
from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.diagnostics.codes import connecting as codes
from mcpglue_cli.diagnostics.masking import printable, redact
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.processes.platforms import output
from mcpglue_cli.protocol.framing import parse
from mcpglue_cli.protocol.jsonrpc import (
    INVALID_PARAMS,
    SESSION_HEADER,
    Json,
    table,
)
from mcpglue_cli.upstream.contract import CallFailed, ConnectionFailed
from mcpglue_cli.upstream.http.network import UnusableVariable
from mcpglue_cli.upstream.transport import diagnose

_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_CHECK_URL = "Check the entry's URL, and whether its type should be http or sse."
_SESSION = re.compile(r"\bsession(?:id)?\b", re.IGNORECASE)
_WORDS_WIDTH = 200


class BadStatus(Exception):
    """A response whose status is not a success. Its body may hold secrets."""

    def __init__(self, response: httpx2.Response, body: str) -> None:
        super().__init__(response.status_code)
        self.status, self.body = response.status_code, body
        self.challenge = Challenge.from_response(response, "")
        self._had_session = SESSION_HEADER in response.request.headers
        frame = parse(body)
        is_response = isinstance(frame, dict) and "method" not in frame
        self._response = frame if isinstance(frame, dict) and is_response else {}
        value = frame if isinstance(frame, dict) else frame.value
        self.fields: Json = value if isinstance(value, dict) else {}

    @property
    def answer(self) -> Json:
        """The JSON-RPC response in the body, unless the status says more than it does."""
        return {} if self.status in (401, 403, 429) else self._response

    @property
    def error_code(self) -> object:
        """The code of the JSON-RPC error in the body, if it has one."""
        return table(self._response, "error").get("code")

    @property
    def is_transient(self) -> bool:
        """Whether the same request may succeed later."""
        return self.status in (408, 429) or (self.status >= 500 and self.status != 501)

    def blames_session(self, is_legacy_sse: bool) -> bool:
        """The protocol asks for 404, but servers made from the TypeScript examples send 400."""
        if not (is_legacy_sse or self._had_session):
            return False
        if self.status == 400:
            return self.error_code != INVALID_PARAMS and bool(_SESSION.search(self.body))
        return self.status == 404


def status_error(
    spec: ServerSpec, refusal: BadStatus, hold: float
) -> ConnectionFailed | CallFailed:
    """What an HTTP status means. Only 401 and 403 can end the connection."""
    status = refusal.status
    message = f"the server answered HTTP {status} {_PHRASES.get(status, '')}".rstrip()
    if refusal.challenge and refusal.challenge.insufficient_scope:
        return _scope_required(spec, refusal.challenge)
    if status in (401, 403):
        words = _own_words(spec, refusal)
        return _auth_required(spec, f"{message}: {words}" if words else message)
    remedy = "Check the entry's URL." if spec.sse_fallback else _CHECK_URL
    if refusal.is_transient:
        remedy = f"Try again in {ceil(hold)} s, as it asks." if hold else "Try again later."
    elif 300 <= status < 400:
        remedy = "Declare the URL that it redirects to, if that is the server you mean."
    return CallFailed(diagnose(spec, codes.HTTP_ERROR, message, remedy))


def held(spec: ServerSpec, seconds: float) -> CallFailed:
    """A request was not sent, because of an earlier `Retry-After`."""
    message = f"the server asked for a pause, which lasts {ceil(seconds)} s more"
    return CallFailed(
        diagnose(spec, codes.HTTP_ERROR, message, "Nothing was sent. Try again then.")
    )


def backlog(spec: ServerSpec, limit: int) -> CallFailed:
    """A message was not sent, because too much is waiting for the server already."""
    message = f"the server has yet to take {limit >> 20} MiB of earlier messages"
    remedy = "This one was not sent. Try again once it has caught up."
    return CallFailed(diagnose(spec, codes.SERVER_BUSY, message, remedy))


def redirect_loop(spec: ServerSpec, status: int) -> CallFailed:
    """The redirects lead nowhere."""
    message = f"the server redirects too many times (HTTP {status})"
    return CallFailed(diagnose(spec, codes.HTTP_ERROR, message, "Check the entry's URL."))


def not_mcp(spec: ServerSpec, what: str) -> CallFailed:
    """The URL answered, but with something else."""
    message = f"the server answered with {what}, not with MCP"
    return CallFailed(diagnose(spec, codes.HTTP_ERROR, message, _CHECK_URL))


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
    if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in causes):
        remedy = (
            "If you trust its issuer, set NODE_EXTRA_CA_CERTS to a PEM file of that certificate "
            "authority. SSL_CERT_FILE replaces the system's authorities instead."
        )
    message = f"the server could not be reached: {reason}"
    return ConnectionFailed(diagnose(spec, codes.NETWORK_ERROR, message, remedy))


def lacks_scope(error: BaseException | None) -> bool:
    """Whether the server wants a scope that the login or the declared token does not have."""
    if isinstance(error, BadStatus):
        return error.challenge is not None and error.challenge.insufficient_scope
    return isinstance(error, AuthorizationRequiredError) and error.reason == "insufficient_scope"


def is_forbidden(error: BaseException | None) -> bool:
    """Whether the server took the credential, but does not allow it this request."""
    return lacks_scope(error) or (isinstance(error, BadStatus) and error.status == 403)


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
        return _scope_required(spec, error.challenge)
    if error.reason == "no_tokens":
        return _auth_required(spec, "you have logged out")
    return _auth_required(spec, f"the login no longer works: {oauth_text(error)}")


def _scope_required(spec: ServerSpec, challenge: Challenge | None) -> ConnectionFailed:
    scopes = [spec.redact(scope)[:200] for scope in challenge.scopes[:20]] if challenge else []
    options = [word for scope in scopes for word in ("--scope", scope)]
    message = "the server asks for a scope that the credential lacks"
    return _auth_required(spec, f"{message}: {' '.join(scopes)}" if scopes else message, *options)


def _own_words(spec: ServerSpec, refusal: BadStatus) -> str:
    """The reason that the server gives, on one line and masked. A page of HTML gives none."""
    fields, challenge = refusal.fields, refusal.challenge
    places = (
        challenge and challenge.params.get("error_description"),
        table(fields, "error").get("message"),
        *map(fields.get, ("error_description", "message", "detail", "error")),
        not fields and not refusal.body.lstrip().startswith("<") and refusal.body,
    )
    words = next((text for text in places if text and isinstance(text, str)), "")
    # A refusal often quotes the credential, however short or innocently named it is.
    sent = [word for value in spec.headers.values() for word in value.split()[-1:] if len(word) > 3]
    masked = redact(words[: 64 * _WORDS_WIDTH], (*spec.known_secrets, *sent))
    return " ".join(masked.split())[:_WORDS_WIDTH]


def _auth_required(spec: ServerSpec, message: str, *options: str) -> ConnectionFailed:
    name = spec.name if spec.name.isprintable() else server_id(spec.name)
    words = ["mcpglue", "login", "--server", name, *options, "-C", str(spec.cwd)]
    remedy = f"Run: {shlex.join(words)}"
    if named := [name for name in spec.headers if name.lower() == "authorization"]:
        remedy = f"Check the credential in the entry's Authorization header{_fed_by(spec, named)}."
    elif spec.headers:
        check = f"Check the credential in the entry's headers{_fed_by(spec, spec.headers)}"
        remedy = f"{check}. If it uses OAuth: {shlex.join(words)}"
    return ConnectionFailed(diagnose(spec, codes.AUTH_REQUIRED, message, remedy), permanent=True)


def _fed_by(spec: ServerSpec, headers: Iterable[str]) -> str:
    names = dict.fromkeys(name for each in headers for name in spec.header_sources.get(each, ()))
    return f", which comes from {printable(', '.join(names))}" if names else ""


def _causes(error: BaseException | None, depth: int = 0) -> Iterator[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        for member in error.exceptions:
            yield from _causes(member, depth + 1)
    elif error is not None and depth < 12:
        yield error
        yield from _causes(error.__cause__ or error.__context__, depth + 1)


def _reason(error: BaseException) -> str | None:
    """Never the exception's own text, which can quote a header."""
    if isinstance(error, UnusableVariable):
        return str(error)
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate was not accepted ({error.verify_message})"
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({error.reason})"
    if isinstance(error, socket.gaierror):
        return "its host name does not resolve"
    if isinstance(error, OSError) and error.errno:
        return output.cause_of(error).lower()
    if isinstance(error, httpx2.TimeoutException):
        return "the connection timed out"
    if isinstance(error, httpx2.RemoteProtocolError):
        return "it broke off, or does not speak HTTP"
    if isinstance(error, httpx2.ProxyError | ImportError):
        return "the proxy could not be used"
    return None
