"""Serve Streamable HTTP in both eras, at /mcp.

This sits directly on uvicorn. The SDK's session manager serves only its typed server, which
would be a second way to route each request, and loading it takes nearly 70 MB.
"""

import secrets
import socket
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import uvicorn

from mcpglue_cli.gateway.frontend import http_headers
from mcpglue_cli.gateway.frontend.client import Client
from mcpglue_cli.gateway.frontend.endpoint import Endpoint, invalid_message_response
from mcpglue_cli.gateway.frontend.http_access import access_denial, cors_headers
from mcpglue_cli.gateway.frontend.http_buffers import Buffers
from mcpglue_cli.gateway.frontend.http_connection import HttpConnection
from mcpglue_cli.gateway.frontend.http_response import HttpExchange, Receive, Rejection, Send
from mcpglue_cli.gateway.router import Gateway
from mcpglue_cli.protocol import jsonrpc
from mcpglue_cli.protocol.framing import Frame, NonMessage, Oversized, parse
from mcpglue_cli.protocol.jsonrpc import SESSION_HEADER, Json, RpcError, table

MAX_SESSIONS = 1024
IDLE_SECONDS = 30 * 60

_MODERN_STATUSES = {
    jsonrpc.METHOD_NOT_FOUND: 404,
    jsonrpc.MISSING_CAPABILITY: 400,
}


class _Session:
    def __init__(self) -> None:
        self.id, self.client = secrets.token_hex(16), Client()
        self.last_used = time.monotonic()

    @property
    def is_idle(self) -> bool:
        return self.client.channel is None and not self.client.open_requests

    async def respond(self, exchange: HttpExchange, received: list[Json]) -> None:
        if any(map(jsonrpc.is_request, received)):
            await exchange.relay()
        else:
            await exchange.reply(202)
        self.last_used = time.monotonic()


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # They end the whole session, not only this server.


class HttpFront:
    """The ASGI application, which keeps the sessions of its clients."""

    def __init__(self, gateway: Gateway, endpoint: Endpoint, token: str) -> None:
        self._gateway, self._endpoint, self._token = gateway, endpoint, token
        self._sessions: dict[str, _Session] = {}
        self._buffers = Buffers()

    async def serve(self, listener: socket.socket) -> None:
        """Accept connections until it is cancelled."""
        config = uvicorn.Config(
            self,
            http=HttpConnection,
            interface="asgi3",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            date_header=False,
            access_log=False,
            log_config=None,
            log_level="critical",
            timeout_keep_alive=75,
        )
        server = _Server(config)
        try:
            await server.serve([listener])
        finally:
            self._endpoint.dismiss()
            for accepting in getattr(server, "servers", ()):
                accepting.close()
            for session in list(self._sessions.values()):
                self._end(session)

    async def __call__(self, scope: Mapping[str, Any], receive: Receive, send: Send) -> None:
        exchange = HttpExchange(scope, receive, send, self._buffers)
        try:
            await self._route(exchange)
        except Rejection as rejection:
            await exchange.reply(rejection.status, rejection.response)

    async def _route(self, exchange: HttpExchange) -> None:
        exchange.response_headers |= cors_headers(exchange.verb, exchange.headers)
        if refusal := access_denial(exchange.headers, self._token):
            if refusal[0] == 401 and "access-control-allow-methods" in exchange.response_headers:
                await exchange.reply(200)  # A browser sends no token with its preflight.
                return
            if refusal[0] == 401:
                exchange.response_headers["www-authenticate"] = 'Bearer realm="mcpglue"'
            raise Rejection(*refusal)
        if exchange.path.rstrip("/") != "/mcp":
            raise Rejection(404, "The gateway is at /mcp")
        revision = exchange.headers.get(jsonrpc.REVISION_HEADER)
        modern = revision not in (None, *jsonrpc.LEGACY_REVISIONS)
        if exchange.verb == "POST":
            frame = await _frame_of(exchange)
            if isinstance(frame, dict):
                await (self._post_modern if modern else self._post_legacy)(exchange, frame)
            else:
                await self._post_batch(exchange, frame)
        elif exchange.verb == "GET" and not modern:
            await self._stream(exchange, self._session_of(exchange))
        elif exchange.verb == "DELETE" and not modern:
            self._end(self._session_of(exchange))
            await exchange.reply(200)
        else:
            exchange.response_headers["allow"] = "POST" if modern else "GET, POST, DELETE"
            raise Rejection(405, "Method not allowed")

    async def _post_legacy(self, exchange: HttpExchange, message: Json) -> None:
        if jsonrpc.REVISION_KEY in table(table(message, "params"), "_meta"):
            await self._post_modern(exchange, message)  # Which names the missing header.
            return
        opens = message.get("method") == "initialize" and SESSION_HEADER not in exchange.headers
        session = self._open_session() if opens else self._session_of(exchange)
        exchange.response_headers[SESSION_HEADER] = session.id
        self._endpoint.receive(session.client, message, exchange)
        await session.respond(exchange, [message])

    async def _post_batch(self, exchange: HttpExchange, frame: NonMessage | Oversized) -> None:
        session = self._sessions.get(exchange.headers.get(SESSION_HEADER, ""))
        messages = self._endpoint.receive_batch(session.client, frame, exchange) if session else []
        if session is None or not messages:
            raise Rejection(400, invalid_message_response(frame))
        await session.respond(exchange, messages)

    async def _post_modern(self, exchange: HttpExchange, message: Json) -> None:
        if "method" not in message:
            raise Rejection(400, "Expected a request")
        if "id" not in message:
            await exchange.reply(202)
            return
        if mismatch := await self._header_mismatch(exchange.headers, message):
            error = RpcError(jsonrpc.HEADER_MISMATCH, mismatch)
            raise Rejection(400, jsonrpc.failure(message["id"], error))
        client = Client(anonymous=True)
        # What is refused at once is a malformed request; a later error is the call's own.
        exchange.status_of = partial(_modern_status, 400)
        try:
            self._endpoint.receive(client, message, exchange)
            exchange.status_of = partial(_modern_status, 200)
            await exchange.relay()
        finally:
            self._gateway.leave(client)  # In this era, closing the response cancels the request.

    async def _header_mismatch(self, headers: Mapping[str, str], request: Json) -> str | None:
        mismatch = http_headers.routing_mismatch(headers, request)
        if mismatch or request["method"] != "tools/call":
            return mismatch
        params = table(request, "params")
        schema = self._gateway.tools.input_schema(str(params.get("name")))
        return await http_headers.argument_mismatch(headers, schema, table(params, "arguments"))

    async def _stream(self, exchange: HttpExchange, session: _Session) -> None:
        _require_accept(exchange, "text/event-stream")
        session.client.attach(exchange)
        try:
            await exchange.relay()
        finally:
            session.last_used = time.monotonic()
            if session.client.channel is exchange:
                session.client.channel = None

    def _open_session(self) -> _Session:
        """Many clients never end their session, so the longest idle one makes room."""
        idle = sorted((s for s in self._sessions.values() if s.is_idle), key=lambda s: s.last_used)
        for old in idle:
            if (
                len(self._sessions) >= MAX_SESSIONS
                or time.monotonic() - old.last_used > IDLE_SECONDS
            ):
                self._end(old)
        if len(self._sessions) >= MAX_SESSIONS:
            raise Rejection(503, f"{MAX_SESSIONS} sessions are in use already")
        session = _Session()
        self._sessions[session.id] = session
        return session

    def _session_of(self, exchange: HttpExchange) -> _Session:
        if SESSION_HEADER not in exchange.headers:
            raise Rejection(400, "Send initialize first, then its Mcp-Session-Id with each request")
        if (session := self._sessions.get(exchange.headers[SESSION_HEADER])) is None:
            raise Rejection(404, "Session not found")
        session.last_used = time.monotonic()
        return session

    def _end(self, session: _Session) -> None:
        del self._sessions[session.id]
        self._gateway.leave(session.client)
        if session.client.channel:
            session.client.channel.finish()


def _modern_status(default: int, response: Json) -> int:
    return _MODERN_STATUSES.get(table(response, "error").get("code", 0), default)


async def _frame_of(exchange: HttpExchange) -> Frame:
    _require_accept(exchange, "application/json", "text/event-stream")
    if not exchange.headers.get("content-type", "").lower().startswith("application/json"):
        raise Rejection(415, "The Content-Type must be application/json")
    return parse(await exchange.body())


def _require_accept(exchange: HttpExchange, *kinds: str) -> None:
    accepted = exchange.headers.get("accept", "*/*").lower()
    if "*/*" not in accepted and not all(kind in accepted for kind in kinds):
        raise Rejection(406, f"The client must accept {' and '.join(kinds)}")
