"""The two sides of a comparison: a workspace as a commit has it, and as it is now."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from mcpglue_cli.declarations.files import Reading, parse_file
from mcpglue_cli.declarations.sources import Source, ends_with, project_source
from mcpglue_cli.declarations.team import (
    TEAM_FILE,
    Team,
    broken_team,
    parse_team,
    team_locations,
    unread_team,
)
from mcpglue_cli.declarations.workspace import ReadOptions, Workspace, assemble, load_workspace
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.review.revision import Revision
from mcpglue_cli.storage.fence import read_inside, real_path
from mcpglue_cli.storage.ignores import Ignores


class Side(NamedTuple):
    """A workspace at one time."""

    # Its servers as they are declared, with no team file applied.
    workspace: Workspace
    team: Team
    # Reads another of its files, by its path from the workspace and up to a size. May refuse.
    read: Callable[[str, int], bytes | None]


def side_at(revision: Revision, root: Path, options: ReadOptions) -> Side:
    """The workspace in the canonical `root`, as the commit has it."""

    def read(path: str, limit: int) -> bytes | None:
        return revision.read(root / path, path, limit)

    sources = list(_sources(revision, root, options))
    readings = []
    for source in sources:
        try:
            data = read(source.path, options.file_bytes)
        except Refusal as refusal:
            readings.append(parse_file(source, refusal))
        else:
            readings += [] if data is None else [parse_file(source, data)]
    workspace = assemble(root, options, readings, sources)
    return Side(workspace, _team(revision, root, options.file_bytes), read)


def side_now(root: Path, options: ReadOptions, commits: Sequence[Revision]) -> Side:
    """The workspace in the working tree, without the ignored files that no commit has."""
    ignores = Ignores(commits[0].top)

    def is_shared(location: Path) -> bool:
        is_committed = any(each.has(location) or each.has(real_path(location)) for each in commits)
        return is_committed or not ignores.hides(location, commits[0].top)

    def read(path: str, limit: int) -> bytes | None:
        if not (os.path.lexists(root / path) and is_shared(root / path)):
            return None
        return read_inside(root, path, limit)

    whole = load_workspace(root, options)
    readings = [
        Reading(file, tuple(whole.diagnostics_of(file.path)))
        for file in whole.files
        if is_shared(file.source.location)
    ]
    return Side(assemble(root, options, readings, whole.sources), whole.team, read)


def roots_at(revision: Revision, top: Path, options: ReadOptions) -> set[Path]:
    """The directories at or below `top` in which the commit has a client's file or a team file."""
    known = [PurePosixPath(path).parts for preset in options.presets for path in preset.files]
    known.append((TEAM_FILE,))
    names = {parts[-1] for parts in known}
    folders = {parts[-2] for parts in known if "*" in parts[-1] and len(parts) > 1}
    has_pattern = any("*" in parts[0] for parts in known)
    roots = set()
    for path in revision.paths:
        parts = tuple(path.split("/"))
        may_match = parts[-1] in names or has_pattern or not folders.isdisjoint(parts[-2:-1])
        # The longest holds: `.opencode/opencode.json` belongs to the workspace above.
        if may_match and (sizes := [len(each) for each in known if ends_with(parts, each)]):
            roots.add(revision.top.joinpath(*parts[: -max(sizes)]))
    return {root for root in roots if root.is_relative_to(top)}


def _sources(revision: Revision, root: Path, options: ReadOptions) -> Iterator[Source]:
    for preset in options.presets:
        for pattern in preset.files:
            for path in revision.matching(root, pattern) if "*" in pattern else [pattern]:
                source = project_source(root, preset, path)
                yield source._replace(real_path=revision.resolved(root / path) or root / path)


def _team(revision: Revision, root: Path, limit: int) -> Team:
    if (location := next(filter(revision.has, team_locations(root)), None)) is None:
        return Team()
    team = unread_team(root, location)
    try:
        return parse_team(team, revision.read(location, team.path, limit) or b"")
    except Refusal as refusal:
        return broken_team(team, refusal.diagnostics[0].message, refusal.diagnostics[0].help)
