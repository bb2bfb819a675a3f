"""Find a server that was named for a job which is no consent to starting it."""

from collections.abc import Callable

from mcpglue_cli.declarations.servers import Server, filter_faults
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.supervisor.eligibility import judge


def granted_server(snapshot: Snapshot, name: str, warn: Callable[[str], None]) -> Server:
    """Raises `Refusal` unless it is enabled and granted."""
    server = snapshot.workspace.find(name)
    standing = judge(snapshot, server)
    if standing.absence:
        raise Refusal(standing.absence._replace(severity="error"))
    if standing.refusal:
        faults = (snapshot.grants.fault, standing.obstacle, standing.refusal)
        raise Refusal(*(fault._replace(severity="error") for fault in faults if fault))
    for fault in filter_faults(server.copies):
        warn(f"{fault.place}: {fault.message}, so no tool of '{server.name}' is admitted")
    for path in snapshot.workspace.unread_paths:
        warn(f"{path} cannot be read, so a filter in it for '{server.name}' does not hold")
    return server
