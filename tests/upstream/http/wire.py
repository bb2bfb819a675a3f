"""An HTTP server in the test's own loop, whose every byte and pause the test can decide."""

import asyncio
import json
from contextlib import asynccontextmanager, suppress

EVENTS = {"Content-Type": "text/event-stream"}
CHANGING = {kind: {"listChanged": True} for kind in ("tools", "prompts")}


class Request:
    def __init__(self, verb, path, headers, reader, writer):
        self.verb, self.path, self.headers = verb, path, headers
        self.reader, self.writer, self.message = reader, writer, {}

    @property
    def kind(self):
        return self.message.get("method", self.verb)

    def reply(self, status, body=b"", headers=None):
        """The body ends when the handler returns."""
        fields = {"Connection": "close", **(headers or {})}
        lines = [f"HTTP/1.1 {status} X", *(f"{k}: {v}" for k, v in fields.items()), "", ""]
        self.writer.write("\r\n".join(lines).encode() + body)

    def response(self, **fields):
        return json.dumps({"jsonrpc": "2.0", "id": self.message["id"], **fields}).encode()

    def answer(self, result, headers=None):
        headers = {"Content-Type": "application/json", **(headers or {})}
        self.reply(200, self.response(result=result), headers)

    def notify(self, method, **params):
        message = {"jsonrpc": "2.0", "method": method, "params": params}
        self.writer.write(f"data: {json.dumps(message)}\n\n".encode())

    async def hold(self):
        """Until either side closes."""
        await self.reader.read()


class Wire:
    """`script[kind]` lists handlers for the next requests of a kind; `always[kind]` is for all."""

    def __init__(self, modern):
        self.modern, self.script, self.always = modern, {}, {}
        self.seen, self.open, self.listing = [], set(), {"tools": [tool("echo")]}
        self.reads = asyncio.Event()
        self.reads.set()

    def of(self, kind):
        return [request for request in self.seen if request.kind == kind]

    async def take(self, reader, writer):
        self.open.add(writer)
        with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
            headers = {k.lower(): v for k, _, v in (line.partition(": ") for line in lines)}
            request = Request(*first.split()[:2], headers, reader, writer)
            await self.reads.wait()
            if size := int(headers.get("content-length", 0)):
                request.body = await reader.readexactly(size)
                request.message = json.loads(request.body)
            self.seen.append(request)
            scripted = self.script.get(request.kind)
            handler = scripted.pop(0) if scripted else self.always.get(request.kind, self.behave)
            if waiting := handler(request):
                await waiting
        self.open.discard(writer)
        writer.close()

    def behave(self, request):
        kind = request.kind
        if kind == "GET":
            request.reply(200, headers=EVENTS)
            return request.hold()
        if kind == "subscriptions/listen":
            request.reply(200, headers=EVENTS)
            wanted = request.message["params"]["notifications"]
            request.notify("notifications/subscriptions/acknowledged", notifications=wanted)
            return request.hold()
        if "id" not in request.message:
            return request.reply(202)
        if kind == "initialize" and self.modern:
            return request.reply(400, request.response(error={"code": -32022, "message": "No"}))
        if kind == "initialize":
            result = {"protocolVersion": "2025-11-25", "capabilities": CHANGING}
            return request.answer(result, {"Mcp-Session-Id": "one"})
        results = {
            "server/discover": {"supportedVersions": ["2026-07-28"], "capabilities": CHANGING},
            "tools/list": self.listing,
            "tools/call": said("done"),
        }
        return request.answer(results.get(kind, {}))


def tool(name):
    return {"name": name, "inputSchema": {"type": "object"}}


def said(text):
    return {"content": [{"type": "text", "text": text}]}


def status(code, body=b"", headers=None):
    """A handler that answers so."""
    return lambda request: request.reply(code, body, headers)


@asynccontextmanager
async def wire(modern=False, tls=None):
    peer = Wire(modern)
    server = await asyncio.start_server(peer.take, "127.0.0.1", 0, ssl=tls, backlog=512)
    peer.port = server.sockets[0].getsockname()[1]
    peer.url = f"{'https' if tls else 'http'}://127.0.0.1:{peer.port}/mcp"
    try:
        yield peer
    finally:
        server.close()
        peer.reads.set()
        for writer in list(peer.open):
            writer.transport.abort()
        await asyncio.sleep(0.01)
