"""The terminal while the view has it: a second screen, single keys, and redrawing what differs."""

import re
import sys
import unicodedata
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from mcpglue_cli.cli.render.background_writer import BackgroundWriter
from mcpglue_cli.cli.render.output import has_colour
from mcpglue_cli.cli.render.text import StyledLine, paint
from mcpglue_cli.processes.platforms import console

# The second screen, no cursor, no wrapping, and pasted text marked as such.
_ENTER, _LEAVE = (
    "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h",
    "\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l",
)
_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_KEY = re.compile(r"\x1b\[[0-9;]*[~A-Za-z]|\x1bO[A-Z]|.", re.DOTALL)
_NAMED = {"\r": "enter", "\n": "enter", " ": "space", "\x1b": "escape"}
_SEQUENCES = {
    **{"A": "up", "B": "down", "5~": "page-up", "6~": "page-down"},
    **{"H": "home", "1~": "home", "F": "end", "4~": "end"},
}


class Terminal:
    def __init__(self, writer: BackgroundWriter) -> None:
        self._writer = writer
        self._colour = has_colour(sys.stdout)
        self._restore_keys: Callable[[], None] | None = None
        self._shown: list[StyledLine] = []

    @property
    def size(self) -> tuple[int, int]:
        with suppress(OSError):
            columns, lines = console.size()
            return columns or 80, lines or 24
        return 80, 24

    def take(self) -> None:
        self._restore_keys = console.take_keys()
        self._writer.write(_ENTER)
        self.forget()

    def restore(self) -> None:
        if self._restore_keys:
            self._writer.write(_LEAVE)
            self._restore_keys()
            self._restore_keys = None

    def forget(self) -> None:
        """After a resize, nothing is known of what the screen holds."""
        self._shown = []

    def draw(self, frame: list[StyledLine]) -> bool:
        """False when the terminal has yet to take the last frame, so this one is dropped."""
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
        """Until the terminal hangs up. Pasted text is no keys: it could hold a `y`."""
        pasting = False
        while typed := await console.read_keys():
            # An input method for Chinese types its punctuation at full width.
            for key in _KEY.findall(unicodedata.normalize("NFKC", typed)):
                if key in (_PASTE_START, _PASTE_END):
                    pasting = key == _PASTE_START
                elif not pasting:
                    yield _SEQUENCES.get(key[2:]) or _NAMED.get(key, key)
