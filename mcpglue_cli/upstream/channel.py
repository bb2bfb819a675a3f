"""The stream on which a server announces changes: whether it is open, and when to reopen it."""

import time
from collections.abc import Callable

FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.25, 30.0
# A stream that lasted this long was a working one, such as a proxy ends when it is idle.
STABLE_SECONDS = 5.0


class ChangeChannel:
    """Told what befalls a stream by whoever keeps it open: a GET, or `subscriptions/listen`."""

    def __init__(
        self, catch_up: Callable[[], None], on_hearing: Callable[[bool], None] | None = None
    ) -> None:
        self._catch_up, self._on_hearing = catch_up, on_hearing
        self._opened_at: float | None = None
        self._pause = 0.0
        self._is_deaf = self._has_worked = False
        # The server is known to offer the stream, so to be without it is a fault.
        self.is_offered = False

    @property
    def is_open(self) -> bool:
        """Whether a change would be heard now."""
        return self._opened_at is not None

    def opened(self) -> None:
        """The stream is open. After a gap, whatever it may have missed is presumed."""
        self._opened_at, self.is_offered = time.monotonic(), True
        self._set_deaf(False)
        if self._pause:
            self._catch_up()

    def ended(self) -> float:
        """The stream ended, or did not open. Returns the seconds to wait before the next try."""
        if self._opened_at is None:
            self._set_deaf(self.is_offered and self._pause > 0)
        elif time.monotonic() - self._opened_at > STABLE_SECONDS:
            self._pause, self._has_worked = 0, True
        self._opened_at = None
        self._pause = min(2 * self._pause or FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS)
        # It keeps ending as soon as it opens. One that always has is a server's way to offer none.
        if self._pause > STABLE_SECONDS and self._has_worked:
            self._set_deaf(True)
        return self._pause

    def paused(self) -> None:
        """The server closed the stream to be polled, and keeps what it announces meanwhile."""
        self._pause = 0

    def withdrawn(self) -> None:
        """The server offers no such stream, or no longer does."""
        if self.is_offered:
            self._catch_up()
        self._opened_at, self.is_offered = None, False
        self._set_deaf(False)

    def _set_deaf(self, is_deaf: bool) -> None:
        if is_deaf != self._is_deaf:
            self._is_deaf = is_deaf
            if self._on_hearing:
                self._on_hearing(not is_deaf)
