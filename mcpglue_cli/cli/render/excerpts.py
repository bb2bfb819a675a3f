"""The line of a file that a finding points at, with its credentials masked."""

from bisect import bisect_left
from operator import itemgetter
from typing import NamedTuple

from mcpglue_cli.cli.render.text import clip, paint, width_of
from mcpglue_cli.declarations.declaration import DeclarationFile
from mcpglue_cli.declarations.team import Team
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.masking import MASK, Range, merged, printable
from mcpglue_cli.diagnostics.model import Place
from mcpglue_cli.documents.tree import Span

# A minified file is one line, so only this much is shown on each side of the place.
_CONTEXT = 100


class Excerpt(NamedTuple):
    """One masked line of a file, split around the place."""

    before: str
    marked: str
    after: str

    def within(self, room: int) -> "Excerpt":
        """Cut it to `room` cells, so that the marks stay under the place. That is cut last."""
        if width_of("".join(self)) <= room:
            return self
        spare = max(room - width_of(self.marked), min(room // 4, width_of(self.before) + 1))
        kept = max(spare // 2, spare - width_of(self.after))
        before = _cut(self.before[::-1], kept)[::-1]
        marked = _cut(self.marked, room - width_of(before) - bool(self.after))
        return Excerpt(before, marked, _cut(self.after, room - width_of(before + marked)))


class Excerpts:
    """Gives excerpts of a workspace's files, and finds each one's credentials only once."""

    def __init__(self, workspace: Workspace) -> None:
        files: list[DeclarationFile | Team] = [workspace.team, *workspace.files]
        self._files = {file.path: file for file in files}
        self._ranges: dict[tuple[str, int], list[Range]] = {}

    def at(self, place: Place) -> Excerpt | None:
        """The excerpt at a place, or None for one without a line and a column."""
        file = self._files.get(place.path)
        if not (file and file.content and place.line and place.column):
            return None
        text, starts = file.content.text, file.content.line_starts
        first = starts[place.line - 1]
        last = starts[place.line] - 1 if place.line < len(starts) else len(text)
        last -= text.endswith("\r", first, last)
        start = min(first + place.column - 1, last)
        end = min(start + min(place.width, _CONTEXT), last)
        hidden = self._hidden(file, text, Span(first, last))
        left, right = max(first, start - _CONTEXT), min(last, end + _CONTEXT)
        return Excerpt(
            "..." * (left > first) + _masked(text, left, start, hidden).lstrip(),
            _masked(text, start, end, hidden),
            _masked(text, end, right, hidden) + "..." * (right < last),
        )

    def _hidden(self, file: DeclarationFile | Team, text: str, line: Span) -> list[Range]:
        key = (file.path, 0 if file.document else line.start)
        if key not in self._ranges:
            from mcpglue_cli.declarations.redaction import document_ranges, line_ranges

            preset = None if isinstance(file, Team) else file.preset
            self._ranges[key] = merged(
                document_ranges(file.document, preset) if file.document else line_ranges(text, line)
            )
        return self._ranges[key]


def _cut(text: str, room: int) -> str:
    return paint(clip([text], room), colour=False)


def _masked(text: str, start: int, end: int, hidden: list[Range]) -> str:
    shown, position = "", start
    index = bisect_left(hidden, start + 1, key=itemgetter(1))
    while start < end and index < len(hidden) and hidden[index][0] < end:
        shown += text[position : hidden[index][0]] + MASK
        position = hidden[index][1]
        index += 1
    return printable((shown + text[position:end]).replace("\t", " "))
