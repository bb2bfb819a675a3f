"""One HTTP connection: uvicorn's fast parser, with the bound on headers that it lacks."""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 64 * 1024


class HttpConnection(HttpToolsProtocol):
    """Refuses a peer whose request line, headers or trailers never end."""

    # Received since the parser last gave anything to the application.
    _held = 0

    def data_received(self, data: bytes) -> None:
        """Parse, and refuse once too much has come without a result."""
        self._held += len(data)
        super().data_received(data)
        if self._held > MAX_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(f"The headers are over {MAX_HEAD_BYTES >> 10} KiB.")

    def on_headers_complete(self) -> None:
        """Hand the request to the application."""
        self._held = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        """Hand a piece of the body to the application."""
        self._held = 0
        super().on_body(body)
