"""Work out which servers and tools `allow` means, and withdraw them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal

from mcpglue_cli.declarations.names import server_id
from mcpglue_cli.declarations.sandbox import SandboxRights
from mcpglue_cli.declarations.servers import Server, sandbox_obstacle
from mcpglue_cli.declarations.workspace import ADD_ONE, Workspace
from mcpglue_cli.diagnostics.codes.sandboxing import SANDBOX_FAILED
from mcpglue_cli.diagnostics.codes.settings import NOT_GRANTABLE
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.policy import allowances
from mcpglue_cli.policy.grants import Grants, SandboxGrant
from mcpglue_cli.policy.sandboxes import (
    requested_rights,
    rights_in_force,
    storage_of,
    stored_sandbox,
    ungranted_rights,
)
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.processes.sandbox.confinement import SandboxFailure, require_linux
from mcpglue_cli.storage.homes import make_private

# Each server's name, with the tools that the command names for it.
Wanted = dict[str, list[str]]
# The rights that the user adds to a sandbox, or no sandbox, or None when they do not say.
SandboxChoice = SandboxRights | Literal["none"] | None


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
    startable = (server for server in servers if server.state in ("ready", "unresolved"))
    return [server for server in startable if lacks_grant(snapshot, server)]


def lacks_grant(snapshot: Snapshot, server: Server) -> bool:
    """Whether allowing the server would let it start, or give it rights that it asks for."""
    is_refused = snapshot.access(server) in ("unauthorized", "changed")
    return is_refused or any(ungranted_rights(snapshot, server))


def decide_sandbox(
    snapshot: Snapshot, server: Server, choice: SandboxChoice, *, for_tools: bool = False
) -> SandboxGrant | None:
    """The sandbox to store with a server: what the repository asks for, and the user's own rights.

    Without a choice, a stored sandbox is never lifted, and allowing a tool does not widen it.
    Refuses a sandbox that the server or this system cannot have.
    """
    stored, requested = stored_sandbox(snapshot, server), requested_rights(snapshot, server)
    if choice == "none":
        return requested and SandboxGrant(None, fingerprint=server.fingerprint)
    if choice is None:
        keeps = stored and (stored.rights is None or for_tools)
        if keeps or requested is None:
            return stored
        if sandbox_obstacle(server):
            # It is held back now, and must not run unconfined once the request is taken away.
            return stored or SandboxGrant(SandboxRights())
        choice = stored.added if stored else SandboxRights()
    else:
        _require_confinable(server, choice)
        choice = choice.resolved(snapshot.root)
    rights = (requested or SandboxRights()).joined(choice)
    _require_confinable(server, rights, here=False)
    return SandboxGrant(rights, choice)


def grant(
    snapshot: Snapshot,
    chosen: Sequence[tuple[Server, Sequence[str]]],
    sandboxes: Mapping[str, SandboxGrant | None],
    *,
    all_tools: bool = False,
) -> None:
    """Allow servers and their tools, in the sandboxes that were decided."""
    for name in (name for name, each in sandboxes.items() if each and each.rights):
        # It also shows that the server was confined, should the grants become unreadable.
        make_private(storage_of(snapshot.root, name))
    allowances.allow(snapshot.root, chosen, all_tools=all_tools, sandboxes=sandboxes)


def with_sandboxes(snapshot: Snapshot, sandboxes: Mapping[str, SandboxGrant | None]) -> Snapshot:
    """The snapshot as it would be with these sandboxes stored, to show them before they are."""
    own = snapshot.grants.of(snapshot.root)
    kept = {name: each for name, each in {**own.sandboxes, **sandboxes}.items() if each}
    return snapshot._replace(grants=Grants({str(snapshot.root): own._replace(sandboxes=kept)}))


def sandbox_caveats(snapshot: Snapshot, server: Server) -> Iterator[str]:
    """What the user should know of the sandbox that a server has been given."""
    from mcpglue_cli.processes.sandbox.bubblewrap import find_bubblewrap

    if rights_in_force(snapshot, server) is None:
        return
    try:
        find_bubblewrap([snapshot.root])
    except SandboxFailure as failure:
        yield f"{server.shown_name} cannot start yet: {failure.reason}. {failure.remedy}"


def _require_confinable(server: Server, rights: SandboxRights, *, here: bool = True) -> None:
    if obstacle := sandbox_obstacle(server):
        raise Refusal(obstacle._replace(severity="error"))
    if problem := rights.problem:
        raise Refusal(NOT_GRANTABLE(problem, "Correct it.", server=server.name))
    try:
        if here:
            require_linux()
    except SandboxFailure as failure:
        raise Refusal(SANDBOX_FAILED(failure.reason, failure.remedy, server=server.name)) from None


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
    allowances.revoke(snapshot.root, wanted.keys() - with_tools, trusted=snapshot.trusted)
    for name, tools in with_tools.items():
        allowances.revoke_tools(snapshot.root, name, None if all_tools else tools)


def _grantable(workspace: Workspace) -> list[str]:
    if names := [name for name, server in workspace.servers.items() if server.fingerprint]:
        return names
    is_empty = not (workspace.servers or workspace.file_diagnostics)
    remedy = ADD_ONE if is_empty else "Enable one, or mend its errors."
    diagnostic = NOT_GRANTABLE("there is no server to allow", remedy)
    obstacles = filter(None, (server.obstacle for server in workspace.servers.values()))
    raise Refusal(diagnostic, *workspace.file_diagnostics, *obstacles)
