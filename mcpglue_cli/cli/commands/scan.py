"""`mcpglue scan`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from mcpglue_cli.cli.options import RECURSIVE, SCOPE, Common, ScopeChoice, option
from mcpglue_cli.cli.render import output, overview
from mcpglue_cli.cli.render.diagnostics import diagnostic_json, write_diagnostic
from mcpglue_cli.cli.render.output import print_out
from mcpglue_cli.cli.render.tables import print_facts
from mcpglue_cli.cli.render.text import shown_state
from mcpglue_cli.declarations.copies import counted
from mcpglue_cli.declarations.entry import ToolFilter
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.declarations.workspace import load_workspace
from mcpglue_cli.diagnostics.codes import reading as codes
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
        _print_steps(list(_next_steps(snapshot, chosen)), common)
    if not workspace.servers:
        from mcpglue_cli.cli.render.empty import report_if_empty

        report_if_empty(workspace, with_paths=True)


def _scan_below(top: Snapshot, name: str | None, common: Common) -> None:
    """With a name, only the workspaces that have that server are shown."""
    from mcpglue_cli.cli.render import empty, workspaces
    from mcpglue_cli.operations.discovery import workspaces_below
    from mcpglue_cli.operations.targets import diagnostic_seen_from

    options = top.workspace.options
    found = [load_workspace(root, options) for root in workspaces_below(top.root, options)]
    if name is not None:
        every = {key: server for each in found for key, server in each.servers.items()}
        top.workspace._replace(servers=every).find(name)
        found = [each for each in found if each.get(name)]
    shown = [(top._replace(workspace=w), None if name is None else w.get(name)) for w in found]
    if common.as_json:
        diagnostics = [
            diagnostic_json(diagnostic_seen_from(Path.cwd(), snapshot.root, each))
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
        _print_server(snapshot, chosen)
    else:
        overview.print_servers(snapshot)
        overview.print_diagnostics(snapshot)


def _print_server(snapshot: Snapshot, server: Server) -> None:
    from mcpglue_cli.cli.render.consent import consent_lines
    from mcpglue_cli.cli.render.excerpts import Excerpts

    for line in consent_lines(snapshot, server):
        output.write_wrapped(sys.stdout, line, 6)
    entry, tools = server.entry, snapshot.allowed_tools(server)
    include = entry.tools.include
    only, never = ", ".join(include or ()) or "(none)", ", ".join(entry.tools.exclude)
    print_facts(
        {
            "transport": entry.transport or "",
            "only the tools": "" if include is None else only + _enforcers(server, "include_tools"),
            "never the tools": never and never + _enforcers(server, "exclude_tools"),
            "start-up timeout": f"{entry.startup_timeout:g} s" if entry.startup_timeout else "",
            "call timeout": f"{entry.call_timeout:g} s" if entry.call_timeout else "",
            "required": "yes" if entry.required else "",
            "disabled in": ", ".join(c.file.path for c in server.copies if not c.entry.enabled),
            "state": server.state,
            "access": ""
            if snapshot.workspace.is_personal
            else shown_state(snapshot.access(server)),
            "allowed tools": "all" if tools is None else ", ".join(tools),
            "id": "" if server.id == server.name else mask_tokens(server.id),
            "fingerprint": server.fingerprint or "",
        }
    )
    if server.differences:
        print_out()
        overview.print_differences(server)
    excerpts = Excerpts(snapshot.workspace)
    for diagnostic in snapshot.diagnostics:
        if diagnostic.server in (None, server.shown_name) and (
            diagnostic.code != codes.DUPLICATE_SERVER.name
        ):
            print_out()
            write_diagnostic(sys.stdout, diagnostic, excerpts)


def _enforcers(server: Server, field: str) -> str:
    """Who applies a tool filter, when some client that has the server does not."""
    whole = server.entry.tools
    wanted = (
        ToolFilter(whole.include) if field == "include_tools" else ToolFilter(None, whole.exclude)
    )
    enforcing: dict[str, bool] = {}
    for copy in counted(server.copies):
        client = copy.preset.client
        enforcing[client.name] = field in client.fields and copy.entry.tools.within(wanted)
    if all(enforcing.values()):
        return ""
    by = ", ".join(["mcpglue", *(name for name, does in enforcing.items() if does)])
    return (
        f" (enforced by {by}; not by {', '.join(n for n, does in enforcing.items() if not does)})"
    )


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
        yield ["connect"], "start the granted servers"


def _print_steps(steps: list[NextStep], common: Common) -> None:
    if not steps:
        return
    print_out()
    print_out(("Next:", "strong"))
    commands = {common.hint(*words): why for words, why in steps}
    longest = max(map(len, commands))
    room = output.columns(sys.stdout)
    fits = room is None or longest + max(map(len, commands.values())) + 6 <= room
    for command, why in commands.items():
        if fits:
            output.print_verbatim("  ", command.ljust(longest), (f"  # {why}", "faint"))
        else:
            print_out((f"  # {why}", "faint"))
            output.print_verbatim("  ", command)
