"""Serve the one client on standard input and output."""

import asyncio
from collections import deque
from contextlib import suppress
from functools import partial

from mcpglue_cli.gateway.frontend.backlog import RESULT_BYTES, BacklogFilter, dropped_response
from mcpglue_cli.gateway.frontend.client import Client
from mcpglue_cli.gateway.frontend.endpoint import Endpoint, invalid_message_response
from mcpglue_cli.processes.platforms import streams
from mcpglue_cli.protocol import jsonrpc
from mcpglue_cli.protocol.budget import MIB
from mcpglue_cli.protocol.framing import Framer
from mcpglue_cli.protocol.jsonrpc import Json, Payload, table

# At the end of input, for requests under way and for output that is not written yet.
PARTING_SECONDS = 2.0
# How long the servers' handshakes wait for the client to say what it can do.
FIRST_MESSAGE_SECONDS = 1.0
# A response this short is never given up: an error in its place would save little.
_SHORT_BYTES = 4096
# Once short responses have piled up this far past the bound, no more requests are read.
_SPARE_BYTES = 8 * MIB


class StdioFront:
    """The `Channel` to the client on stdio, and the reader of its messages.

    asyncio's own pipes refuse regular files, and mistake input on a socket for its end.
    """

    def __init__(self, incoming: int, outgoing: int) -> None:
        self.client = Client(self, alone=True)
        self._loop = asyncio.get_running_loop()
        self._capabilities: asyncio.Future[Json] = self._loop.create_future()
        self._wire = streams.open_wire(incoming, outgoing)
        self._framer = Framer(repairing=False)
        self._backlog: deque[bytes | memoryview] = deque()
        self._unread = 0
        self._filter = BacklogFilter()
        # Set while reading is paused, to the endpoint that it goes on with.
        self._paused: Endpoint | None = None
        self._ended, self._flushed = asyncio.Event(), asyncio.Event()

    async def client_capabilities(self) -> Json | None:
        """What the client's first message says that it can do. None if that is slow to come."""
        if not self._capabilities.done():
            await asyncio.wait([self._capabilities], timeout=FIRST_MESSAGE_SECONDS)
        return self._capabilities.result() if self._capabilities.done() else None

    async def serve(self, endpoint: Endpoint) -> None:
        """Read messages until the client closes either stream."""
        try:
            try:
                self._wire.on_readable(partial(self._read, endpoint))
            except PermissionError:  # A regular file is always ready, and cannot be polled.
                while not self._ended.is_set():
                    self._read(endpoint)
                    await asyncio.sleep(0)
                    if self._paused:
                        self._paused = None
                        await self._flushed.wait()
            await self._ended.wait()
            self.client.stop_asking()
            await endpoint.finish(PARTING_SECONDS)
            endpoint.dismiss()
            if self._backlog:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._flushed.wait(), PARTING_SECONDS)
        finally:
            endpoint.dismiss()
            self._end()
            self._wire.on_writable(None)

    def send(self, message: Payload) -> None:
        if not self._filter.admits(message, self._unread):
            return
        line = jsonrpc.encode(message) + b"\n"
        if self._unread >= RESULT_BYTES and len(line) > _SHORT_BYTES:
            if isinstance(message, list):
                line = jsonrpc.encode([dropped_response(response) for response in message]) + b"\n"
            elif "id" in message:
                line = jsonrpc.encode(dropped_response(message)) + b"\n"
        was_idle = not self._backlog
        self._backlog.append(line)
        self._unread += len(line)
        if was_idle and not self._write():
            self._flushed.clear()
            self._wire.on_writable(self._write_more)

    def finish(self) -> None:
        pass

    def _read(self, endpoint: Endpoint) -> None:
        try:
            data = self._wire.read()
        except BlockingIOError:
            return
        except OSError:
            data = b""
        for frame in self._framer.feed(data or b"\n"):
            if isinstance(frame, dict):
                self._note_capabilities(frame)
                endpoint.receive(self.client, frame, self)
            elif not endpoint.receive_batch(self.client, frame, self):
                self.send(invalid_message_response(frame))
        if not data:
            self._end()
        elif self._unread > RESULT_BYTES + _SPARE_BYTES:
            self._wire.on_readable(None)
            self._paused = endpoint

    def _note_capabilities(self, message: Json) -> None:
        if not self._capabilities.done() and message.get("method") != "ping":
            params = table(message, "params")
            modern = table(table(params, "_meta"), jsonrpc.CAPABILITIES_KEY)
            self._capabilities.set_result(modern or table(params, "capabilities"))

    def _write(self) -> bool:
        """True when nothing is left to write."""
        try:
            while self._backlog:
                written = self._wire.write(self._backlog[0])
                self._unread -= written
                if written < len(line := self._backlog.popleft()):
                    self._backlog.appendleft(memoryview(line)[written:])
                    break
        except BlockingIOError:
            pass
        except OSError:
            self._backlog.clear()
            self._unread = 0
            self._end()
        return not self._backlog

    def _write_more(self) -> None:
        if self._write():
            self._wire.on_writable(None)
            self._flushed.set()
        if self._paused and self._unread < RESULT_BYTES and not self._ended.is_set():
            self._wire.on_readable(partial(self._read, self._paused))
            self._paused = None

    def _end(self) -> None:
        self._wire.on_readable(None)
        self._ended.set()
