"""`mcpglue sync`."""

import sys
from typing import Annotated

import typer

from mcpglue_cli.cli.options import (
    HERE,
    Directory,
    Drop,
    DryRun,
    JsonFlag,
    PresetsFile,
    WithSecrets,
    usage_errors,
)
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.changes import print_changes
from mcpglue_cli.cli.render.diagnostics import write_diagnostic
from mcpglue_cli.diagnostics.codes import editing as codes
from mcpglue_cli.editing.carrying import Terms
from mcpglue_cli.editing.plan import Plan
from mcpglue_cli.editing.syncing import Sync, plan_sync
from mcpglue_cli.operations.transaction import transaction

_INEXPRESSIBLE = (
    codes.DECLARATION_UNSUPPORTED.name,
    codes.DECLARATION_SECRET.name,
    codes.DECLARATION_CONFLICT.name,
)


def run(
    origin: Annotated[
        str | None, typer.Option("--from", metavar="ID", help="The preset whose copies are right.")
    ] = None,
    to: Annotated[
        list[str] | None,
        typer.Option("--to", metavar="ID", help="Write only this preset's file. Repeatable."),
    ] = None,
    prune: Annotated[
        bool, typer.Option("--prune", help="Remove the servers that --from does not have.")
    ] = False,
    drop: Drop = None,
    with_secrets: WithSecrets = False,
    check: Annotated[
        bool,
        typer.Option("--check", help="Exit 1 if a sync would change a file, or copies conflict."),
    ] = False,
    dry_run: DryRun = False,
    directory: Directory = HERE,
    presets: PresetsFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Give every client's file the same servers.

    What is missing is added. A real difference is settled only with --from. A server that a file
    cannot express is reported, the rest proceed, and the exit code is 1, except with --check.

    Example: mcpglue sync --from root --dry-run
    """
    if prune and origin is None:
        raise typer.BadParameter("--prune needs --from, to say which servers stay")
    if check and dry_run:
        raise typer.BadParameter("give either --check or --dry-run")
    with usage_errors(), transaction(directory, presets, dry_run=dry_run or check) as work:
        sync = Sync(
            None if origin is None else work.preset(origin),
            [work.preset(each) for each in dict.fromkeys(to or ())],
            prune,
            Terms(drop or (), with_secrets=with_secrets),
        )
        plan, skipped = plan_sync(work.workspace, sync, work.history.made_tables)
        plan = work.save(plan)
    if check:  # What a file cannot express is no drift.
        skipped = [
            each._replace(severity="warning") if each.code in _INEXPRESSIBLE else each
            for each in skipped
        ]
    print_changes(plan.changes, written=not work.dry_run, as_json=as_json, diagnostics=skipped)
    if skipped and not as_json:
        output.print_err(("Not synced:", "warning"))
        for diagnostic in skipped:
            write_diagnostic(sys.stderr, diagnostic)
    raise typer.Exit(int(_has_drifted(plan) if check else bool(skipped)))


def _has_drifted(plan: Plan) -> bool:
    """A file or a copy that cannot be read may differ in anything."""
    return bool(plan.changes.files or plan.before.unread_paths) or any(
        server.differences or len({copy.valid for copy in server.copies if copy.entry.enabled}) > 1
        for server in plan.after.servers.values()
    )
