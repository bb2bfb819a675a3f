"""Decide whether a table or a list stays when an edit takes its last item out.

It goes, unless the user had written it empty before mcpglue filled it, or it holds a comment.
"""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from types import MappingProxyType
from typing import Any, NamedTuple

from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.entry import TRANSPORT, Part
from mcpglue_cli.declarations.presets import Keys
from mcpglue_cli.documents.edit import EditError, Operation, Set, edit
from mcpglue_cli.documents.tree import Document


class MadeTables(NamedTuple):
    """Which tables are of mcpglue's making and which are the user's, from earlier edits."""

    # For each file, the key that mcpglue had to add before it could hold a server.
    added: Mapping[str, Keys] = MappingProxyType({})
    # A file and then a key path, for each table or list that was empty until mcpglue filled it.
    found_empty: frozenset[Keys] = frozenset()


def keep_tables(
    old: Declaration, data: dict[str, Any], parts: Sequence[Part], found_empty: frozenset[Keys]
) -> tuple[dict[str, Any], frozenset[Keys]]:
    """Put back into an entry's new `data` the emptied tables that stay, and update `found_empty`.

    A field that is unset as a whole goes, and so does one of another transport.
    """
    document, at = old.file.document, (old.file.path, *old.path)
    whole = tuple(field for field, key in parts if not key)
    may_stay = {
        written.path[:end]
        for field, written in old.fields.items()
        if not field.startswith(whole) and TRANSPORT not in parts
        for end in range(1, len(written.path) + 1)
    }
    for path, before, after in _containers(old.node.data(), data, ()):
        key = (*at, *path)
        if after:
            found_empty |= set() if before else {key}
            continue
        if after is None and document and path in may_stay:
            kept = _with(data, path, type(before)())
            if key in found_empty or loses_comments(
                document, [Set(old.path, data)], [Set(old.path, kept)]
            ):
                data = kept
        found_empty -= {key}
    return data, found_empty


def loses_comments(document: Document, more: list[Operation], less: list[Operation]) -> bool:
    """Whether the edit that removes `more` takes a comment that the other leaves.

    The two differ only by empty tables, so any difference in comment signs is a comment.
    """
    try:
        texts = [edit(document, operations).source.text for operations in (more, less)]
    except EditError:
        return False
    return any(texts[0].count(sign) < texts[1].count(sign) for sign in ("#", "//", "/*"))


def _containers(old: Any, new: Any, at: Keys) -> Iterator[tuple[Keys, Any, Any]]:
    """Each table and list of `old`, innermost first, with what `new` has in its place."""
    for key, before in old.items() if isinstance(old, dict) else ():
        after = new.get(key) if isinstance(new, dict) else None
        if isinstance(before, dict | list):
            yield from _containers(before, after, (*at, key))
            yield (*at, key), before, after


def _with(data: dict[str, Any], path: Keys, empty: Any) -> dict[str, Any]:
    table = changed = deepcopy(data)
    for key in path[:-1]:
        table = table.setdefault(key, {})
    table.setdefault(path[-1], empty)
    return changed
