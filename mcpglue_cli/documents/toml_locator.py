"""Finds where each key and value stands in TOML that tomli has already judged."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import tomli

from mcpglue_cli.documents.tree import (
    MAX_DEPTH,
    Document,
    DocumentError,
    Node,
    SourceText,
    Span,
    span_of,
    too_deep,
)

_ONE_LINE_STRING = r""""[^"\\]*+(?:\\.[^"\\]*+)*+"|'[^']*'"""
_BARE_KEY = "[A-Za-z0-9_-]+"
_FILLER = r"[ \t\r\n,]*+(?:#[^\n]*+[ \t\r\n,]*+)*+"
# These always match, since tomli has accepted the text.
_match_key: Any = re.compile(
    rf"[ \t]*({_BARE_KEY}|{_ONE_LINE_STRING})[ \t]*(\.|=[ \t]*|\]?\]?)"
).match
_STRING = rf""""{{3}}(?:[^"\\]++|\\.|"(?!""))*+"{{3,5}}|'{{3}}.*?'{{3,5}}|{_ONE_LINE_STRING}"""
# A string, an opening bracket or another scalar, with the commas, comments and spaces after it.
_TOKEN = (
    rf"(?:(?P<string>{_STRING})|(?P<array>\[)|(?P<table>{{)"
    rf"|(?P<other>[^\s,\]}}#]+(?: \d\d:[^\s,\]}}#]+)?)){_FILLER}"
)
_match_token: Any = re.compile(_TOKEN, re.DOTALL).match
# Most pairs have one bare key, and are matched at once up to the end of their first token.
_match_bare_pair: Any = re.compile(rf"({_BARE_KEY}+)[ \t]*+=[ \t]*+{_TOKEN}", re.DOTALL).match
_match_filler: Any = re.compile(_FILLER).match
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
    # Each pair's value. `TomlLayout.pair` gives the rest of it.
    pairs: list[Node]


class TomlLayout(NamedTuple):
    """A TOML document's statements, by section. The root's section is first."""

    sections: list[Section]
    inline_tables: list[Section]
    # The pairs whose key has dots, by the `id` of their value.
    dotted: dict[int, Statement]

    def pair(self, value: Node) -> Statement:
        """The pair that gives this value."""
        key = value.key or value.span
        span = Span(key.start, value.span.end)
        return self.dotted.get(id(value)) or Statement(span, [key], [value])


_statement_of: Any = partial(tuple.__new__, Statement)
_section_of: Any = partial(tuple.__new__, Section)


class Locator:
    """Walks the text beside tomli's data, which is None when only an error is being looked for.

    `clash_at` is where tomli noticed that a key was defined twice: the end of the second one.
    """

    def __init__(self, source: SourceText, clash_at: int | None = None) -> None:
        self.source = source
        self.text = source.text
        self.clash_at = len(self.text) + 1 if clash_at is None else clash_at
        self.layout = TomlLayout([], [], {})
        # Always at the start of what is to be read next.
        self.offset: int = _match_filler(self.text).end()

    def document(self, root_data: Any) -> Document:
        """Read the whole text into a tree, taking the values from `root_data`."""
        root = Node({}, Span(0, 0))
        sections = self.layout.sections
        sections.append(Section(root, None, self._pairs(root.value, root_data, 1)))
        while self.offset < len(self.text):
            sections.append(self._section(root, root_data))
        return Document(self.source, "toml", root, layout=self.layout, plain=root_data)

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

    def _section(self, table: Node, data: Any) -> Section:
        """A header and its pairs. `table` and `data` are the root's."""
        start = self.offset
        adds_element = self.text.startswith("[[", start)
        self.offset += 1 + adds_element
        parts = self._dotted_key(1)
        if self.offset >= self.clash_at:
            raise self._clash(table.value, parts)
        keys, nodes, elements = [], [], []
        for name, key in parts:
            is_array = adds_element and key is parts[-1][1]
            if name not in table.value:
                table.value[name] = Node([] if is_array else {}, key, key)
            table, data = table.value[name], data and data[name]
            keys.append(key)
            nodes.append(table)
            if is_array:
                table.value.append(Node({}, key))
            if isinstance(table.value, list):
                table, data = table.value[-1], data and data[len(table.value) - 1]
                elements.append(table)
        depth = 1 + len(nodes) + len(elements)
        if depth > MAX_DEPTH:
            raise too_deep(self.source, start)
        header = _statement_of((span_of((start, self.offset)), keys, nodes, tuple(elements)))
        self.offset = _match_filler(self.text, self.offset).end()
        section: Section = _section_of((table, header, self._pairs(table.value, data, depth)))
        return section

    def _pairs(self, members: dict[str, Node], data: Any, depth: int) -> list[Node]:
        """The values of the pairs up to the next header, closing brace or the end of the text."""
        text = self.text
        values: list[Node] = []
        while True:
            if data and (match := _match_bare_pair(text, self.offset)):
                name, key = match[1], span_of(match.span(1))
                value = members[name] = self._value(match, key, data[name], depth + 1)
            elif text[self.offset : self.offset + 1] in "[}":
                return values
            else:
                value = self._pair(members, data, depth)
            values.append(value)

    def _pair(self, members: dict[str, Node], data: Any, depth: int) -> Node:
        start, parts, nodes = self.offset, self._dotted_key(depth), []
        for name, _ in parts:
            data = data and data[name]
        token = _match_token(self.text, self.offset)
        value = self._value(token, parts[-1][1], data, depth + len(parts))
        if value.span.end >= self.clash_at:
            raise self._clash(members, parts)
        for name, key in parts[:-1]:
            if name not in members:
                members[name] = Node({}, key, key)
            nodes.append(members[name])
            members = nodes[-1].value
        members[parts[-1][0]] = value
        if nodes:
            span, keys = span_of((start, value.span.end)), [key for _, key in parts]
            self.layout.dotted[id(value)] = _statement_of((span, keys, [*nodes, value], ()))
        return value

    def _value(self, token: Any, key: Span | None, data: Any, depth: int) -> Node:
        """The value that starts with the matched token."""
        kind, self.offset = token.lastgroup, token.end()
        start, end = span = token.span(kind)
        if kind == "string" or (kind == "other" and end - start <= _LONGEST_NUMBER):
            return Node(data, span_of(span), key)
        if kind == "other":
            reason = f"a number has more than {_LONGEST_NUMBER} digits"
            raise DocumentError(reason, "Put it in quotes.", self.source, Span(*span), kind="limit")
        text = self.text
        if depth > MAX_DEPTH:
            raise too_deep(self.source, start)
        children: Any = {} if kind == "table" else []
        if kind == "table":
            pairs = self._pairs(children, data, depth)
        while text[self.offset] not in "]}":
            token = _match_token(text, self.offset)
            children.append(self._value(token, None, data and data[len(children)], depth + 1))
        node = Node(children, span_of((start, self.offset + 1)), key)
        self.offset = _match_filler(text, self.offset + 1).end()
        if kind == "table":
            self.layout.inline_tables.append(_section_of((node, None, pairs)))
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
