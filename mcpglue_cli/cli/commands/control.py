"""`mcpglue control`."""

import typer

from mcpglue_cli.cli.options import Common, option
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.consent import report_consented
from mcpglue_cli.cli.render.state_lines import describe
from mcpglue_cli.diagnostics.codes.supervising import AMBIGUOUS_SESSION, NO_SESSION
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.policy.snapshot import load_snapshot
from mcpglue_cli.storage.fence import workspace_root
from mcpglue_cli.supervisor.control.registry import Session, live_sessions, send_command
from mcpglue_cli.supervisor.status import Action


def run(
    common: Common,
    action: Action = typer.Argument(..., metavar="connect|disconnect|retry|reload|auto"),
    server: str | None = option("--server", "NAME", "Only this server."),
    session_id: str | None = option("--session", "ID", "Which session, when several are running."),
) -> None:
    """Start, stop or retry the servers of a running session.

    \b
    connect     start a server; naming one is consent for the session
    disconnect  stop a server, and keep it stopped for the session
    retry       try a server that is down now, instead of later
    reload      read the declarations, settings and grants again
    auto        forget every connect and disconnect made by hand

    Example: mcpglue control retry --server github
    """
    session = _choose(live_sessions(workspace_root(common.directory)), session_id)
    answer = send_command(session, action, server)
    if answer.diagnostics:
        raise Refusal(*answer.diagnostics)
    if action == "connect" and server is not None:
        report_consented(load_snapshot(common.directory, common.presets), [server])
    if common.as_json:
        output.print_json({"session": session.id, "servers": answer.servers})
        return
    for state in answer.servers:
        output.print_out((state["server"], "strong"), f": {describe(state)}")
    if not answer.servers:
        output.print_err(f"There was no server to {action}.")
    if action == "connect" and server is None:
        left = [state["server"] for state in session.servers if state["state"] == "unauthorized"]
        if left:
            output.print_err(
                f"Not allowed: {', '.join(left)}. Allow them, or name one with --server."
            )


def _choose(sessions: list[Session], session_id: str | None) -> Session:
    matching = [session for session in sessions if session_id in (None, session.id)]
    if len(matching) == 1:
        return matching[0]
    if not sessions:
        remedy = "Start one with `mcpglue connect`, or name its workspace with -C."
        raise Refusal(NO_SESSION("no session is running in this workspace", remedy))
    options = (f"--session {each.id} ({each.kind}, pid {each.pid})" for each in sessions)
    remedy = f"Choose: {', or '.join(options)}"
    if matching:
        raise Refusal(AMBIGUOUS_SESSION(f"{len(matching)} sessions are running here", remedy))
    raise Refusal(NO_SESSION(f"this workspace has no live session '{session_id}'", remedy))
