"""`mcpglue allow`."""

import sys
from collections.abc import Collection
from typing import Annotated

import typer

from mcpglue_cli.cli.options import HERE, Directory, JsonFlag, PresetsFile, hint
from mcpglue_cli.cli.prompts import confirm
from mcpglue_cli.cli.render import output, overview
from mcpglue_cli.cli.render.consent import print_consent
from mcpglue_cli.cli.render.diagnostics import write_diagnostic
from mcpglue_cli.cli.render.output import print_err, print_out, warn
from mcpglue_cli.cli.render.workspace_json import server_json
from mcpglue_cli.cli.translation import _
from mcpglue_cli.declarations.names import server_id
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.diagnostics.codes import settings as codes
from mcpglue_cli.diagnostics.masking import mask_tokens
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
    as_json: JsonFlag = False,
) -> None:
    """Let servers start, as they are declared now.

    An allowance lapses when the server's command, arguments, directory, variables, envFile, URL,
    headers or OAuth settings change. With no option, on a terminal, each pending server is shown
    for review.

    Example: mcpglue allow --server github --tool search_issues
    """
    snapshot = load_snapshot(directory, presets)
    if snapshot.grants.error:
        raise Refusal(snapshot.grants.error)
    if not (servers or everything or tools):
        if revoke or all_tools or as_json or not output.is_interactive():
            raise typer.BadParameter("name what to grant, with --server NAME or --all")
        _require_servers(snapshot)
        _review(snapshot)
        return
    # An allowance can be revoked after its server has left the files.
    stored = snapshot.grants.of(snapshot.root).servers if revoke else {}
    names = [_name(snapshot, name, stored) for name in servers or ()]
    if everything and revoke:
        names += stored
    elif everything:
        _require_servers(snapshot)
        names += [name for name, each in snapshot.workspace.servers.items() if each.fingerprint]
    wanted = _with_tools(snapshot, names, tools or [], stored)
    if revoke:
        _revoke(snapshot, wanted, all_tools=all_tools, as_json=as_json)
        return
    _grant(snapshot, wanted, all_tools=all_tools, as_json=as_json)
    if everything:
        _report_left_out(snapshot)
    if not as_json and any(snapshot.workspace.servers[name].state == "ready" for name in wanted):
        print_err(f"Next: {hint(directory, presets, 'connect')}")


def _name(snapshot: Snapshot, name: str, stored: Collection[str]) -> str:
    known = (each for each in stored if name in (each, server_id(each)))
    return next(known, None) or snapshot.workspace.find(name).name


def _require_servers(snapshot: Snapshot) -> None:
    workspace = snapshot.workspace
    if any(server.fingerprint for server in workspace.servers.values()):
        return
    if not workspace.servers and not workspace.file_diagnostics:
        overview.report_nothing_declared(workspace)
    diagnostic = codes.NOT_GRANTABLE(
        "there is no server to allow", "Declare one, or mend its errors."
    )
    obstacles = filter(None, (server.obstacle for server in workspace.servers.values()))
    raise Refusal(diagnostic, *workspace.file_diagnostics, *obstacles)


def _report_left_out(snapshot: Snapshot) -> None:
    for diagnostic in snapshot.workspace.file_diagnostics:
        write_diagnostic(sys.stderr, diagnostic)
    for server in snapshot.workspace.servers.values():
        if server.fingerprint is None and server.obstacle:
            warn(f"{server.shown_name} is left out: {server.obstacle.message}")


def _with_tools(
    snapshot: Snapshot, names: list[str], tools: list[str], stored: Collection[str]
) -> Wanted:
    wanted: Wanted = {name: [] for name in names}
    for tool in tools:
        owner, _separator, own_name = tool.removeprefix("mcp__").partition("__")
        # A server names its own tools, and must not bring in another server by such a name.
        is_named = any(owner in (name, server_id(name)) for name in names)
        if tool.startswith("mcp__") and own_name and (is_named or not names):
            wanted.setdefault(_name(snapshot, owner, stored), []).append(own_name)
        elif names:
            for name in names:
                wanted[name].append(tool)
        else:
            raise typer.BadParameter("--tool needs --server, or the form mcp__SERVER__TOOL")
    return wanted


def _grant(snapshot: Snapshot, wanted: Wanted, *, all_tools: bool, as_json: bool) -> None:
    chosen = [(snapshot.workspace.servers[name], tools) for name, tools in wanted.items()]
    for server, tools in chosen:
        allowances.require_grantable(server, tools)
    for server, _tools in () if as_json else chosen:
        print_consent(snapshot, server)
    allowances.allow(snapshot.root, chosen, all_tools=all_tools)
    if as_json:
        _print_json(snapshot, wanted)
    for server, tools in () if as_json else chosen:
        named = f" and its tool{'s' * (len(tools) > 1)} {', '.join(tools)}" if tools else ""
        print_out(
            ("Allowed", "good"),
            f" {server.shown_name}",
            " and all its tools" if all_tools else named,
        )
    for server, _tools in chosen:
        _report_caveats(snapshot, server, all_tools=all_tools)


def _report_caveats(before: Snapshot, server: Server, *, all_tools: bool = False) -> None:
    old = before.allowance(server)
    had_tools = old and old.fingerprint != server.fingerprint and (old.tools or old.all_tools)
    if had_tools and not all_tools:
        output.report_notes(
            _("{name} has changed, so its earlier tools have lapsed").format(name=server.shown_name)
        )
    if server.obstacle:
        reason = server.obstacle.message
        output.report_notes(
            _("{name} cannot start yet: {reason}").format(name=server.shown_name, reason=reason)
        )


def _revoke(snapshot: Snapshot, wanted: Wanted, *, all_tools: bool, as_json: bool) -> None:
    stored = snapshot.grants.of(snapshot.root).servers
    for name, tools in wanted.items():
        if name in stored and tools and stored[name].all_tools and not all_tools:
            message = f"every tool of '{name}' is allowed, so one alone cannot be withdrawn"
            remedy = "Revoke --all-tools, then allow the tools that you want."
            raise Refusal(codes.NOT_GRANTABLE(message, remedy, server=name))
    allowances.revoke(snapshot.root, [name for name in wanted if not (wanted[name] or all_tools)])
    lines = [] if wanted else ["No server was allowed here."]
    for name, tools in wanted.items():
        if name not in stored:
            lines.append(f"{name} was not allowed")
        elif all_tools:
            allowances.revoke_tools(snapshot.root, name, None)
            lines.append(f"Revoked every tool of {name}")
        elif tools:
            allowances.revoke_tools(snapshot.root, name, tools)
            held = stored[name].tools
            lines += [
                f"Revoked {tool} of {name}" if tool in held else f"{tool} of {name} was not allowed"
                for tool in tools
            ]
        else:
            lines.append(f"Revoked {name}")
    if as_json:
        _print_json(snapshot, wanted)
    for line in () if as_json else lines:
        print_out(mask_tokens(line))
    if snapshot.trusted:
        warn("this workspace is trusted, so its servers may still start and their tools run.")


def _print_json(before: Snapshot, wanted: Wanted) -> None:
    after = before._replace(grants=load_grants())
    servers = [
        # What has changed is told against the allowance that has just been replaced.
        server_json(after, server) | {"changes": server_json(before, server)["changes"]}
        for server in filter(None, map(after.workspace.get, wanted))
    ]
    output.print_json({"workspace": str(after.root), "servers": servers})


def _review(snapshot: Snapshot) -> None:
    pending = [
        server
        for server in snapshot.workspace.servers.values()
        if server.state in ("ready", "unresolved")
        and snapshot.access(server) in ("unauthorized", "changed")
    ]
    if not pending:
        print_err(_("No server is waiting for a decision."))
    for server in pending:
        print_consent(snapshot, server)
        if confirm(_("Allow this server to start?")):
            allowances.allow(snapshot.root, [(server, [])])
            print_out((_("Allowed"), "good"), f" {server.shown_name}")
            _report_caveats(snapshot, server)
        print_out()
