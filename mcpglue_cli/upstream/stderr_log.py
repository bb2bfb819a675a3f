"""What a server wrote to stderr: a bounded tail, and a live feed that a flood cannot swamp."""

import re
import time
from collections import deque
from collections.abc import Callable

from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.diagnostics.masking import printable

TAIL_LINES = 40
LINES_PER_SECOND = 100
LINE_WIDTH = 500

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class StderrLog:
    """Keeps a server's last lines, and passes new ones on, masked, at a limited rate."""

    def __init__(
        self,
        spec: ServerSpec,
        on_line: Callable[[str], None] | None,
        on_junk: Callable[[str], None] | None = None,
    ) -> None:
        self._spec, self._on_line, self._on_junk = spec, on_line, on_junk
        # More is kept than is shown, so that a secret is masked before the line is cut.
        self._kept = 4 * LINE_WIDTH + 12 * max(map(len, spec.secrets), default=0)
        self._lines: deque[bytes] = deque(maxlen=TAIL_LINES)
        self._partial = b""
        self._window_ends = 0.0
        self._allowance = self._skipped = 0

    def feed(self, data: bytes) -> None:
        """Take the next bytes of stderr."""
        *lines, rest = (self._partial + data).split(b"\n")
        self._partial = rest[: self._kept]
        self._add(lines)

    def note(self, text: str) -> None:
        """Add a remark of mcpglue's own. It may quote the server."""
        self._add([f"mcpglue: {text[: self._kept]}".encode(errors="replace")])

    def junk(self, text: str) -> None:
        """Remark on a line of stdout that is not a message."""
        self.note(f"skipped a line on stdout that is not JSON-RPC: {text}")
        if on_junk := self._on_junk:
            # One line tells the story, and masking a flood of them would be slow.
            self._on_junk = None
            on_junk(self._shown(text[: self._kept].encode(errors="replace")))

    def finish(self) -> None:
        """Flush the last line when the stream ends."""
        self.feed(b"\n")
        self._report_skipped()

    def tail(self) -> list[str]:
        """The last lines, masked and printable."""
        return [self._shown(line) for line in (*self._lines, self._partial) if line.strip()]

    def _add(self, lines: list[bytes]) -> None:
        lines = list(filter(bytes.strip, lines))
        self._lines.extend(line[: self._kept] for line in lines[-TAIL_LINES:])
        if self._on_line is None:
            return
        if (now := time.monotonic()) >= self._window_ends:
            self._window_ends, self._allowance = now + 1, LINES_PER_SECOND
            self._report_skipped()
        passed = lines[: self._allowance]
        self._allowance -= len(passed)
        self._skipped += len(lines) - len(passed)
        for line in passed:
            self._on_line(self._shown(line[: self._kept]))

    def _report_skipped(self) -> None:
        if self._skipped and self._on_line:
            self._on_line(f"mcpglue: {self._skipped} lines not shown")
        self._skipped = 0

    def _shown(self, line: bytes) -> str:
        text = self._spec.redact(_COLOUR.sub("", line.decode(errors="replace"))).rstrip()
        text = printable(text.expandtabs(4))
        return text if len(text) <= LINE_WIDTH else text[: LINE_WIDTH - 1] + "…"
