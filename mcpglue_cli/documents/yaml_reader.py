"""YAML 1.2, built from ruamel.yaml's events: only they tell an alias's place from its anchor's."""

import re
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from ruamel.yaml import events
from ruamel.yaml.error import YAMLError

from mcpglue_cli.documents.tree import (
    MAX_DEPTH,
    MAX_VALUES,
    Document,
    DocumentError,
    Duplicate,
    Node,
    SourceText,
    Span,
    span_of,
    too_deep,
    too_many,
)
from mcpglue_cli.documents.yaml_errors import explain
from mcpglue_cli.documents.yaml_events import yaml_events
from mcpglue_cli.documents.yaml_scalars import STANDARD_TAG, scalar_value

# What aliases may add to a document, in characters; a node counts as ten more than its text.
ALIAS_BUDGET = 1_000_000
_NODE_WEIGHT = 10
_DASH = re.compile(r"(?:\s+|#.*|[&!]\S*)*+-")
_COLON = re.compile(r"(?:\s+|#.*)*+:")


class YamlEntry(NamedTuple):
    """A key and its value, or a dash and its item. `indicator` is the end of the colon or dash."""

    span: Span
    indicator: int
    node: Node
    # The members that a `<<` entry brings in.
    merged: tuple[Node, ...] | None = None


_entry_of: Callable[[tuple[Span, int, Node, None]], YamlEntry] = partial(tuple.__new__, YamlEntry)


class YamlLayout(NamedTuple):
    """How each node is written. Nodes are known by `id`, since several can start at one offset."""

    entries: dict[int, list[YamlEntry]]
    flow: set[int]
    anchors: set[int]
    aliases: set[int]
    # Keys are not in the tree. They are held here so that no other node gets one's id.
    keys: list[Node]
    block_scalars: list[Span]


class _Anchor(NamedTuple):
    node: Node
    weight: int
    height: int


def read_yaml(source: SourceText, *, counted: bool) -> Document:
    """Parse YAML, if `counted` up to `MAX_VALUES`. Raises `DocumentError`."""
    builder = _Builder(source, MAX_VALUES if counted else sys.maxsize)
    with warnings.catch_warnings(action="ignore"):
        return builder.document()


def _events(source: SourceText) -> Iterator[Any]:
    offset = 0
    try:
        for event in yaml_events(source.text):
            offset = event.end_mark.index
            yield event
    # A bad escape or %YAML version escapes the library as one of Python's own errors.
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        raise explain(error, source, offset) from None


class _Builder:
    def __init__(self, source: SourceText, room: int) -> None:
        self.room = room
        self.source = source
        self.text = source.text
        self.events = _events(source)
        self.layout = YamlLayout({}, set(), set(), set(), [], [])
        self.anchors: dict[str, _Anchor] = {}
        self.duplicates: list[Duplicate] = []
        self.path: list[str | int] = []
        self.weight = 0
        self.borrowed_weight = 0
        self.deepest = 0

    def document(self) -> Document:
        root = Node({}, Span(0, 0))
        next(self.events)
        if isinstance(next(self.events), events.DocumentStartEvent):
            start = next(self.events)
            node = self.node(start, None, start.start_mark.index)
            root = node if node.span.start < node.span.end else root
            next(self.events)
            if isinstance(following := next(self.events), events.DocumentStartEvent):
                remedy = "Keep one document, and remove the --- that starts the next."
                raise self.error("the file holds several YAML documents", remedy, _span(following))
        return Document(self.source, "yaml", root, tuple(self.duplicates), layout=self.layout)

    def node(self, event: Any, key: Span | None, empty_at: int) -> Node:
        """`empty_at` places a value that has no text."""
        is_scalar = type(event) is events.ScalarEvent
        if is_scalar and event.ctag is None and event.anchor is None:
            self.weight += _NODE_WEIGHT + len(event.value)
            self.deepest = max(self.deepest, len(self.path))
            return Node(scalar_value(event), self.scalar_span(event, empty_at), key)
        if isinstance(event, events.AliasEvent):
            return self.alias(event, key)
        if event.tag not in (None, "!") and not event.tag.startswith(STANDARD_TAG):
            start = event.start_mark.index
            raise self.error(
                "a value has a custom tag, whose meaning only its own program knows",
                "Remove the tag, or put the value in quotes if the ! is part of it.",
                Span(start, start + 1),
            )
        self.anchors.pop(event.anchor, None)
        weight, outer_deepest, self.deepest = self.weight, self.deepest, len(self.path)
        self.weight += _NODE_WEIGHT
        if is_scalar:
            self.weight += len(event.value)
            node = Node(scalar_value(event), self.scalar_span(event, empty_at), key)
        else:
            node = self.collection(event, key)
        if event.anchor is not None:
            height = self.deepest - len(self.path)
            self.anchors[event.anchor] = _Anchor(node, self.weight - weight, height)
            self.layout.anchors.add(id(node))
        self.deepest = max(self.deepest, outer_deepest)
        return node

    def scalar_span(self, event: Any, empty_at: int) -> Span:
        start, end = event.start_mark.index, event.end_mark.index
        if not (event.value or event.style or event.tag or event.anchor):
            return Span(empty_at, empty_at)
        if event.style in ("|", ">"):
            # The marks run on over blank lines, which are content only in the `|+` form.
            text = self.text[start:end]
            keeps = re.match(r"[^|>]*[|>]\d?\+", text)
            tail = re.search(
                r"\r?\n[ ]*\Z" if keeps else r"(?<![\r\n ])[ ]*+(\r?\n[\r\n ]*)\Z", text
            )
            end = start + tail.start(tail.lastindex or 0) if tail else end
            self.layout.block_scalars.append(Span(start, end))
        return span_of((start, end))

    def alias(self, event: Any, key: Span | None) -> Node:
        span = _span(event)
        anchor = self.anchors.get(event.anchor)
        if anchor is None:
            remedy = "Define the anchor first, or put the value in quotes if the * is part of it."
            raise self.error("an alias has no finished anchor above it", remedy, span)
        self.weight += anchor.weight
        self.borrowed_weight += anchor.weight
        if self.borrowed_weight > ALIAS_BUDGET:
            reason = "aliases expand to more than 1 MB (an alias bomb)"
            remedy = "Use fewer aliases, above all to values that hold aliases themselves."
            raise DocumentError(reason, remedy, self.source, span, kind="limit")
        self.reach(anchor.height, span.start)
        node = Node(anchor.node.value, span, key)
        self.layout.aliases.add(id(node))
        return node

    def reach(self, height: int, offset: int) -> None:
        self.deepest = max(self.deepest, len(self.path) + height)
        if self.deepest > MAX_DEPTH:
            raise too_deep(self.source, offset)

    def collection(self, opening: Any, key: Span | None) -> Node:
        start = opening.start_mark.index
        self.reach(1, start)
        is_map = isinstance(opening, events.MappingStartEvent)
        children: Any = {} if is_map else []
        entries: list[YamlEntry] = []
        while not isinstance(event := next(self.events), events.CollectionEndEvent):
            self.room -= 1
            if self.room < 0:
                raise too_many(self.source, event.start_mark.index)
            if is_map:
                entries.append(self.member(event, children))
            else:
                after = entries[-1].span.end if entries else start
                entries.append(self.item(event, children, None if opening.flow_style else after))
        end = entries[-1].span.end if entries else start
        if opening.flow_style and event.start_mark.index < event.end_mark.index:
            end = event.end_mark.index
        if is_map and None in children:
            children = self.merge(children, entries)
        node = Node(children, span_of((start, end)), key)
        self.layout.entries[id(node)] = entries
        if opening.flow_style:
            self.layout.flow.add(id(node))
        return node

    def item(self, event: Any, items: list[Node], dash_after: int | None) -> YamlEntry:
        dash = None if dash_after is None else _DASH.match(self.text, dash_after)
        indicator = dash.end() if dash else event.start_mark.index
        self.path.append(len(items))
        items.append(node := self.node(event, None, indicator))
        self.path.pop()
        return _entry_of((span_of((indicator - bool(dash), node.span.end)), indicator, node, None))

    def member(self, event: Any, members: dict[str | None, Node]) -> YamlEntry:
        """A merge key is filed under None until its map is complete."""
        self.path.append("")
        key_node = self.node(event, None, event.start_mark.index)
        self.layout.keys.append(key_node)
        key = key_node.span
        written = self.text[key.start : key.end]
        self.path[-1] = name = key_node.value if isinstance(key_node.value, str) else written
        slot = None if written == "<<" else name
        if slot in members:
            self.duplicates.append(Duplicate(tuple(self.path), members[slot].key or key, key))
        colon = _COLON.match(self.text, key.end)
        indicator = colon.end() if colon else key.end
        members[slot] = node = self.node(next(self.events), key, indicator)
        self.path.pop()
        return _entry_of((span_of((key.start, node.span.end)), indicator, node, None))

    def merge(self, written: dict[str | None, Node], entries: list[YamlEntry]) -> dict[str, Node]:
        """The map's own keys win, and then the earlier of the merged maps."""
        merge = written[None]
        merged: dict[str, Node] = {}
        for donor in merge.value if isinstance(merge.value, list) else [merge]:
            if not isinstance(donor.value, dict):
                remedy = "Give it an alias of a map, or a list of them."
                raise self.error("<< merges only maps", remedy, merge.span)
            for name, member in donor.value.items():
                if name not in written:
                    merged.setdefault(name, member)
        index = next(index for index, entry in enumerate(entries) if entry.node is merge)
        entries[index] = entries[index]._replace(merged=tuple(merged.values()))
        members: dict[str, Node] = {}
        for name, member in written.items():
            members.update(merged if name is None else {name: member})
        return members

    def error(self, reason: str, remedy: str, span: Span) -> DocumentError:
        return DocumentError(reason, remedy, self.source, span)


def _span(event: Any) -> Span:
    return Span(event.start_mark.index, event.end_mark.index)
