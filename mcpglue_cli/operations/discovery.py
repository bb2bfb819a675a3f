"""Find workspaces: the one that encloses a directory, and those below it."""

import os
import shlex
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.declarations.declaration import DeclarationFile
from mcpglue_cli.declarations.files import read_file
from mcpglue_cli.declarations.presets import Preset
from mcpglue_cli.declarations.sources import existing_files, project_source
from mcpglue_cli.declarations.team import TEAM_FILE, team_locations
from mcpglue_cli.declarations.workspace import ReadOptions, Workspace, load_workspace
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.policy.settings import load_settings
from mcpglue_cli.storage.fence import has_name
from mcpglue_cli.storage.git import enclosing_directories, git_root

# A glance reads this many directories, and this many names in each.
_GLANCE_DIRECTORIES, _GLANCE_NAMES = 200, 1000
_FEW_DIRECTORIES = 16
_MOST_MENTIONED = 3


class Unchecked(NamedTuple):
    """Some of the workspaces below a directory, and whether there are others."""

    roots: Sequence[Path]
    has_more: bool = False


def is_workspace(directory: Path, options: ReadOptions) -> bool:
    """Whether a directory has a team file, or a client's file that is about servers."""
    files = existing_files(directory, options.presets)
    return _declares(directory, files, options) or has_name(directory, TEAM_FILE)


def _declares(root: Path, files: Iterable[tuple[Preset, str]], options: ReadOptions) -> bool:
    """Whether any of these files is about servers. One that is there for them is not even read."""
    others = []
    for preset, path in files:
        if preset.client.dedicated and os.path.exists(f"{root}{os.sep}{path}"):  # noqa: PTH110
            return True
        others.append((preset, path))
    readings = (read_file(project_source(root, *each), options.file_bytes) for each in others)
    return any(is_about_servers(each.file) for each in readings if each)


def is_about_servers(file: DeclarationFile) -> bool:
    """Whether a file has servers, or is there for them. An editor's other settings are not."""
    return bool(file.broken or file.tables or file.preset.client.dedicated or _has_strays(file))


def _has_strays(file: DeclarationFile) -> bool:
    """An editor's settings declare nothing, unless servers stand in the wrong place there."""
    from mcpglue_cli.checks.tables import check_tables

    return file.document is not None and any(check_tables(file, file.document))


def has_team_file_above(directory: Path) -> bool:
    """Whether a team file covers this directory from higher up in its git repository."""
    return any(os.path.lexists(each / TEAM_FILE) for each in enclosing_directories(directory))


def enclosing_workspace(directory: Path, options: ReadOptions) -> Path | None:
    """The nearest workspace above a canonical directory, within its git repository."""
    above = enclosing_directories(directory)
    return next((each for each in above if is_workspace(each, options)), None)


def workspace_instead(
    here: Path, presets_file: Path | None, *, nearest: bool, recursive: bool = False
) -> Path | None:
    """The workspace to use in place of the current directory. None to stay.

    Only `nearest` or a team file above allows a move, and only from a directory that declares
    nothing. A `recursive` command also stays where there are workspaces below.
    """
    if not (nearest or has_team_file_above(here)):
        return None
    options = load_settings(presets_file).read_options()
    if any(_walk(here, options)) if recursive else is_workspace(here, options):
        return None
    return enclosing_workspace(here, options)


def new_workspace_notes(before: Workspace, after: Workspace) -> Iterator[str]:
    """Say so when an edit makes the first declaration in a directory below a workspace."""
    is_first = not any(map(is_about_servers, before.files)) and any(
        file.source.scope == "project" for file in after.files if file.tables
    )
    is_marked = os.path.lexists(before.root / TEAM_FILE)
    if is_first and not is_marked and (above := enclosing_workspace(before.root, before.options)):
        yield (
            f"this makes a new workspace in {before.root}; "
            f"to use the one above, pass -C {shlex.quote(str(above))}"
        )


def workspaces_below(top: Path, options: ReadOptions) -> list[Path]:
    """Every workspace at or below a canonical directory, sorted.

    What git ignores is left out, and links and junctions are not entered. Refuses when a file
    of ignore rules cannot be read.
    """
    return sorted(_walk(top, options))


def covered_workspaces(top: Path, options: ReadOptions) -> list[Path]:
    """The workspaces that a team file in the canonical `top` covers, or would cover."""
    own = top / TEAM_FILE
    return [
        root
        for root in (workspaces_below(top, options) if git_root(top) else [top])
        if next((f for f in team_locations(root) if f == own or os.path.lexists(f)), None) == own
    ]


def declared_elsewhere(workspace: Workspace) -> set[str]:
    """The servers' names in the other workspaces that this one's team file covers."""
    location, options = workspace.team.location, workspace.options
    roots = covered_workspaces(location.parent, options) if location else []
    others = (load_workspace(root, options) for root in roots if root != workspace.root)
    return {name for each in others for name in each.servers}


def glance_below(top: Path, options: ReadOptions, known: Container[Path]) -> Unchecked:
    """The first few workspaces below that are not `known`. It is bounded, so it may miss some."""
    found: list[Path] = []
    if is_bare_below(top, options):
        return Unchecked(found)
    with suppress(Refusal):
        walk = _walk(top, options, _GLANCE_DIRECTORIES, _GLANCE_NAMES, with_top=False)
        found += islice((each for each in walk if each not in known), _MOST_MENTIONED + 1)
    return Unchecked(found[:_MOST_MENTIONED], len(found) > _MOST_MENTIONED)


def is_bare_below(top: Path, options: ReadOptions) -> bool:
    """Whether a few listings show that no workspace is below. They spare reading git's rules."""
    may_declare, directories = _declaring_names(options), [str(top)]
    for directory in directories:
        names, folders = _listing(directory, _GLANCE_NAMES)
        directories += (each.path for each in folders)
        is_much = len(directories) > _FEW_DIRECTORIES or len(names) == _GLANCE_NAMES
        if is_much or (directory is not directories[0] and may_declare(names)):
            return False
    return True


def _declaring_names(options: ReadOptions) -> Callable[[set[str]], bool]:
    """Tells from the names in a directory whether it may have a preset's file."""
    return _starts_one_of(tuple([each.files for each in options.presets]))


@lru_cache(maxsize=1)
def _starts_one_of(files: tuple[tuple[str, ...], ...]) -> Callable[[set[str]], bool]:
    firsts = {path.partition("/")[0] for each in files for path in each}
    has_pattern = "*" in "".join(firsts)
    return lambda names: has_pattern or not firsts.isdisjoint(names)


def _walk(
    top: Path,
    options: ReadOptions,
    most_directories: int | None = None,
    most_names: int | None = None,
    *,
    with_top: bool = True,
) -> Iterator[Path]:
    """A folder with few siblings comes early, so one huge folder cannot use up a bounded walk."""
    import heapq

    from mcpglue_cli.storage import platforms
    from mcpglue_cli.storage.ignores import Ignores

    ignores, may_declare = Ignores(top), _declaring_names(options)
    # `.opencode/opencode.json` belongs to the workspace above, and makes no second one.
    claimed: set[str] = set()
    # Paths are slow to compare, and their names are not.
    pending, seen = [(1, top.parts, top)], 0
    while pending and seen != most_directories:
        crowding, parts, directory = heapq.heappop(pending)
        if directory is not top and ignores.covers(directory, is_directory=True):
            continue
        seen += 1
        names, entries = _listing(directory, most_names)
        folders = [each.name for each in entries if not platforms.files.is_junction(each)]
        for name in folders:
            below = crowding * (len(folders) + 1), (*parts, name), directory / name
            heapq.heappush(pending, below)
        if not may_declare(names):
            continue
        prefix = "/".join(parts)
        files = existing_files(directory, options.presets)
        own = [(preset, path) for preset, path in files if f"{prefix}/{path}" not in claimed]
        claimed.update(f"{prefix}/{path}" for _, path in own)
        if directory is not top:
            own = [each for each in own if not ignores.hides(directory / each[1], directory)]
        if (with_top or directory is not top) and _declares(directory, own, options):
            yield directory


def _listing(directory: Path | str, most: int | None) -> tuple[set[str], list[os.DirEntry[str]]]:
    """The names in a directory, and the folders among them. One that cannot be read has none."""
    try:
        with os.scandir(directory) as listed:
            entries = list(islice(listed, most))
        folders = [e for e in entries if e.is_dir(follow_symlinks=False) and e.name != ".git"]
        return {each.name for each in entries}, sorted(folders, key=attrgetter("name"))
    except OSError:
        return set(), []
