"""Adding to and removing from anything between brackets with commas, in any format."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from mcpglue_cli.documents.lines import BLOCK_COMMENT, Addition, Splice, runs
from mcpglue_cli.documents.style import Slot
from mcpglue_cli.documents.tree import Span
from mcpglue_cli.documents.writer import New, Writer

_TO_COMMA = re.compile(r"(?:[\s\ufeff\0]+|#[^\r\n]*)*+,")
_ATTACHED = re.compile(r"(?:[ \t]*\0+)*+(?:\s*,)?")
_HOLLOW = re.compile(r"[ \t]*+(?:\r?\n[ \t]*)?")


class _Member(NamedTuple):
    """`span` takes in the comma and the block comments that stand between it and its neighbours."""

    span: Span
    value_end: int
    comma: int | None


class Brackets:
    """Edits one list or map. `interior` is between its brackets; `indent` is as in `Writer`."""

    def __init__(
        self,
        writer: Writer,
        interior: Span,
        spans: Sequence[Span],
        slot: Slot,
        indent: str | None,
    ) -> None:
        self.writer = writer
        self.lines = writer.lines
        self.shape = writer.lines.shape
        self.interior = interior
        self.slot = slot
        self.indent = indent
        self.members = [self._member(span) for span in spans]

    def _member(self, span: Span) -> _Member:
        start = self.lines.after_spaces(self.lines.back_over(" \t" + BLOCK_COMMENT, span.start))
        attached = _ATTACHED.match(self.shape, span.end)
        comma = _TO_COMMA.match(self.shape, span.end)
        whole = Span(start, attached.end() if attached else span.end)
        return _Member(whole, span.end, comma.end() - 1 if comma else None)

    def rearrange(self, removed: Collection[int], added: Mapping[int, list[New]]) -> list[Splice]:
        """Remove and add members. `added` is by the kept member to follow, -1 for the front."""
        if not self.members:
            return [self._fill(added[-1])]
        kept = [index for index in range(len(self.members)) if index not in removed]
        last = kept[-1] if kept else -1
        # The run of new members after which no comma may stand, if any.
        bare_end = last if self.members[-1].comma is None else None
        splices = list(self._commas(removed, last, last in added))
        if all(map(self._is_row, self.members)):
            splices += self._rearrange_rows(removed, added, bare_end)
        else:
            for before, run in runs(len(self.members), removed):
                splices += self._rearrange_run(before, run, added.get(before), before == bare_end)
        return splices if kept or added else self._closed_up(splices)

    def _fill(self, new: list[New]) -> Splice:
        start, end = self.interior
        if _HOLLOW.fullmatch(self.shape, start, end):
            pair = self.shape[start - 1] + self.shape[end]
            indent = self.lines.line_indent(start) if self.lines.ends_line(start) else self.indent
            return Splice(start - 1, end + 1, self.writer.enclose(pair, new, self.slot, indent))
        # Above the comments that are there, so that none becomes a new member's own.
        indent = self.lines.line_indent(start) + self.writer.unit(self.slot)
        text = "".join(self._rows(new, indent, not self.writer.trailing_comma(self.slot)))
        offset = self.lines.line_end(start)
        return Splice(offset, offset, text if offset > start else f"\n{text}")

    def _closed_up(self, removals: list[Splice]) -> list[Splice]:
        position, rest = self.interior.start, ""
        for start, end, _ in sorted(removals):
            rest += self.shape[position:start]
            position = max(position, end)
        rest += self.shape[position : self.interior.end]
        return [Splice(*self.interior, "")] if _HOLLOW.fullmatch(rest) else removals

    def _commas(self, removed: Collection[int], last: int, extended: bool) -> Iterator[Splice]:
        """Removed members lose their commas, and the last kept one gains or loses its own."""
        lost = set(removed)
        if last >= 0 and extended and self.members[last].comma is None:
            member = self.members[last]
            offset = member.value_end if self._ends_line(member) else member.span.end
            yield Splice(offset, offset, ",")
        elif last >= 0 and not extended and self.members[-1].comma is None:
            lost.add(last)
        for index in lost:
            if (comma := self.members[index].comma) is not None:
                # A comma that starts its line takes the line break with it.
                start = self.lines.back_over(" \t\r\n", comma)
                starts_line = (
                    comma < self.members[index].span.end and "\n" in self.shape[start:comma]
                )
                yield Splice(start if starts_line else comma, comma + 1, "")

    def _ends_line(self, member: _Member) -> bool:
        comma_is_below = member.comma is not None and member.comma >= member.span.end
        return not comma_is_below and self.lines.ends_line(member.span.end)

    def _is_row(self, member: _Member) -> bool:
        return self.lines.indent(member.span.start) is not None and self._ends_line(member)

    def _owns_lines(self, span: Span) -> bool:
        return self.lines.indent(span.start) is not None and self.lines.ends_line(span.end)

    def _row(self, span: Span, index: int) -> Span:
        floor = self.members[index - 1].span.end if index else self.interior.start
        return self.lines.row(span, floor)

    def _rows(self, new: list[New], indent: str, bare_end: bool) -> list[str]:
        return [f"{indent}{text}\n" for text in self._texts(new, indent, bare_end)]

    def _texts(self, new: list[New], indent: str | None, bare_end: bool) -> list[str]:
        texts = [self.writer.member(member, indent) + "," for member in new]
        return [*texts[:-1], texts[-1][:-1]] if bare_end else texts

    def _rearrange_rows(
        self, removed: Collection[int], added: Mapping[int, list[New]], bare_end: int | None
    ) -> Iterator[Splice]:
        rows = [self._row(member.span, index) for index, member in enumerate(self.members)]
        gap = self.lines.usual_gap(rows)
        additions = {}
        for before, new in added.items():
            indent = self.lines.line_indent(self.members[max(before, 0)].span.start)
            texts = self._rows(new, indent, before == bare_end)
            additions[before] = [Addition(text, gap) for text in texts]
        return self.lines.rearrange(rows, removed, additions)

    def _rearrange_run(
        self, before: int, run: range, new: list[New] | None, bare_end: bool
    ) -> Iterator[Splice]:
        """For members that share lines with each other or with a bracket."""
        blocks = self.lines.blocks((self.members[index].span for index in run), " \t")
        if new and blocks and not self._owns_lines(blocks[0]):
            space = self.writer.comma_space(self.slot)
            yield Splice(*blocks.pop(0), space.join(self._texts(new, None, bare_end)))
        elif new:
            yield self._insertion(before, new, bare_end)
        index = run.start
        for block in blocks:
            while self.members[index].span.start < block.start:
                index += 1
            yield self._removal(block, index)

    def _insertion(self, before: int, new: list[New], bare_end: bool) -> Splice:
        neighbour = self.members[max(before, 0)]
        start, end = neighbour.span
        space = self.writer.comma_space(self.slot)
        if before < 0 and self.lines.indent(start) is None:
            return Splice(start, start, space.join(self._texts(new, None, bare_end)) + space)
        indent = self._wrapped_indent()
        if before < 0 or (indent is not None and self._ends_line(neighbour)):
            offset = self._row(neighbour.span, 0).start if before < 0 else self.lines.line_end(end)
            return Splice(offset, offset, "".join(self._rows(new, indent or "", bare_end)))
        if neighbour is self.members[-1] and self.lines.indent(start) is not None:
            space = f"\n{indent}"
        offset = end if neighbour.comma is None else neighbour.comma + 1
        texts = self._texts(new, None, bare_end)
        return Splice(offset, offset, "".join(space + text for text in texts))

    def _wrapped_indent(self) -> str | None:
        """How a line of members is indented, if they should have a new one."""
        for member in self.members[:100]:
            if (indent := self.lines.indent(member.span.start)) is not None:
                return indent
        # Staying on the last member's line would take its comment away from it.
        last = self.members[-1]
        if self.shape[last.value_end : self.lines.line_end(last.span.end)].strip(", \t\r\n"):
            return self.lines.line_indent(self.interior.start) + self.writer.unit(self.slot)
        return None

    def _removal(self, block: Span, index: int) -> Splice:
        if self._owns_lines(block):
            return Splice(*self._row(block, index), "")
        start, end = block
        starts_line, following = self.lines.indent(start) is not None, self.lines.after_spaces(end)
        if following == self.interior.end and starts_line:
            # The bracket moves up to the previous line, unless a comment ends that.
            start = self._row(block, index).start
            floor = self.members[index - 1].span.end if index else self.interior.start
            return Splice(start if self.shape[floor:start].strip() else floor, end, "")
        if (starts_line or index == 0) and not self.lines.ends_line(end):
            return Splice(start, following, "")
        return Splice(self.lines.back_over(" \t", start), end, "")
