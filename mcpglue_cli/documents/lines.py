"""Splices, and the rules for comments and blank lines that all formats share.

A row is the whole lines that a member owns: its text, the comments directly above it and the one
at its end. Each way of adding a row has a way of removing it that restores the bytes.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from mcpglue_cli.documents.tree import Span

# What a /* block comment */ is filled with in a shape; other comments start with #.
BLOCK_COMMENT = "\0"
_REST_OF_LINE = re.compile(r"[ \t\0]*(?:#[^\r\n]*)?\r?\n")
_COMMENT_LINE = re.compile(r"([ \t]*)(?:\0[ \t\0]*(?:#.*)?\r?|#.*)\n")
_BLANK_LINES = re.compile(r"(?:[ \t]*\r?\n)*+")
_SPACES = re.compile(r"[ \t]*")
_HEADING = re.compile(r"\s*+(?:---\s*\n)?(?:[ \t]*#.*\n)*+")


class Splice(NamedTuple):
    """Replaces `start:end`. Line breaks in `text` are written as the file has them there."""

    start: int
    end: int
    text: str


class Addition(NamedTuple):
    """Whole lines, and how many blank ones should part them from their neighbour."""

    text: str
    gap: int


def spliced(text: str, splices: Iterable[Splice]) -> str:
    """Apply splices to a text. Removals may overlap; insertions at one offset keep their order.

    A replacement inside a larger one is dropped: the text that it changes is gone.
    """
    parts, position = [], 0
    for start, end, new in sorted(splices, key=lambda s: (s.start, s.start < s.end, -s.end)):
        if start < end <= position:
            continue
        parts.append(text[position:start])
        parts.append(new.replace("\n", line_break(text, start)) if "\n" in new else new)
        position = max(position, end)
    return "".join(parts) + text[position:]


def line_break(text: str, offset: int) -> str:
    """The line ending, LF or CRLF, that the text uses nearest above `offset`."""
    before = text.rfind("\n", 0, offset)
    nearest = before if before >= 0 else text.find("\n")
    return "\r\n" if nearest > 0 and text[nearest - 1] == "\r" else "\n"


def runs(count: int, removed: Collection[int]) -> Iterator[tuple[int, range]]:
    """Each kept index, from -1 for the front, with the removed ones that directly follow it."""
    kept = -1
    for index in range(count + 1):
        if index not in removed:
            yield kept, range(kept + 1, index)
            kept = index


class Lines:
    """Questions about a shape: the text, with JSON's comments overwritten to look alike."""

    def __init__(self, shape: str) -> None:
        self.shape = shape
        self.heading_end = self._end(_HEADING, 0)

    def _end(self, pattern: re.Pattern[str], offset: int) -> int:
        match = pattern.match(self.shape, offset)
        return match.end() if match else offset

    def back_over(self, characters: str, offset: int) -> int:
        """The start of the run of those characters that ends at `offset`."""
        while offset and self.shape[offset - 1] in characters:
            offset -= 1
        return offset

    def after_spaces(self, offset: int) -> int:
        """The end of the spaces and tabs that start at `offset`."""
        return self._end(_SPACES, offset)

    def line_start(self, offset: int) -> int:
        """The start of the line that holds `offset`."""
        return self.shape.rfind("\n", 0, offset) + 1

    def line_end(self, offset: int) -> int:
        """After the line break, if only a comment stands before it; otherwise `offset`."""
        return self._end(_REST_OF_LINE, offset)

    def ends_line(self, offset: int) -> bool:
        """Whether at most a comment follows `offset` on its line."""
        return self.line_end(offset) > offset

    def indent(self, offset: int) -> str | None:
        """The white space before `offset`; None if more than block comments precedes it."""
        start = self.back_over(" \t" + BLOCK_COMMENT, offset)
        if start and self.shape[start - 1] != "\n":
            return None
        return self.shape[start : self.after_spaces(start)]

    def line_indent(self, offset: int) -> str:
        """The white space that starts the line that holds `offset`."""
        start = self.line_start(offset)
        return self.shape[start : self.after_spaces(start)]

    def _content_end(self, offset: int) -> int:
        """The start of the blank lines above the line that starts at `offset`."""
        start = self.back_over(" \t\r\n", offset)
        return self.shape.find("\n", start, offset) + 1 or offset if start else 0

    def blanks_above(self, offset: int) -> int:
        """How many blank lines stand above the line that starts at `offset`."""
        return self.shape.count("\n", self._content_end(offset), offset)

    def blanks_end(self, offset: int) -> int:
        """The end of the blank lines that start at `offset`."""
        return self._end(_BLANK_LINES, offset)

    def _below_comment(self, offset: int) -> bool:
        """Whether the line above the one that starts at `offset` is a comment."""
        return offset > 0 and self._end(_COMMENT_LINE, self.line_start(offset - 1)) == offset

    def comments_end(self, offset: int, deeper_than: int = -1) -> int:
        """The end of the comment lines from `offset` on that are indented further than that."""
        while (line := _COMMENT_LINE.match(self.shape, offset)) and len(line[1]) > deeper_than:
            offset = line.end()
        return offset

    def row(self, span: Span, floor: int) -> Span:
        """The lines that a member owns: no comment above `floor`, nor the file's heading."""
        top, floor = self.line_start(span.start), max(floor, self.heading_end)
        while top > floor and self._below_comment(top) and self.line_start(top - 1) >= floor:
            top = self.line_start(top - 1)
        return Span(top, self.line_end(span.end))

    def usual_gap(self, rows: Sequence[Span]) -> int:
        """How many blank lines part the last few rows."""
        return min((self.blanks_above(row.start) for row in rows[1:][-3:]), default=0)

    def rearrange(
        self,
        rows: Sequence[Span],
        removed: Collection[int],
        added: Mapping[int, list[Addition]],
        followed: bool = False,
    ) -> Iterator[Splice]:
        """Remove rows, and add new ones after kept ones. `followed`: other rows come after."""
        for kept, run in runs(len(rows), removed):
            new, is_last = added.get(kept), run.stop == len(rows)
            blocks = self.blocks((rows[index] for index in run), " \t\r\n") if run else []
            if new and blocks:
                yield Splice(*blocks.pop(0), _joined(new))
            elif new and kept < 0:
                yield self.before(rows[0].start, new)
            elif new:
                yield self._after(rows[kept].end, new, is_last)
            for block in blocks:
                is_first = kept < 0 and not new
                yield self._removal(block, is_first, is_last and not (is_first and followed))

    def blocks(self, spans: Iterable[Span], filler: str) -> list[Span]:
        """The spans, joined where only `filler` parts them."""
        blocks: list[Span] = []
        for span in spans:
            if blocks and not self.shape[blocks[-1].end : span.start].strip(filler):
                span = Span(blocks.pop().start, span.end)
            blocks.append(span)
        return blocks

    def before(self, offset: int, new: list[Addition]) -> Splice:
        """Insert rows above the line that starts at `offset`."""
        gap = 0 if self._below_comment(offset) else new[-1].gap
        return Splice(offset, offset, _joined(new) + "\n" * gap)

    def at_end(self, new: list[Addition]) -> Splice:
        """Insert rows below the last line that is not blank."""
        offset = self._content_end(len(self.shape))
        gap = max(new[0].gap, self._below_comment(offset)) if offset else 0
        return Splice(offset, offset, "\n" * gap + _joined(new))

    def _after(self, offset: int, new: list[Addition], is_last: bool) -> Splice:
        gap = new[0].gap if is_last or self.blanks_end(offset) > offset else 0
        return Splice(offset, offset, "\n" * gap + _joined(new))

    def _removal(self, block: Span, is_first: bool, is_last: bool) -> Splice:
        """Takes the blank lines of one side too, unless they are all that parts the neighbours."""
        start, end = block
        if is_first and not is_last:
            end = end if self._below_comment(start) else self.blanks_end(end)
        elif is_last or self.blanks_end(end) > end:
            start = self._content_end(start)
        return Splice(start, end, "")


def _joined(additions: list[Addition]) -> str:
    return additions[0].text + "".join("\n" * gap + text for text, gap in additions[1:])
