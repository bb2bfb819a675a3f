"""What a preset says of how its client loads servers: its `[loading]` table.

Files are referred to by name. A name is that of a `[[personal]]` file, or a key of `project` or of
`settings` here. Paths within a file are dotted, and `${project}` in one is the project's key.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar, get_args

from mcpglue_cli.declarations import shapes
from mcpglue_cli.declarations.personal_files import PATH_PATTERN, PathPattern, Scope
from mcpglue_cli.declarations.presets import Preset
from mcpglue_cli.declarations.shapes import TABLE, TEXT, Shape, ShapeError, list_of, one_of
from mcpglue_cli.diagnostics.suggestions import choices
from mcpglue_cli.documents.tree import KeyPath

T = TypeVar("T")
_NOTHING: Mapping[str, Any] = MappingProxyType({})
SCOPES: tuple[str, ...] = get_args(Scope)
# The folders that a client looks in. "repository" is each one up to the git root, and outside git
# the directory alone; "repository-or-ancestors" goes on to the top outside git. "root" is the git
# root, "checkout" the main checkout of a worktree, and "checkout-ancestors" that and all above it.
SEARCHES = (
    *("directory", "ancestors", "repository", "repository-or-ancestors"),
    *("root", "checkout", "checkout-ancestors"),
)


class ProjectFiles(NamedTuple):
    """A kind of project file, which may stand in several folders."""

    # Strongest first. By default, the preset's.
    files: tuple[str, ...] = ()
    # One of `SEARCHES`, or "unknown" if it reads the directory's and perhaps others above it.
    search: str = "directory"
    # The farthest folder is the strongest, and not the nearest.
    farthest_first: bool = False
    # Of a folder's files it reads only the first that exists.
    first_only: bool = False
    # The preset that describes these files, if it is another client's.
    preset: str = ""
    # With this variable set, it reads none of them.
    off_variable: str = ""


class SettingsFile(NamedTuple):
    """A file that holds switches, and no servers."""

    scope: str
    # For a project's, the path within each folder of `search`.
    path: PathPattern
    search: tuple[str, ...] = ("directory",)
    # Trust in one of these folders is enough for it, though not for the other files.
    trusted_from: tuple[str, ...] = ()
    # People put servers in it, and the client ignores them.
    ignores_servers: bool = False
    # It must be plain JSON, and the client goes on without it if it is not.
    strict: bool = False
    # All of it is one table of switches, with no key above them.
    switches_only: bool = False
    # Lists of the tools that run unasked, and of those that are asked about or refused. Only the
    # items that start with `tool_prefix` are about servers.
    approving_lists: tuple[str, ...] = ()
    restricting_lists: tuple[str, ...] = ()
    tool_prefix: str = ""


class TrustRule(NamedTuple):
    """Where the client records the folders that the user trusts."""

    file: str
    # What to do. It may name `{folder}`, the one to trust, and `{file}`.
    remedy: str
    # A list of folders, or a table by folder. In a table, `value` leads on to the verdict.
    key: str = ""
    value: str = ""
    # The verdicts that trust the folder, and those that trust the folder above it.
    trusting: tuple[str, ...] = ("true",)
    trusting_parent: tuple[str, ...] = ()
    # The folders that are looked up, from a file's own. The first with a verdict decides, or with
    # `any_trusts`, any that is trusted.
    search: tuple[str, ...] = ("ancestors",)
    any_trusts: bool = False
    # Each project file is judged by its own folder, and not by the directory.
    per_file: bool = False
    # The scopes whose servers do not load without trust.
    stops: tuple[str, ...] = ()
    # A variable that, as "true" or "false", decides in the file's place.
    variable: str = ""
    # A key of these files that, when false, trusts every folder.
    switch: str = ""
    switch_files: tuple[str, ...] = ()


class Gate(NamedTuple):
    """One thing that may keep a declared server from loading."""

    # "deny": a list of names that do not load. "allow": only those listed do. "approve": the
    # client asks about those that are not listed. "unknown": it decides where nobody can look.
    kind: str
    # What to do. It may name `{name}`, `{key}` and `{file}`.
    remedy: str
    # The files that may hold the list, strongest first.
    files: tuple[str, ...] = ()
    # A list of names, or a table by name.
    key: str = ""
    # The files that keep it under another key.
    keys: Mapping[str, str] = _NOTHING
    scopes: tuple[str, ...] = SCOPES
    # The key that holds the name, where the items are objects.
    item: str = ""
    # In a table, a name counts only if this key of it is false.
    switch: str = ""
    # In a table, the paths of the "command" and the "url" that a server must have.
    identity: Mapping[str, str] = _NOTHING
    # Names are put in lower case before they are looked up.
    lower_case: bool = False
    # A weaker entry of the same name takes the place of one that this stops.
    yields: bool = False
    # A project's files, and those in `keys`, count only in a trusted folder.
    needs_trust: bool = False
    # A key that, when true, stands for every name.
    all_key: str = ""
    # A key that, when true in the first of `files`, makes that file's list the only one.
    only_key: str = ""
    # A name must be in every file's list, and an empty result allows all.
    intersects: bool = False
    # For "unknown": what the client decides by, and a variable without which it does not.
    depends_on: str = ""
    variable: str = ""


class Loading(NamedTuple):
    """A `[loading]` table. The defaults claim as little as they can."""

    # The files that declare servers, strongest first.
    order: tuple[str, ...] = ()
    project: Mapping[str, ProjectFiles] = _NOTHING
    settings: Mapping[str, SettingsFile] = _NOTHING
    # What a stronger entry does to a weaker one of its name: "replaces", "merges" or "unknown".
    same_name: str = "unknown"
    # What a stronger entry does when it is invalid, or switched off: it lets the weaker through.
    invalid_yields: bool = False
    disabled_yields: bool = False
    # It judges an entry only once it is merged, so that any part of one will do in a file.
    judges_merged: bool = False
    # Files whose entries are merged beneath any stronger one, whatever `same_name` says.
    bases: tuple[str, ...] = ()
    # Files that, by existing, exclude all the others.
    exclusive: tuple[str, ...] = ()
    # Files in which an error keeps the client from starting.
    vital: tuple[str, ...] = ()
    # Files whose programs must be ones that only the administrator can change.
    guarded: tuple[str, ...] = ()
    # A key of the personal files that lists what marks a project's root, in place of `.git`.
    root_markers: str = ""
    trust: TrustRule | None = None
    gates: tuple[Gate, ...] = ()
    # Where a server starts: in the "directory" that the client did, or "unknown".
    starts_in: str = "unknown"
    # It is usually started from the desktop, and not from a shell.
    desktop: bool = False
    # Files in the directory that add to its environment. The first that exists is read.
    env_files: tuple[str, ...] = ()
    # How long it waits for a server, and a variable that says so in milliseconds.
    startup_seconds: float | None = None
    startup_variable: str = ""


_SCOPES, _SEARCHES = list_of(one_of(SCOPES)), list_of(one_of(SEARCHES))
_SHAPES: dict[type, dict[str, Shape]] = {
    ProjectFiles: {"search": one_of((*SEARCHES, "unknown"))},
    SettingsFile: {
        "scope": one_of(SCOPES),
        "path": PATH_PATTERN,
        "search": _SEARCHES,
        "trusted_from": _SEARCHES,
    },
    TrustRule: {"file": TEXT, "remedy": TEXT, "search": _SEARCHES, "stops": _SCOPES},
    Gate: {
        "kind": one_of(("deny", "allow", "approve", "unknown")),
        "remedy": TEXT,
        "scopes": _SCOPES,
        "keys": shapes.table_of(TEXT),
        "identity": shapes.table_of(TEXT),
    },
    Loading: {
        "project": shapes.table_of(TABLE),
        "settings": shapes.table_of(TABLE),
        "same_name": one_of(("replaces", "merges", "unknown")),
        "trust": TABLE,
        "gates": shapes.TABLES,
        "starts_in": one_of(("directory", "unknown")),
        "startup_seconds": shapes.SECONDS,
    },
}


def loading_of(preset: Preset, at: KeyPath = ()) -> Loading:
    """How a preset's main client loads servers. Raises `ShapeError` for a bad table.

    It is built on demand, since most commands never ask.
    """
    at = (*at, "loading")
    table = preset.table.get("loading", {})
    rules = _record(Loading, table, at)
    project = {
        name: _record(ProjectFiles, each, (*at, "project", name))
        for name, each in (table.get("project") or {"project": {}}).items()
    }
    personal = dict.fromkeys(file.name for file in preset.personal)
    rules = rules._replace(
        order=rules.order or (*project, *personal),
        project=project,
        settings={
            name: _record(SettingsFile, each, (*at, "settings", name))
            for name, each in table.get("settings", {}).items()
        },
        trust=_record(TrustRule, table["trust"], (*at, "trust")) if "trust" in table else None,
        gates=tuple(
            _record(Gate, each, (*at, "gates", index))
            for index, each in enumerate(table.get("gates", ()))
        ),
    )
    known = [*project, *personal, *rules.settings]
    for name in _named_files(rules):
        if name not in known:
            raise ShapeError(at, f"no file is named '{name}'", choices(name, known))
    return rules


def searched_folders(
    search: str, directory: Path, root: Path | None, checkout: Path | None = None
) -> list[Path]:
    """The folders of one of `SEARCHES`, nearest first. `root` is None outside a repository."""
    upward = [directory, *directory.parents]
    if search == "checkout-ancestors":
        return searched_folders("ancestors", checkout or directory, root)
    if search in ("root", "checkout"):
        return [(checkout if search == "checkout" else root) or directory]
    if search == "ancestors" or (search == "repository-or-ancestors" and root is None):
        return upward
    if search in ("repository", "repository-or-ancestors") and root in upward:
        return upward[: upward.index(root) + 1]
    return [directory]


def _record(kind: type[T], table: Mapping[str, Any], at: KeyPath) -> T:
    return shapes.record(kind, table, _SHAPES[kind], at)


def _named_files(rules: Loading) -> Iterator[str]:
    yield from (*rules.order, *rules.bases, *rules.exclusive, *rules.vital, *rules.guarded)
    yield from (name for gate in rules.gates for name in gate.files)
    if rules.trust:
        yield from (rules.trust.file, *rules.trust.switch_files)
