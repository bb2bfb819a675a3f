"""Turns a draft into splices. This editor serves the JSON family; TOML and YAML build on it."""

from collections.abc import Iterable, Sequence

from mcpglue_cli.documents.brackets import Brackets
from mcpglue_cli.documents.draft import Draft
from mcpglue_cli.documents.lines import BLOCK_COMMENT, Addition, Lines, Splice, line_break, spliced
from mcpglue_cli.documents.style import Slot
from mcpglue_cli.documents.tree import Document, Node, Span
from mcpglue_cli.documents.writer import New, Writer

Added = dict[int, list[tuple[Slot, Draft]]]


class Editor:
    """Collects the splices for one edit of one document."""

    def __init__(self, document: Document) -> None:
        self.document = document
        # With a line break at its end, the last line is like any other. It is taken off again.
        text = document.source.text
        self.lent_break = "" if text.endswith("\n") or not text else line_break(text, len(text))
        if text.endswith("\r"):
            # A lent \n alone would join this \r and take it along.
            self.lent_break = "\r\n"
        self.text = text + self.lent_break
        self.lines = Lines(spliced(self.text, self.disguises()))
        self.writer = Writer(self.lines, document.format)
        self.splices: list[Splice] = []

    def disguises(self) -> Iterable[Splice]:
        """What to overwrite, length for length, to get the shape that `Lines` reads."""
        for start, end in self.document.comments:
            filling = "#" if self.text[start + 1] == "/" else BLOCK_COMMENT
            yield Splice(start, end, filling * (end - start))

    def write(self, draft: Draft) -> str:
        """The document's text, changed to hold the draft's data."""
        self.visit_root(draft, Slot((), (self.document.root,)))
        text = spliced(self.text, self.splices)
        if self.lent_break and text.endswith("\n"):
            return text[: -len(line_break(text, len(text)))]
        return text

    def visit_root(self, draft: Draft, slot: Slot) -> None:
        """Splice the whole document, which may hold no value yet."""
        start, end = self.document.root.span
        if start < end:
            self.visit(draft, slot)
        elif (data := draft.data()) != {}:
            self.splices.append(self.lines.at_end(self.first_rows(data, slot)))

    def first_rows(self, data: object, slot: Slot) -> list[Addition]:
        """All of a file that holds no value yet."""
        return [Addition(self.writer.value(data, slot, "") + "\n", 0)]

    def visit(self, draft: Draft, slot: Slot) -> None:
        """Splice one value and all below it. `slot` ends with the draft's own node."""
        if draft.replaced:
            self.replace(draft, slot)
            return
        for step, child in draft.children():
            if child.node is None:
                continue
            if child.name is not None and child.name != step:
                self.rename(child.node, slot.child(step, child.node))
            if child.touched:
                self.visit(child, slot.child(step, child.node))
        if _is_rearranged(draft):
            self.rearrange(draft, slot)

    def rename(self, node: Node, slot: Slot) -> None:
        """Write the key that `slot` ends with wherever the node is named."""
        for start, end in self.keys_of(node):
            self.splices.append(Splice(start, end, self.writer.key(slot, like=self.text[start])))

    def keys_of(self, node: Node) -> Sequence[Span]:
        """Each mention of a node's key."""
        return [node.key] if node.key else []

    def replace(self, draft: Draft, slot: Slot) -> None:
        """Write the draft's value over the old one."""
        indent = self.indent_of(slot) if isinstance(draft.value, dict | list) else None
        text = self.writer.value(draft.data(), slot, indent)
        self.splices.append(Splice(*slot.nodes[-1].span, text))

    def rearrange(self, draft: Draft, slot: Slot) -> None:
        """Remove and add the members that a list or map loses and gains."""
        node = slot.nodes[-1]
        children = list(node.members.values()) or node.items
        spans = [Span((child.key or child.span).start, child.span.end) for child in children]
        self.rearrange_brackets(slot, spans, *arrangement(draft, slot, [[c] for c in children]))

    def rearrange_brackets(
        self, slot: Slot, spans: Sequence[Span], removed: set[int], added: Added
    ) -> None:
        """Rearrange the members at `spans`, which stand between brackets."""
        new = {
            before: [self.writer.new(child.data(), at) for at, child in children]
            for before, children in added.items()
        }
        self.splice_brackets(slot, spans, removed, new)

    def splice_brackets(
        self, slot: Slot, spans: Sequence[Span], removed: set[int], new: dict[int, list[New]]
    ) -> None:
        """Rearrange bracketed members, given new ones whose keys are already spelt."""
        node = slot.nodes[-1]
        # YAML allows a tag before the bracket.
        start = self.text.index("{" if isinstance(node.value, dict) else "[", node.span.start)
        interior = Span(start + 1, node.span.end - 1)
        brackets = Brackets(self.writer, interior, spans, slot, self.indent_of(slot))
        self.splices += brackets.rearrange(removed, new)

    def indent_of(self, slot: Slot) -> str | None:
        """The indent of a value's line; None if it shares the line, and so must stay on it."""
        return self.lines.indent(slot.span.start)


def _is_rearranged(draft: Draft) -> bool:
    """Whether a list or map of the file gains or loses a member."""
    if draft.node is None or not isinstance(draft.value, dict | list):
        return False
    kept = sum(child.node is not None for _, child in draft.children())
    return not kept == len(draft.value) == len(draft.node.value)


def arrangement(draft: Draft, slot: Slot, rows: Sequence[Sequence[Node]]) -> tuple[set[int], Added]:
    """The rows that go, and the new children by the kept row that they follow (-1: the front).

    `rows` has the nodes that each written member gives: one, but for a YAML merge key.
    """
    row_of = {id(node): index for index, nodes in enumerate(rows) for node in nodes}
    removed, before = set(row_of.values()), -1
    added: Added = {}
    for step, child in draft.children():
        if child.node is None:
            added.setdefault(before, []).append((slot.child(step), child))
        else:
            before = row_of[id(child.node)]
            removed.discard(before)
    return removed, added
