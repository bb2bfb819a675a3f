"""New TOML as headers, dotted keys or inline tables, whichever its siblings are."""

from collections.abc import Iterator
from typing import Any, Literal

from mcpglue_cli.documents.lines import Addition, Lines
from mcpglue_cli.documents.style import Habits, Slot
from mcpglue_cli.documents.toml_locator import TomlLayout
from mcpglue_cli.documents.tree import KeyPath, Node
from mcpglue_cli.documents.writer import New, Writer, is_flat

TableForm = Literal["header", "dotted", "inline"]


class TomlWriter(Writer):
    """The `Writer` for TOML: it also writes headers and dotted keys."""

    def __init__(self, lines: Lines, layout: TomlLayout) -> None:
        super().__init__(lines, "toml")
        root, *headed = layout.sections
        self.has_headers = bool(headed)
        self.headed = {id(section.table): section for section in headed}
        self.layout = layout
        self.dotted = {id(table) for pair in layout.dotted.values() for table in pair.nodes[:-1]}
        # Blank lines above the file's first statement show no habit.
        self.first_table = headed[0].table if headed and not root.pairs else None

    def form_of(self, node: Node) -> TableForm:
        """How the file writes a table or an array of tables."""
        if id(node) in self.dotted:
            return "dotted"
        return "inline" if self.is_bracketed(node) else "header"

    def observe(self, node: Node, path: KeyPath) -> Habits:
        yield from super().observe(node, path)
        if path and isinstance(node.value, dict):
            yield _form_habit(dict, path), self.form_of(node)
        elif node.items and isinstance(node.items[0].value, dict):
            yield _form_habit(list, path), self.form_of(node)
        section = self.headed.get(id(node))
        if section and section.header:
            start, level = section.header.span.start, len(section.header.keys)
            yield ("header indent", level), self.lines.line_indent(start)
            if section.pairs:
                indent = self.lines.line_indent(self.layout.pair(section.pairs[0]).span.start)
                yield "pair indent", indent.removeprefix(self.lines.line_indent(start))
            if node is not self.first_table:
                gap = self.lines.blanks_above(self.lines.row(section.header.span, 0).start)
                yield from ((("gap", level), gap), ("gap", gap))

    def form(
        self, value: Any, slot: Slot, beside_values: bool, parent_form: TableForm
    ) -> TableForm:
        """How to write a new value. `beside_values`: its parent holds more than tables."""
        is_table = isinstance(value, dict)
        items = value if isinstance(value, list) else ()
        if not is_table and not (items and all(isinstance(item, dict) for item in items)):
            return "inline"
        default: TableForm = parent_form
        if is_table and slot.depth > 1 and is_flat(value) and beside_values:
            default = "dotted" if parent_form == "dotted" else "inline"
        form: TableForm = self.style.habit(
            slot, _form_habit(type(value), slot.path), default=default
        )
        if slot.depth == 1 and (form == "inline" or self.has_headers):
            # Tables at the top are unrelated, and one inline table must not make all the rest so.
            return "header"
        return "inline" if form == "dotted" and not (is_table and value) else form

    def pairs(self, value: Any, slot: Slot, form: TableForm, base: int) -> Iterator[New]:
        """A value as `key = value` pairs, in a section whose table is at depth `base`."""
        if form == "inline":
            yield New(self._dotted_key(slot, base) + self.colon(slot), value, slot)
            return
        beside_values = _has_plain_values(value)
        for key, member in value.items():
            inner = self.form(member, slot.child(key), beside_values, "dotted")
            inner = "dotted" if inner == "dotted" else "inline"
            yield from self.pairs(member, slot.child(key), inner, base)

    def sections(self, value: Any, slot: Slot) -> Iterator[Addition]:
        """A table or an array of tables under headers."""
        if isinstance(value, list):
            for index, element in enumerate(value):
                yield from self.sections(element, slot.child(index))
            return
        pairs: list[New] = []
        below: list[Addition] = []
        beside_values = _has_plain_values(value)
        for key, member in value.items():
            form = self.form(member, slot.child(key), beside_values, "header")
            if form == "header":
                below += self.sections(member, slot.child(key))
            else:
                pairs += self.pairs(member, slot.child(key), form, slot.depth)
        if pairs or not below or isinstance(slot.path[-1], int):
            yield self.section(pairs, slot)
        yield from below

    def section(self, pairs: list[New], slot: Slot) -> Addition:
        """One header with its pairs."""
        level = sum(isinstance(step, str) for step in slot.path)
        indent = self.style.habit(slot, ("header indent", level), default="")
        name = self._dotted_key(slot, 0)
        header = f"[[{name}]]" if isinstance(slot.path[-1], int) else f"[{name}]"
        rows = "".join(self.row(pair, self.pair_indent(indent, slot)) for pair in pairs)
        gap = self.style.habit(slot, ("gap", level), "gap", default=1)
        return Addition(f"{indent}{header}\n{rows}", gap)

    def pair_indent(self, header_indent: str, slot: Slot) -> str:
        """The indent of the pairs below a header that has none yet."""
        return header_indent + str(self.style.habit(slot, "pair indent", default=""))

    def row(self, pair: New, indent: str) -> str:
        """One pair as a whole line."""
        return f"{indent}{self.member(pair, indent)}\n"

    def _dotted_key(self, slot: Slot, base: int) -> str:
        return ".".join(
            self.key(Slot(slot.path[: index + 1], slot.nodes[: index + 2]))
            for index in range(base, slot.depth)
            if isinstance(slot.path[index], str)
        )


def _has_plain_values(table: Any) -> bool:
    return any(not isinstance(member, dict) for member in table.values())


def _form_habit(kind: type, path: KeyPath) -> tuple[Any, ...]:
    """Tables are alike at one depth under one top-level key."""
    return "form", kind, len(path), path[0] if len(path) > 1 else None
