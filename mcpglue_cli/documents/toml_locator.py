"""Finds where each key and value stands in TOML that tomli has already judged."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import tomli

from mcpglue_cli.documents.tree import (
    MAX_DEPTH,
    Document,
    DocumentError,
    Node,
    SourceText,
    Span,
    node_of,
    span_of,
    too_deep,
)

_ONE_LINE_STRING = r""""(?:[^"\\]++|\\.)*+"|'[^']*'"""
_FILLER = r"[\s,]*+(?:#[^\n]*[\s,]*)*+"
# These always match, since tomli has accepted the text.
_match_key: Any = re.compile(
    rf"[ \t]*([A-Za-z0-9_-]+|{_ONE_LINE_STRING})[ \t]*(\.|=[ \t]*|\]?\]?)"
).match
# A scalar or an opening bracket, with the commas, comments and white space after it.
_match_token: Any = re.compile(
    r'("""(?:[^"\\]++|\\.|"(?!""))*+"{3,5}'
    rf"|'''.*?'{{3,5}}|{_ONE_LINE_STRING}|[{{[]|[^\s,\]}}#]+(?: \d\d:[^\s,\]}}#]+)?)" + _FILLER,
    re.DOTALL,
).match
_match_filler: Any = re.compile(_FILLER).match
_LONGEST_NUMBER = 250


class Statement(NamedTuple):
    """A header or a key-value pair. `nodes[i]` is what `keys[i]` names.

    Where a header's key names an array of tables, `elements` has the table that it means.
    """

    span: Span
    keys: list[tuple[str, Span]]
    nodes: list[Node]
    elements: tuple[Node, ...] = ()


class Section(NamedTuple):
    """The pairs under one header, above the first header, or inside one inline table."""

    table: Node
    header: Statement | None
    pairs: list[Statement]


class TomlLayout(NamedTuple):
    """A TOML document's statements, by section. The root's section is first."""

    sections: list[Section]
    inline_tables: list[Section]


class Locator:
    """Walks the text beside tomli's data, which is None when only an error is being looked for.

    `clash_at` is where tomli noticed that a key was defined twice: the end of the second one.
    """

    def __init__(self, source: SourceText, clash_at: int | None = None) -> None:
        self.source = source
        self.text = source.text
        self.clash_at = len(self.text) + 1 if clash_at is None else clash_at
        self.layout = TomlLayout([], [])
        # Always at the start of what is to be read next.
        self.offset: int = _match_filler(self.text).end()

    def document(self, root_data: Any) -> Document:
        """Read the whole text into a tree, taking the values from `root_data`."""
        root = Node({}, Span(0, 0))
        section, data, depth = Section(root, None, []), root_data, 1
        self.layout.sections.append(section)
        while self.offset < len(self.text):
            if self.text[self.offset] == "[":
                section, data, depth = self._header(root, root_data)
                self.layout.sections.append(section)
            else:
                section.pairs.append(self._pair(section.table.value, data, depth))
        return Document(self.source, "toml", root, layout=self.layout)

    def _dotted_key(self, depth: int) -> list[tuple[str, Span]]:
        """Each name with its span. Reads the = or ] that ends the key too."""
        parts = []
        while True:
            match = _match_key(self.text, self.offset)
            name, self.offset = match[1], match.end()
            if name[0] in "\"'":
                name = tomli.loads(f"k={name}")["k"] if "\\" in name else name[1:-1]
            parts.append((name, span_of(match.span(1))))
            if match[2] != ".":
                return parts
            if depth + len(parts) > MAX_DEPTH:
                raise too_deep(self.source, self.offset)

    def _header(self, table: Node, data: Any) -> tuple[Section, Any, int]:
        """The section that a header opens, with its table's data and depth."""
        start = self.offset
        adds_element = self.text.startswith("[[", start)
        self.offset += 1 + adds_element
        parts = self._dotted_key(1)
        if self.offset >= self.clash_at:
            raise self._clash(table.value, parts)
        nodes, elements = [], []
        for name, key in parts:
            is_array = adds_element and key is parts[-1][1]
            if name not in table.value:
                table.value[name] = node_of(([] if is_array else {}, key, key))
            table, data = table.value[name], data and data[name]
            nodes.append(table)
            if is_array:
                table.value.append(Node({}, key))
            if isinstance(table.value, list):
                table, data = table.value[-1], data and data[len(table.value) - 1]
                elements.append(table)
        depth = 1 + len(nodes) + len(elements)
        if depth > MAX_DEPTH:
            raise too_deep(self.source, start)
        header = Statement(span_of((start, self.offset)), parts, nodes, tuple(elements))
        self.offset = _match_filler(self.text, self.offset).end()
        return Section(table, header, []), data, depth

    def _pair(self, members: dict[str, Node], data: Any, depth: int) -> Statement:
        start, parts, nodes = self.offset, self._dotted_key(depth), []
        for name, _ in parts:
            data = data and data[name]
        value = self._value(parts[-1][1], data, depth + len(parts))
        if value.span.end >= self.clash_at:
            raise self._clash(members, parts)
        for name, key in parts[:-1]:
            nodes.append(members.setdefault(name, Node({}, key, key)))
            members = nodes[-1].value
        members[parts[-1][0]] = value
        nodes.append(value)
        return Statement(span_of((start, value.span.end)), parts, nodes)

    def _value(self, key: Span | None, data: Any, depth: int) -> Node:
        text = self.text
        match = _match_token(text, self.offset)
        start, end = span = span_of(match.span(1))
        first, self.offset = text[start], match.end()
        if first not in "[{":
            if end - start > _LONGEST_NUMBER and first not in "\"'":
                reason = f"a number has more than {_LONGEST_NUMBER} digits"
                raise DocumentError(reason, "Put it in quotes.", self.source, span, kind="limit")
            return node_of((data, span, key))
        if depth > MAX_DEPTH:
            raise too_deep(self.source, start)
        children: Any = [] if first == "[" else {}
        pairs = []
        while text[self.offset] not in "]}":
            if first == "[":
                children.append(self._value(None, data and data[len(children)], depth + 1))
            else:
                pairs.append(self._pair(children, data, depth))
        node = node_of((children, span_of((start, self.offset + 1)), key))
        self.offset = _match_filler(text, self.offset + 1).end()
        if first == "{":
            self.layout.inline_tables.append(Section(node, None, pairs))
        return node

    def _clash(self, members: Mapping[str, Node], parts: list[tuple[str, Span]]) -> DocumentError:
        first, second = None, parts[-1][1]
        for name, key in parts:
            if name not in members:
                break
            node = members[name]
            first, second = node.key, key
            members = (node.items[-1] if node.items else node).members
        reason, remedy = "this key is already defined", "Merge the two definitions, or remove one."
        return DocumentError(reason, remedy, self.source, second, first)
