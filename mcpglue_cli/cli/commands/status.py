"""`mcpglue status`."""

import sys
from collections.abc import Iterator, Mapping
from typing import Any

from mcpglue_cli.cli.options import HERE, Directory, Json, PresetsFile, hint
from mcpglue_cli.cli.render import output, overview
from mcpglue_cli.cli.render.output import Piece, Style, say, write_wrapped
from mcpglue_cli.cli.render.tables import say_table
from mcpglue_cli.cli.render.workspace_json import workspace_json
from mcpglue_cli.policy.snapshot import Snapshot, load_snapshot
from mcpglue_cli.supervisor.control.registry import Session, live_sessions

_STYLES: dict[str, Style] = {
    "connected": "good",
    "connecting": "note",
    "unverified": "warning",
    "reconnecting": "warning",
    "failed": "error",
}


def run(directory: Directory = HERE, presets: PresetsFile = None, as_json: Json = False) -> None:
    """Show the declarations, the grants and the live sessions.

    Nothing is started.

    Example: mcpglue status --json
    """
    snapshot = load_snapshot(directory, presets)
    workspace, sessions = snapshot.workspace, live_sessions(snapshot.root)
    if not workspace.servers and not workspace.file_faults:
        overview.tell_nothing_declared(workspace)
    if as_json:
        listed = [session._asdict() for session in sessions]
        output.say_json({**workspace_json(snapshot), "sessions": listed})
        return
    if workspace.servers:
        say((overview.headline(workspace), "strong"))
        say()
        overview.say_servers(snapshot)
        for line in _tool_grants(snapshot):
            say((line, "faint"))
    overview.say_problems(snapshot)
    for session in sessions:
        say()
        _say_session(session)
    if workspace.servers and not sessions:
        say()
        say(f"No session is running. Start one: {hint(directory, presets, 'connect')}")


def _tool_grants(snapshot: Snapshot) -> Iterator[str]:
    for server in snapshot.workspace.servers.values():
        tools = snapshot.allowed_tools(server)
        if tools != () and not snapshot.trusted:
            yield f"Allowed tools of {server.name}: {'all' if tools is None else ', '.join(tools)}"


def _say_session(session: Session) -> None:
    since = session.started[:19].replace("T", " ")
    say((f"Session {session.id}", "strong"), f": {session.kind}, pid {session.pid}, since {since}")
    say()
    headings = ("SERVER", "STATE", "PID", "TOOLS", "ATTEMPT", "NEXT RETRY")
    say_table(headings, [_row(server) for server in session.servers], elastic=(0,))
    if any(server["last_error"] for server in session.servers):
        say()
    for server in session.servers:
        if error := server["last_error"]:
            when = f"last error of {server['server']}, at {error['time'][11:19]}: "
            write_wrapped(sys.stdout, [(when, "faint"), f"{error['message']} [{error['code']}]"], 2)
        if server["state"] == "failed":
            write_wrapped(sys.stdout, [("  help: ", "note"), server["help"]], 4)


def _row(server: Mapping[str, Any]) -> list[Piece]:
    figures = [server[key] for key in ("pid", "tools", "attempt")]
    return [
        (server["server"], "strong"),
        (server["state"], _STYLES.get(server["state"], "faint")),
        *("-" if figure is None else str(figure) for figure in figures),
        "-" if server["retry_in"] is None else f"in {server['retry_in']:.1f} s",
    ]
