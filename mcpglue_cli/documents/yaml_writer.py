"""New YAML in block style, indented as the file indents its own."""

from typing import Any

from mcpglue_cli.documents.lines import Lines
from mcpglue_cli.documents.style import Habits, Slot
from mcpglue_cli.documents.tree import KeyPath, Node
from mcpglue_cli.documents.writer import Writer, is_flat
from mcpglue_cli.documents.yaml_reader import YamlLayout


class YamlWriter(Writer):
    """The `Writer` for YAML: it also writes block lists and maps."""

    def __init__(self, lines: Lines, layout: YamlLayout) -> None:
        super().__init__(lines, "yaml")
        self.layout = layout

    def is_bracketed(self, node: Node) -> bool:
        return id(node) in self.layout.flow

    def is_block(self, node: Node) -> bool:
        """Whether the file writes a list or map in block style."""
        return isinstance(node.value, dict | list) and not (
            self.is_bracketed(node) or id(node) in self.layout.aliases
        )

    def column(self, offset: int) -> int:
        """The column of an offset, from 0."""
        return offset - self.lines.line_start(offset)

    def observe(self, node: Node, path: KeyPath) -> Habits:
        yield from super().observe(node, path)
        entries = self.layout.entries.get(id(node))
        if not entries:
            return
        kind = type(node.value)
        yield ("block", kind, len(path)), self.is_block(node)
        if node.items and not isinstance(node.items[0].value, dict | list):
            yield "block flat list", self.is_block(node)
        if self.is_block(node) and node.key:
            yield ("step", kind), self.column(entries[0].span.start) - self.column(node.key.start)
        elif self.is_block(node) and path and self.lines.indent(node.span.start) is None:
            start = node.span.start
            yield "dash space", start - self.lines.back_over(" ", start)

    def takes_block(self, value: Any, slot: Slot) -> bool:
        """Whether a new value should be written in block style."""
        if not value or not isinstance(value, dict | list):
            return False
        names: list[Any] = [("block", type(value), slot.depth)]
        if isinstance(value, list) and is_flat(value):
            names.append("block flat list")
        return bool(self.style.habit(slot, *names, default=True))

    def inline(self, value: Any, slot: Slot) -> str:
        """A value on one line, outside brackets."""
        if isinstance(value, dict | list):
            return self.value(value, slot, None)
        return self.scalar(value, slot, in_brackets=False)

    def entry(self, value: Any, slot: Slot, column: int) -> str:
        """The lines of a key and its value, or of a dash and its item."""
        if isinstance(slot.path[-1], str):
            lead = f"{' ' * column}{self.key(slot)}:"
            if self.takes_block(value, slot):
                return f"{lead}\n{self.block_below_key(value, slot, column)}"
            return f"{lead} {self.inline(value, slot)}\n"
        if self.takes_block(value, slot):
            space: int = self.style.habit(slot, "dash space", default=1)
            lead = " " * column + "-" + " " * space
            return lead + self.block(value, slot, len(lead)).lstrip(" ")
        return f"{' ' * column}- {self.inline(value, slot)}\n"

    def block_below_key(self, value: Any, slot: Slot, key_column: int) -> str:
        """The lines of a list or map, indented below its key."""
        step = self.style.habit(slot, ("step", type(value)), ("step", dict), default=2)
        # Only a list may stand in its key's own column.
        return self.block(value, slot, key_column + max(step, isinstance(value, dict)))

    def block(self, value: Any, slot: Slot, column: int) -> str:
        """The lines of a list or map whose entries start at `column`."""
        children = value.items() if isinstance(value, dict) else enumerate(value)
        return "".join(self.entry(child, slot.child(step), column) for step, child in children)
