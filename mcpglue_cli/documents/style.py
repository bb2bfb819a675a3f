"""The habits of a file, learnt from the values nearest to an edit."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from mcpglue_cli.documents.tree import KeyPath, Node, Span

Habits = Iterable[tuple[object, Any]]
# How many values around each ancestor are looked at. It bounds the cost of an edit in a large file.
_SAMPLE = 200


class Slot(NamedTuple):
    """Where a value goes. `nodes` are its ancestors that the file has, and its old self."""

    path: KeyPath
    nodes: tuple[Node, ...]

    @property
    def depth(self) -> int:
        """How many steps lie between the root and the value."""
        return len(self.path)

    @property
    def span(self) -> Span:
        """The nearest text to point an error at."""
        return self.nodes[-1].key or self.nodes[-1].span

    def child(self, step: str | int, node: Node | None = None) -> "Slot":
        """The slot one step down. `node` is what the file has there now."""
        return Slot((*self.path, step), self.nodes if node is None else (*self.nodes, node))


class FileStyle:
    """Looks up a file's habits. `observe` says what one value shows of them."""

    def __init__(self, observe: Callable[[Node, KeyPath], Habits]) -> None:
        self._observe = observe
        self._surveys: dict[int, dict[object, Any]] = {}

    def habit(self, slot: Slot, *names: object, default: Any) -> Any:
        """The first of the named habits that the file shows, where it shows it nearest."""
        for name in names:
            for depth in reversed(range(len(slot.nodes))):
                survey = self._survey(slot.nodes[depth], slot.path[:depth])
                if name in survey:
                    return survey[name]
        return default

    def _survey(self, root: Node, root_path: KeyPath) -> dict[object, Any]:
        if id(root) not in self._surveys:
            survey = self._surveys[id(root)] = {}
            for node, path in islice(_last_first(root, root_path), _SAMPLE):
                for name, habit in self._observe(node, path):
                    survey.setdefault(name, habit)
        return self._surveys[id(root)]


def _last_first(node: Node, path: KeyPath) -> Iterator[tuple[Node, KeyPath]]:
    """New members usually go last, so the last ones are their nearest examples."""
    yield node, path
    if isinstance(node.value, dict | list):
        for step in reversed(node.value if node.members else range(len(node.value))):
            yield from _last_first(node.value[step], (*path, step))
