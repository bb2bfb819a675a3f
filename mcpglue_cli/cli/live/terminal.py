"""The terminal while the view has it: a second screen, single keys, and redrawing what differs."""

import re
import sys
import unicodedata
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import anyio

from mcpglue_cli.cli.render.background_writer import BackgroundWriter
from mcpglue_cli.cli.render.output import has_colour
from mcpglue_cli.cli.render.text import StyledLine, paint
from mcpglue_cli.processes.platforms import console

# The second screen, no cursor, no wrapping, and pasted text marked as such.
_ENTER, _LEAVE = (
    "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h",
    "\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l",
)
_WRITE_SECONDS = 0.01
_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_KEY = re.compile(r"\x1b\[[0-9;]*[~A-Za-z]|\x1bO[A-Z]|.", re.DOTALL)
_NAMED = {"\r": "enter", "\n": "enter", " ": "space", "\x1b": "escape"}
_SEQUENCES = {
    **{"A": "up", "B": "down", "5~": "page-up", "6~": "page-down"},
    **{"H": "home", "1~": "home", "F": "end", "4~": "end"},
}


class Terminal:
    """Owns the terminal's modes, and remembers what its screen shows."""

    def __init__(self, writer: BackgroundWriter) -> None:
        self._writer = writer
        self._colour = has_colour(sys.stdout)
        self._restore_keys: Callable[[], None] | None = None
        self._shown: list[StyledLine] = []
        self._is_lent = False
        # Keys that were read and are yet to be handed on.
        self._typed: deque[str] = deque()

    @property
    def size(self) -> tuple[int, int]:
        """Its columns and lines."""
        with suppress(OSError):
            columns, lines = console.size()
            return columns or 80, lines or 24
        return 80, 24

    def take(self) -> None:
        """Switch to the second screen and to single keys, unless it is lent out."""
        if self._is_lent:
            return
        self._restore_keys = console.take_keys()
        self._writer.write(_ENTER)
        self.forget()

    def restore(self) -> None:
        """Undo `take`, if that is in force."""
        if self._restore_keys:
            self._writer.write(_LEAVE)
            self._restore_keys()
            self._restore_keys = None

    @asynccontextmanager
    async def lent(self) -> AsyncIterator[None]:
        """Leave the terminal to a child process, and draw nothing, for as long as the block."""
        restore_keys = self._restore_keys
        self.restore()
        self._is_lent = True
        self._typed.clear()
        try:
            while self._writer.behind and not self._writer.error:
                await anyio.sleep(_WRITE_SECONDS)
            yield
        finally:
            # A child that was ended in the middle of a prompt leaves its own modes behind.
            if restore_keys:
                restore_keys()
            self._is_lent = False
            self.take()

    def forget(self) -> None:
        """After a resize, nothing is known of what the screen holds."""
        self._shown = []

    def draw(self, frame: list[StyledLine]) -> bool:
        """Write the rows that differ. False if the last frame is still waiting to be written."""
        if self._is_lent:
            return True
        if self._writer.behind and self._shown:
            return False
        changed = [
            f"\x1b[{row + 1};1H\x1b[2K{paint(line, colour=self._colour)}"
            for row, line in enumerate(frame)
            if self._shown[row : row + 1] != [line]
        ]
        if changed:
            self._writer.write("".join(changed))
        self._shown = frame
        return True

    async def keys(self) -> AsyncIterator[str]:
        """Each key, until the terminal hangs up. Pasted text is skipped: it could hold a `y`."""
        pasting = False
        while typed := await console.read_keys():
            # An input method for Chinese types its punctuation at full width.
            self._typed += _KEY.findall(unicodedata.normalize("NFKC", typed))
            while self._typed:
                if (key := self._typed.popleft()) in (_PASTE_START, _PASTE_END):
                    pasting = key == _PASTE_START
                elif not pasting:
                    yield _SEQUENCES.get(key[2:]) or _NAMED.get(key, key)
