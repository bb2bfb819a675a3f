"""Turns a draft into splices. This editor serves the JSON family; TOML and YAML build on it."""

from collections.abc import Iterable, Sequence

from mcpglue_cli.documents.brackets import Brackets
from mcpglue_cli.documents.draft import Draft
from mcpglue_cli.documents.lines import BLOCK_COMMENT, Addition, Lines, Splice, line_break, spliced
from mcpglue_cli.documents.style import Place
from mcpglue_cli.documents.tree import Document, Node, Span
from mcpglue_cli.documents.writer import New, Writer

Added = dict[int, list[tuple[Place, Draft]]]


class Editor:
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
        self.visit_root(draft, Place((), (self.document.root,)))
        text = spliced(self.text, self.splices)
        if self.lent_break and text.endswith("\n"):
            return text[: -len(line_break(text, len(text)))]
        return text

    def visit_root(self, draft: Draft, place: Place) -> None:
        start, end = self.document.root.span
        if start < end:
            self.visit(draft, place)
        elif (data := draft.data()) != {}:
            self.splices.append(self.lines.at_end(self.first_rows(data, place)))

    def first_rows(self, data: object, place: Place) -> list[Addition]:
        """All of a file that holds no value yet."""
        return [Addition(self.writer.value(data, place, "") + "\n", 0)]

    def visit(self, draft: Draft, place: Place) -> None:
        """`place` ends with the draft's own node."""
        if draft.replaced:
            self.replace(draft, place)
            return
        for step, child in draft.children():
            if child.node is None:
                continue
            if child.name is not None and child.name != step:
                self.rename(child.node, place.child(step, child.node))
            if child.touched:
                self.visit(child, place.child(step, child.node))
        if is_rearranged(draft):
            self.rearrange(draft, place)

    def rename(self, node: Node, place: Place) -> None:
        for start, end in self.keys_of(node):
            self.splices.append(Splice(start, end, self.writer.key(place, like=self.text[start])))

    def keys_of(self, node: Node) -> Sequence[Span]:
        return [node.key] if node.key else []

    def replace(self, draft: Draft, place: Place) -> None:
        indent = self.indent_of(place) if isinstance(draft.value, dict | list) else None
        text = self.writer.value(draft.data(), place, indent)
        self.splices.append(Splice(*place.nodes[-1].span, text))

    def rearrange(self, draft: Draft, place: Place) -> None:
        node = place.nodes[-1]
        children = list(node.members.values()) or node.items
        spans = [Span((child.key or child.span).start, child.span.end) for child in children]
        self.rearrange_brackets(place, spans, *arrangement(draft, place, [[c] for c in children]))

    def rearrange_brackets(
        self, place: Place, spans: Sequence[Span], removed: set[int], added: Added
    ) -> None:
        new = {
            before: [self.writer.new(child.data(), at) for at, child in children]
            for before, children in added.items()
        }
        self.splice_brackets(place, spans, removed, new)

    def splice_brackets(
        self, place: Place, spans: Sequence[Span], removed: set[int], new: dict[int, list[New]]
    ) -> None:
        node = place.nodes[-1]
        # YAML allows a tag before the bracket.
        start = self.text.index("{" if isinstance(node.value, dict) else "[", node.span.start)
        interior = Span(start + 1, node.span.end - 1)
        brackets = Brackets(self.writer, interior, spans, place, self.indent_of(place))
        self.splices += brackets.rearrange(removed, new)

    def indent_of(self, place: Place) -> str | None:
        """None where a value shares its line with others, and so must stay on it."""
        return self.lines.indent(place.span.start)


def is_rearranged(draft: Draft) -> bool:
    """Whether a list or map of the file gains or loses a member."""
    if draft.node is None or not isinstance(draft.value, dict | list):
        return False
    kept = sum(child.node is not None for _, child in draft.children())
    return not kept == len(draft.value) == len(draft.node.value)


def arrangement(
    draft: Draft, place: Place, rows: Sequence[Sequence[Node]]
) -> tuple[set[int], Added]:
    """The rows that go, and the new children by the kept row that they follow (-1: the front).

    `rows` has the nodes that each written member gives: one, but for a YAML merge key.
    """
    row_of = {id(node): index for index, nodes in enumerate(rows) for node in nodes}
    removed, before = set(row_of.values()), -1
    added: Added = {}
    for step, child in draft.children():
        if child.node is None:
            added.setdefault(before, []).append((place.child(step), child))
        else:
            before = row_of[id(child.node)]
            removed.discard(before)
    return removed, added
