"""`mcpglue connect`."""

import typer

from mcpglue_cli.cli.options import Common, option, switch
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.consent import report_consented
from mcpglue_cli.cli.render.diagnostics import report_diagnostics
from mcpglue_cli.cli.render.empty import report_if_empty, report_servers_elsewhere
from mcpglue_cli.cli.render.hints import hint
from mcpglue_cli.diagnostics.codes.supervising import NOTHING_SELECTED
from mcpglue_cli.diagnostics.masking import mask_tokens
from mcpglue_cli.diagnostics.model import Diagnostic, Refusal
from mcpglue_cli.policy.forwarding import withheld_notes
from mcpglue_cli.policy.snapshot import Snapshot, load_snapshot


def run(
    common: Common,
    servers: list[str] | None = option(
        "--server", "NAME", "Connect just this one. Naming it is consent, for this run. Repeatable."
    ),
    once: bool = switch("--once", "Try each server once, report, and exit."),
) -> None:
    """Start the allowed servers, and keep them connected.

    On a terminal this is a live view; elsewhere it prints a line for each change. Edits to
    declarations and grants apply as they are saved. q, Ctrl-C or SIGTERM ends it, and
    every server with it.

    Example: mcpglue connect --once --server github
    """
    snapshot = load_snapshot(common.directory, common.presets)
    named = list(dict.fromkeys(snapshot.workspace.find(name).name for name in servers or ()))
    (report_servers_elsewhere if once else report_if_empty)(snapshot.workspace)
    report_consented(snapshot, named)
    _report_withheld(snapshot, named)
    if once:
        _check(snapshot, named, common)
    else:
        from mcpglue_cli.cli.live.running import connect

        connect(snapshot, named, as_json=common.as_json)


def _report_withheld(snapshot: Snapshot, named: list[str]) -> None:
    pass_env = snapshot.workspace.options.surroundings.pass_env
    for name, server in snapshot.workspace.servers.items():
        is_granted = snapshot.access(server) in ("allowed", "trusted")
        if server.state == "ready" and (name in named if named else is_granted):
            output.report_notes(*map(mask_tokens, withheld_notes(server.source, pass_env)))


def _check(snapshot: Snapshot, named: list[str], common: Common) -> None:
    """`connect --once`. Exits 1 unless some server is selected and all of those connect."""
    from mcpglue_cli.cli.live.running import connect_once

    if not snapshot.workspace.servers:
        raise Refusal(*snapshot.diagnostics, _nothing_selected(snapshot))
    statuses = connect_once(snapshot, named, as_json=common.as_json)
    if not statuses:
        # Standard output has its lines of state already, so this is a message even with --json.
        report_diagnostics([_nothing_selected(snapshot)])
        raise typer.Exit(1)
    down = [mask_tokens(status.server) for status in statuses if not status.up]
    if not common.as_json:
        summary = f"{len(statuses) - len(down)}/{len(statuses)} connected"
        output.print_out(
            (summary, "error" if down else "good"), f"; down: {', '.join(down)}" if down else ""
        )
    if down:
        raise typer.Exit(1)


def _nothing_selected(snapshot: Snapshot) -> Diagnostic:
    grant = hint("allow", "--all")
    if any(server.state != "disabled" for server in snapshot.workspace.servers.values()):
        remedy = f"Review them with `{hint('scan')}`, then allow them: {grant}"
        return NOTHING_SELECTED("no server is allowed, so none was started", remedy)
    remedy = f"Add one with `mcpglue add`, or enable one with `edit`, then allow it: {grant}"
    return NOTHING_SELECTED("no enabled server is declared", remedy)
