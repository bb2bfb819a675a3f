"""`mcpglue sync`."""

from typing import Annotated

import typer

from mcpglue_cli.cli.options import Common, Drop, DryRun, WithSecrets, option, switch, usage_errors
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.changes import print_changes
from mcpglue_cli.cli.render.diagnostics import report_diagnostics
from mcpglue_cli.editing.carrying import Terms
from mcpglue_cli.operations.sync import has_drifted, sync


def run(
    common: Common,
    origin: Annotated[
        str | None, option("--from", "ID", "The preset whose copies are right.")
    ] = None,
    to: Annotated[
        list[str] | None, option("--to", "ID", "Write only this preset's file. Repeatable.")
    ] = None,
    prune: Annotated[
        bool, switch("--prune", "Remove the servers that --from does not have.")
    ] = False,
    drop: Drop = None,
    with_secrets: WithSecrets = False,
    check: Annotated[
        bool, switch("--check", "Exit 1 if a sync would change a file, or copies conflict.")
    ] = False,
    dry_run: DryRun = False,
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
    terms = Terms(drop or (), with_secrets=with_secrets)
    with usage_errors():
        plan, skipped = sync(
            common.directory,
            common.presets,
            terms,
            origin=origin,
            to=to or (),
            prune=prune,
            dry_run=dry_run,
            check=check,
        )
    written = not (dry_run or check)
    print_changes(plan.changes, written=written, as_json=common.as_json, diagnostics=skipped)
    if skipped and not common.as_json:
        output.print_err(("Not synced:", "warning"))
        report_diagnostics(skipped)
    raise typer.Exit(int(has_drifted(plan) if check else bool(skipped)))
