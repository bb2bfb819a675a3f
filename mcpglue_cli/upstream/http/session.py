"""What Streamable HTTP and legacy SSE put on the wire: POSTs, event streams and the session."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass

import httpx2
from mcp.client.oauth import OAuthError, OAuthUnavailableError

from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.protocol import jsonrpc
from mcpglue_cli.protocol.framing import NonMessage, Oversized, parse
from mcpglue_cli.protocol.jsonrpc import Json
from mcpglue_cli.upstream.channel import ChangeChannel
from mcpglue_cli.upstream.contract import CallFailed, ConnectionFailed
from mcpglue_cli.upstream.http import failures
from mcpglue_cli.upstream.http.client import EVENTS, HttpClient, is_same_origin, media_type
from mcpglue_cli.upstream.http.failures import BadStatus
from mcpglue_cli.upstream.transport import too_large

RESUME_ATTEMPTS = 3
RESUME_SECONDS, LONGEST_RETRY_SECONDS = 0.5, 60.0
# Some servers send on a resumed stream only what they had stored by then. So it is resumed anew
# after this long, and then after twice as long each time.
RESUME_AGAIN_SECONDS = 1.0
REMEMBERED_EVENTS = 1024
FALLBACK_SECONDS = 5.0
_POST_HEADERS = {"Accept": f"application/json, {EVENTS}", "Content-Type": "application/json"}
_MODERN_ERRORS = (jsonrpc.HEADER_MISMATCH, jsonrpc.MISSING_CAPABILITY, jsonrpc.UNSUPPORTED_REVISION)


@dataclass(eq=False)
class Post:
    """One message on its way to the server, and how far it has come."""

    method: str | None
    # Only a request has one.
    id: int | None
    body: bytes
    # The headers of 2026-07-28, which take the session's place.
    routing: dict[str, str] | None
    # The server has begun to answer, so it is too late to withhold it.
    is_accepted: bool = False
    # It was answered or cancelled, so its stream is not resumed.
    is_settled: bool = False


@dataclass
class _Position:
    """Where to resume a stream, and how long the server wants us to wait first."""

    event_id: str = ""
    retry_seconds: float = 0.0
    is_resumed: bool = False

    @property
    def headers(self) -> dict[str, str]:
        return {"Last-Event-ID": self.event_id} if self.event_id else {}


class HttpSession:
    """Moves messages, and raises whatever goes wrong. The transport decides what that costs."""

    def __init__(
        self,
        spec: ServerSpec,
        client: HttpClient,
        revision: Callable[[], str],
        deliver: Callable[[Json, int | None], None],
    ) -> None:
        self._spec, self._client, self._revision, self._deliver = spec, client, revision, deliver
        self._id: str | None = None
        # Under legacy SSE: the URL for POSTs, and the one stream that brings every answer.
        self._endpoint: str | None = None
        self._stream: AsyncIterator[httpx2.ServerSentEvent] | None = None
        # Hashes of the latest events, since a resumed stream may repeat those of other streams.
        self._seen: deque[int] = deque(maxlen=REMEMBERED_EVENTS)

    @property
    def is_legacy_sse(self) -> bool:
        """Whether `open_legacy_sse` has succeeded."""
        return self._endpoint is not None

    async def open_legacy_sse(self) -> None:
        """Open the stream, and read it as far as the URL for POSTs."""
        response = await self._client.open_events({})
        try:
            self._stream = self._client.events(response)
            async for event in self._stream:
                if event.event == "endpoint":
                    endpoint = response.url.join(event.data.strip())
                    if not is_same_origin(response.url, endpoint):
                        raise failures.not_mcp(self._spec, "an endpoint on another origin")
                    self._endpoint = str(endpoint)
                    return
            raise failures.stream_ended(self._spec)
        finally:
            if not self.is_legacy_sse:
                await response.aclose()

    async def falls_back(self, refusal: BadStatus) -> bool:
        """After a refused `initialize`: try legacy SSE, if the entry's own client would."""
        is_modern = refusal.error_code in _MODERN_ERRORS
        if self._spec.sse_fallback and refusal.status in (400, 404, 405) and not is_modern:
            with suppress(BadStatus, CallFailed, ConnectionFailed, httpx2.HTTPError, TimeoutError):
                async with asyncio.timeout(FALLBACK_SECONDS):
                    await self.open_legacy_sse()
        return self.is_legacy_sse

    async def follow_legacy_sse(self) -> None:
        """Deliver the stream's messages until it ends, and the session with it."""
        assert self._stream
        with suppress(httpx2.HTTPError):
            async for event in self._stream:
                self._take(event, None)

    async def post(self, post: Post) -> httpx2.Response:
        """Send a message, once. Pass the response to `read_answer`."""
        headers = _POST_HEADERS | (post.routing or self._headers())
        url = self._endpoint or self._spec.url
        response = await self._client.open("POST", url, headers, post.body)
        if post.method == "initialize":
            self._id = response.headers.get(jsonrpc.SESSION_HEADER)
        post.is_accepted = True
        return response

    async def read_answer(self, post: Post, response: httpx2.Response) -> None:
        """Deliver what a POST brings. A stream that breaks is resumed, if its events have ids."""
        if post.id is None or (self.is_legacy_sse and media_type(response) == EVENTS):
            await (response.aclose() if media_type(response) == EVENTS else self._skip(response))
        elif media_type(response) == EVENTS:
            await self._follow_call(post, response)
        else:
            for message in self._messages(await self._client.read(response)):
                is_answer = "method" not in message
                self._deliver({**message, "id": post.id} if is_answer else message, post.id)
            if not (post.is_settled or self.is_legacy_sse):
                raise failures.not_mcp(self._spec, media_type(response) or "nothing")

    async def listen(self, channel: ChangeChannel) -> None:
        """Keep the GET stream open. Returns if the server offers none."""
        position = _Position()
        while True:
            try:
                response = await self._client.open_events(self._headers() | position.headers)
            except BadStatus as refusal:
                is_busy = refusal.status in (409, 429)
                channel.is_offered |= is_busy
                if position.event_id and refusal.status in (400, 404, 409, 410):
                    position.event_id = ""  # It may be only the event that is forgotten.
                elif channel.is_offered and self._ends_session(refusal):
                    raise
                elif not (is_busy or refusal.is_transient or self._is_blocked(refusal, channel)):
                    return
            except (httpx2.HTTPError, OAuthUnavailableError):
                pass
            except (CallFailed, OAuthError):
                if not channel.is_offered:
                    return
            else:
                channel.opened()
                if await self._is_polled(response, position):
                    channel.paused()
                    await asyncio.sleep(position.retry_seconds)
                    continue
            await asyncio.sleep(max(channel.ended(), position.retry_seconds, self._client.hold))

    async def delete(self) -> None:
        """Tell the server that the session is over, if there is one."""
        if self._id and not self._client.hold:
            with suppress(BadStatus, CallFailed, httpx2.HTTPError, OAuthError):
                await (await self._client.open("DELETE", self._spec.url, self._headers())).aclose()

    def _headers(self) -> dict[str, str]:
        known = {jsonrpc.REVISION_HEADER: self._revision(), jsonrpc.SESSION_HEADER: self._id}
        return {name: value for name, value in known.items() if value}

    def _ends_session(self, refusal: BadStatus) -> bool:
        return refusal.status == 401 or (self._id is not None and refusal.status in (400, 404))

    @staticmethod
    def _is_blocked(refusal: BadStatus, channel: ChangeChannel) -> bool:
        """Only 405 withdraws a stream that was offered. A proxy may say anything meanwhile."""
        return channel.is_offered and refusal.status != 405

    async def _is_polled(self, response: httpx2.Response, position: _Position) -> bool:
        """Follow the GET stream. True if the server ended it, saying when and where to resume."""
        try:
            is_whole = await self._follow(response, position, None)
        except CallFailed:  # Resuming would bring the oversized event again.
            position.event_id = ""
            return False
        return is_whole and bool(position.event_id and position.retry_seconds)

    async def _skip(self, response: httpx2.Response) -> None:
        """Reading to the end lets the socket be used again."""
        with suppress(httpx2.HTTPError):
            await self._client.read(response)

    async def _follow_call(self, post: Post, response: httpx2.Response) -> None:
        position = _Position()
        await self._follow(response, position, post.id)
        attempts, patience, position.is_resumed = 0, RESUME_AGAIN_SECONDS, True
        while not post.is_settled:
            if post.routing or not position.event_id or attempts == RESUME_ATTEMPTS:
                raise httpx2.RemoteProtocolError("the stream ended before the answer")
            pause = position.retry_seconds or RESUME_SECONDS * 2**attempts
            await asyncio.sleep(max(pause, self._client.hold))
            attempts += 1
            try:
                resumed = await self._client.open_events(self._headers() | position.headers)
                attempts = 0
                async with asyncio.timeout(patience):
                    await self._follow(resumed, position, post.id)
            except TimeoutError:
                patience *= 2
            except BadStatus as refusal:
                if refusal.status == 409:  # The server has yet to notice that the last one ended.
                    attempts = min(attempts, RESUME_ATTEMPTS - 1)
            except httpx2.HTTPError:
                pass

    async def _follow(
        self, response: httpx2.Response, position: _Position, during: int | None
    ) -> bool:
        """Deliver a stream's messages until it ends. False if it broke off."""
        with suppress(httpx2.HTTPError):
            async with aclosing(response):
                async for event in self._client.events(response):
                    if event.id and event.id.isascii() and event.id.isprintable():
                        position.event_id = event.id.strip()
                    if event.retry is not None:
                        milliseconds = min(max(event.retry, 100), 1000 * LONGEST_RETRY_SECONDS)
                        position.retry_seconds = milliseconds / 1000
                    if self._is_new(event, position):
                        self._take(event, during)
                    await asyncio.sleep(0)  # A flood of events must not hold up other servers.
            return True
        return False

    def _is_new(self, event: httpx2.ServerSentEvent, position: _Position) -> bool:
        if event.id:
            mark = hash((event.id, event.data))
            if position.is_resumed and mark in self._seen:
                return False
            self._seen.append(mark)
        return True

    def _take(self, event: httpx2.ServerSentEvent, during: int | None) -> None:
        if event.event == "message":
            for message in self._messages(event.data):
                is_unnamed = "method" not in message and message.get("id") is None
                self._deliver({**message, "id": during} if is_unnamed else message, during)

    def _messages(self, text: str) -> list[Json]:
        frame = parse(text)
        if isinstance(frame, Oversized):
            raise too_large(self._spec, frame.reason)
        if not isinstance(frame, NonMessage):
            return [frame]
        # A response without a result still settles its call, which would otherwise hang.
        value = frame.value
        if isinstance(value, dict) and value.keys() == {"jsonrpc", "id"}:
            return [value]
        return frame.batch()
