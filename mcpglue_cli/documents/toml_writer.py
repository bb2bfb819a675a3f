"""New TOML as headers, dotted keys or inline tables, whichever its siblings are."""

from collections.abc import Iterator
from typing import Any, Literal

from mcpglue_cli.documents.lines import Addition, Lines
from mcpglue_cli.documents.style import Habits, Place
from mcpglue_cli.documents.toml_locator import TomlLayout
from mcpglue_cli.documents.tree import KeyPath, Node
from mcpglue_cli.documents.writer import New, Writer, is_flat

Form = Literal["header", "dotted", "inline"]


class TomlWriter(Writer):
    def __init__(self, lines: Lines, layout: TomlLayout) -> None:
        super().__init__(lines, "toml")
        root, *headed = layout.sections
        self.has_headers = bool(headed)
        self.headed = {id(section.table): section for section in headed}
        self.dotted = {
            id(table)
            for section in (*layout.sections, *layout.inline_tables)
            for pair in section.pairs
            if len(pair.nodes) > 1
            for table in pair.nodes[:-1]
        }
        # Blank lines above the file's first statement show no habit.
        self.first_table = headed[0].table if headed and not root.pairs else None

    def form_of(self, node: Node) -> Form:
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
                indent = self.lines.line_indent(section.pairs[0].span.start)
                yield "pair indent", indent.removeprefix(self.lines.line_indent(start))
            if node is not self.first_table:
                gap = self.lines.blanks_above(self.lines.row(section.header.span, 0).start)
                yield from ((("gap", level), gap), ("gap", gap))

    def form(self, value: Any, place: Place, beside_values: bool, parent_form: Form) -> Form:
        """How to write a new value. `beside_values`: its parent holds more than tables."""
        is_table = isinstance(value, dict)
        if not is_table and not is_table_array(value):
            return "inline"
        default: Form = parent_form
        if is_table and place.depth > 1 and is_flat(value) and beside_values:
            default = "dotted" if parent_form == "dotted" else "inline"
        form: Form = self.style.habit(place, _form_habit(type(value), place.path), default=default)
        if place.depth == 1 and (form == "inline" or self.has_headers):
            # Tables at the top are unrelated, and one inline table must not make all the rest so.
            return "header"
        return "inline" if form == "dotted" and not (is_table and value) else form

    def pairs(self, value: Any, place: Place, form: Form, base: int) -> Iterator[New]:
        """A value as `key = value` pairs, in a section whose table is at depth `base`."""
        if form == "inline":
            yield New(self.dotted_key(place, base) + self.colon(place), value, place)
            return
        beside_values = _has_plain_values(value)
        for key, member in value.items():
            inner = self.form(member, place.child(key), beside_values, "dotted")
            inner = "dotted" if inner == "dotted" else "inline"
            yield from self.pairs(member, place.child(key), inner, base)

    def sections(self, value: Any, place: Place) -> Iterator[Addition]:
        """A table or an array of tables under headers."""
        if isinstance(value, list):
            for index, element in enumerate(value):
                yield from self.sections(element, place.child(index))
            return
        pairs: list[New] = []
        below: list[Addition] = []
        beside_values = _has_plain_values(value)
        for key, member in value.items():
            form = self.form(member, place.child(key), beside_values, "header")
            if form == "header":
                below += self.sections(member, place.child(key))
            else:
                pairs += self.pairs(member, place.child(key), form, place.depth)
        if pairs or not below or isinstance(place.path[-1], int):
            yield self.section(pairs, place)
        yield from below

    def section(self, pairs: list[New], place: Place) -> Addition:
        level = sum(isinstance(step, str) for step in place.path)
        indent = self.style.habit(place, ("header indent", level), default="")
        name = self.dotted_key(place, 0)
        header = f"[[{name}]]" if isinstance(place.path[-1], int) else f"[{name}]"
        rows = "".join(self.row(pair, self.pair_indent(indent, place)) for pair in pairs)
        gap = self.style.habit(place, ("gap", level), "gap", default=1)
        return Addition(f"{indent}{header}\n{rows}", gap)

    def pair_indent(self, header_indent: str, place: Place) -> str:
        return header_indent + str(self.style.habit(place, "pair indent", default=""))

    def row(self, pair: New, indent: str) -> str:
        return f"{indent}{self.member(pair, indent)}\n"

    def dotted_key(self, place: Place, base: int) -> str:
        return ".".join(
            self.key(Place(place.path[: index + 1], place.nodes[: index + 2]))
            for index in range(base, place.depth)
            if isinstance(place.path[index], str)
        )


def is_table_array(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)


def _has_plain_values(table: Any) -> bool:
    return any(not isinstance(member, dict) for member in table.values())


def _form_habit(kind: type, path: KeyPath) -> tuple[Any, ...]:
    """Tables are alike at one depth under one top-level key."""
    return "form", kind, len(path), path[0] if len(path) > 1 else None
