"""`mcpglue allow`."""

import sys
from collections.abc import Collection
from pathlib import Path
from typing import Annotated

import typer

from mcpglue_cli.cli import output, overview
from mcpglue_cli.cli.consent import consent_lines
from mcpglue_cli.cli.findings import write_diagnostic
from mcpglue_cli.cli.options import HERE, Directory, Json, PresetsFile, hint
from mcpglue_cli.cli.output import say, tell
from mcpglue_cli.cli.prompts import confirm
from mcpglue_cli.cli.report import server_json
from mcpglue_cli.cli.translation import _
from mcpglue_cli.declarations.names import server_id
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.diagnostics.codes import settings as codes
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.policy import allowances
from mcpglue_cli.policy.grants import load_grants
from mcpglue_cli.policy.snapshot import Snapshot, load_snapshot

# Each server's name, with the tools that the command names for it.
Wanted = dict[str, list[str]]


def run(
    servers: Annotated[
        list[str] | None, typer.Option("--server", metavar="NAME", help="A server. Repeatable.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Every server that is declared now. Grants no tool.")
    ] = False,
    tools: Annotated[
        list[str] | None,
        typer.Option(
            "--tool",
            metavar="TOOL",
            help="A tool of --server, or mcp__SERVER__TOOL, to call without asking. Repeatable.",
        ),
    ] = None,
    all_tools: Annotated[
        bool, typer.Option("--all-tools", help="Every tool that the project's filter admits now.")
    ] = False,
    revoke: Annotated[
        bool, typer.Option("--revoke", help="Withdraw the named tools, or else the servers.")
    ] = False,
    directory: Directory = HERE,
    presets: PresetsFile = None,
    as_json: Json = False,
) -> None:
    """Let servers start, as they are declared now.

    An allowance lapses when the server's command, arguments, directory, variables, envFile, URL,
    headers or OAuth settings change. With no option, on a terminal, each pending server is shown
    for review.

    Example: mcpglue allow --server github --tool search_issues
    """
    snapshot = load_snapshot(directory, presets)
    if snapshot.grants.fault:
        raise Refusal(snapshot.grants.fault)
    if not (servers or everything or tools):
        if revoke or all_tools or as_json or not output.is_interactive():
            raise typer.BadParameter("name what to grant, with --server NAME or --all")
        _review(snapshot)
        return
    # An allowance can be revoked after its server has left the files.
    stored = snapshot.grants.of(snapshot.root).servers if revoke else {}
    names = [_name(snapshot, name, stored) for name in servers or ()]
    if everything:
        names += stored if revoke else _grantable(snapshot)
    wanted = _with_tools(snapshot, names, tools or [], stored)
    if revoke:
        _revoke(snapshot, wanted, all_tools=all_tools, as_json=as_json)
    else:
        _grant(snapshot, wanted, directory, all_tools=all_tools, as_json=as_json)


def _name(snapshot: Snapshot, name: str, stored: Collection[str]) -> str:
    known = (each for each in stored if name in (each, server_id(each)))
    return next(known, None) or snapshot.workspace.find(name).name


def _grantable(snapshot: Snapshot) -> list[str]:
    servers = snapshot.workspace.servers.values()
    for server in servers:
        if server.fingerprint is None and server.obstacle:
            tell(("Not allowed", "warning"), f": {server.name} ({server.state})")
            write_diagnostic(sys.stderr, server.obstacle)
    names = [server.name for server in servers if server.fingerprint]
    if not names:
        if not servers and not snapshot.workspace.file_faults:
            overview.tell_nothing_declared(snapshot.workspace)
        fault = codes.NOT_GRANTABLE("there is no server to allow", "See: mcpglue scan")
        raise Refusal(fault, *snapshot.workspace.file_faults)
    return names


def _with_tools(
    snapshot: Snapshot, names: list[str], tools: list[str], stored: Collection[str]
) -> Wanted:
    wanted: Wanted = {name: [] for name in names}
    for tool in tools:
        owner, _separator, own_name = tool.removeprefix("mcp__").partition("__")
        if tool.startswith("mcp__") and own_name and (not names or snapshot.workspace.get(owner)):
            wanted.setdefault(_name(snapshot, owner, stored), []).append(own_name)
        elif names:
            for name in names:
                wanted[name].append(tool)
        else:
            raise typer.BadParameter("--tool needs --server, or the form mcp__SERVER__TOOL")
    return wanted


def _grant(
    snapshot: Snapshot, wanted: Wanted, directory: Path, *, all_tools: bool, as_json: bool
) -> None:
    chosen = [(snapshot.workspace.servers[name], tools) for name, tools in wanted.items()]
    for server, tools in chosen:
        allowances.require_grantable(server, tools)
    for server, _tools in () if as_json else chosen:
        _show(snapshot, server)
    allowances.allow(snapshot.root, chosen, all_tools=all_tools)
    if as_json:
        _say_json(snapshot, wanted)
        return
    for name, tools in wanted.items():
        extent = (
            " and all its tools"
            if all_tools
            else f" and its tools {', '.join(tools)}"
            if tools
            else ""
        )
        say(("Allowed", "good"), f" {name}{extent}")
    tell(f"Next: {hint(directory, snapshot.presets_file, 'connect')}")


def _revoke(snapshot: Snapshot, wanted: Wanted, *, all_tools: bool, as_json: bool) -> None:
    stored = snapshot.grants.of(snapshot.root).servers
    for name, tools in wanted.items():
        if name in stored and tools and stored[name].all_tools and not all_tools:
            message = f"every tool of '{name}' is allowed, so one alone cannot be withdrawn"
            remedy = "Revoke --all-tools, then allow the tools that you want."
            raise Refusal(codes.NOT_GRANTABLE(message, remedy, server=name))
    allowances.revoke(snapshot.root, [name for name in wanted if not (wanted[name] or all_tools)])
    for name, tools in wanted.items():
        if tools or all_tools:
            allowances.revoke_tools(snapshot.root, name, None if all_tools else tools)
        extent = "every tool of " if all_tools else f"{', '.join(tools)} of " if tools else ""
        if not as_json:
            say(f"Revoked {extent}{name}" if name in stored else f"{name} was not allowed")
    if as_json:
        _say_json(snapshot, wanted)
    if snapshot.trusted:
        tell(("warning", "warning"), ": this workspace is trusted, so its servers may still start.")


def _say_json(before: Snapshot, wanted: Wanted) -> None:
    after = before._replace(grants=load_grants())
    servers = []
    for server in filter(None, map(after.workspace.get, wanted)):
        old, new = before.allowance(server), after.allowance(server)
        changes = allowances.changes(old, server) if old and new else []
        servers.append(
            server_json(after, server)
            | {
                "allowed_tools": new.tools if new else [],
                "all_tools": bool(new and new.all_tools),
                "changes": [change._asdict() for change in changes],
            }
        )
    output.say_json({"workspace": str(after.root), "servers": servers})


def _show(snapshot: Snapshot, server: Server) -> None:
    for line in consent_lines(snapshot, server):
        say(*line)


def _review(snapshot: Snapshot) -> None:
    pending = [
        server
        for server in snapshot.workspace.servers.values()
        if server.fingerprint
        and server.state != "disabled"
        and snapshot.access(server) in ("unauthorized", "changed")
    ]
    if not pending:
        tell(_("No server is waiting for a decision."))
    for server in pending:
        _show(snapshot, server)
        if confirm(_("Allow this server to start?")):
            allowances.allow(snapshot.root, [(server, [])])
            say((_("Allowed"), "good"), f" {server.name}")
        say()
