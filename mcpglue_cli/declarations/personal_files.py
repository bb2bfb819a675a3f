"""What a preset says of its client's files outside the repository: its `[[personal]]` tables."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from mcpglue_cli.declarations import shapes
from mcpglue_cli.declarations.shapes import TABLE, TEXT
from mcpglue_cli.documents.tree import KeyPath

Scope = Literal["project", "local", "user", "system"]
# A path as `scopes.expand_path` takes it: one for every platform, or one for each.
PathPattern = str | Mapping[str, str]
# The key of a table's path that stands for the project: see `scopes.project_key`.
PROJECT_KEY = "${project}"


class PersonalFile(NamedTuple):
    """One `[[personal]]` table. Each field is the key of the same name."""

    scope: Scope
    path: PathPattern
    # Tells it from the preset's other files. It defaults to the scope.
    name: str = ""
    # The first of these that exists is read in place of `path`.
    instead: tuple[PathPattern, ...] = ()
    # Where its servers are, if not where a project's file has them.
    servers_paths: tuple[str, ...] = ()
    # Its lists of names that switch servers on and off, likewise.
    allowed_path: str = ""
    excluded_path: str = ""
    # Further switches that may be read and shown. Nothing else outside the tables is.
    switches: tuple[str, ...] = ()
    # Where the client treats this file unlike a project's: keys of its `[[clients]]` table.
    client: Mapping[str, Any] = MappingProxyType({})
    # While the client writes, it holds a directory with the file's name and this ending.
    lock: str = ""
    # What to tell the person after each change.
    advice: str = ""
    # A new file is made here, and not at the first of the scope's.
    preferred: bool = False
    # It gets no new entry.
    closed: bool = False
    # Something else installs it, so `--scope` leaves it out.
    installed: bool = False


_PLATFORMS = ("linux", "macos", "windows", "other")
PATH_PATTERN = shapes.either(
    TEXT,
    shapes.Shape(
        f"a table with a path for any of {', '.join(_PLATFORMS)}",
        (dict,),
        lambda table: set(table) <= set(_PLATFORMS),
        TEXT,
    ),
)
_SHAPES = {
    "scope": shapes.one_of(("local", "user", "system")),
    "path": PATH_PATTERN,
    "instead": shapes.list_of(PATH_PATTERN),
    "client": TABLE,
}


def build_personal_file(table: Mapping[str, Any], at: KeyPath) -> PersonalFile:
    """The file that a `[[personal]]` table describes. Raises `ShapeError` for a bad one."""
    file = shapes.record(PersonalFile, table, _SHAPES, at)
    return file._replace(name=file.name or file.scope)
