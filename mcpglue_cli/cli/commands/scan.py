"""`mcpglue scan`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from mcpglue_cli.cli.options import RECURSIVE, SCOPE, Common, ScopeChoice, option
from mcpglue_cli.cli.render import output, overview
from mcpglue_cli.cli.render.diagnostics import diagnostic_json
from mcpglue_cli.cli.render.hints import hint
from mcpglue_cli.cli.render.output import print_out
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.declarations.workspace import load_workspace
from mcpglue_cli.diagnostics.masking import mask_tokens
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.policy.snapshot import Snapshot, load_snapshot

# The words of a command, and what it is for.
NextStep = tuple[list[str], str]


def run(
    common: Common,
    server: str | None = option("--server", "NAME", "Show this server in full."),
    scope: ScopeChoice = SCOPE,
    recursive: bool = RECURSIVE,
) -> None:
    """List the declared servers, and where their copies differ.

    Nothing is started and nothing is contacted.

    Example: mcpglue scan --server github
    """
    if recursive and scope != "project":
        raise typer.BadParameter("it is for a project's files", param_hint="--recursive")
    snapshot = load_snapshot(common.directory, common.presets, scope)
    if recursive:
        _scan_below(snapshot, server, common)
        return
    workspace = snapshot.workspace
    chosen = None if server is None else workspace.find(server)
    if common.as_json:
        output.print_json(_json(snapshot, chosen))
    else:
        _print(snapshot, chosen)
        _print_steps(list(_next_steps(snapshot, chosen)))
    if not workspace.servers:
        from mcpglue_cli.cli.render.empty import report_if_empty

        report_if_empty(workspace, with_paths=True)
        if scope == "project":
            _report_below(snapshot)


def _report_below(top: Snapshot) -> None:
    """The top of a monorepo often declares nothing itself."""
    from mcpglue_cli.cli.render.workspaces import report_unchecked
    from mcpglue_cli.operations.discovery import glance_below

    below = glance_below(top.root, top.workspace.options, ())
    report_unchecked([below], hint("scan", "--recursive"))


def _scan_below(top: Snapshot, name: str | None, common: Common) -> None:
    """With a name, only the workspaces that have that server are shown."""
    from mcpglue_cli.cli.render import empty, workspaces
    from mcpglue_cli.operations.discovery import workspaces_below
    from mcpglue_cli.operations.targets import ViewFrom

    options = top.workspace.options
    found = [load_workspace(root, options) for root in workspaces_below(top.root, options)]
    if name is not None:
        every = {key: server for each in found for key, server in each.servers.items()}
        top.workspace._replace(servers=every).find(name)
        found = [each for each in found if each.get(name)]
    shown = [(top._replace(workspace=w), None if name is None else w.get(name)) for w in found]
    if common.as_json:
        diagnostics = [
            diagnostic_json(ViewFrom(Path.cwd(), snapshot.root).diagnostic(each))
            for snapshot, chosen in shown
            for each in _diagnostics(snapshot, chosen)
        ]
        bodies = ((snapshot.root, _json(snapshot, chosen)) for snapshot, chosen in shown)
        output.print_json({"diagnostics": diagnostics, **workspaces.workspaces_json(bodies)})
    for index, (snapshot, chosen) in enumerate(() if common.as_json else shown):
        workspaces.print_heading(snapshot.root, is_first=not index)
        _print(snapshot, chosen)
        if not snapshot.workspace.servers:
            print_out("No servers.")
    if not shown:
        empty.report_none_below(top.root)


def _diagnostics(snapshot: Snapshot, chosen: Server | None) -> list[Diagnostic]:
    found = list(snapshot.diagnostics)
    if conflicting := [each for each in snapshot.workspace.servers.values() if each.conflict]:
        from mcpglue_cli.editing.settling import conflict_of

        reworded = {each.conflict: conflict_of(each, snapshot.workspace) for each in conflicting}
        found = [reworded.get(each) or each for each in found]
    return [each for each in found if not chosen or each.server in (None, chosen.shown_name)]


def _json(snapshot: Snapshot, chosen: Server | None) -> dict[str, Any]:
    from mcpglue_cli.cli.render.workspace_json import workspace_json

    return workspace_json(snapshot, _diagnostics(snapshot, chosen), [chosen] if chosen else None)


def _print(snapshot: Snapshot, chosen: Server | None) -> None:
    if chosen:
        from mcpglue_cli.cli.render.server_details import print_server

        print_server(snapshot, chosen)
    else:
        overview.print_servers(snapshot)
        overview.print_diagnostics(snapshot)


def _next_steps(snapshot: Snapshot, chosen: Server | None) -> Iterator[NextStep]:
    workspace = snapshot.workspace
    servers = [chosen] if chosen else workspace.servers.values()
    if workspace.is_personal:
        if workspace.file_diagnostics or any(each.state == "invalid" for each in servers):
            yield ["validate", "--scope", workspace.scopes[0]], "see each error in its place"
        return
    if conflict := next((server for server in servers if server.state == "conflict"), None):
        from mcpglue_cli.editing.settling import workable_origins

        if origins := workable_origins(conflict):
            yield ["sync", "--from", origins[0], "--dry-run"], "settle the differences"
        else:
            yield ["validate"], "see how to settle the differences"
    if not chosen and (
        workspace.file_diagnostics or any(each.state == "invalid" for each in servers)
    ):
        yield ["validate"], "see each error in its place"
    access = {snapshot.access(server) for server in servers if server.state == "ready"}
    if access & {"unauthorized", "changed"} and not snapshot.grants.error:
        if chosen:
            yield ["allow", "--server", mask_tokens(chosen.id)], "let it start as it is now"
        else:
            yield ["allow", "--all"], "let these servers start as they are now"
    if access & {"trusted", "allowed"}:
        yield ["connect"], "start the allowed servers"


def _print_steps(steps: list[NextStep]) -> None:
    if not steps:
        return
    print_out()
    print_out(("Next:", "strong"))
    commands = {hint(*words): why for words, why in steps}
    longest = max(map(len, commands))
    room = output.columns(sys.stdout)
    fits = room is None or longest + max(map(len, commands.values())) + 6 <= room
    for command, why in commands.items():
        if fits:
            output.print_verbatim("  ", command.ljust(longest), (f"  # {why}", "faint"))
        else:
            print_out((f"  # {why}", "faint"))
            output.print_verbatim("  ", command)
