"""A document of which only some paths are the reader's business. The rest is never shown."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from mcpglue_cli.documents.tree import Document, KeyPath, Node, SourceText, Span

# For each key on the way to a kept path, what is wanted below it. None is everything.
KeyTree = dict[str | int, Any] | None

_PUNCTUATION = " \t\r\n{}[],:"
_WORD = re.compile(f"[^{re.escape(_PUNCTUATION)}]")


class Skipped(NamedTuple):
    """Stands for a value that was checked and passed over. Equal text gives an equal digest."""

    digest: int


def wanted_below(kept: Iterable[KeyPath] | None) -> KeyTree:
    """The kept paths as a tree."""
    paths = [()] if kept is None else list(kept)
    if () in paths:
        return None
    return {
        key: wanted_below(path[1:] for path in paths if path[0] == key)
        for key in {path[0] for path in paths}
    }


def is_kept(document: Document, path: KeyPath) -> bool:
    """Whether a path lies within a kept one, or on the way to one."""
    kept = document.kept
    return kept is None or any(path[: len(each)] == each[: len(path)] for each in kept)


def kept_root(document: Document) -> Node:
    """The tree without the members that are not kept."""
    return _pruned(document.root, wanted_below(document.kept))


def _pruned(node: Node, wanted: KeyTree) -> Node:
    if wanted is None:
        return node
    members = node.members.items()
    return node.holding({k: _pruned(m, wanted[k]) for k, m in members if k in wanted})


def private_spans(document: Document) -> list[Span]:
    """In order, all the text but the kept values, the keys that lead to them, and punctuation."""
    if document.kept is None:
        return []
    text, found, position = document.source.text, [], 0
    shown = sorted(_shown(document, document.root, wanted_below(document.kept)))
    for start, end in (*shown, (len(text), len(text))):
        if first := _WORD.search(text, position, start):
            length = len(text[first.start() : start].rstrip(_PUNCTUATION))
            found.append(Span(first.start(), first.start() + length))
        position = max(position, end)
    return found


def _shown(document: Document, node: Node, wanted: KeyTree, depth: int = 0) -> Iterator[Span]:
    if node.key:
        yield node.key
    if wanted is not None:
        for key in wanted.keys() & node.members.keys():
            yield from _shown(document, node.members[str(key)], wanted[key], depth + 1)
    elif document.format != "toml":
        yield node.span
    else:
        # A TOML table has no one stretch of text. A line belongs to one top-level key.
        spans = (span for _, each in node.walk() for span in (each.key, each.span) if span)
        yield from (_lines(document.source, span) if depth == 1 else span for span in spans)


def _lines(source: SourceText, span: Span) -> Span:
    starts = source.line_starts
    first, last = (source.position(offset)[0] for offset in span)
    return Span(starts[first - 1], starts[last] if last < len(starts) else len(source.text))
