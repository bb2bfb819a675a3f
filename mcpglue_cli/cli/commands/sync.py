"""`mcpglue sync`."""

import typer

from mcpglue_cli.cli.options import (
    DROP,
    DRY_RUN,
    WITH_SECRETS,
    Common,
    option,
    switch,
    usage_errors,
)
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.changes import print_changes
from mcpglue_cli.cli.render.diagnostics import report_diagnostics
from mcpglue_cli.editing.carrying import Terms
from mcpglue_cli.operations.sync import has_drifted, sync


def run(
    common: Common,
    origin: str | None = option("--from", "ID", "The preset whose copies are right."),
    to: list[str] | None = option("--to", "ID", "Write only this preset's file. Repeatable."),
    prune: bool = switch("--prune", "Remove the servers that --from does not have."),
    drop: list[str] | None = DROP,
    with_secrets: bool = WITH_SECRETS,
    check: bool = switch("--check", "Exit 1 if a sync would change a file, or copies conflict."),
    dry_run: bool = DRY_RUN,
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
