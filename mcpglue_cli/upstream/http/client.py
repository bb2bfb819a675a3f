"""The HTTP client under the SDK's transports. It sees the statuses and errors that they hide."""

import asyncio
import json
import re
from contextlib import aclosing, suppress
from contextvars import ContextVar
from typing import Any

import httpx2
from mcp.client.oauth import OAuthError, OAuthUnavailableError
from mcp.shared.exceptions import SessionNotFoundError

from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.declarations.values import is_loopback
from mcpglue_cli.protocol import jsonrpc
from mcpglue_cli.protocol.framing import parse
from mcpglue_cli.upstream.contract import CallFailed, ConnectionFailed
from mcpglue_cli.upstream.http import failures
from mcpglue_cli.upstream.transport import Receiver

PROBE_SECONDS = 1.5
# The SDK carries the sender's context to the HTTP request, and back with whatever it brings.
current_request: ContextVar[int | None] = ContextVar("current_request", default=None)

_LIMITS = httpx2.Limits(max_connections=None, max_keepalive_connections=20, keepalive_expiry=4)
_EVENTS = "text/event-stream"
_SESSION = re.compile(r"\bsession(?:id)?\b", re.IGNORECASE)
_USES = ("tools/call", "prompts/get", "resources/read")


class ReportingClient(httpx2.AsyncClient):
    """Settles every POST that does not open a stream itself, and tells the SDK it was accepted."""

    def __init__(self, spec: ServerSpec, receiver: Receiver, auth: httpx2.Auth | None) -> None:
        self._spec, self._receiver = spec, receiver
        self._has_streamed = False
        headers = httpx2.Headers({"User-Agent": "{name}/{version}".format(**jsonrpc.IDENTITY)})
        headers.update(
            {name.encode(): text.strip().encode() for name, text in spec.headers.items()}
        )
        is_local = is_loopback(httpx2.URL(spec.url).host)
        super().__init__(
            auth=auth,
            headers=headers,
            timeout=httpx2.Timeout(None, connect=10),
            limits=_LIMITS,
            # Proxy variables are ignored when a transport is given.
            transport=httpx2.AsyncHTTPTransport(limits=_LIMITS) if is_local else None,
        )

    async def probe(self, seconds: float) -> bool:
        """Whether anything answers a HEAD that has no credentials and no query."""
        url = httpx2.URL(self._spec.url).copy_with(userinfo=b"", query=None, fragment=None)
        request = httpx2.Request("HEAD", url, headers={"Connection": "close"})
        with suppress(httpx2.HTTPError, TimeoutError):
            async with asyncio.timeout(seconds):
                await (await super().send(request, stream=True, auth=None)).aclose()
                return True
        return False

    async def report_break(self, id: int | None, failure: ConnectionFailed) -> None:
        """One broken exchange ends the connection only if the server is gone."""
        if failure.permanent or not await self.probe(PROBE_SECONDS):
            self._receiver.lose(failure)
        elif id is not None:
            self._receiver.fail(id, CallFailed(failure.diagnostic))

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        """Send one of the SDK's requests, and report what its response means."""
        if request.method == "POST":
            return await self._post(request, options)
        if request.method == "GET" and self._spec.transport == "sse":
            return await self._open_session_stream(request, options)
        if request.method == "GET" and current_request.get() is None:
            return await self._open_notification_stream(request, options)
        return await super().send(request, **options)

    async def _post(self, request: httpx2.Request, options: dict[str, Any]) -> httpx2.Response:
        id = current_request.get()
        try:
            response = await super().send(request, **options)
            streams = response.is_success and _media_type(response) == _EVENTS
            if streams or _stays_in_origin(response):
                return response
            body = await self._read(response)
            self._deliver(id, response, body)
            # The SDK takes the session's id from the answer to `initialize`.
            if response.status_code == 200 and "mcp-session-id" in response.headers:
                kept = {"mcp-session-id": response.headers["mcp-session-id"]}
                return httpx2.Response(200, headers=kept, request=request)
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            self._receiver.lose(failures.failure_from(self._spec, error))
        except (httpx2.HTTPError, OAuthError) as error:
            await self._report_error(id, request, error)
        except SessionNotFoundError:  # With a login, the SDK sees the 404 before we do.
            self._receiver.lose(failures.session_expired(self._spec))
        except ConnectionFailed as failure:
            self._receiver.lose(failure)
        except CallFailed as error:
            if id is not None:
                self._receiver.fail(id, error)
        return httpx2.Response(202, request=request)

    async def _report_error(
        self, id: int | None, request: httpx2.Request, error: Exception
    ) -> None:
        """A tool that needs a further scope does not take the server's other tools with it."""
        failure = failures.failure_from(self._spec, error)
        if failures.lacks_scope(error) and json.loads(request.content).get("method") in _USES:
            self._receiver.fail(id, CallFailed(failure.diagnostic))
        else:
            await self.report_break(id, failure)

    def _deliver(self, id: int | None, response: httpx2.Response, body: str) -> None:
        """Deliver a response that is not a stream, or raise what its status means."""
        status, is_legacy_sse = response.status_code, self._spec.transport == "sse"
        in_session = is_legacy_sse or "mcp-session-id" in response.request.headers
        answer = parse(body)
        if in_session and (status == 404 or (status == 400 and _blames_session(answer, body))):
            raise failures.session_expired(self._spec)
        if isinstance(answer, dict) and "method" not in answer and status not in (401, 403, 429):
            if id is not None:
                self._receiver.receive({**answer, "id": id})
        elif not response.is_success:
            raise failures.status_error(self._spec, status)
        elif not is_legacy_sse:
            raise failures.not_mcp(self._spec, _media_type(response) or "nothing")

    async def _read(self, response: httpx2.Response) -> str:
        body = bytearray()
        async with aclosing(response):
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > jsonrpc.MAX_MESSAGE_BYTES:
                    raise failures.too_large(self._spec)
        return body.decode(errors="replace")

    async def _open_session_stream(
        self, request: httpx2.Request, options: dict[str, Any]
    ) -> httpx2.Response:
        response = await super().send(request, **options)
        if _stays_in_origin(response) or (response.is_success and _media_type(response) == _EVENTS):
            return response
        await response.aclose()
        if response.is_success:
            raise failures.not_mcp(self._spec, _media_type(response) or "nothing")
        raise failures.status_error(self._spec, response.status_code)

    async def _open_notification_stream(
        self, request: httpx2.Request, options: dict[str, Any]
    ) -> httpx2.Response:
        """The SDK gives up after two failures, and list changes would stop without a word."""
        pause = 0.5
        while True:
            with suppress(httpx2.TransportError, OAuthUnavailableError):
                response = await super().send(request, **options)
                if not (self._has_streamed and response.is_server_error):
                    break
                await response.aclose()
            await asyncio.sleep(pause := min(2 * pause, 30))
        # A server that has no such stream may answer 404 from the start.
        if self._has_streamed and response.status_code in (400, 404):
            self._receiver.lose(failures.session_expired(self._spec))
        self._has_streamed |= response.is_success
        return response


def _blames_session(answer: object, body: str) -> bool:
    """The protocol asks for 404, but servers made from the TypeScript examples send 400."""
    error = jsonrpc.table(answer, "error") if isinstance(answer, dict) else {}
    return error.get("code") != jsonrpc.INVALID_PARAMS and bool(_SESSION.search(body))


def _media_type(response: httpx2.Response) -> str:
    return str(response.headers.get("content-type", "")).partition(";")[0].strip().lower()


def _stays_in_origin(response: httpx2.Response) -> bool:
    """Whether this is a redirect that the SDK will follow."""
    sent, onward = response.request, response.next_request
    return (
        onward is not None
        and (onward.method, onward.url.netloc) == (sent.method, sent.url.netloc)
        and onward.url.scheme in (sent.url.scheme, "https")
    )
