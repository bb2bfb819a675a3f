"""`mcpglue scan`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from mcpglue_cli.cli import output, overview
from mcpglue_cli.cli.findings import write_diagnostic
from mcpglue_cli.cli.options import HERE, Directory, Json, PresetsFile, hint
from mcpglue_cli.cli.output import say
from mcpglue_cli.cli.report import workspace_json
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.policy.snapshot import Snapshot, load_snapshot


def run(
    server: Annotated[
        str | None, typer.Option("--server", metavar="NAME", help="Show this server in full.")
    ] = None,
    directory: Directory = HERE,
    presets: PresetsFile = None,
    as_json: Json = False,
) -> None:
    """Show what is declared, where, and what differs.

    Nothing is started and nothing is contacted.

    Example: mcpglue scan --server github
    """
    snapshot = load_snapshot(directory, presets)
    workspace = snapshot.workspace
    if server is not None:
        found = workspace.find(server)
        if as_json:
            own = [each for each in snapshot.diagnostics if each.server in (None, found.name)]
            output.say_json(workspace_json(snapshot, own, [found]))
        else:
            _say_server(snapshot, found)
        return
    if as_json:
        output.say_json(workspace_json(snapshot))
    else:
        _say_workspace(snapshot, directory)
    if not workspace.servers and not workspace.file_faults:
        overview.tell_nothing_declared(workspace)


def _say_workspace(snapshot: Snapshot, directory: Path) -> None:
    if snapshot.workspace.servers:
        say((overview.headline(snapshot.workspace), "strong"))
        say()
        overview.say_servers(snapshot)
    overview.say_problems(snapshot)
    steps = [
        (hint(directory, snapshot.presets_file, *words), why)
        for words, why in _next_steps(snapshot)
    ]
    if steps:
        say()
        say(("Next:", "strong"))
    for command, why in steps:
        say("  ", command.ljust(max(len(step[0]) for step in steps)), (f"  # {why}", "faint"))


def _next_steps(snapshot: Snapshot) -> Iterator[tuple[list[str], str]]:
    workspace = snapshot.workspace
    servers = workspace.servers.values()
    if conflict := next((server for server in servers if server.state == "conflict"), None):
        yield ["sync", "--from", conflict.source.preset.id, "--dry-run"], "settle the differences"
    if workspace.file_faults or any(server.state == "invalid" for server in servers):
        yield ["validate"], "see each fault in its place"
    access = {snapshot.access(server) for server in servers if server.state == "ready"}
    if access & {"unauthorized", "changed"}:
        yield ["allow", "--all"], "let these servers start as they are now"
    if access & {"trusted", "allowed"}:
        yield ["connect"], "start the granted servers"


def _say_server(snapshot: Snapshot, server: Server) -> None:
    from mcpglue_cli.cli.consent import consent_lines

    for line in consent_lines(snapshot, server):
        say(*line)
    entry, allowance = server.entry, snapshot.allowance(server)
    current = allowance if allowance and allowance.fingerprint == server.fingerprint else None
    facts = {
        "transport": entry.transport,
        "only the tools": None
        if entry.tools.include is None
        else ", ".join(entry.tools.include) or "(none)",
        "never the tools": ", ".join(entry.tools.exclude),
        "start-up timeout": entry.startup_timeout and f"{entry.startup_timeout:g} s",
        "call timeout": entry.call_timeout and f"{entry.call_timeout:g} s",
        "required": entry.required and "yes",
        "disabled in": ", ".join(
            copy.file.path for copy in server.copies if not copy.entry.enabled
        ),
        "state": server.state,
        "access": snapshot.access(server),
        "allowed tools": current and ("all" if current.all_tools else ", ".join(current.tools)),
        "id": server.id,
        "fingerprint": server.fingerprint,
    }
    for name, text in facts.items():
        if text:
            say("  ", (f"{name}: ", "faint"), str(text))
    if server.differences:
        say()
        overview.say_differences(server)
    for diagnostic in server.diagnostics:
        say()
        write_diagnostic(sys.stdout, diagnostic)
