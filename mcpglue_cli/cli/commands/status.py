"""`mcpglue status`."""

import sys
from collections.abc import Iterator, Mapping
from typing import Any

from mcpglue_cli.cli.live.states import LOOKS
from mcpglue_cli.cli.options import Common
from mcpglue_cli.cli.render import output, overview
from mcpglue_cli.cli.render.diagnostics import diagnostic_json, report_diagnostics
from mcpglue_cli.cli.render.empty import report_if_empty
from mcpglue_cli.cli.render.hints import hint, runnable
from mcpglue_cli.cli.render.output import print_out, write_wrapped
from mcpglue_cli.cli.render.state_lines import state_json
from mcpglue_cli.cli.render.tables import print_table
from mcpglue_cli.cli.render.text import Piece, Tone, shown_state
from mcpglue_cli.cli.render.workspace_json import workspace_json
from mcpglue_cli.operations.status import catalogue_status
from mcpglue_cli.policy.snapshot import Snapshot, load_snapshot
from mcpglue_cli.supervisor.control.registry import Session, live_sessions
from mcpglue_cli.supervisor.status import Phase


def run(common: Common) -> None:
    """Show the declarations, the grants and the live sessions.

    Nothing is started.

    Example: mcpglue status --json
    """
    snapshot = load_snapshot(common.directory, common.presets)
    workspace, sessions = snapshot.workspace, live_sessions(snapshot.root)
    report_if_empty(workspace)
    lock, changes, notices = catalogue_status(snapshot)
    if common.as_json:
        listed = [{**s._asdict(), "servers": [*map(state_json, s.servers)]} for s in sessions]
        body = workspace_json(snapshot)
        body["diagnostics"] = [*body["diagnostics"], *map(diagnostic_json, notices)]
        changed = [change.as_json() for change in changes]
        output.print_json(
            {**body, "sessions": listed, "lock": lock and lock.shown, "changes": changed}
        )
        return
    overview.print_servers(snapshot)
    for line in _tool_grants(snapshot):
        print_out((line, "faint"))
    if lock:
        print_out((f"Locked by {lock.shown}", "faint"))
    overview.print_diagnostics(snapshot)
    report_diagnostics(notices)
    for session in sessions:
        print_out()
        _print_session(session)
    if workspace.servers and not sessions:
        print_out()
        print_out(f"No session is running. Start one: {hint('connect')}")


def _tool_grants(snapshot: Snapshot) -> Iterator[str]:
    for server in snapshot.workspace.servers.values():
        tools = snapshot.allowed_tools(server)
        if tools != () and not snapshot.trusted:
            listed = "all" if tools is None else ", ".join(tools)
            yield f"Allowed tools of {server.shown_name}: {listed}"


def _print_session(session: Session) -> None:
    since = session.started[:19].replace("T", " ")
    print_out(
        (f"Session {session.id}", "strong"), f": {session.kind}, pid {session.pid}, since {since}"
    )
    print_out()
    headings = ("SERVER", "STATE", "PID", "TOOLS", "ATTEMPT", "NEXT RETRY")
    print_table(headings, [_row(server) for server in session.servers], elastic=(0,))
    if any(server["last_error"] for server in session.servers):
        print_out()
    for server in session.servers:
        if error := server["last_error"]:
            when = f"last error of {server['server']}, at {error['time'][11:19]}: "
            write_wrapped(sys.stdout, [(when, "faint"), f"{error['message']} [{error['code']}]"], 2)
        if server["state"] == "failed":
            write_wrapped(sys.stdout, [("  help: ", "note"), runnable(server["help"])], 4)


def _tone(state: Phase) -> Tone:
    return LOOKS.get(state, ("", "faint"))[1]  # The session may be that of a newer mcpglue.


def _row(server: Mapping[str, Any]) -> list[Piece]:
    figures = [server[key] for key in ("pid", "tools", "attempt")]
    return [
        (server["server"], "strong"),
        (shown_state(server["state"]), _tone(server["state"])),
        *("-" if figure is None else str(figure) for figure in figures),
        "-" if server["retry_in"] is None else f"in {server['retry_in']:.1f} s",
    ]
