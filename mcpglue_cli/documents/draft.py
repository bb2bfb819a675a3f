"""The data that a document is meant to have, with each value's tie to the text it has now."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from mcpglue_cli.documents.tree import MAX_DEPTH, EditError, KeyPath, Node, Span

_UNTOUCHED: Any = object()
# Aligning two lists can take quadratic time; longer ones are compared position by position.
_LONGEST_ALIGNED = 1000


class Draft:
    """One value. Only the paths that operations visit are opened, so the rest costs nothing.

    `node` is None for a value that the file does not have yet, and `name` is the key that it has
    there. `value` is a scalar, or a list or dict of drafts.
    """

    __slots__ = ("name", "node", "replaced", "stated", "value")

    def __init__(self, node: Node | None = None, name: str | None = None) -> None:
        self.node = node
        self.name = name
        self.value: Any = None if node is None else _UNTOUCHED
        # Nothing of the old value's text is kept.
        self.replaced = False
        # A Set gave this very value, so it must exist even if it is empty.
        self.stated = False

    @property
    def touched(self) -> bool:
        """Whether an operation has reached this value."""
        return self.value is not _UNTOUCHED

    def children(self) -> Iterable[tuple[Any, "Draft"]]:
        """Each key or index with its draft; none while the value is untouched."""
        if isinstance(self.value, dict):
            return self.value.items()
        return enumerate(self.value) if isinstance(self.value, list) else ()

    def data(self, old: Any = None) -> Any:
        """The plain Python value that is meant. It shares what is untouched with `old`, if given.

        `old` is the plain value of this draft's node.
        """
        if self.node is not None and not self.touched:
            return self.node.data() if old is None else old
        if isinstance(self.value, dict):
            olds = old if isinstance(old, dict) else {}
            return {
                key: child.data(child.node and olds.get(child.name))
                for key, child in self.value.items()
            }
        if isinstance(self.value, list):
            return [child.data() for child in self.value]
        return self.value

    def detach(self) -> None:
        """Make this a new value, so that its old text goes and other text is written."""
        self.value, self.node = Draft()._assign(self.data()).value, None

    def set(self, path: KeyPath, value: Any) -> None:
        """Put `value` at `path`, creating missing parents. Raises `EditError`."""
        draft, span = self, self._span(Span(0, 0))
        for step in path:
            if draft._open() is None:
                draft._replace({} if isinstance(step, str) else [])
            if isinstance(step, str) and isinstance(draft.value, dict):
                draft.value.setdefault(step, Draft())
            elif isinstance(draft.value, list) and step == len(draft.value):
                draft.value.append(Draft())
            draft = draft._child(step, span)
            span = draft._span(span)
        if _deeper_than(value, MAX_DEPTH - len(path)):
            reason = f"the new value would be nested more than {MAX_DEPTH} levels deep"
            raise EditError(reason, "Flatten it.", span)
        draft._assign(value)

    def delete(self, path: KeyPath) -> None:
        """Remove the member or item at `path`. Raises `EditError`."""
        parent, _ = self._parent(path)
        del parent.value[path[-1]]

    def rename(self, path: KeyPath, new_key: str) -> None:
        """Give the member at `path` another key, keeping its position. Raises `EditError`."""
        parent, span = self._parent(path)
        if not isinstance(parent.value, dict):
            raise EditError("a list's item has no key to rename", "Name a member of a map.", span)
        if new_key != path[-1] and new_key in parent.value:
            span = parent.value[new_key]._span(span)
            raise EditError("the new key is already in use", "Choose another name.", span)
        parent.value = {
            new_key if key == path[-1] else key: child for key, child in parent.value.items()
        }

    def _parent(self, path: KeyPath) -> tuple["Draft", Span]:
        """The draft that holds `path`, which must exist, and the path's place."""
        parent, draft, span = self, self, self._span(Span(0, 0))
        if not path:
            raise EditError("the whole document has no key", "Name one of its members.", span)
        for step in path:
            parent, draft = draft, draft._child(step, span)
            span = draft._span(span)
        return parent, span

    def _child(self, step: str | int, span: Span) -> "Draft":
        children: Any = self._open()
        kind, name = (dict, "a map") if isinstance(step, str) else (list, "a list")
        if not isinstance(children, kind):
            raise EditError(f"this value is not {name}", f"Make it {name}, or remove it.", span)
        holder: Any = children
        if step not in (children if kind is dict else range(len(holder))):
            missing = "key" if kind is dict else "item"
            raise EditError(f"there is no such {missing} here", "Check what the file holds.", span)
        child: Draft = holder[step]
        return child

    def _span(self, outer: Span) -> Span:
        return outer if self.node is None else self.node.key or self.node.span

    def _open(self) -> Any:
        if self.node is None or self.touched:
            return self.value
        if isinstance(self.node.value, dict):
            self.value = {key: Draft(member, key) for key, member in self.node.value.items()}
        elif isinstance(self.node.value, list):
            self.value = [Draft(item) for item in self.node.value]
        return self.value if self.touched else self.node.value

    def _replace(self, value: Any) -> None:
        self.value, self.replaced = value, True

    def _assign(self, value: Any) -> "Draft":
        old, self.stated = self._open(), True
        if isinstance(value, Mapping):
            if not isinstance(old, dict):
                self._replace({})
            self._assign_members(value)
        elif isinstance(value, list | tuple):
            if not isinstance(old, list):
                self._replace([])
            self._assign_items(list(value))
        elif isinstance(old, dict | list) or _likeness(old) != _likeness(value):
            self._replace(value)
        return self

    def _assign_members(self, members: Mapping[str, Any]) -> None:
        # Each kept key with the new ones that follow it; None leads those before any kept key.
        groups: dict[str | None, dict[str, Draft]] = {None: {}}
        group = groups[None]
        for key, value in members.items():
            if key in self.value:
                group = groups[key] = {}
            group[key] = (self.value.get(key) or Draft())._assign(value)
        self.value = {
            key: child
            for lead in (None, *self.value)
            for key, child in groups.get(lead, {}).items()
        }

    def _assign_items(self, items: list[Any]) -> None:
        old: list[Draft] = self.value
        kept: dict[int, Draft] = {}
        if old:
            pairs = _aligned([_likeness(item.data()) for item in old], list(map(_likeness, items)))
            kept = {new_index: old[old_index] for old_index, new_index in pairs}
        self.value = [
            (kept.get(index) or Draft())._assign(item) for index, item in enumerate(items)
        ]


def _likeness(value: Any) -> Hashable:
    """Equal for values that mean the same: 30 and 30.0 do, 1 and true do not."""
    if isinstance(value, Mapping):
        return frozenset((key, _likeness(member)) for key, member in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(_likeness, value))
    if type(value) in (int, float) and value == value:
        number: float = value
        return number
    return repr(value)


def _aligned(old: list[Hashable], new: list[Hashable]) -> Iterable[tuple[int, int]]:
    """Pairs of indexes: each old item that lives on, equal or changed, and the item it becomes."""
    from difflib import SequenceMatcher

    head, old_end, new_end = 0, len(old), len(new)
    while head < min(old_end, new_end) and old[head] == new[head]:
        yield head, head
        head += 1
    while head < min(old_end, new_end) and old[old_end - 1] == new[new_end - 1]:
        old_end, new_end = old_end - 1, new_end - 1
        yield old_end, new_end
    old_range, new_range = range(head, old_end), range(head, new_end)
    if max(len(old_range), len(new_range)) > _LONGEST_ALIGNED:
        yield from zip(old_range, new_range, strict=False)
        return
    matcher = SequenceMatcher(None, old[head:old_end], new[head:new_end])
    for _, old_from, old_to, new_from, new_to in matcher.get_opcodes():
        yield from zip(old_range[old_from:old_to], new_range[new_from:new_to], strict=False)


def _deeper_than(value: Any, levels: int) -> bool:
    if not isinstance(value, Mapping | list | tuple):
        return levels < 0
    children = value.values() if isinstance(value, Mapping) else value
    return levels < 1 or any(_deeper_than(child, levels - 1) for child in children)
