"""`mcpglue lock`."""

from typing import TYPE_CHECKING

import typer

from mcpglue_cli.cli.options import Common, option, switch
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.catalogue_changes import print_catalogue_changes
from mcpglue_cli.cli.render.diagnostics import diagnostic_json, report_diagnostics
from mcpglue_cli.cli.render.empty import report_servers_elsewhere
from mcpglue_cli.cli.render.hints import hint
from mcpglue_cli.cli.render.spinner import spinner
from mcpglue_cli.cli.render.text import counted
from mcpglue_cli.diagnostics.masking import mask_tokens
from mcpglue_cli.operations.granted import granted_server
from mcpglue_cli.policy.lock import load_lock
from mcpglue_cli.policy.snapshot import Snapshot, load_snapshot

if TYPE_CHECKING:
    from mcpglue_cli.operations.lock import LockOutcome


def run(
    common: Common,
    servers: list[str] | None = option("--server", "NAME", "Only this server. Repeatable."),
    check: bool = switch("--check", "Show the differences, write nothing, and exit 1 on any."),
    personal: bool = switch("--personal", "Keep the lock outside the repository. It then wins."),
) -> None:
    """Record the servers' tools, and hold back any that change.

    It starts the allowed servers, and writes their tools, prompts and instructions to
    mcpglue.lock. From then on, whatever is new or differs is withheld from the model until you
    lock again. A lock allows nothing.

    Example: mcpglue lock --check
    """
    from mcpglue_cli.operations.lock import check_lock, write_lock

    snapshot = load_snapshot(common.directory, common.presets)
    only = tuple(granted_server(snapshot, name, output.warn).name for name in servers or ())
    report_servers_elsewhere(snapshot.workspace)
    with spinner() as show:
        outcome = (check_lock if check else write_lock)(snapshot, only, show, personal=personal)
    changes = outcome.changes
    if common.as_json:
        output.print_json(
            {
                "path": outcome.shown,
                "written": outcome.written,
                "servers": [*map(mask_tokens, outcome.offered)],
                "changes": [change.as_json() for change in changes],
                "diagnostics": [*map(diagnostic_json, outcome.diagnostics)],
            }
        )
    else:
        if check or (outcome.before and not outcome.has_failed):  # A first lock is read whole.
            print_catalogue_changes(changes)
        report_diagnostics(outcome.diagnostics, group=True)
        again = hint("lock", *["--personal"] * outcome.personal)
        _conclude(outcome, len(changes), again, check=check)
    _report_what_else_holds(snapshot, outcome, is_partial=bool(only) and outcome.written)
    raise typer.Exit(outcome.has_failed or (check and bool(changes)))


def _conclude(outcome: "LockOutcome", changes: int, again: str, *, check: bool) -> None:
    tools = counted(sum(len(each.tools) for each in outcome.offered.values()), "tool")
    scope = f"{tools} of {counted(len(outcome.offered), 'server')}"
    if check and changes:
        output.print_out(f"{counted(changes, 'difference')} from {outcome.shown}. Accept: {again}")
    elif outcome.has_failed:
        output.print_err("Not every server was checked." if check else "Nothing was written.")
    elif outcome.written:
        output.print_out(f"Locked {scope} in {outcome.shown}.")
    else:
        output.print_out(f"{outcome.shown} is up to date: {scope}.")


def _report_what_else_holds(snapshot: Snapshot, outcome: "LockOutcome", is_partial: bool) -> None:
    if not outcome.personal and (own := load_lock(snapshot.root, personal=True)):
        output.report_notes(f"your personal lock wins over this one, until you delete {own.shown}")
    known = {*outcome.before, *outcome.offered}
    enabled = (each for each in snapshot.workspace.servers.values() if each.state != "disabled")
    if is_partial and (left := [each.shown_name for each in enabled if each.name not in known]):
        output.report_notes(f"not in the lock, and so withheld: {', '.join(left)}")
