"""One HTTP connection: uvicorn's fast parser, with a bound on headers and fewer writes."""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 64 * 1024


class _JoiningTransport:
    """Sends a response's head with the start of its body, so that the client wakes only once."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._head = transport, b""
        self.is_closing = transport.is_closing

    def write(self, data: bytes) -> None:
        # An answer of 200 is the only one worth the trouble. Its body follows at once, even empty.
        if data.startswith(b"HTTP/1.1 200") and data.find(b"\r\n\r\n") == len(data) - 4:
            self._head = data
        else:
            data, self._head = self._head + data, b""
            self._transport.write(data)

    def close(self) -> None:
        if self._head:
            self.write(b"")
        self._transport.close()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)


class HttpConnection(HttpToolsProtocol):
    """Refuses a peer whose request line, headers or trailers never end."""

    # Received since the parser last gave anything to the application.
    _held = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        """Begin, with writes joined."""
        super().connection_made(cast(asyncio.Transport, _JoiningTransport(transport)))

    def data_received(self, data: bytes) -> None:
        """Parse, and refuse once too much has come without a result."""
        while data and not self.transport.is_closing():
            if not (room := MAX_HEAD_BYTES - self._held):
                self.send_400_response(f"The headers are over {MAX_HEAD_BYTES >> 10} KiB.")
                return
            # No more than there is room for: headers that end in it would reset the count.
            piece, data = data[:room], data[room:]
            self._held += len(piece)
            super().data_received(piece)

    def on_headers_complete(self) -> None:
        """Hand the request to the application."""
        self._held = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        """Hand a piece of the body to the application."""
        self._held = 0
        super().on_body(body)
