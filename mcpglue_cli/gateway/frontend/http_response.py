"""One HTTP exchange over ASGI: a body in, and JSON or a stream of events out."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from mcpglue_cli.gateway.frontend.backlog import BacklogFilter
from mcpglue_cli.gateway.frontend.http_buffers import PIECE_BYTES, Buffers, Outbox
from mcpglue_cli.protocol import jsonrpc
from mcpglue_cli.protocol.jsonrpc import Json, Payload, RpcError

PING_SECONDS = 15.0
# Most calls are answered sooner, and then no task need watch for the client leaving.
_UNWATCHED_SECONDS = 0.01

_PING = b": ping\n\n"
_JSON = {"content-type": "application/json"}
_EVENTS = {
    "content-type": "text/event-stream",
    "cache-control": "no-cache",
    "x-accel-buffering": "no",
}

Receive = Callable[[], Awaitable[Any]]
Send = Callable[[Any], Awaitable[None]]


class Rejection(Exception):
    """Ends an exchange with an HTTP status and a JSON-RPC error."""

    def __init__(self, status: int, error: str | Json) -> None:
        self.status = status
        if isinstance(error, str):
            error = jsonrpc.failure(None, RpcError(jsonrpc.INVALID_REQUEST, error))
        self.response = error


class HttpExchange:
    """One HTTP request and its response. Also the `Channel` of the message it carries."""

    def __init__(
        self, scope: Mapping[str, Any], receive: Receive, send: Send, buffers: Buffers
    ) -> None:
        self.verb, self.path = scope["method"], scope["path"]
        self.headers: dict[str, str] = {}
        for raw_name, raw_value in scope["headers"]:
            # Joined, a repeated header matches nothing, so no two readers can disagree about it.
            name, value = raw_name.decode("latin-1"), raw_value.decode("latin-1")
            self.headers[name] = f"{self.headers[name]}, {value}" if name in self.headers else value
        self.response_headers: dict[str, str] = {}
        self._receive, self._send = receive, send
        self._bodies, self._outbox, self._filter = buffers.bodies, Outbox(buffers), BacklogFilter()
        # With this, a response that nothing precedes goes out as plain JSON, with that status.
        self.status_of: Callable[[Json], int] | None = None
        # The status and the headers, which the first message decides.
        self._head: tuple[int, dict[str, str]] | None = None

    def send(self, message: Payload) -> None:
        if self._outbox.is_finished or not self._filter.admits(message, self._outbox.size):
            return
        data = jsonrpc.encode(message)
        if self._head or "method" in message:
            self._put_event(_event(data))
            return
        if self.status_of and isinstance(message, dict):
            status, headers = self.status_of(message), _JSON
        else:  # A stream of one event takes fewer writes when its length is given.
            status, headers, data = 200, _EVENTS, _event(data)
        self._head = status, {**headers, "content-length": str(len(data))}
        self._outbox.put(data)
        self.finish()

    def finish(self) -> None:
        self._outbox.finish()

    async def body(self) -> str:
        """Read the whole body. Raises `Rejection` if it is too large or incomplete."""
        body, more, counted = bytearray(), True, 0
        declared = int(self.headers.get("content-length", "0").partition(",")[0])
        try:
            while max(declared, len(body)) <= jsonrpc.MAX_MESSAGE_BYTES:
                if not more:
                    return body.decode(errors="replace").removeprefix("\ufeff")
                if len(body) > PIECE_BYTES:  # Stalled uploads never keep a short message out.
                    if not self._bodies.take(len(body) - counted):
                        raise Rejection(503, "Too many large messages are arriving at once")
                    counted = len(body)
                event = await self._receive()
                if event["type"] == "http.disconnect":
                    raise Rejection(400, "The body is incomplete")
                body += event["body"]
                more = event.get("more_body", False)
        finally:
            self._bodies.give_back(counted)
        raise Rejection(413, f"The message is over {jsonrpc.MAX_MESSAGE_BYTES >> 20} MiB")

    async def reply(self, status: int, message: Json | None = None) -> None:
        """Respond with a status and at most one message."""
        body = jsonrpc.encode(message) if message else b""
        await self._start(status, {**(_JSON if message else {}), "content-length": str(len(body))})
        await self._send({"type": "http.response.body", "body": body})

    async def relay(self) -> None:
        """Write what is sent, until it is finished, the client leaves or it is cut off."""
        outbox, watcher = self._outbox, None
        try:
            if self.verb != "POST":
                self._put_event(_PING)
            await outbox.wait(_UNWATCHED_SECONDS)
            if not outbox.is_finished or outbox.size > PIECE_BYTES:
                watcher = asyncio.create_task(self._watch_for_disconnect())
                await self._wait()
            await self._start(*self._head or (200, _EVENTS))
            while not outbox.is_cut:  # The server closes a connection whose response stops short.
                data = outbox.take()
                more = bool(outbox.size) or not outbox.is_finished
                await self._send({"type": "http.response.body", "body": data, "more_body": more})
                if not more:
                    break
                await self._wait()
        finally:
            if watcher:
                watcher.cancel()
            outbox.cut()

    def _put_event(self, data: bytes) -> None:
        self._head = self._head or (200, _EVENTS)
        self._outbox.put(data)

    async def _wait(self) -> None:
        """A comment, after a silence, keeps the connection from timing out."""
        if not await self._outbox.wait(PING_SECONDS):
            self._put_event(_PING)

    async def _start(self, status: int, headers: dict[str, str]) -> None:
        pairs = [(k.encode(), v.encode()) for k, v in (headers | self.response_headers).items()]
        await self._send({"type": "http.response.start", "status": status, "headers": pairs})

    async def _watch_for_disconnect(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass
        self._outbox.cut()


def _event(data: bytes) -> bytes:
    return b"event: message\ndata: %b\n\n" % data
