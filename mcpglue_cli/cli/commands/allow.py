"""`mcpglue allow`."""

from collections.abc import Iterator

import typer

from mcpglue_cli.cli.options import Common, option, switch
from mcpglue_cli.cli.prompts import confirm
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.consent import caveats, print_consent
from mcpglue_cli.cli.render.diagnostics import report_diagnostics
from mcpglue_cli.cli.render.empty import report_if_empty, report_servers_elsewhere
from mcpglue_cli.cli.render.hints import hint
from mcpglue_cli.cli.render.output import print_err, print_out, warn
from mcpglue_cli.cli.render.workspace_json import server_json
from mcpglue_cli.declarations.sandbox import SandboxRights
from mcpglue_cli.diagnostics.masking import mask_tokens
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.diagnostics.translation import _
from mcpglue_cli.operations.allow import (
    SandboxChoice,
    UnownedTool,
    Wanted,
    choose,
    decide_sandbox,
    grant,
    pending,
    with_sandboxes,
    withdraw,
)
from mcpglue_cli.policy import allowances
from mcpglue_cli.policy.grants import load_grants
from mcpglue_cli.policy.sandboxes import rights_in_force
from mcpglue_cli.policy.snapshot import Snapshot, load_snapshot


def run(
    common: Common,
    servers: list[str] | None = option("--server", "NAME", "A server. Repeatable."),
    everything: bool = switch("--all", "Every server that is declared now. Allows no tool."),
    tools: list[str] | None = option(
        "--tool",
        "TOOL",
        "A tool of --server, or mcp__SERVER__TOOL, to call without asking. Repeatable.",
    ),
    all_tools: bool = switch("--all-tools", "Every tool that the project's filter admits now."),
    revoke: bool = switch("--revoke", "Withdraw the named tools, or else the servers."),
    sandbox: bool = switch("--sandbox", "Confine it: the workspace read-only, and no network."),
    read: list[str] | None = option("--read", "PATH", "With --sandbox: may read this. Repeatable."),
    write: list[str] | None = option(
        "--write", "PATH", "With --sandbox: may write this. Repeatable."
    ),
    hosts: list[str] | None = option(
        "--host", "HOST[:PORT]", "With --sandbox: may reach this. Repeatable."
    ),
    no_sandbox: bool = switch("--no-sandbox", "Lift its sandbox, even one that is asked for."),
) -> None:
    """Let servers start, as they are declared now.

    A grant lapses when the server's command, arguments, directory, variables, envFile, URL,
    headers or OAuth settings change. With no option, on a terminal, each pending server is shown
    for review. A sandbox holds until --no-sandbox lifts it, and its paths start at the workspace.

    Example: mcpglue allow --server github --tool search_issues
    """
    rights = SandboxRights(tuple(read or ()), tuple(write or ()), tuple(hosts or ()))
    choice = _sandbox_choice(rights, sandbox=sandbox, no_sandbox=no_sandbox, revoke=revoke)
    snapshot = load_snapshot(common.directory, common.presets)
    if snapshot.grants.error:
        raise Refusal(snapshot.grants.error)
    if not (servers or everything or tools):
        if revoke or all_tools or choice or common.as_json or not output.is_interactive():
            raise typer.BadParameter("name what to allow, with --server NAME or --all")
        report_if_empty(snapshot.workspace)
        _review(snapshot)
        return
    if everything and not revoke:
        report_servers_elsewhere(snapshot.workspace)
    try:
        wanted = choose(snapshot, servers or (), tools or (), everything=everything, stored=revoke)
    except UnownedTool:
        raise typer.BadParameter("--tool needs --server, or the form mcp__SERVER__TOOL") from None
    if revoke:
        _revoke(snapshot, wanted, all_tools=all_tools, as_json=common.as_json)
        return
    # Of all servers, a sandbox is meant for those that run here.
    found = snapshot.workspace.servers
    choices = {
        name: None if everything and found[name].entry.transport != "stdio" else choice
        for name in wanted
    }
    _grant(snapshot, wanted, choices, all_tools=all_tools, as_json=common.as_json)
    if everything:
        _report_left_out(snapshot)
    is_ready = any(snapshot.workspace.servers[name].state == "ready" for name in wanted)
    if is_ready and not common.as_json:
        print_err(f"Next: {hint('connect')}")


def _sandbox_choice(
    rights: SandboxRights, *, sandbox: bool, no_sandbox: bool, revoke: bool
) -> SandboxChoice:
    if any(rights) and not sandbox:
        raise typer.BadParameter("--read, --write and --host need --sandbox")
    if sandbox + no_sandbox + revoke > 1:
        raise typer.BadParameter("give only one of --sandbox, --no-sandbox and --revoke")
    if rights.problem:
        raise typer.BadParameter(rights.problem)
    return rights if sandbox else "none" if no_sandbox else None


def _report_left_out(snapshot: Snapshot) -> None:
    report_diagnostics(snapshot.workspace.file_diagnostics)
    for server in snapshot.workspace.servers.values():
        if server.fingerprint is None and server.obstacle:
            warn(f"{server.shown_name} is left out: {server.obstacle.message}")


def _grant(
    snapshot: Snapshot,
    wanted: Wanted,
    choices: dict[str, SandboxChoice],
    *,
    all_tools: bool,
    as_json: bool,
) -> None:
    chosen = [(snapshot.workspace.servers[name], tools) for name, tools in wanted.items()]
    for server, tools in chosen:
        allowances.require_grantable(server, tools)
    sandboxes = {
        server.name: decide_sandbox(
            snapshot, server, choices[server.name], for_tools=bool(tools or all_tools)
        )
        for server, tools in chosen
    }
    earlier, snapshot = snapshot, with_sandboxes(snapshot, sandboxes)
    for server, _tools in () if as_json else chosen:
        print_consent(snapshot, server)
    grant(snapshot, chosen, sandboxes, all_tools=all_tools)
    if as_json:
        _print_json(snapshot, wanted)
    for server, tools in () if as_json else chosen:
        named = f" and its tool{'s' * (len(tools) > 1)} {', '.join(tools)}" if tools else ""
        extent = " and all its tools" if all_tools else named
        if rights_in_force(snapshot, server):
            extent += ", in a sandbox"
        elif rights_in_force(earlier, server):
            extent += ", without a sandbox"
        print_out(("Allowed", "good"), f" {server.shown_name}{extent}")
    for server, _tools in chosen:
        output.report_notes(*caveats(snapshot, server, all_tools=all_tools))


def _revoke(snapshot: Snapshot, wanted: Wanted, *, all_tools: bool, as_json: bool) -> None:
    withdraw(snapshot, wanted, all_tools=all_tools)
    if as_json:
        _print_json(snapshot, wanted)
    for line in () if as_json else _revoked(snapshot, wanted, all_tools=all_tools):
        print_out(mask_tokens(line))
    if snapshot.trusted:
        warn("this workspace is trusted, so its servers may still start and their tools run.")


def _revoked(before: Snapshot, wanted: Wanted, *, all_tools: bool) -> Iterator[str]:
    stored = before.grants.of(before.root).servers
    if not wanted:
        yield "No server was allowed here."
    for name, tools in wanted.items():
        if name not in stored:
            yield f"{name} was not allowed"
        elif all_tools or not tools:
            yield f"Revoked every tool of {name}" if all_tools else f"Revoked {name}"
        else:
            for tool in tools:
                held = tool in stored[name].tools
                yield f"Revoked {tool} of {name}" if held else f"{tool} of {name} was not allowed"


def _print_json(before: Snapshot, wanted: Wanted) -> None:
    after = before._replace(grants=load_grants())
    servers = [
        # What has changed is told against the allowance that has just been replaced.
        server_json(after, server) | {"changes": server_json(before, server)["changes"]}
        for server in filter(None, map(after.workspace.get, wanted))
    ]
    output.print_json({"workspace": str(after.root), "servers": servers})


def _review(snapshot: Snapshot) -> None:
    if not (servers := pending(snapshot)) and snapshot.workspace.servers:
        print_err(_("No server is waiting for a decision."))
    for server in servers:
        sandboxes = {server.name: decide_sandbox(snapshot, server, None)}
        proposed = with_sandboxes(snapshot, sandboxes)
        print_consent(proposed, server)
        if confirm(_("Allow this server to start?")):
            grant(snapshot, [(server, [])], sandboxes)
            print_out((_("Allowed"), "good"), f" {server.shown_name}")
            output.report_notes(*caveats(proposed, server))
        print_out()
