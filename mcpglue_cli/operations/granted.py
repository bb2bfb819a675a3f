"""Find a server that was named for a job which is no consent to starting it."""

from collections.abc import Callable

from mcpglue_cli.declarations.copies import filter_errors
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.supervisor.eligibility import eligibility_of


def granted_server(snapshot: Snapshot, name: str, warn: Callable[[str], None]) -> Server:
    """Find a server, and warn of its broken filters. Raises `Refusal` unless it may start."""
    server = snapshot.workspace.find(name)
    eligibility = eligibility_of(snapshot, server)
    if eligibility.absence:
        raise Refusal(eligibility.absence._replace(severity="error"))
    if eligibility.refusal:
        diagnostics = (snapshot.grants.error, eligibility.obstacle, eligibility.refusal)
        raise Refusal(
            *(diagnostic._replace(severity="error") for diagnostic in diagnostics if diagnostic)
        )
    for diagnostic in filter_errors(server.copies):
        warn(f"{diagnostic.place}: {diagnostic.message}, so no tool of '{server.name}' is admitted")
    for path in snapshot.workspace.unread_paths:
        warn(f"{path} cannot be read, so a filter in it for '{server.name}' does not hold")
    return server
