"""Which servers a client gets through a gateway, so that `doctor` does not call them lost."""

import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from mcpglue_cli.client_view.overlaps import gateway_directory
from mcpglue_cli.client_view.view import ClientView, ViewedServer
from mcpglue_cli.declarations.entry import Part
from mcpglue_cli.declarations.gateways import servers_chosen
from mcpglue_cli.declarations.launches import line_of
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.declarations.workspace import Workspace, load_workspace
from mcpglue_cli.diagnostics.codes.loading import SWITCHED_OFF
from mcpglue_cli.diagnostics.codes.reading import MISSING_ENVIRONMENT_VARIABLE
from mcpglue_cli.diagnostics.model import Diagnostic, Refusal
from mcpglue_cli.operations.setup.entry import only_stored
from mcpglue_cli.operations.setup.notes import can_serve
from mcpglue_cli.policy.decisions import allow_command
from mcpglue_cli.policy.grants import load_grants
from mcpglue_cli.policy.settings import load_settings
from mcpglue_cli.policy.snapshot import Snapshot


class ServedServer(NamedTuple):
    """A server of the workspace that one of the client's entries is the gateway of."""

    gateway: ViewedServer
    snapshot: Snapshot
    server: Server


def served_by_gateways(view: ClientView, here: Workspace) -> dict[str, ServedServer]:
    """By name. Only a workspace at or above the client's directory is looked at."""
    served: dict[str, ServedServer] = {}
    for gateway in view.servers.values():
        root = gateway_directory(gateway) if gateway.loads != "no" else None
        if root is None or not here.root.is_relative_to(root):
            continue
        only = servers_chosen(line_of(gateway.effective.entry))
        with suppress(Refusal):
            workspace = here if root == here.root else load_workspace(root, here.options)
            snapshot = Snapshot(workspace, load_settings(), load_grants())
            for name, server in workspace.servers.items():
                if can_serve(server) and (not only or name in only or server.id in only):
                    served.setdefault(name, ServedServer(gateway, snapshot, server))
    return served


def for_gateway(
    launch: Iterable[Diagnostic], gateway: ViewedServer, served: Mapping[str, ServedServer]
) -> Iterator[Diagnostic]:
    """What a launch would meet, given that a gateway starts without its servers' variables.

    This holds only for a list of names, from which the client leaves out those that are unset.
    """
    entry = gateway.effective
    own = [each for each in served.values() if each.gateway.name == gateway.name]
    if not own or "env_vars" not in entry.preset.fields:
        yield from launch
        return
    workspace = own[0].snapshot.workspace
    stored, resolver = only_stored(workspace), workspace.options.resolver()
    names = {entry.place_of(Part("env", name)): name for name in entry.entry.env}
    for found in launch:
        name = names.get(found.place) if found.place else None
        if name in stored:
            continue
        if name is None or found.code != MISSING_ENVIRONMENT_VARIABLE.name:
            yield found
            continue
        needy = [
            f"'{each.server.name}'"
            for each in own
            if any(
                u.name == name and u.source == "missing" for u in resolver.uses(each.server.source)
            )
        ]
        effect = (
            f"so the gateway runs without {', '.join(needy)}" if needy else "but the gateway runs"
        )
        yield found.reworded(message=f"{found.message}, {effect}")._replace(severity="warning")


def behind_gateway(direct: ViewedServer, served: ServedServer) -> ViewedServer:
    """The direct copy. If it is switched off, its reason says what the gateway makes of it."""
    reason, root = direct.reason, str(served.snapshot.root)
    if reason is None or reason.code != SWITCHED_OFF.name:
        return direct
    gateway = f"the gateway '{served.gateway.name}'"
    if obstacle := served.server.obstacle:
        why, remedy = f"{gateway} cannot start it: {obstacle.message}", obstacle.help
    elif served.snapshot.access(served.server) in ("unauthorized", "changed"):
        allow = allow_command(served.snapshot, served.server)
        why, remedy = f"{gateway} is not allowed to start it", f"Review and allow it: {allow}"
    else:
        remedy = f"To try it, run: {shlex.join(['mcpglue', 'tools', '-C', root])}"
        note = reason.reworded(message=f"it comes through {gateway}", help=remedy)
        return direct._replace(reason=note._replace(severity="note"), through=served.gateway.name)
    message = f"{reason.message}, and {why}"
    return direct._replace(reason=reason.reworded(message=message, help=remedy))
