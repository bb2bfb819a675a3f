"""What a real program makes of a preset's file. Edits are written to it, and checks judge by it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from mcpglue_cli.declarations.fields import FIELDS
from mcpglue_cli.declarations.shapes import (
    FLAG,
    TEXT,
    TEXTS,
    check_table,
    list_of,
    one_of,
    table_of,
)
from mcpglue_cli.declarations.templates import SYNTAXES
from mcpglue_cli.documents.tree import KeyPath

EXPANDABLE = ("command", "args", "env", "cwd", "env_file", "url", "headers", "oauth")


class Client(NamedTuple):
    name: str
    # The canonical fields that it honours.
    fields: tuple[str, ...]
    # The transports that it speaks, each with the values of `type` that it takes, preferred first.
    types: Mapping[str, list[str]]
    # The transports for which a new entry is given a `type`.
    writes_type: tuple[str, ...] = ()
    # The variable syntaxes that it expands, preferred first, and the fields where it does.
    variables: tuple[str, ...] = ()
    expands: tuple[str, ...] = EXPANDABLE
    # An `env` value of null removes the variable.
    env_null: bool = False
    # It wants `args` even when there are none.
    needs_args: bool = False
    # OAuth scopes are one spaced string, and not a list.
    spaced_scopes: bool = False

    def syntaxes_in(self, field: str) -> tuple[str, ...]:
        return self.variables if field in self.expands else ()


_SHAPES = {
    "name": TEXT,
    "fields": list_of(one_of(FIELDS)),
    "types": table_of(TEXTS),
    "writes_type": TEXTS,
    "variables": list_of(one_of(SYNTAXES)),
    "expands": list_of(one_of(EXPANDABLE)),
    "env_null": FLAG,
    "needs_args": FLAG,
    "spaced_scopes": FLAG,
}


def build_client(table: Mapping[str, Any], at: KeyPath) -> Client:
    check_table(table, _SHAPES, at, needs=("name", "fields", "types"))
    values: dict[str, Any] = {
        key: tuple(value) if isinstance(value, list) else value for key, value in table.items()
    }
    return Client(**values)
