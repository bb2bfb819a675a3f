"""Move or copy servers to another client's file."""

from pathlib import Path

from mcpglue_cli.declarations.sources import Scope
from mcpglue_cli.editing.carrying import Terms
from mcpglue_cli.editing.changes import ChangeSet
from mcpglue_cli.editing.migration import Migration, plan_migration, servers_to_migrate
from mcpglue_cli.operations.transaction import transaction


def migrate(
    directory: Path,
    presets_file: Path | None,
    server: str | None,
    terms: Terms,
    *,
    to: str,
    origin: str | None,
    new_name: str | None,
    copy: bool,
    overwrite: bool,
    dry_run: bool,
    from_scope: Scope = "project",
    to_scope: Scope = "project",
) -> ChangeSet:
    """Migrate one server, or with None every one. `to` and `origin` are ids of presets."""
    scopes = (from_scope, to_scope)
    with transaction(directory, presets_file, dry_run=dry_run, scopes=scopes) as work:
        workspace, target = work.workspace, work.preset(to)
        source = None if origin is None else work.preset(origin)
        migration = Migration(target, source, copy, new_name, overwrite, terms, *scopes)
        servers = (
            servers_to_migrate(workspace, migration)
            if server is None
            else [workspace.within(from_scope).find(server)]
        )
        plan = plan_migration(workspace, servers, migration, work.history.made_tables)
        return work.save(plan.with_unread_noted(), target).changes
