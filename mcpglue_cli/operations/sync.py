"""Give every client's file the same servers, or check that they have them."""

from collections.abc import Sequence
from pathlib import Path

from mcpglue_cli.diagnostics.codes import editing as codes
from mcpglue_cli.editing.carrying import Terms
from mcpglue_cli.editing.plan import Plan
from mcpglue_cli.editing.syncing import Sync, SyncPlan, plan_sync
from mcpglue_cli.operations.transaction import transaction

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
        wanted = Sync(source, [work.preset(each) for each in dict.fromkeys(to)], prune, terms)
        plan, skipped = plan_sync(work.workspace, wanted, work.history.made_tables)
        skipped = [
            each._replace(severity="warning") if check and each.code in _INEXPRESSIBLE else each
            for each in skipped
        ]
        return SyncPlan(work.save(plan), skipped)


def has_drifted(plan: Plan) -> bool:
    """Whether the files differ. A file or a copy that cannot be read may differ in anything."""
    return bool(plan.changes.files or plan.before.unread_paths) or any(
        server.differences or len({copy.valid for copy in server.copies if copy.entry.enabled}) > 1
        for server in plan.after.servers.values()
    )
