"""Finds where each key and value stands in TOML that tomli has already judged."""

import re
from typing import Any, NamedTuple

import tomli

from mcpglue_cli.documents.tree import (
    MAX_DEPTH,
    Document,
    DocumentError,
    Node,
    Source,
    Span,
    too_deep,
)

_ONE_LINE_STRING = r""""(?:[^"\\]++|\\.)*+"|'[^']*'"""
_KEY = re.compile(rf"[ \t]*([A-Za-z0-9_-]+|{_ONE_LINE_STRING})[ \t]*(\.|=[ \t]*|\]\]?)")
_SCALAR = re.compile(
    r'"""(?:[^"\\]++|\\.|"(?!""))*+"{3,5}'
    rf"|'''.*?'{{3,5}}|{_ONE_LINE_STRING}|[^\s,\]}}#]+(?: \d\d:[^\s,\]}}#]+)?",
    re.DOTALL,
)
_FILLER = re.compile(r"(?:[\s,]+|#.*)*+")
_LONGEST_NUMBER = 250


class Statement(NamedTuple):
    """A header or a key-value pair. `nodes[i]` is what `keys[i]` names.

    Where a header's key names an array of tables, `elements` has the table that it means.
    """

    span: Span
    keys: list[Span]
    nodes: list[Node]
    elements: tuple[Node, ...] = ()


class Section(NamedTuple):
    """The pairs under one header, above the first header, or inside one inline table."""

    table: Node
    header: Statement | None
    pairs: list[Statement]


class TomlLayout(NamedTuple):
    sections: list[Section]
    inline_tables: list[Section]


class Locator:
    """Walks the text beside tomli's data, which is None when only a fault is being looked for.

    `clash_at` is where tomli noticed that a key was defined twice: the end of the second one.
    """

    def __init__(self, source: Source, clash_at: int | None = None) -> None:
        self.source = source
        self.text = source.text
        self.clash_at = len(self.text) + 1 if clash_at is None else clash_at
        self.layout = TomlLayout([], [])

    def document(self, root_data: Any) -> Document:
        root = Node({}, Span(0, 0))
        section, data, depth = Section(root, None, []), root_data, 1
        self.layout.sections.append(section)
        offset = self.skip(0)
        while offset < len(self.text):
            if self.text[offset] == "[":
                header, table, data, depth = self.header(offset, root, root_data)
                section = Section(table, header, [])
                self.layout.sections.append(section)
                offset = self.skip(header.span.end)
            else:
                offset = self.skip(self.pair(offset, section, data, depth))
        return Document(self.source, "toml", root, layout=self.layout)

    def skip(self, offset: int) -> int:
        return self.match(_FILLER, offset).end()

    def match(self, pattern: re.Pattern[str], offset: int) -> re.Match[str]:
        match = pattern.match(self.text, offset)
        assert match, "tomli has accepted the text up to here"
        return match

    def dotted_key(self, offset: int, depth: int) -> tuple[list[str], list[Span], int]:
        """The key's names, their spans, and the offset after the = or ] that ends it."""
        names, spans = [], []
        while True:
            match = self.match(_KEY, offset)
            name, offset = match[1], match.end()
            if name[0] in "\"'":
                name = tomli.loads(f"k={name}")["k"] if "\\" in name else name[1:-1]
            names.append(name)
            spans.append(Span._make(match.span(1)))
            if match[2] != ".":
                return names, spans, offset
            if depth + len(names) > MAX_DEPTH:
                raise too_deep(self.source, offset)

    def header(self, start: int, table: Node, data: Any) -> tuple[Statement, Node, Any, int]:
        """The header, and the table that it opens with that table's data and depth."""
        adds_element = self.text.startswith("[[", start)
        names, keys, end = self.dotted_key(start + 1 + adds_element, 1)
        if end >= self.clash_at:
            raise self.clash(table, names, keys)
        nodes, elements = [], []
        for name, key in zip(names, keys, strict=True):
            is_array = adds_element and key is keys[-1]
            if name not in table.value:
                table.value[name] = Node([] if is_array else {}, key, key)
            table, data = table.value[name], data and data[name]
            nodes.append(table)
            if is_array:
                table.value.append(Node({}, key))
            if isinstance(table.value, list):
                table, data = table.value[-1], data and data[len(table.value) - 1]
                elements.append(table)
        depth = 1 + len(nodes) + len(elements)
        if depth > MAX_DEPTH:
            raise too_deep(self.source, keys[-1].start)
        return Statement(Span(start, end), keys, nodes, tuple(elements)), table, data, depth

    def pair(self, start: int, section: Section, data: Any, depth: int) -> int:
        names, keys, offset = self.dotted_key(start, depth)
        for name in names:
            data = data and data[name]
        value = self.value(offset, keys[-1], data, depth + len(names))
        end, table, nodes = value.span.end, section.table, []
        if end >= self.clash_at:
            raise self.clash(table, names, keys)
        for index in range(len(names) - 1):
            table = table.value.setdefault(names[index], Node({}, keys[index], keys[index]))
            nodes.append(table)
        table.value[names[-1]] = value
        nodes.append(value)
        section.pairs.append(Statement(Span(start, end), keys, nodes))
        return end

    def value(self, start: int, key: Span | None, data: Any, depth: int) -> Node:
        first = self.text[start]
        if first not in "[{":
            end = self.match(_SCALAR, start).end()
            if end - start > _LONGEST_NUMBER and first not in "\"'":
                reason = f"a number has more than {_LONGEST_NUMBER} digits"
                raise DocumentError(reason, "Put it in quotes.", self.source, Span(start, end))
            return Node(data, Span(start, end), key)
        if depth > MAX_DEPTH:
            raise too_deep(self.source, start)
        offset = self.skip(start + 1)
        if first == "[":
            items: list[Node] = []
            while self.text[offset] != "]":
                items.append(self.value(offset, None, data and data[len(items)], depth + 1))
                offset = self.skip(items[-1].span.end)
            return Node(items, Span(start, offset + 1), key)
        section = Section(Node({}, Span(start, start)), None, [])
        while self.text[offset] != "}":
            offset = self.skip(self.pair(offset, section, data, depth))
        table = Node(section.table.value, Span(start, offset + 1), key)
        self.layout.inline_tables.append(Section(table, None, section.pairs))
        return table

    def clash(self, table: Node, names: list[str], keys: list[Span]) -> DocumentError:
        first, second = None, keys[-1]
        for name, key in zip(names, keys, strict=True):
            if name not in table.members:
                break
            table = table.members[name]
            first, second = table.key, key
            table = table.items[-1] if table.items else table
        reason, remedy = "this key is already defined", "Merge the two definitions, or remove one."
        return DocumentError(reason, remedy, self.source, second, first)
