"""One HTTP request to a server: its credentials, redirects, `Retry-After` and events."""

import logging
import math
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import aclosing, suppress
from email.utils import parsedate_to_datetime

import httpx2
from mcp.shared._httpx_utils import SERVER_URL_EXTENSION
from mcp.shared.exceptions import SessionNotFoundError

from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.protocol import jsonrpc
from mcpglue_cli.upstream.http import failures
from mcpglue_cli.upstream.http.failures import BadStatus
from mcpglue_cli.upstream.http.network import Routes
from mcpglue_cli.upstream.transport import too_large

EVENTS = "text/event-stream"
MAX_REDIRECTS = 5
LONGEST_HOLD_SECONDS = 3600.0

# These log URLs, messages and tracebacks, any of which can hold a secret.
for _name in ("mcp", "httpx2", "httpcore2"):
    logging.getLogger(_name).addHandler(logging.NullHandler())
    logging.getLogger(_name).propagate = False


class HttpClient:
    """Sends requests with a server's declared headers or its login. It retries nothing."""

    def __init__(
        self, spec: ServerSpec, auth: httpx2.Auth | None, on_hold: Callable[[float], None] | None
    ) -> None:
        self._spec, self._on_hold = spec, on_hold
        self._held_until = 0.0
        headers = httpx2.Headers({"User-Agent": "{name}/{version}".format(**jsonrpc.IDENTITY)})
        headers.update(
            {name.encode(): text.strip().encode() for name, text in spec.headers.items()}
        )
        self._client = httpx2.AsyncClient(
            auth=auth,
            headers=headers,
            timeout=httpx2.Timeout(None, connect=10),
            transport=Routes(),
        )

    @property
    def hold(self) -> float:
        """How much longer the server has asked to be left alone, in seconds."""
        return max(self._held_until - time.monotonic(), 0)

    async def open(
        self, verb: str, url: str, headers: Mapping[str, str], body: bytes | None = None
    ) -> httpx2.Response:
        """A successful response, unread, which the caller must close. Raises `BadStatus`."""
        # The login checks that it is used for its own server, whatever a redirect makes of it.
        extensions = {SERVER_URL_EXTENSION: self._spec.url}
        request = self._client.build_request(
            verb, url, headers=headers, content=body, extensions=extensions
        )
        visited = {request.url}
        while True:
            try:
                response = await self._client.send(request, stream=True)
            except SessionNotFoundError:  # With a login, the SDK sees the 404 before we do.
                raise BadStatus(httpx2.Response(404, request=request), "") from None
            if response.is_success:
                return response
            self._note_hold(response)
            text, onward = await self.read(response), response.next_request
            if not (onward and onward.method == verb and is_same_origin(request.url, onward.url)):
                raise BadStatus(response, text)
            if onward.url in visited or len(visited) > MAX_REDIRECTS:
                raise failures.redirect_loop(self._spec, response.status_code)
            visited.add(onward.url)
            request = onward

    async def open_events(self, headers: Mapping[str, str]) -> httpx2.Response:
        """GET the server's URL as a stream of events. Raises `CallFailed` if it is none."""
        response = await self.open("GET", self._spec.url, {**headers, "Accept": EVENTS})
        if media_type(response) != EVENTS:
            await response.aclose()
            raise failures.not_mcp(self._spec, media_type(response) or "nothing")
        return response

    async def read(self, response: httpx2.Response) -> str:
        """The whole body. Raises `CallFailed` past the limit of a message."""
        body = bytearray()
        async with aclosing(response):
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > jsonrpc.MAX_MESSAGE_BYTES:
                    raise too_large(self._spec)
        return body.decode("utf-8-sig", errors="replace")

    async def events(self, response: httpx2.Response) -> AsyncIterator[httpx2.ServerSentEvent]:
        """The events of a stream. Raises `CallFailed` at one past the limit of a message."""
        response.encoding = "utf-8-sig"
        try:
            async for event in httpx2.EventSource(response, jsonrpc.MAX_MESSAGE_BYTES):
                yield event
        except httpx2.SSEError:
            raise too_large(self._spec) from None

    async def close(self) -> None:
        """Close every socket."""
        await self._client.aclose()

    def _note_hold(self, response: httpx2.Response) -> None:
        seconds = _retry_after(response) if response.status_code in (429, 503) else 0
        if seconds > self.hold:
            self._held_until = time.monotonic() + seconds
            if self._on_hold:
                self._on_hold(seconds)


def media_type(response: httpx2.Response) -> str:
    """The `Content-Type` without its parameters."""
    return str(response.headers.get("content-type", "")).partition(";")[0].strip().lower()


def is_same_origin(url: httpx2.URL, onward: httpx2.URL) -> bool:
    """Whether credentials for one URL may go to the other. A step up to HTTPS counts as same."""
    return onward.netloc == url.netloc and onward.scheme in (url.scheme, "https")


def _retry_after(response: httpx2.Response) -> float:
    """The header is a number of seconds or a date."""
    text, seconds = response.headers.get("retry-after", ""), 0.0
    try:
        seconds = float(text)
    except ValueError:
        with suppress(ValueError, OverflowError):
            seconds = parsedate_to_datetime(text).timestamp() - time.time()
    return 0 if math.isnan(seconds) else min(seconds, LONGEST_HOLD_SECONDS)
