"""Write from a thread, so that a reader who stalls cannot stall the supervisor."""

import queue
import threading
from collections.abc import Callable
from typing import TextIO

from mcpglue_cli.processes.platforms import output

MAX_UNWRITTEN_BYTES = 4 * 1024 * 1024


class BackgroundWriter:
    """Queues text for a stream, and calls `on_broken` from its thread if writing fails.

    Text that finds the queue full is dropped. `gap` words what then stands in the stream instead.
    """

    def __init__(self, stream: TextIO, gap: Callable[[int], str] = lambda lines: "") -> None:
        self.dropped_lines = 0
        self._gap, self._lines_in_gap = gap, 0
        # Each is counted by one thread only, so neither needs a lock.
        self._queued = self._written = 0
        self.on_broken: Callable[[], object] = lambda: None
        # What ended the writing.
        self.error: OSError | None = None
        self._descriptor, self._encoding = stream.fileno(), stream.encoding
        self._queue: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._pour, daemon=True)
        self._thread.start()

    @property
    def behind(self) -> bool:
        """Whether some text is still waiting to be written."""
        return not self._queue.empty()

    def write(self, text: str) -> None:
        """Queue text, and return at once."""
        if self._queued - self._written >= MAX_UNWRITTEN_BYTES:
            self.dropped_lines += text.count("\n")
            self._lines_in_gap += text.count("\n")
        else:
            self._put(text)

    def close(self, seconds: float | None) -> None:
        """Finish writing, waiting `seconds` at most."""
        self.on_broken = lambda: None
        self._put("")
        self._queue.put(None)
        self._thread.join(seconds)

    def _put(self, text: str) -> None:
        if self._lines_in_gap:
            text, self._lines_in_gap = self._gap(self._lines_in_gap) + text, 0
        data = text.encode(self._encoding, "replace")
        self._queued += len(data)
        self._queue.put(data)

    def _pour(self) -> None:
        for data in iter(self._queue.get, None):
            try:
                output.write_all(self._descriptor, data)
            except OSError as error:
                self.error = error
                self.on_broken()
                return
            self._written += len(data)
