"""`mcpglue doctor`."""

import typer

from mcpglue_cli.cli.options import Common, option, switch
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.doctor import doctor_json, print_reports
from mcpglue_cli.cli.render.empty import report_if_empty
from mcpglue_cli.operations.doctor import diagnose
from mcpglue_cli.policy.snapshot import load_snapshot


def run(
    common: Common,
    client: list[str] | None = option("--client", "ID", "Only this client. Repeatable."),
    server: str | None = option("--server", "NAME", "Only this server, in full."),
    connect: bool = switch("--connect", "Also start the allowed servers as each client would."),
) -> None:
    """Show which servers each client loads here, and why not others.

    It reads your own and the system's files too. Without --connect, nothing is started.

    Example: mcpglue doctor --client codex
    """
    snapshot = load_snapshot(common.directory, common.presets)
    reports = diagnose(snapshot.workspace, client or (), server)
    if connect:
        from mcpglue_cli.cli.render.spinner import spinner
        from mcpglue_cli.operations.trials import with_trials

        with spinner() as show:
            reports = [with_trials(report, snapshot, show) for report in reports]
    if common.as_json:
        output.print_json(doctor_json(snapshot.root, reports))
    else:
        print_reports(reports, in_full=server is not None)
    if not any(report.servers or report.diagnostics for report in reports):
        report_if_empty(snapshot.workspace)
    if any(each.severity == "error" for report in reports for each in report.diagnostics):
        raise typer.Exit(1)
