"""When an entry is in another of its client's forms, with keys of its own."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from mcpglue_cli.declarations import shapes
from mcpglue_cli.declarations.fields import split_path
from mcpglue_cli.documents.tree import KeyPath, Node

_KEYS = shapes.table_of(shapes.one_of(("any", *shapes.NAMED)))
_SHAPES = {"table": shapes.TEXT, "has": _KEYS, "lacks": _KEYS}


class FormCondition(NamedTuple):
    """An entry of `table` that has one of the keys in `has`, if any, and none in `lacks`."""

    table: tuple[str, ...]
    # From a dotted key to the name of the shape that its value must have.
    has: Mapping[str, str]
    lacks: Mapping[str, str]

    def holds(self, table: tuple[str, ...], entry: Node | None) -> bool:
        """Whether an entry meets it. None is a new entry, which has no key yet."""
        if table != self.table:
            return False

        def has_any(keys: Mapping[str, str]) -> bool:
            return entry is not None and any(
                (node := entry.find(split_path(key)))
                and (shape == "any" or shapes.NAMED[shape].admits(node.value))
                for key, shape in keys.items()
            )

        return (not self.has or has_any(self.has)) and not has_any(self.lacks)


def build_condition(table: Mapping[str, Any], at: KeyPath) -> FormCondition:
    """Read one item of a form's `when`. Raises `ShapeError` for a bad one."""
    shapes.check_table(table, _SHAPES, at, needs=("table",))
    return FormCondition(split_path(table["table"]), table.get("has", {}), table.get("lacks", {}))
