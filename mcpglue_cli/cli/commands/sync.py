"""`mcpglue sync`."""

from pathlib import Path

import typer

from mcpglue_cli.cli.options import (
    DROP,
    DRY_RUN,
    RECURSIVE,
    WITH_SECRETS,
    Common,
    option,
    switch,
    usage_errors,
)
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.changes import changes_json, print_changes
from mcpglue_cli.cli.render.empty import report_if_empty, report_none_below
from mcpglue_cli.cli.render.hints import hint
from mcpglue_cli.cli.render.skipped import report_skipped
from mcpglue_cli.cli.render.workspaces import shown_root, workspaces_json
from mcpglue_cli.editing.carrying import Terms
from mcpglue_cli.editing.syncing import SyncPlan
from mcpglue_cli.operations.sync import has_drifted, joined, sync, sync_below


def run(
    common: Common,
    origin: str | None = option("--from", "ID", "The client whose copies are right."),
    to: list[str] | None = option("--to", "ID", "Write only this client's file. Repeatable."),
    prune: bool = switch("--prune", "Remove the servers that --from does not have."),
    drop: list[str] | None = DROP,
    with_secrets: bool = WITH_SECRETS,
    check: bool = switch("--check", "Exit 1 if a sync would change a file, or copies conflict."),
    dry_run: bool = DRY_RUN,
    recursive: bool = RECURSIVE,
) -> None:
    """Give every client's file the same servers.

    A server is added to each file that lacks it. Copies that differ are changed only with --from.
    If a file cannot express a server, that one is reported, the others are written, and the exit
    code is 1. --check does not fail for such a server.

    Example: mcpglue sync --from claude --dry-run
    """
    if prune and origin is None:
        raise typer.BadParameter("--prune needs --from, to say which servers stay")
    if check and dry_run:
        raise typer.BadParameter("give either --check or --dry-run")
    terms = Terms(drop or (), with_secrets=with_secrets)
    written = not (dry_run or check)

    def sync_one(directory: Path, dry: bool) -> SyncPlan:
        with usage_errors():
            return sync(
                directory,
                common.presets,
                terms,
                origin=origin,
                to=to or (),
                prune=prune,
                dry_run=dry,
                check=check,
            )

    if recursive:
        plans, passed_over = sync_below(
            common.directory, common.presets, sync_one, origin, dry_run=not written
        )
        changes, skipped = joined(plans, Path.cwd())
        notes = (
            f"{shown_root(each)}: left as it is, with no file of {origin}" for each in passed_over
        )
        changes = changes._replace(notes=(*changes.notes, *notes))
    else:
        plans = [sync_one(common.directory, dry_run)]
        changes, skipped = plans[0].plan.changes, plans[0].skipped
    if recursive and common.as_json:
        each = (
            (plan.before.root, changes_json(plan.changes, written=written, diagnostics=left))
            for plan, left in plans
        )
        whole = changes_json(changes, written=written, diagnostics=skipped)
        output.print_json({**whole, **workspaces_json(each)})
    elif common.as_json or changes.files or not skipped:
        print_changes(changes, written=written, as_json=common.as_json, diagnostics=skipped)
    else:
        output.report_notes(*changes.notes)
    if not plans:
        report_none_below(common.directory.resolve())
    elif not recursive and not skipped:
        report_if_empty(plans[0].plan.before)
    if skipped and not common.as_json:
        report_skipped(skipped)
    if check and changes.files and not common.as_json:
        flags = {"--from": [origin] if origin else [], "--to": to or [], "--drop": drop or []}
        words = [word for flag, values in flags.items() for each in values for word in (flag, each)]
        switches = {"--prune": prune, "--with-secrets": with_secrets, "--recursive": recursive}
        again = hint("sync", *words, *(flag for flag, on in switches.items() if on))
        output.print_err(f"The files are out of step. To make these changes: {again}")
    raise typer.Exit(any(has_drifted(plan) for plan, _ in plans) if check else bool(skipped))
