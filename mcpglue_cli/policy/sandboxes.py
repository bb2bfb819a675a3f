"""Which sandbox a server runs in: the one that was granted, or else what is safe of a request."""

import os
import shlex
from pathlib import Path

from mcpglue_cli.declarations.meaning import digest
from mcpglue_cli.declarations.sandbox import SandboxRights
from mcpglue_cli.declarations.servers import Server, sandbox_obstacle
from mcpglue_cli.diagnostics.codes.sandboxing import HOST_BLOCKED, SANDBOX_FAILED
from mcpglue_cli.diagnostics.model import Diagnostic, Place
from mcpglue_cli.policy.grants import SandboxGrant
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.storage.homes import state_home


def stored_sandbox(snapshot: Snapshot, server: Server) -> SandboxGrant | None:
    """What the user has decided. A sandbox outlasts any change, and a waiver of one does not."""
    if snapshot.workspace.is_personal:
        return None
    grant = snapshot.grants.of(snapshot.root).sandboxes.get(server.name)
    lapsed = grant and grant.rights is None and grant.fingerprint != server.fingerprint
    return None if lapsed else grant


def requested_rights(snapshot: Snapshot, server: Server) -> SandboxRights | None:
    """What the repository asks for, resolved. None if it asks for no sandbox."""
    if server.sandbox is None:
        return None
    return SandboxRights() if server.sandbox.problem else server.sandbox.resolved(snapshot.root)


def rights_in_force(snapshot: Snapshot, server: Server) -> SandboxRights | None:
    """The rights that a server starts with, however it was admitted. None is unconfined."""
    if grant := stored_sandbox(snapshot, server):
        return grant.rights
    requested = requested_rights(snapshot, server)
    return requested and requested.inside(snapshot.root)


def ungranted_rights(snapshot: Snapshot, server: Server) -> SandboxRights:
    """What the repository asks for, and a confined server does not get until it is allowed."""
    requested, rights = requested_rights(snapshot, server), rights_in_force(snapshot, server)
    return requested.without(rights) if requested and rights else SandboxRights()


def confinement_obstacle(snapshot: Snapshot, server: Server) -> Diagnostic | None:
    """Why a server cannot start that is confined, or may be by a file that cannot be read."""
    if error := snapshot.grants.error:
        was_confined = os.path.lexists(storage_of(snapshot.root, server.name))
        if was_confined or snapshot.grants.mentions_sandbox:
            return error
    if grant := stored_sandbox(snapshot, server):
        return sandbox_obstacle(server) if grant.rights else None
    for file in () if server.sandbox else snapshot.workspace.files:
        switch, text = file.preset.sandbox_keys.get("switch"), file.content and file.content.text
        if file.broken and switch and text and switch in text and server.name in text:
            message = f"the file cannot be read, and may ask for a sandbox for '{server.name}'"
            return SANDBOX_FAILED(message, "Mend it.", Place(file.path), server=server.name)
    return None


def storage_of(root: Path, name: str) -> Path:
    """The directory that is kept for one confined server."""
    return state_home() / "sandboxes" / digest([str(root), name])[:32]


def sandbox_command(snapshot: Snapshot, server: Server, more: SandboxRights) -> str:
    """The command that gives a server more rights, and keeps those that the user gave it."""
    from mcpglue_cli.policy.decisions import allow_command

    grant = stored_sandbox(snapshot, server)
    own = grant.added.joined(more) if grant else more
    flags = {"--read": own.read, "--write": own.write, "--host": own.hosts}
    words = [word for flag, values in flags.items() for each in values for word in (flag, each)]
    return f"{allow_command(snapshot, server)} {shlex.join(['--sandbox', *words])}"


def blocked_host(snapshot: Snapshot, server: Server, host: str) -> Diagnostic:
    """Say that the sandbox refused `HOST:PORT`, and how to allow it."""
    from mcpglue_cli.processes.sandbox.hosts import parse_host

    command = sandbox_command(snapshot, server, SandboxRights(hosts=(host,)))
    message = f"the sandbox blocked {host}"
    rights, target = rights_in_force(snapshot, server) or SandboxRights(), parse_host(host)
    denials = filter(None, map(parse_host, rights.deny_hosts))
    if target and any(each.covers(*target) for each in denials):
        remedy = "The repository denies it. Take it off that list, and allow the server again."
    elif host in rights.hosts:
        remedy = "It leads to this machine or its link. Allow that address too, with --host."
    else:
        remedy = f"To allow it: {command}"
    return HOST_BLOCKED(message, remedy, server=server.name)
