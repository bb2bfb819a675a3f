"""From the paths on a command line to workspaces, and the files that count in each."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from mcpglue_cli.declarations.presets import Preset
from mcpglue_cli.declarations.sources import any_file_name, ends_with
from mcpglue_cli.declarations.team import LOCK_NAME, TEAM_FILE
from mcpglue_cli.declarations.workspace import ReadOptions
from mcpglue_cli.diagnostics.aiming import aimed, reaching
from mcpglue_cli.diagnostics.codes import checking as codes
from mcpglue_cli.diagnostics.model import Diagnostic, Place
from mcpglue_cli.operations.discovery import (
    covered_workspaces,
    is_bare_below,
    is_workspace,
    workspaces_below,
)
from mcpglue_cli.processes.workers import shared_map
from mcpglue_cli.storage.fence import path_from, real_path, real_path_below

_TARGETS_PER_WORKER = 200


class Target(NamedTuple):
    """A workspace to check, or some of its files."""

    root: Path
    # The files that were named, as their presets name them. None is the whole workspace.
    files: frozenset[str] | None = None
    # Its team file was named, and so stands for every workspace that it covers.
    is_team: bool = False
    # Its lock was named, and so is checked even if nothing is declared beside it.
    is_lock: bool = False

    def includes(self, path: str) -> bool:
        """Whether the file is among those to check."""
        return self.files is None or path in self.files

    def concerns(self, diagnostic: Diagnostic) -> bool:
        """Whether a diagnostic touches a file to check. A conflict touches each of its files."""
        if self.files is None or diagnostic.place is None:  # It is about the whole workspace.
            return True
        paths = [place.path for place in (diagnostic.place, *diagnostic.related)]
        return any(path in self.files or PurePosixPath(path).name == TEAM_FILE for path in paths)


def find_targets(
    paths: Iterable[Path], directory: Path, presets: Sequence[Preset]
) -> tuple[list[Target], list[Diagnostic]]:
    """Find each workspace once, and give an error for each path that names none."""
    known = [PurePosixPath(path).parts for preset in presets for path in preset.files]
    here, may_be_file = real_path(directory), any_file_name(presets)
    chosen: dict[Path, frozenset[str] | None] = {}
    named: dict[str, set[Path]] = {TEAM_FILE: set(), LOCK_NAME: set()}
    diagnostics = []
    for given in paths:
        path = next(filter(os.path.lexists, (here / given, given)), None)
        if path is None:
            remedy = "Give a workspace's directory or one of its declaration files."
            place = Place(given.as_posix())
            diagnostics.append(
                codes.PATH_NOT_FOUND("there is no such file or directory", remedy, place)
            )
        elif path.name in named:
            chosen[root := real_path(path.parent)] = None
            named[path.name].add(root)
        elif may_be_file(given.name) and (
            found := _within_workspace(given if path is given else directory / given, here, known)
        ):
            root, name = found
            others = chosen.get(root, frozenset())
            chosen[root] = None if others is None else others | {name}
        elif path.is_dir():
            root = real_path(path) if path is given else real_path_below(here, path)
            chosen[root] = None
        else:
            remedy = "See the files that are read: mcpglue presets list"
            place = Place(given.as_posix())
            diagnostics.append(
                codes.UNKNOWN_FILE("no enabled preset reads this file", remedy, place)
            )
    teams, locks = named[TEAM_FILE], named[LOCK_NAME]
    targets = [Target(root, files, root in teams, root in locks) for root, files in chosen.items()]
    return targets, diagnostics


def with_workspaces_below(
    targets: Sequence[Target], options: ReadOptions, *, recursive: bool
) -> tuple[list[Target], set[Path]]:
    """Put the workspaces at and below a directory in its place, if there are any.

    Without `recursive`, only for a directory that is no workspace itself. Also gives the
    directories that were found to have no workspace below them, which need no second look.
    """

    def roots_below(target: Target) -> list[Path] | None:
        if target.files is None and not recursive and is_bare_below(target.root, options):
            return None
        widens = target.files is None and (recursive or not is_workspace(target.root, options))
        return workspaces_below(target.root, options) if widens else []

    chosen: dict[Path, Target] = {}
    found = [*zip(targets, shared_map(roots_below, targets, _TARGETS_PER_WORKER), strict=True)]
    for target, below in found:
        if target.is_team and not recursive:
            below = [
                root for root in covered_workspaces(target.root, options) if root != target.root
            ]
        if target.is_lock or (target.is_team and not recursive):
            chosen[target.root] = target
        for each in [*map(Target, below or ())] or [target]:
            if each.files is None or each.root not in chosen:
                chosen[each.root] = each
    return list(chosen.values()), {target.root for target, below in found if below is None}


class ViewFrom:
    """Restates what is said of the workspace `root`, for a reader in another directory."""

    def __init__(self, directory: Path, root: Path) -> None:
        self._way = path_from(directory, root)
        self._options = reaching(self._way)
        self._paths: dict[str, str] = {}

    def path(self, path: str) -> str:
        """A path within the workspace."""
        if path not in self._paths:
            joined = os.path.normpath(os.path.join(self._way, path))  # noqa: PTH118
            self._paths[path] = joined.replace(os.sep, "/")
        return self._paths[path]

    def text(self, text: str) -> str:
        """A remedy or a note, with commands that get to the workspace."""
        return aimed(text, self._options)

    def diagnostic(self, diagnostic: Diagnostic) -> Diagnostic:
        """With its places and commands restated. One that has no place gets the workspace."""
        if (help := self.text(diagnostic.help)) != diagnostic.help:
            diagnostic = diagnostic.reworded(help=help)
        related = diagnostic.related and tuple(map(self._place, diagnostic.related))
        place = self._place(diagnostic.place or Place(""))
        return diagnostic._replace(place=place, related=related)

    def _place(self, place: Place) -> Place:
        path, line, column, width = place
        return Place(self.path(path), line, column, width)


def _within_workspace(
    path: Path, directory: Path, known: list[tuple[str, ...]]
) -> tuple[Path, str] | None:
    # Links are not followed here: it is a file's name that says which client reads it.
    parts = Path(os.path.abspath(path)).parts  # noqa: PTH100
    matching = [parts[-len(each) :] for each in known if ends_with(parts, each)]
    if not (tails := sorted(matching, key=len, reverse=True)):
        return None
    found = [(real_path(Path(*parts[: -len(tail)])), "/".join(tail)) for tail in tails]
    here = [each for each in found if each[0] == directory]
    return (here or found)[0]
