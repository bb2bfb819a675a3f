"""Write from a thread, so that a reader who stalls cannot stall the supervisor."""

import os
import queue
import select
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TextIO


class BackgroundWriter:
    """Queues text for a stream, and calls `on_broken` from its thread if writing fails."""

    def __init__(self, stream: TextIO) -> None:
        self.on_broken: Callable[[], object] = lambda: None
        # What ended the writing.
        self.error: OSError | None = None
        self._descriptor, self._encoding = stream.fileno(), stream.encoding
        self._queue: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._pour, daemon=True)
        self._thread.start()

    @property
    def behind(self) -> bool:
        """Whether some text is still waiting to be written."""
        return not self._queue.empty()

    def write(self, text: str) -> None:
        """Queue text, and return at once."""
        self._queue.put(text)

    def close(self, seconds: float | None) -> None:
        """Finish writing, waiting `seconds` at most."""
        self.on_broken = lambda: None
        self._queue.put(None)
        self._thread.join(seconds)

    def _pour(self) -> None:
        for text in iter(self._queue.get, None):
            data = text.encode(self._encoding, "replace")
            try:
                while data:
                    # Another program that shares the descriptor may have made it non-blocking.
                    select.select([], [self._descriptor], [])
                    with suppress(BlockingIOError):
                        data = data[os.write(self._descriptor, data) :]
            except OSError as error:
                self.error = error
                self.on_broken()
                return
