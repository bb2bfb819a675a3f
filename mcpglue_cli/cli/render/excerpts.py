"""The line of a file that a finding points at, with its credentials masked."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from operator import itemgetter
from typing import NamedTuple

from mcpglue_cli.cli.render.text import clip, paint, width_of
from mcpglue_cli.declarations.declaration import DeclarationFile
from mcpglue_cli.declarations.team import Team
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.masking import MASK, Range, merged, printable
from mcpglue_cli.diagnostics.model import Diagnostic, Place
from mcpglue_cli.documents.tree import SourceText, Span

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
    """Gives the excerpts of some diagnostics, and finds each file's credentials only once."""

    def __init__(self, workspace: Workspace, diagnostics: Iterable[Diagnostic]) -> None:
        files: list[DeclarationFile | Team] = [workspace.team, *workspace.files]
        self._files = {file.path: file for file in files}
        self._ranges: dict[tuple[str, int], list[Range]] = {}
        # Credentials are sought only on these lines, so no other may be shown.
        self._lines: dict[str, dict[int | None, Span]] = defaultdict(dict)
        for diagnostic in diagnostics:
            for path, line, _, _ in filter(None, (diagnostic.place, *diagnostic.related)):
                if line and (file := self._files.get(path)) and file.content:
                    self._lines[path][line] = _line_span(file.content, line)

    def at(self, place: Place) -> Excerpt | None:
        """The excerpt at a place, or None for one without a line and a column."""
        file, line = self._files.get(place.path), self._lines[place.path].get(place.line)
        if not (file and file.content and line and place.column):
            return None
        text, (first, last) = file.content.text, line
        start = min(first + place.column - 1, last)
        end = min(start + min(place.width, _CONTEXT), last)
        hidden = self._hidden(file, text, line)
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
            shown = sorted(self._lines[file.path].values()) if file.document else ()
            self._ranges[key] = merged(
                document_ranges(file.document, preset, shown)
                if file.document
                else line_ranges(text, line)
            )
        return self._ranges[key]


def _line_span(content: SourceText, line: int) -> Span:
    text, starts = content.text, content.line_starts
    first, last = starts[line - 1], starts[line] - 1 if line < len(starts) else len(text)
    return Span(first, last - text.endswith("\r", first, last))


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
