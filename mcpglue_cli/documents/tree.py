"""What every format parses into: values that know where they stand in the text."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import accumulate, count
from operator import add
from types import MappingProxyType
from typing import Any, Final, Literal, NamedTuple

Format = Literal["json", "jsonc", "json5", "toml", "yaml"]
KeyPath = tuple[str | int, ...]
# Why text does not parse. Only "syntax" is sure to stop other programs too.
ParseErrorKind = Literal["syntax", "encoding", "limit"]

MAX_DEPTH = 100
# In a personal file or a lock. Those may be large, and a value costs up to a kilobyte to hold.
MAX_VALUES = 200_000
NESTED = (dict, list)
_NO_MEMBERS: Mapping[str, Any] = MappingProxyType({})
# In characters. A longer text can have so many lines that a list of them would fill the memory.
_LONG_TEXT = 2**23


class Span(NamedTuple):
    """Character offsets into `SourceText.text`; `end` is exclusive."""

    start: int
    end: int


class Node:
    """A value. `value` is a scalar, a list of nodes, or a dict of nodes in the file's order.

    `key` spans the key that names the node in its parent. A TOML table made by headers or dotted
    keys has no text of its own, so its `span` is that of its key's first mention.
    """

    # There is one for each value of a file, and a named tuple is slower to make and to read.
    __slots__ = ("key", "members", "span", "value")

    def __init__(self, value: Any, span: Span, key: Span | None = None) -> None:
        self.value: Final = value
        self.span: Final = span
        self.key: Final = key
        # A map's members; none for any other value.
        self.members: Final[Mapping[str, Node]] = value if type(value) is dict else _NO_MEMBERS

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Node):
            return NotImplemented
        return (self.value, self.span, self.key) == (other.value, other.span, other.key)

    def __repr__(self) -> str:
        return f"Node({self.value!r}, {self.span}, {self.key})"

    def holding(self, value: Any) -> "Node":
        """Another value in the same place."""
        return Node(value, self.span, self.key)

    @property
    def items(self) -> Sequence["Node"]:
        """A list's items; none for any other value."""
        return self.value if isinstance(self.value, list) else ()

    def find(self, path: KeyPath) -> "Node | None":
        """The node at a path below this one, if there is one."""
        node = self
        for step in path:
            held = node.value
            if type(held) is dict:
                if step not in held:
                    return None
            elif not (type(held) is list and isinstance(step, int) and step < len(held)):
                return None
            node = held[step]
        return node

    def nearest(self, path: KeyPath) -> "Node":
        """The node at a path, or else the last one on the way there."""
        return next(filter(None, (self.find(path[:end]) for end in range(len(path), -1, -1))))

    def data(self) -> Any:
        """The plain Python value."""
        return _data(self.value)

    def walk(self, path: KeyPath = ()) -> Iterator[tuple[KeyPath, "Node"]]:
        """This node and all below it, each with its path."""
        pending = [(path, self)]
        while pending:
            path, node = found = pending.pop()
            yield found
            if type(held := node.value) in NESTED:
                children = held.items() if isinstance(held, dict) else enumerate(held)
                pending += reversed([((*path, step), child) for step, child in children])


def _data(value: Any) -> Any:
    # Most values are scalars, for which a call would cost more than all the rest.
    if type(value) is dict:
        return {
            k: _data(v) if type(v) in NESTED else v for k, n in value.items() for v in [n.value]
        }
    if type(value) is list:
        return [_data(v) if type(v) in NESTED else v for n in value for v in [n.value]]
    return value


# From a tuple of the fields, in half the time of the constructor: readers make one for each token.
span_of: Callable[[tuple[int, int]], Span] = partial(tuple.__new__, Span)


class Duplicate(NamedTuple):
    """A key written twice. The tree holds the second value, as most clients do."""

    path: KeyPath
    first: Span
    second: Span


class SourceText:
    """Decoded text, without its BOM and with its line endings as they are."""

    def __init__(self, text: str, bom: bool = False) -> None:
        self.text = text
        self.bom = bom

    @cached_property
    def line_starts(self) -> Sequence[int]:
        """The offset at which each line starts."""
        if len(self.text) > _LONG_TEXT:
            from array import array

            return array("q", map(re.Match.end, re.finditer(r"(?m)^", self.text)))
        without_breaks = accumulate(map(len, self.text.split("\n")[:-1]))
        return [0, *map(add, without_breaks, count(1))]

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset, both from 1."""
        line = bisect_right(self.line_starts, offset)
        return line, offset - self.line_starts[line - 1] + 1

    def encode(self) -> bytes:
        """The bytes to save, with the BOM if there was one."""
        return self._encoded

    @cached_property
    def _encoded(self) -> bytes:
        return self.text.encode("utf-8-sig" if self.bom else "utf-8")


class Document(NamedTuple):
    """A parsed file. One that is empty, or holds only comments, has an empty map as its root."""

    source: SourceText
    format: Format
    root: Node
    duplicates: tuple[Duplicate, ...] = ()
    # The JSON family only: what a strict parser would refuse.
    comments: tuple[Span, ...] = ()
    trailing_commas: tuple[Span, ...] = ()
    # What the format's editor needs to know beyond the tree.
    layout: Any = None
    # The only paths that may be shown, or None for all. See `partial`.
    kept: tuple[KeyPath, ...] | None = None
    # What `root.data()` gives, where that has been worked out already.
    plain: Any = None

    def shared_data(self) -> Any:
        """The plain Python value, to compare and never to change."""
        return self.root.data() if self.plain is None else self.plain


class DocumentError(Exception):
    """Text that does not parse. `reason` and `remedy` never quote a value: it may be a secret."""

    def __init__(
        self,
        reason: str,
        remedy: str,
        source: SourceText,
        span: Span,
        related: Span | None = None,
        kind: ParseErrorKind = "syntax",
    ) -> None:
        super().__init__(reason)
        self.reason, self.remedy, self.kind = reason, remedy, kind
        self.source, self.span, self.related = source, span, related


class EditError(Exception):
    """An edit that was refused. `span` is in the document as it was before any operation."""

    def __init__(self, reason: str, remedy: str, span: Span) -> None:
        super().__init__(reason)
        self.reason, self.remedy, self.span = reason, remedy, span


def too_deep(source: SourceText, offset: int) -> DocumentError:
    """The error for nesting past `MAX_DEPTH`."""
    reason = f"values are nested more than {MAX_DEPTH} levels deep"
    remedy = "Flatten the nesting, or look for a bracket that was never closed."
    return DocumentError(reason, remedy, source, Span(offset, offset + 1), kind="limit")


def too_many(source: SourceText, offset: int) -> DocumentError:
    """The error for more than `MAX_VALUES`."""
    reason = f"the file holds more than {MAX_VALUES:,} values"
    remedy = "Remove what it no longer needs."
    return DocumentError(reason, remedy, source, Span(offset, offset + 1), kind="limit")


def with_pairs_joined(text: str) -> str:
    """Join the two surrogates that escapes give for a character outside the basic plane."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def integer(digits: str, base: int = 10) -> int | float:
    """Read an integer. One past the range of floats is infinite, as JavaScript clients read it.

    Python could hold it, but could neither print it nor use it as a timeout.
    """
    if base == 10 and len(digits) > 308:
        return float(digits)
    number = int(digits, base)
    return number if number.bit_length() < 1024 else float("inf" if number > 0 else "-inf")
