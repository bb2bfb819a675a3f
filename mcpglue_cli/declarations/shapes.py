"""Check the tables that users write for mcpglue itself: settings and presets."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from mcpglue_cli.diagnostics.suggestions import choices
from mcpglue_cli.documents.tree import KeyPath


class ShapeError(Exception):
    """A bad value at `path`. Whoever holds the file turns the path into a line and column."""

    def __init__(self, path: KeyPath, reason: str, remedy: str) -> None:
        super().__init__(reason)
        self.path = path
        self.reason = reason
        self.remedy = remedy


class Shape(NamedTuple):
    described: str
    fits: Callable[[Any], bool]


def list_of(item: Shape, described: str = "") -> Shape:
    return Shape(
        described or f"a list, each item {item.described}",
        lambda value: isinstance(value, list) and all(map(item.fits, value)),
    )


def table_of(item: Shape) -> Shape:
    return Shape(
        f"a table, each value {item.described}",
        lambda value: isinstance(value, dict) and all(map(item.fits, value.values())),
    )


def one_of(names: Iterable[object]) -> Shape:
    known = tuple(names)
    return Shape("one of " + ", ".join(f'"{name}"' for name in known), lambda value: value in known)


def either(first: Shape, second: Shape) -> Shape:
    return Shape(
        f"{first.described}, or {second.described}",
        lambda value: first.fits(value) or second.fits(value),
    )


TEXT = Shape("a string", lambda value: isinstance(value, str))
TEXTS = list_of(TEXT, "a list of strings")
FLAG = Shape("true or false", lambda value: isinstance(value, bool))
COUNT = Shape("a whole number above 0", lambda value: type(value) is int and 0 < value < 2**31)
SECONDS = Shape(
    "a number of seconds above 0",
    lambda value: type(value) in (int, float) and 0 < value < 2**31 and math.isfinite(value),
)
LIST = Shape("a list", lambda value: isinstance(value, list))
TABLE = Shape("a table", lambda value: isinstance(value, dict))
TABLES = list_of(TABLE, "a list of tables")


def check_table(
    table: Mapping[str, Any], shapes: Mapping[str, Shape], at: KeyPath, needs: Iterable[str] = ()
) -> None:
    for key, value in table.items():
        if key not in shapes:
            raise ShapeError((*at, key), f"'{key}' is not a known key here", choices(key, shapes))
        if not shapes[key].fits(value):
            raise ShapeError(
                (*at, key),
                f"'{key}' has a value that it cannot take",
                f"Make it {shapes[key].described}.",
            )
    for key in needs:
        if key not in table:
            raise ShapeError(at, f"'{key}' is missing", f"Add it: {shapes[key].described}.")
