"""What every screen of the view has, and the one that only shows text or asks a question."""

from collections.abc import Awaitable, Callable
from typing import Protocol

from mcpglue_cli.cli.render.text import StyledLine
from mcpglue_cli.diagnostics.translation import _

KeyHints = list[tuple[str, str]]

_FAR = 1_000_000
# How many rows each key moves by.
MOVES = {"up": -1, "k": -1, "down": 1, "j": 1, "page-up": -10, "page-down": 10}
MOVES |= {"home": -_FAR, "end": _FAR}


class Notice(Exception):
    """Something to say about a key, above the key bar."""


class Screen(Protocol):
    """All that lies between the view's header and its key bar."""

    def lines(self, width: int, height: int) -> list[StyledLine]:
        """What it shows now, in that many cells."""

    def keys(self) -> KeyHints:
        """Each key for the key bar, with what it does."""

    async def press(self, key: str) -> "Screen | None":
        """The screen to show next. None is the main one. May raise `Notice` or `Refusal`."""


class Page:
    """Text to scroll through. With an action, it is a question, which only `y` answers with yes.

    With `read_first`, `y` turns the page until the end has been shown.
    """

    def __init__(
        self,
        text: Callable[[int], list[StyledLine]],
        yes: str = "",
        action: Callable[[], Awaitable[None]] | None = None,
        *,
        read_first: bool = False,
    ) -> None:
        self._text, self._yes, self._action = text, yes, action
        self._unread = read_first
        self._top = self._height = 0

    def lines(self, width: int, height: int) -> list[StyledLine]:
        """The lines that fit, and a count of those below."""
        lines, self._height = self._text(width), height
        self._top = min(max(self._top, 0), max(len(lines) - height, 0))
        rest = lines[self._top :]
        if len(rest) <= height:
            self._unread = False
            return rest
        more = _("↓ {count} more lines").format(count=len(rest) - height + 1)
        return [*rest[: height - 1], ((f" {more}", "warning"),)]

    def keys(self) -> KeyHints:
        """The answers, or the way back."""
        yes = _("read on") if self._unread else self._yes
        answers = [("y", yes), ("n", _("cancel"))] if self._action else [("Esc", _("back"))]
        return [("↑↓", _("scroll")), *answers]

    async def press(self, key: str) -> Screen | None:
        """Scroll or answer. Any other key closes the page."""
        if key in MOVES:
            self._top += MOVES[key]
            return self
        if key in ("y", "Y") and self._action:
            if self._unread:
                self._top += max(self._height - 1, 1)
                return self
            await self._action()
        return None
