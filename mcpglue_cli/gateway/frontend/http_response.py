"""One HTTP exchange over ASGI: a body in, and JSON or a stream of events out."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from mcpglue_cli.protocol import jsonrpc
from mcpglue_cli.protocol.jsonrpc import Json, Payload, RpcError

PING_SECONDS = 15.0
MAX_UNSENT = 10_000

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

    def __init__(self, scope: Mapping[str, Any], receive: Receive, send: Send) -> None:
        self.verb, self.path = scope["method"], scope["path"]
        self.headers: dict[str, str] = {}
        for raw_name, raw_value in scope["headers"]:
            # Joined, a repeated header matches nothing, so no two readers can disagree about it.
            name, value = raw_name.decode("latin-1"), raw_value.decode("latin-1")
            self.headers[name] = f"{self.headers[name]}, {value}" if name in self.headers else value
        self.response_headers: dict[str, str] = {}
        self._receive, self._send = receive, send
        self._unsent: asyncio.Queue[Payload | None] = asyncio.Queue()

    def send(self, message: Payload) -> None:
        if self._unsent.qsize() < MAX_UNSENT or not jsonrpc.is_notification(message):
            self._unsent.put_nowait(message)

    def finish(self) -> None:
        self._unsent.put_nowait(None)

    async def body(self) -> str:
        """Read the whole body. Raises `Rejection` if it is too large or incomplete."""
        body, more = bytearray(), True
        declared = int(self.headers.get("content-length", "0").partition(",")[0])
        while more:
            if max(declared, len(body)) > jsonrpc.MAX_MESSAGE_BYTES:
                raise Rejection(413, f"The message is over {jsonrpc.MAX_MESSAGE_BYTES >> 20} MiB")
            event = await self._receive()
            if event["type"] == "http.disconnect":
                raise Rejection(400, "The body is incomplete")
            body += event["body"]
            more = event.get("more_body", False)
        return body.decode("utf-8-sig", "replace")

    async def reply(self, status: int, message: Json | None = None) -> None:
        """Respond with a status and at most one message."""
        headers = {"content-type": "application/json"} if message else {}
        await self._whole(status, headers, jsonrpc.encode(message) if message else b"")

    async def relay(self, status_of: Callable[[Json], int] | None = None) -> None:
        """Write what is sent as a stream of events, until it is finished or the client leaves.

        With `status_of`, a response that nothing precedes goes out as plain JSON.
        """
        watcher = asyncio.create_task(self._watch_for_disconnect())
        try:
            message = await self._next() if self.verb == "POST" else {}
            if not message or "method" in message:
                await self._stream(message)
            elif status_of and isinstance(message, dict):
                await self.reply(status_of(message), message)
            else:  # A stream of one event takes fewer writes when its length is given.
                await self._whole(200, _EVENTS, _event(message))
        finally:
            watcher.cancel()

    async def _stream(self, message: Payload | None) -> None:
        await self._start(200, _EVENTS)
        while message is not None:
            await self._send(
                {"type": "http.response.body", "body": _event(message), "more_body": True}
            )
            message = await self._next()
        await self._send({"type": "http.response.body", "body": b""})

    async def _whole(self, status: int, headers: dict[str, str], body: bytes) -> None:
        await self._start(status, {**headers, "content-length": str(len(body))})
        await self._send({"type": "http.response.body", "body": body})

    async def _next(self) -> Payload | None:
        """An empty message, after a silence, keeps the connection from timing out."""
        ping = asyncio.get_running_loop().call_later(PING_SECONDS, self._unsent.put_nowait, {})
        try:
            return await self._unsent.get()
        finally:
            ping.cancel()

    async def _start(self, status: int, headers: dict[str, str]) -> None:
        pairs = [(k.encode(), v.encode()) for k, v in (headers | self.response_headers).items()]
        await self._send({"type": "http.response.start", "status": status, "headers": pairs})

    async def _watch_for_disconnect(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass
        self.finish()


def _event(message: Payload) -> bytes:
    return b"event: message\ndata: %b\n\n" % jsonrpc.encode(message) if message else b": ping\n\n"
