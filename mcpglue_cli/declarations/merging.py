"""One entry made of several files' entries, in which each value still knows its own file."""

from collections.abc import Sequence
from functools import reduce

from mcpglue_cli.declarations.declaration import Declaration, DeclarationFile
from mcpglue_cli.declarations.decoding import decode
from mcpglue_cli.diagnostics.model import Place
from mcpglue_cli.documents.tree import Node, Span

# Each file's offsets are moved into a range of their own, which no file is long enough to leave.
_RANGE = 1 << 40


class _Files(DeclarationFile):
    """The strongest of several files, which can also place the moved spans of the others."""

    files: Sequence[DeclarationFile]

    def place(self, span: Span) -> Place:
        index, start = divmod(span.start, _RANGE)
        return self.files[index].place(Span(start, span.end % _RANGE))


def merged(entries: Sequence[Declaration]) -> Declaration:
    """Merge entries, given strongest first. Tables merge key by key, and other values replace."""
    strongest, *weaker = entries
    if not weaker:
        return strongest
    file = _Files(*strongest.file)
    file.files = [each.file for each in entries]
    moved = (_moved(each.node, index * _RANGE) for index, each in enumerate(entries))
    node = reduce(_beneath, reversed(list(moved)))
    return decode(node, file, strongest.path, switched_on=True)


def _beneath(weak: Node, strong: Node) -> Node:
    if not (isinstance(weak.value, dict) and isinstance(strong.value, dict)):
        return strong
    members = dict(weak.members)
    for key, member in strong.members.items():
        members[key] = _beneath(members[key], member) if key in members else member
    return strong.holding(members)


def _moved(node: Node, by: int) -> Node:
    def moved(span: Span) -> Span:
        return Span(span.start + by, span.end + by)

    value = node.value
    if isinstance(value, dict):
        value = {key: _moved(member, by) for key, member in value.items()}
    elif isinstance(value, list):
        value = [_moved(item, by) for item in value]
    return Node(value, moved(node.span), node.key and moved(node.key))
