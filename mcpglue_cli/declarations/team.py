"""The team file, `.mcpglue.toml`. It describes and restricts, and can never grant or run."""

import os
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, get_args

from mcpglue_cli.declarations import shapes
from mcpglue_cli.declarations.declaration import place_in
from mcpglue_cli.declarations.sandbox import SandboxRights
from mcpglue_cli.declarations.shapes import Shape, ShapeError, check_table
from mcpglue_cli.diagnostics.codes.team import INVALID_TEAM_FILE
from mcpglue_cli.diagnostics.model import Diagnostic, Place, Refusal
from mcpglue_cli.documents.parse import parse
from mcpglue_cli.documents.tree import Document, DocumentError, KeyPath, SourceText
from mcpglue_cli.storage.fence import inside, read_regular
from mcpglue_cli.storage.git import enclosing_directories

TEAM_FILE = ".mcpglue.toml"
# The other file of mcpglue's own that a team commits. `policy/lock.py` reads it.
LOCK_NAME = "mcpglue.lock"
VERSION = 1

Level = Literal["error", "warning", "note", "off"]
_EMPTY: Mapping[str, Any] = MappingProxyType({})


class TeamServer(NamedTuple):
    """What the team file says of one server."""

    # The only clients that should have it. None is all that the team keeps.
    clients: tuple[str, ...] | None = None
    exclude_tools: tuple[str, ...] = ()
    sandbox: SandboxRights | None = None


_UNMENTIONED = TeamServer()


class TeamVariable(NamedTuple):
    """What a variable is for, and where to get a value."""

    description: str | None = None
    url: str | None = None


class Team(NamedTuple):
    """The team file that covers a workspace. `Team()` is none, and a broken one says nothing."""

    # Where it is, and that path as seen from the workspace.
    location: Path | None = None
    path: str = TEAM_FILE
    document: Document | None = None
    error: Diagnostic | None = None
    # Ids as they are written. None when the file does not say.
    clients: tuple[str, ...] | None = None
    severity: Mapping[str, Level] = _EMPTY
    servers: Mapping[str, TeamServer] = _EMPTY
    variables: Mapping[str, TeamVariable] = _EMPTY
    # Its text, even if that does not parse.
    content: SourceText | None = None

    def server(self, name: str) -> TeamServer:
        """What it says of a server, which may be nothing."""
        return self.servers.get(name, _UNMENTIONED)

    def place(self, *keys: str | int) -> Place:
        """Where a key stands, or the nearest table above it that is there."""
        if self.document is None:
            return Place(self.path)
        node = self.document.root.nearest(keys)
        return place_in(self.path, self.document.source, node.key or node.span)


_NAMES = shapes.list_of(Shape("a string", (str,), bool), "a list of strings, none of them empty")
_LEVEL = shapes.one_of(get_args(Level))
_TOP = {
    "version": shapes.COUNT,
    "clients": _NAMES,
    "severity": shapes.TABLE,
    "servers": shapes.TABLE,
    "variables": shapes.TABLE,
}
_SERVER = {"clients": _NAMES, "exclude_tools": _NAMES, "sandbox": shapes.TABLE}
_SANDBOX = dict.fromkeys(("read", "write", "hosts"), _NAMES)
_VARIABLE = dict.fromkeys(TeamVariable._fields, shapes.TEXT)


def team_locations(root: Path) -> list[Path]:
    """Where a workspace's team file may be, nearest first: here, or above in its repository."""
    return [directory / TEAM_FILE for directory in (root, *enclosing_directories(root))]


def load_team(root: Path, limit: int) -> Team:
    """Read the team file that covers the canonical `root`. A broken one has an `error`."""
    location = next(filter(os.path.lexists, team_locations(root)), None)
    if location is None:
        return Team()
    team = unread_team(root, location)
    try:
        data = read_regular(inside(location.parent, location, team.path), team.path, limit)
    except Refusal as refusal:
        return broken_team(team, refusal.diagnostics[0].message, refusal.diagnostics[0].help)
    if data is None:
        return broken_team(team, "the link leads nowhere", "Put the file itself here.")
    return parse_team(team, data)


def unread_team(root: Path, location: Path) -> Team:
    """The team file at `location` as the workspace `root` sees it, with nothing read yet."""
    return Team(location, Path(os.path.relpath(location, root)).as_posix())


def broken_team(team: Team, reason: str, remedy: str, place: Place | None = None) -> Team:
    """The same file, with an error in place of all that it says."""
    remedy = f"No server starts until the team file is mended. {remedy}"
    error = INVALID_TEAM_FILE(reason, remedy, place or Place(team.path))
    return Team(team.location, team.path, team.document, error, content=team.content)


def parse_team(team: Team, data: bytes) -> Team:
    """The same file, as it would be read if it held `data`."""
    team = Team(team.location, team.path)
    try:
        document = parse(data, "toml")
    except DocumentError as error:
        place = place_in(team.path, error.source, error.span)
        return broken_team(team._replace(content=error.source), error.reason, error.remedy, place)
    team = team._replace(document=document, content=document.source)
    try:
        return _filled(team, document.root.data())
    except ShapeError as error:
        return broken_team(team, error.reason, error.remedy, team.place(*error.path))


def _filled(team: Team, table: dict[str, Any]) -> Team:
    # First, since a later format may have keys that this one does not know.
    if shapes.COUNT.admits(version := table.get("version", VERSION)) and version > VERSION:
        reason = f"the file has format version {version}, and this mcpglue reads {VERSION}"
        raise ShapeError(("version",), reason, "Upgrade mcpglue.")
    check_table(table, _TOP, ())
    severity = _members(table, "severity", _LEVEL)
    return team._replace(
        clients=shapes.frozen(table).get("clients"),
        severity=severity,
        servers={
            name: _server(each, ("servers", name))
            for name, each in _members(table, "servers", shapes.TABLE).items()
        },
        variables={
            name: _variable(each, ("variables", name))
            for name, each in _members(table, "variables", shapes.TABLE).items()
        },
    )


def _members(table: dict[str, Any], key: str, shape: Shape) -> dict[str, Any]:
    members: dict[str, Any] = table.get(key, {})
    # A line added at the end of a TOML file belongs to its last table.
    for name in members:
        if name in ("version", "clients") and not shape.fits(members[name]):
            reason = f"'{name}' is a key of its own, and stands inside '{key}'"
            raise ShapeError((key, name), reason, "Move it above the first [table] of the file.")
    check_table(members, dict.fromkeys(members, shape), (key,))
    return members


def _variable(table: dict[str, Any], at: KeyPath) -> TeamVariable:
    """`init` leaves empty strings to be filled in."""
    check_table(table, _VARIABLE, at)
    return TeamVariable(**{key: text or None for key, text in table.items()})


def _server(table: dict[str, Any], at: KeyPath) -> TeamServer:
    server = shapes.record(TeamServer, table, _SERVER, at)
    if "sandbox" not in table:
        return server
    rights = table["sandbox"]
    check_table(rights, _SANDBOX, (*at, "sandbox"))
    return server._replace(sandbox=SandboxRights(**shapes.frozen(rights)))
