"""`mcpglue tools`."""

import typer

from mcpglue_cli.cli.options import Common, option
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.diagnostics import (
    diagnostic_json,
    report_diagnostics,
)
from mcpglue_cli.cli.render.spinner import spinner
from mcpglue_cli.operations.granted import granted_server
from mcpglue_cli.policy.lock import lock_in_force
from mcpglue_cli.policy.snapshot import load_snapshot
from mcpglue_cli.supervisor.eligibility import session_diagnostics


def run(
    common: Common,
    servers: list[str] | None = option("--server", "NAME", "Only this server. Repeatable."),
) -> None:
    """List the allowed servers' tools, and their cost in tokens.

    It starts each server to ask it. The word before a tool says what happens to a call:

    \b
    allowed   the gateway passes a call
    ask       the gateway asks you first; see `mcpglue allow --tool`
    excluded  the project's filter rules it out
    withheld  it is new or differs from the lock; see `mcpglue lock`

    Example: mcpglue tools --server github
    """
    from mcpglue_cli.cli.render.tool_list import print_listings, report_left_out
    from mcpglue_cli.operations.one_shot import run_once
    from mcpglue_cli.operations.tools.listing import ServerTools, list_tools

    snapshot = load_snapshot(common.directory, common.presets)
    only = tuple(granted_server(snapshot, name, output.warn).name for name in servers or ())
    with spinner() as show:
        listings, limits = run_once(snapshot, only, list_tools, show)
    diagnostics = () if only else session_diagnostics(snapshot)
    lock = lock_in_force(snapshot.root)
    lock_errors = [lock.error] if lock and lock.error else []
    notices = [*lock_errors, *(notice for each in listings for notice in each.notices), *limits]
    failures = [each.failure for each in listings if each.failure]
    if common.as_json:
        items = [{key: getattr(each, key) for key in ServerTools._fields[:5]} for each in listings]
        found = [*map(diagnostic_json, (*diagnostics, *failures, *notices))]
        changes = [change for each in listings for change in each.changes]
        output.print_json({"servers": items, "changes": changes, "diagnostics": found})
    else:
        report_diagnostics(diagnostics)
        print_listings(listings)
        report_diagnostics([*lock_errors, *limits])
    if not only:
        report_left_out(snapshot, listings)
    if failures or lock_errors:
        raise typer.Exit(1)
