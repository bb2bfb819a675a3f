"""Give every client's file the same servers, or check that they have them."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from mcpglue_cli.declarations.presets import find_preset
from mcpglue_cli.declarations.sources import project_sources
from mcpglue_cli.diagnostics.codes import editing as codes
from mcpglue_cli.diagnostics.model import Diagnostic, Refusal
from mcpglue_cli.editing.carrying import Terms
from mcpglue_cli.editing.changes import ChangeSet
from mcpglue_cli.editing.plan import Plan
from mcpglue_cli.editing.syncing import Sync, SyncPlan, plan_sync
from mcpglue_cli.operations.discovery import workspaces_below
from mcpglue_cli.operations.targets import ViewFrom
from mcpglue_cli.operations.transaction import transaction
from mcpglue_cli.policy.settings import load_settings
from mcpglue_cli.storage.fence import workspace_root

_INEXPRESSIBLE = (
    codes.DECLARATION_UNSUPPORTED.name,
    codes.DECLARATION_SECRET.name,
    codes.DECLARATION_CONFLICT.name,
)


def sync(
    directory: Path,
    presets_file: Path | None,
    terms: Terms,
    *,
    origin: str | None,
    to: Sequence[str],
    prune: bool,
    dry_run: bool,
    check: bool,
) -> SyncPlan:
    """Sync the presets with these ids. With `check`, what a file cannot express only warns."""
    with transaction(directory, presets_file, dry_run=dry_run or check) as work:
        source = None if origin is None else work.preset(origin)
        wanted = Sync(source, work.presets(to), prune, terms)
        plan, skipped = plan_sync(work.workspace, wanted, work.history.made_tables)
        skipped = [
            each._replace(severity="warning") if check and each.code in _INEXPRESSIBLE else each
            for each in skipped
        ]
        return SyncPlan(work.save(plan), skipped)


def sync_below(
    directory: Path,
    presets_file: Path | None,
    sync_one: Callable[[Path, bool], SyncPlan],
    origin: str | None,
    *,
    dry_run: bool,
) -> tuple[list[SyncPlan], list[Path]]:
    """Sync each workspace at or below a directory by itself: `sync_one(root, dry_run)`.

    All are planned before any is written, so a refusal changes nothing. Those that have no file
    of `origin` are passed over and given back, unless none has one.
    """
    options = load_settings(presets_file).read_options()
    roots = workspaces_below(workspace_root(directory), options)
    source = [] if origin is None else [find_preset(options.presets, origin)]
    having = [
        r for r in roots if any(os.path.lexists(s.location) for s in project_sources(r, source))
    ]
    chosen = having or roots

    def attempt(root: Path, dry: bool) -> SyncPlan:
        try:
            return sync_one(root, dry)
        except Refusal as refusal:
            moved = map(ViewFrom(Path.cwd(), root).diagnostic, refusal.diagnostics)
            raise Refusal(*moved) from None

    plans = [attempt(root, True) for root in chosen]
    if not dry_run:
        plans = [attempt(root, False) for root in chosen]
    return plans, [root for root in roots if root not in chosen]


def joined(plans: Sequence[SyncPlan], directory: Path) -> tuple[ChangeSet, list[Diagnostic]]:
    """The changes and the omissions of several workspaces, with paths from `directory`."""
    files, notes = [], []
    skipped: list[Diagnostic] = []
    for plan, left in plans:
        view = ViewFrom(directory, plan.before.root)
        files += [change._replace(path=view.path(change.path)) for change in plan.changes.files]
        notes += [f"{view.path('')}: {view.text(note)}" for note in plan.changes.notes]
        skipped += map(view.diagnostic, left)
    return ChangeSet(tuple(files), tuple(notes)), skipped


def has_drifted(plan: Plan) -> bool:
    """Whether the files differ. A file or a copy that cannot be read may differ in anything."""
    return bool(plan.changes.files or plan.before.unread_paths) or any(
        server.differences or len({copy.valid for copy in server.copies if copy.entry.enabled}) > 1
        for server in plan.after.servers.values()
    )
