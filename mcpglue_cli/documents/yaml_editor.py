"""Splices for YAML's block style. Flow style is edited as brackets are in JSON."""

import re
from collections.abc import Collection, Iterable

from mcpglue_cli.documents.draft import Draft
from mcpglue_cli.documents.editor import Editor, arrangement
from mcpglue_cli.documents.lines import Addition, Splice
from mcpglue_cli.documents.style import Slot
from mcpglue_cli.documents.tree import Document, EditError, Node, Span
from mcpglue_cli.documents.yaml_reader import YamlEntry, YamlLayout
from mcpglue_cli.documents.yaml_writer import YamlWriter

_TAG = re.compile(r"!\S*")


class YamlEditor(Editor):
    """The `Editor` for YAML. It refuses to edit through an anchor, an alias or a merge."""

    writer: YamlWriter

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.layout: YamlLayout = document.layout
        self.writer = YamlWriter(self.lines, self.layout)
        self.entry_of = {
            id(entry.node): entry for entries in self.layout.entries.values() for entry in entries
        }

    def disguises(self) -> Iterable[Splice]:
        """A block scalar's lines must not be taken for comments or blank lines."""
        for start, end in self.document.layout.block_scalars:
            yield Splice(start, end, "|" * (end - start))

    def write(self, draft: Draft) -> str:
        text = super().write(draft)
        for start, end in self.layout.block_scalars[-1:]:
            is_open = end == len(self.document.source.text)
            keeps_breaks = not re.match(r"[^|>]*[|>]\d?-", self.text[start:end])
            if is_open and keeps_breaks and any(s.start > end and s.text for s in self.splices):
                raise EditError(
                    "a new line would change the block that ends the file without a line break",
                    "Add a line break at the end of the file, then try again.",
                    Span(start, end),
                )
        return text

    def first_rows(self, data: object, slot: Slot) -> list[Addition]:
        if self.writer.takes_block(data, slot):
            return [Addition(self.writer.block(data, slot, 0), 0)]
        return [Addition(self.writer.inline(data, slot) + "\n", 0)]

    def visit(self, draft: Draft, slot: Slot) -> None:
        node = slot.nodes[-1]
        if id(node) in self.layout.aliases or id(node) in self.layout.anchors:
            if repr(draft.data()) != repr(node.data()):
                raise _shared("an alias" if id(node) in self.layout.aliases else "an anchor", node)
            return
        if not draft.replaced:
            self._check_merges(draft, node)
        super().visit(draft, slot)

    def _check_merges(self, draft: Draft, node: Node) -> None:
        for entry in self.layout.entries.get(id(node), ()):
            if entry.merged is None:
                continue
            merged = {id(member) for member in entry.merged}
            for donor in entry.node.items or [entry.node]:
                for name, member in donor.members.items():
                    child = draft.value.get(name)
                    # Removing a key that overrides a merged one would only uncover that.
                    if child is None or (id(member) in merged and not _is_as_read(child, member)):
                        raise _shared("a << merge", entry.node)

    def _check_removable(self, node: Node) -> None:
        if id(node) in self.layout.anchors:
            raise _shared("an anchor", node)
        for entry in self.layout.entries.get(id(node), ()):
            self._check_removable(entry.node)

    def replace(self, draft: Draft, slot: Slot) -> None:
        node, data = slot.nodes[-1], draft.data()
        self._check_removable(node)
        if self.writer.is_block(node):
            self._replace_block(data, slot)
        elif block := self._opened_block(draft, slot):
            self.splices += block
        else:
            if self._is_in_brackets(slot):
                text = self.writer.value(data, slot, self.indent_of(slot))
            else:
                text = self.writer.inline(data, slot)
            if node.span.start == node.span.end:
                # The `a` in `{a}` has no colon yet.
                text = (": " if node.key and node.key.end == node.span.end else " ") + text
            self.splices.append(Splice(*node.span, text))

    def _is_in_brackets(self, slot: Slot) -> bool:
        return len(slot.nodes) > 1 and self.writer.is_bracketed(slot.nodes[-2])

    def indent_of(self, slot: Slot) -> str | None:
        is_json_like = not slot.path or self._is_in_brackets(slot)
        return super().indent_of(slot) if is_json_like else None

    def _opened_block(self, draft: Draft, slot: Slot) -> list[Splice]:
        """A block below the key for a value that is beside it; nothing if that does not suit."""
        node, data = slot.nodes[-1], draft.data()
        if not node.key or self._is_in_brackets(slot) or not self.writer.takes_block(data, slot):
            return []
        start, end = self.entry_of[id(node)].indicator, node.span.end
        below = self.lines.line_end(end)
        text = self.writer.block_below_key(data, slot, self.writer.column(node.key.start))
        # A comment that is already there must not come to be inside the block's last entry.
        column = len(text) - len(text.lstrip(" "))
        if "\n" in self.text[start:end] or self.lines.comments_end(below, column) > below:
            return []
        return [Splice(start, end, ""), Splice(below, below, text)]

    def _replace_block(self, data: object, slot: Slot) -> None:
        """Removes every entry, which leaves the comments that belong to none."""
        node = slot.nodes[-1]
        entries, entry = self.layout.entries[id(node)], self.entry_of.get(id(node))
        column, text = self.writer.column(entries[0].span.start), ""
        if self.writer.takes_block(data, slot):
            if node.key:
                text = self.writer.block_below_key(data, slot, self.writer.column(node.key.start))
            else:
                text = self.writer.block(data, slot, column)
        elif entry and self.lines.indent(entries[0].span.start) is not None:
            # A tag of the old value goes with it.
            tag = _TAG.match(self.text, node.span.start, entries[0].span.start)
            end = tag.end() if tag else entry.indicator
            self.splices.append(Splice(entry.indicator, end, f" {self.writer.inline(data, slot)}"))
        elif entry or data != {}:
            text = self.writer.inline(data, slot) + "\n"
        self._rearrange_block(node, range(len(entries)), {-1: [text]} if text else {})

    def rearrange(self, draft: Draft, slot: Slot) -> None:
        node = slot.nodes[-1]
        entries = self.layout.entries[id(node)]
        nodes = [(entry.node,) if entry.merged is None else entry.merged for entry in entries]
        removed, added = arrangement(draft, slot, nodes)
        for index in removed:
            self._check_removable(entries[index].node)
        if self.writer.is_block(node) and not draft.value:
            self._replace_block(draft.data(), slot)
        elif self.writer.is_block(node):
            column = self.writer.column(entries[0].span.start)
            texts = {
                before: [self.writer.entry(child.data(), at, column) for at, child in children]
                for before, children in added.items()
            }
            self._rearrange_block(node, removed, texts)
        elif entries and self._lacks_braces(node, entries[0]):
            start, end = node.span
            self.splices = [each for each in self.splices if each.start < start or each.end > end]
            self.replace(draft, slot)
        elif not entries and (block := self._opened_block(draft, slot)):
            self.splices += block
        else:
            self.rearrange_brackets(slot, [entry.span for entry in entries], removed, added)

    def _lacks_braces(self, node: Node, first: YamlEntry) -> bool:
        """As the map in `[a: 1]` and `[? a : 1]` does."""
        return node.span.start == first.span.start or self.text[node.span.start] == "?"

    def _rearrange_block(
        self, node: Node, removed: Collection[int], added: dict[int, list[str]]
    ) -> None:
        entries = self.layout.entries[id(node)]
        start = entries[0].span.start
        column, rows = self.writer.column(start), self._rows(node, entries)
        gap = self.lines.usual_gap(rows)
        additions = {
            before: [Addition(text, gap) for text in texts] for before, texts in added.items()
        }
        if self.lines.indent(start) is None:
            # The first entry shares its line with a dash, which whatever comes first must keep.
            rows[0] = Span(start, rows[0].end)
            if -1 in added:
                text = "".join(added[-1]).lstrip(" ") + " " * column * (0 not in removed)
                additions[-1] = [Addition(text, 0)]
            elif 0 in removed:
                self._close_up_to_dash(rows, removed)
        self.splices += self.lines.rearrange(rows, removed, additions)

    def _close_up_to_dash(self, rows: list[Span], removed: Collection[int]) -> None:
        end = rows[0].start
        for index, row in enumerate(rows):
            if index in removed and not self.text[end : row.start].strip():
                end = row.end
        following = self.lines.after_spaces(self.lines.blanks_end(end))
        self.splices.append(Splice(rows[0].start, following, ""))

    def _rows(self, node: Node, entries: list[YamlEntry]) -> list[Span]:
        """Comments indented further than an entry, and directly below it, are inside it."""
        column = self.writer.column(entries[0].span.start)
        rows: list[Span] = []
        floor = self.entry_of[id(node)].indicator if id(node) in self.entry_of else 0
        for entry in entries:
            top, end = self.lines.row(entry.span, floor)
            floor = self.lines.comments_end(end, deeper_than=column)
            rows.append(Span(top, floor))
        return rows


def _is_as_read(draft: Draft, node: Node) -> bool:
    return draft.node is node and repr(draft.data()) == repr(node.data())


def _shared(what: str, node: Node) -> EditError:
    reason = f"the edit goes through {what}, which other parts of the file may share"
    return EditError(reason, "Write the value out in full, or make the change by hand.", node.span)
