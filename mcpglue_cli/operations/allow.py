"""Work out which servers and tools `allow` means, and withdraw them."""

from collections.abc import Collection, Sequence

from mcpglue_cli.declarations.names import server_id
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.codes.settings import NOT_GRANTABLE
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.policy import allowances
from mcpglue_cli.policy.snapshot import Snapshot

# Each server's name, with the tools that the command names for it.
Wanted = dict[str, list[str]]


class UnownedTool(Exception):
    """A tool was named without its server."""


def choose(
    snapshot: Snapshot,
    names: Sequence[str],
    tools: Sequence[str],
    *,
    everything: bool,
    stored: bool,
) -> Wanted:
    """Resolve names and ids. With `stored`, an allowance counts though its server has gone."""
    workspace = snapshot.workspace
    held: Collection[str] = snapshot.grants.of(snapshot.root).servers if stored else ()

    def resolved(name: str) -> str:
        known = (each for each in held if name in (each, server_id(each)))
        return next(known, None) or workspace.find(name).name

    names = [*map(resolved, names)]
    if everything:
        names += held if stored else _grantable(workspace)
    wanted: Wanted = {name: [] for name in names}
    for tool in tools:
        owner, _, own_name = tool.removeprefix("mcp__").partition("__")
        # A server names its own tools, and must not bring in another server by such a name.
        is_named = any(owner in (name, server_id(name)) for name in names)
        if tool.startswith("mcp__") and own_name and (is_named or not names):
            wanted.setdefault(resolved(owner), []).append(own_name)
        elif names:
            for name in names:
                wanted[name].append(tool)
        else:
            raise UnownedTool
    return wanted


def pending(snapshot: Snapshot) -> list[Server]:
    """The servers that wait for a decision. Refuses when no server could be allowed."""
    servers = (snapshot.workspace.servers[name] for name in _grantable(snapshot.workspace))
    return [
        server
        for server in servers
        if server.state in ("ready", "unresolved")
        and snapshot.access(server) in ("unauthorized", "changed")
    ]


def loses_tools(snapshot: Snapshot, server: Server) -> bool:
    """Whether allowing the server as it is now ends the grants of its earlier tools."""
    old = snapshot.allowance(server)
    return bool(old and old.fingerprint != server.fingerprint and (old.tools or old.all_tools))


def withdraw(snapshot: Snapshot, wanted: Wanted, *, all_tools: bool) -> None:
    """Revoke the named tools or all of them, or else the servers themselves."""
    stored = snapshot.grants.of(snapshot.root).servers
    with_tools = {name: tools for name, tools in wanted.items() if tools or all_tools}
    for name in with_tools:
        if name in stored and stored[name].all_tools and not all_tools:
            message = f"every tool of '{name}' is allowed, so one alone cannot be withdrawn"
            remedy = "Revoke --all-tools, then allow the tools that you want."
            raise Refusal(NOT_GRANTABLE(message, remedy, server=name))
    allowances.revoke(snapshot.root, wanted.keys() - with_tools)
    for name, tools in with_tools.items():
        allowances.revoke_tools(snapshot.root, name, None if all_tools else tools)


def _grantable(workspace: Workspace) -> list[str]:
    if names := [name for name, server in workspace.servers.items() if server.fingerprint]:
        return names
    diagnostic = NOT_GRANTABLE("there is no server to allow", "Declare one, or mend its errors.")
    obstacles = filter(None, (server.obstacle for server in workspace.servers.values()))
    raise Refusal(diagnostic, *workspace.file_diagnostics, *obstacles)
