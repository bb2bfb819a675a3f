"""Splices for TOML, where one table can be spread over many statements.

A walk over the draft notes which statements go and where new ones belong; the splices are then
made once for each section. Arrays are edited as brackets are in JSON.
"""

import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from mcpglue_cli.documents.draft import Draft
from mcpglue_cli.documents.editor import Editor
from mcpglue_cli.documents.lines import Addition, Splice
from mcpglue_cli.documents.style import Slot
from mcpglue_cli.documents.toml_index import HEADER, TomlIndex
from mcpglue_cli.documents.toml_locator import Section
from mcpglue_cli.documents.toml_writer import TomlWriter
from mcpglue_cli.documents.tree import Document, EditError, Node, Span
from mcpglue_cli.documents.writer import New


class _Changes(NamedTuple):
    """To one section's pairs. `added` is by the index of the pair to follow, -1 for the front."""

    removed: set[int]
    added: dict[int, list[New]]


class TomlEditor(Editor):
    """The `Editor` for TOML: it adds and removes pairs and whole sections."""

    writer: TomlWriter

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.writer = TomlWriter(self.lines, document.layout)
        self.index = TomlIndex(document.layout)
        self.changes: dict[int, _Changes] = defaultdict(lambda: _Changes(set(), {}))
        self.slots: dict[int, Slot] = {}
        self.removed_sections: set[int] = set()
        self.added_sections: dict[int, list[Addition]] = {}

    def visit_root(self, draft: Draft, slot: Slot) -> None:
        if draft.touched and not isinstance(draft.value, dict):
            raise EditError("a TOML document must be a table", "Give the value a key.", slot.span)
        self._settle(draft)
        # Even a root that was replaced, by way of another type, is edited member by member.
        draft.replaced = False
        self.visit(draft, slot)
        for number, changes in self.changes.items():
            if number not in self.removed_sections:
                self._splice_pairs(number, changes)
        self._splice_sections()

    def _settle(self, draft: Draft) -> None:
        """Fits the draft to what TOML can say of tables and arrays that have no brackets."""
        for step, child in list(draft.children()):
            if child.node is None or not child.touched:
                continue
            node, is_array = child.node, isinstance(child.value, list)
            is_spread = isinstance(node.value, dict | list) and not self.writer.is_bracketed(node)
            if is_spread and is_array and not (child.replaced or all(map(_is_table, child.value))):
                reason = "an array written with [[headers]] can hold only tables"
                raise EditError(reason, "Remove the array first, or add a table to it.", node.span)
            self._settle(child)
            if not is_spread:
                continue
            if child.replaced or child.value == []:
                child.detach()
            elif not child.value and id(node) not in self.index.own_section:
                if child.stated:
                    child.detach()
                else:
                    del draft.value[step]

    def visit(self, draft: Draft, slot: Slot) -> None:
        if (number := self.index.own_section.get(id(draft.node))) is not None:
            self.slots[number] = slot
        super().visit(draft, slot)

    def keys_of(self, node: Node) -> Sequence[Span]:
        statements = map(self.index.statement, self.index.spots(node))
        mentions = (pair for each in statements for pair in zip(each.keys, each.nodes, strict=True))
        return [key for key, named in mentions if named is node]

    def indent_of(self, slot: Slot) -> str | None:
        return self.lines.indent(self.index.layout.pair(slot.nodes[-1]).span.start)

    def rearrange(self, draft: Draft, slot: Slot) -> None:
        node = slot.nodes[-1]
        if isinstance(node.value, list) and self.writer.is_bracketed(node):
            super().rearrange(draft, slot)
            return
        kept = {id(child.node) for _, child in draft.children()}
        for child in node.members.values() or node.items:
            if id(child) not in kept:
                self._remove(child)
        if isinstance(node.value, list):
            self._add_elements(draft, slot)
        else:
            self._add_members(draft, slot)
            self._remove_needless_header(draft, node)

    def _remove(self, node: Node) -> None:
        for number, pair in self.index.spots(node):
            if pair == HEADER:
                self.removed_sections.add(number)
            else:
                self.changes[number].removed.add(pair)

    def _remove_needless_header(self, draft: Draft, table: Node) -> None:
        """A header below its own subtables is only there to hold pairs, and goes with the last."""
        number = self.index.own_section.get(id(table), 0)
        header, changes = self.index.sections[number].header, self.changes.get(number)
        if not (header and changes and draft.value) or table.span.start >= header.span.start:
            return
        is_emptied = len(changes.removed) == len(self.index.sections[number].pairs)
        own_text = self.text[slice(*self.lines.row(header.span, 0))]
        if is_emptied and not changes.added and "#" not in own_text:
            self.removed_sections.add(number)

    def _add_elements(self, draft: Draft, slot: Slot) -> None:
        first_section, _ = self.index.spots(slot.nodes[-1])[0]
        before = first_section - 1
        for index, element in draft.children():
            if element.node is None:
                self._add_sections(before, self.writer.sections(element.data(), slot.child(index)))
            else:
                before = self.index.last_section(element.node)

    def _add_members(self, draft: Draft, slot: Slot) -> None:
        table = slot.nodes[-1]
        home, first = self.index.home(table)
        in_braces = home is not None and self.index.is_inline(home)
        beside_values = not all(map(_is_table, draft.value.values()))
        homeless: list[New] = []
        sections: list[Addition] = []
        followed = self._pairs_followed(draft, home, first)
        for key, child in draft.children():
            if child.node is not None:
                continue
            at, data = slot.child(key), child.data()
            form = self.writer.form(data, at, beside_values, self.writer.form_of(table))
            if form == "header" and not in_braces:
                sections += self.writer.sections(data, at)
                continue
            form = "inline" if form == "header" else form
            if home is None:
                homeless += self.writer.pairs(data, at, form, slot.depth)
                continue
            base = slot.depth - self.index.levels_below(home, table)
            added = self.changes[home].added.setdefault(followed[key], [])
            added += self.writer.pairs(data, at, form, base)
        if homeless:
            sections.insert(0, self.writer.section(homeless, slot))
        if sections:
            self._add_sections(self.index.last_section(table), sections)

    def _pairs_followed(self, draft: Draft, home: int | None, first: int) -> dict[str | int, int]:
        """For each member, the pair after which it would be written if it were new."""
        ends = {
            key: self.index.last_pair(home, child.node) if child.node else HEADER
            for key, child in draft.children()
        }
        followed = dict(zip(ends, accumulate(ends.values(), max, initial=first), strict=False))
        # The dotted keys of an earlier member may go on below a later one.
        latest = sys.maxsize
        for key in reversed(ends):
            followed[key] = min(followed[key], latest)
            if ends[key] != HEADER:
                latest = min(latest, ends[key] - 1)
        return followed

    def _add_sections(self, before: int, sections: Iterable[Addition]) -> None:
        self.added_sections.setdefault(before, []).extend(sections)

    def _splice_pairs(self, number: int, changes: _Changes) -> None:
        section, slot = self.index.sections[number], self.slots[number]
        added = _after_kept(changes.added, changes.removed)
        spans = [self.index.layout.pair(value).span for value in section.pairs]
        if self.index.is_inline(number):
            self.splice_brackets(slot, spans, changes.removed, added)
            return
        rows = self._rows(spans, section.header.span.end if section.header else 0)
        gap = self.lines.usual_gap(rows)
        additions = {}
        for before, pairs in added.items():
            indent = self._pair_indent(section, before, slot)
            additions[before] = [Addition(self.writer.row(pair, indent), gap) for pair in pairs]
        has_sections = self.index.header_count > len(self.removed_sections) or self.added_sections
        followed = number == 0 and self.index.header_count > 0 and bool(has_sections)
        if rows:
            self.splices += self.lines.rearrange(rows, changes.removed, additions, followed)
            return
        text = "".join(addition.text for addition in additions[-1])
        if section.header:
            offset = self.lines.line_end(section.header.span.end)
            self.splices.append(Splice(offset, offset, text))
        elif followed:
            first = self._section_rows()[0]
            self.splices.append(self.lines.before(first.start, [Addition(text, 1)]))
        else:
            self.splices.append(self.lines.at_end([Addition(text, 0)]))

    def _pair_indent(self, section: Section, before: int, slot: Slot) -> str:
        if section.pairs:
            neighbour = self.index.layout.pair(section.pairs[max(before, 0)])
            return self.lines.line_indent(neighbour.span.start)
        if section.header is None:
            return ""
        return self.writer.pair_indent(self.lines.line_indent(section.header.span.start), slot)

    def _rows(self, spans: Sequence[Span], first_floor: int) -> list[Span]:
        floors = [first_floor, *(span.end for span in spans)]
        return [self.lines.row(span, floor) for span, floor in zip(spans, floors, strict=False)]

    def _section_rows(self) -> list[Span]:
        root, *headed = self.index.sections[: self.index.header_count + 1]
        spans = [
            Span(
                section.header.span.start,
                (section.pairs[-1] if section.pairs else section.header).span.end,
            )
            for section in headed
            if section.header
        ]
        return self._rows(spans, root.pairs[-1].span.end if root.pairs else 0)

    def _splice_sections(self) -> None:
        if not (self.removed_sections or self.added_sections):
            return
        # The root section has no header and is no row, so row n is section n + 1.
        removed = {number - 1 for number in self.removed_sections}
        added = _after_kept({n - 1: new for n, new in self.added_sections.items()}, removed)
        rows = self._section_rows()
        if not rows:
            splice = self.lines.at_end(added[-1])
            lead = "\n" if splice.start == 0 and self.changes else ""
            self.splices.append(splice._replace(text=lead + splice.text))
            return
        for before, new in added.items():
            if before >= 0 and before + 1 not in removed:
                rows[before], new[0] = self._with_last_comments(rows[before], new[0])
        self.splices += self.lines.rearrange(rows, removed, added)

    def _with_last_comments(self, row: Span, new: Addition) -> tuple[Span, Addition]:
        """A new section goes below the comments that close the one before, apart from them."""
        end = self.lines.comments_end(row.end)
        if end > row.end and (end == len(self.text) or self.lines.blanks_end(end) > end):
            return Span(row.start, end), new._replace(gap=max(new.gap, 1))
        return row, new


def _after_kept(added: dict[int, list[Any]], removed: set[int]) -> dict[int, list[Any]]:
    """What was to follow a removed row follows the nearest kept one above it instead."""
    moved: dict[int, list[Any]] = {}
    for before, new in sorted(added.items()):
        while before in removed:
            before -= 1
        moved.setdefault(before, []).extend(new)
    return moved


def _is_table(draft: Draft) -> bool:
    return isinstance(draft.value if draft.touched or not draft.node else draft.node.value, dict)
