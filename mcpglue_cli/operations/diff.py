"""What has changed in meaning between a commit and the working tree."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.declarations.workspace import ReadOptions
from mcpglue_cli.diagnostics.codes.team import UNREADABLE_AT_REVISION
from mcpglue_cli.diagnostics.model import Diagnostic, Refusal
from mcpglue_cli.operations.discovery import declared_elsewhere, workspaces_below
from mcpglue_cli.operations.targets import ViewFrom
from mcpglue_cli.policy.settings import load_settings
from mcpglue_cli.review.change import ReviewedChange, merged
from mcpglue_cli.review.lock import Locked, lock_changes, lock_of
from mcpglue_cli.review.revision import GitFailed, Revision
from mcpglue_cli.review.servers import server_changes
from mcpglue_cli.review.settings import settings_changes
from mcpglue_cli.review.sides import Side, roots_at, side_at, side_now
from mcpglue_cli.review.team import team_changes
from mcpglue_cli.storage.fence import workspace_root
from mcpglue_cli.storage.git import git_root


class Review(NamedTuple):
    """The changes in one workspace. An error is a file that could not be compared."""

    root: Path
    changes: list[ReviewedChange]
    diagnostics: list[Diagnostic]


class Comparison(NamedTuple):
    """The revision, as it was typed and as a commit, and each workspace's changes since."""

    revision: str
    commit: str
    reviews: list[Review]


def diff(directory: Path, presets_file: Path | None, name: str, *, recursive: bool) -> Comparison:
    """Compare a workspace, or each at or below it in its repository. Nothing is started."""
    top, options = workspace_root(directory), load_settings(presets_file).read_options()
    try:
        base = Revision(top, name)
        commits = [base, *_head(base)]
        roots = {top}
        if recursive:
            # The commits know of workspaces that have gone, or that are committed though ignored.
            below = (root for root in workspaces_below(top, options) if git_root(root) == base.top)
            roots = set(below).union(*(roots_at(each, top, options) for each in commits))
        reviews = [_review(root, options, commits) for root in sorted(roots)]
    except GitFailed as failure:
        raise Refusal(failure.diagnostic) from None
    return Comparison(base.name, base.commit, reviews)


def joined_reviews(reviews: Sequence[Review], directory: Path) -> Review:
    """Several workspaces as one, with paths from `directory`. A shared team file counts once."""
    changes = (
        each._replace(files=tuple(map(ViewFrom(directory, root).path, each.files)))
        for root, found, _ in reviews
        for each in found
    )
    moved = (ViewFrom(directory, r.root).diagnostic(d) for r in reviews for d in r.diagnostics)
    return Review(directory, merged(changes), list(dict.fromkeys(moved)))


def _head(base: Revision) -> list[Revision]:
    try:
        head = Revision(base.top, "HEAD")
    except Refusal:  # A branch without a commit.
        return []
    return [] if head.commit == base.commit else [head]


def _review(root: Path, options: ReadOptions, commits: Sequence[Revision]) -> Review:
    before, after = side_at(commits[0], root, options), side_now(root, options, commits)
    changes = [*server_changes(before, after, lambda path: any(c.has(path) for c in commits))]
    if not after.team.error:
        removed = {name for name in before.team.servers if name in before.workspace.servers}
        if removed := removed - after.workspace.servers.keys():
            removed -= declared_elsewhere(after.workspace._replace(team=before.team))
        changes += team_changes(before.team, after.team, options.presets, removed)
    changes += settings_changes(before, after)
    (old_lock, was_broken), (new_lock, is_broken) = _lock(before), _lock(after)
    changes += () if is_broken else lock_changes(old_lock, new_lock)
    earlier = _earlier([*_errors(before), *was_broken], commits[0])
    return Review(root, merged(changes), [*earlier, *_errors(after), *is_broken])


def _errors(side: Side) -> list[Diagnostic]:
    """Why some of a side's files could not be read in full."""
    found = (*side.workspace.file_diagnostics, side.team.error)
    return [each for each in found if each and each.severity == "error"]


def _lock(side: Side) -> tuple[Locked, Sequence[Diagnostic]]:
    try:
        return lock_of(side), ()
    except Refusal as refusal:
        return {}, refusal.diagnostics


def _earlier(errors: list[Diagnostic], base: Revision) -> Iterator[Diagnostic]:
    for error in errors:
        yield UNREADABLE_AT_REVISION(
            f"at {base.name}: {error.message}",
            "What it says now is shown as new.",
            error.place and error.place._replace(line=None, column=None),
        )
