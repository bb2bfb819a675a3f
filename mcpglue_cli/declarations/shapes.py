"""What a value must look like: in mcpglue's settings and presets, and in a client's entries."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from types import NoneType
from typing import Any, NamedTuple, TypeVar

from mcpglue_cli.diagnostics.suggestions import choices
from mcpglue_cli.documents.tree import KeyPath

T = TypeVar("T")


class ShapeError(Exception):
    """A bad value at `path`. Whoever holds the file turns the path into a line and column."""

    def __init__(self, path: KeyPath, reason: str, remedy: str) -> None:
        super().__init__(reason)
        self.path = path
        self.reason = reason
        self.remedy = remedy


class Shape(NamedTuple):
    """A value of one of `types` that passes `test`, and whose items each have the shape `item`."""

    # What to call it in a message.
    described: str
    types: tuple[type, ...]
    test: Callable[[Any], object] | None = None
    item: "Shape | None" = None

    def admits(self, value: Any) -> bool:
        """Whether the value itself is right, whatever it holds. It may be a node's value."""
        return type(value) in self.types and (self.test is None or bool(self.test(value)))

    def misfits(self, value: Any, at: KeyPath = ()) -> Iterator[tuple[KeyPath, "Shape"]]:
        """The path of each wrong value in plain data, with the shape that it should have."""
        if not self.admits(value):
            yield at, self
        elif self.item:
            for step, item in value.items() if isinstance(value, dict) else enumerate(value):
                if self.item.item or not self.item.admits(item):
                    yield from self.item.misfits(item, (*at, step))

    def fits(self, value: Any) -> bool:
        """Whether plain data is right all the way down."""
        return not any(self.misfits(value))


def list_of(item: Shape, described: str = "") -> Shape:
    """A list whose items all have one shape."""
    return Shape(described or f"a list, each item {item.described}", (list,), item=item)


def table_of(item: Shape, described: str = "") -> Shape:
    """A table whose values all have one shape."""
    return Shape(described or f"a table, each value {item.described}", (dict,), item=item)


def one_of(values: Iterable[object], quote: str = '"') -> Shape:
    """Any of these values, and no other."""
    known = tuple(values)
    described = "one of " + ", ".join(f"{quote}{value}{quote}" for value in known)
    return Shape(described, tuple(map(type, known)), known.__contains__)


def either(first: Shape, second: Shape) -> Shape:
    """One shape or the other, for plain data."""
    return Shape(
        f"{first.described}, or {second.described}",
        first.types + second.types,
        lambda value: first.fits(value) or second.fits(value),
    )


TEXT = Shape("a string", (str,))
TEXTS = list_of(TEXT, "a list of strings")
FLAG = Shape("true or false", (bool,))
NUMBER = Shape("a number", (int, float))
NULL = Shape("null", (NoneType,))
COUNT = Shape("a whole number above 0", (int,), lambda value: 0 < value < 2**31)
SECONDS = Shape("a number of seconds above 0", NUMBER.types, COUNT.test)
LIST = Shape("a list", (list,))
# One thing, under the name that TOML has for it and under JSON's.
TABLE, OBJECT = Shape("a table", (dict,)), Shape("an object", (dict,))
TABLES = list_of(TABLE, "a list of tables")
# The names by which a preset gives the shape of a client's key.
NAMED = {
    "string": TEXT,
    "boolean": FLAG,
    "number": NUMBER,
    "integer": Shape("a whole number", (int,)),
    "count": COUNT._replace(test=lambda value: value > 0),
    "duration": Shape("a number of 0 or more", NUMBER.types, lambda value: value >= 0),
    "object": OBJECT,
    "list": LIST,
    "strings": TEXTS,
    "objects": list_of(OBJECT, "a list of objects"),
    "string map": table_of(TEXT, "an object of strings"),
}


def of_defaults(defaults: Mapping[str, Any]) -> dict[str, Shape]:
    """The shape of each optional key of a record: a flag, a string or a list of strings."""
    return {key: {bool: FLAG, str: TEXT}.get(type(value), TEXTS) for key, value in defaults.items()}


def record(kind: type[T], table: Mapping[str, Any], shapes: Mapping[str, Shape], at: KeyPath) -> T:
    """The named tuple that a table describes. Raises `ShapeError` for a bad table.

    A field without a default is needed. One that is not in `shapes` has the shape of its default.
    """
    if _checking.get():
        fields, defaults = vars(kind)["_fields"], vars(kind)["_field_defaults"]
        needs = (key for key in fields if key not in defaults)
        check_table(table, {**of_defaults(defaults), **shapes}, at, needs)
    return kind(**frozen(table))


def frozen(table: Mapping[str, Any]) -> dict[str, Any]:
    """The table with a tuple in place of each list, for a record to hold."""
    return {key: tuple(value) if isinstance(value, list) else value for key, value in table.items()}


_checking = ContextVar("checking", default=True)


@contextmanager
def unchecked() -> Iterator[None]:
    """Pass over `check_table`, for tables that ship with mcpglue and that its tests check."""
    token = _checking.set(False)
    try:
        yield
    finally:
        _checking.reset(token)


def check_table(
    table: Mapping[str, Any], shapes: Mapping[str, Shape], at: KeyPath, needs: Iterable[str] = ()
) -> None:
    """Raise `ShapeError` at a key that is unknown, of the wrong shape, or needed and absent."""
    if not _checking.get():
        return
    for key, value in table.items():
        if key not in shapes:
            raise ShapeError((*at, key), f"'{key}' is not a known key here", choices(key, shapes))
        for path, _ in shapes[key].misfits(value, (*at, key)):
            reason = f"'{key}' has a value that it cannot take"
            raise ShapeError(path, reason, f"Make it {shapes[key].described}.")
    for key in needs:
        if key not in table:
            raise ShapeError(at, f"'{key}' is missing", f"Add it: {shapes[key].described}.")
