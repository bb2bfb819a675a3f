"""Names in the team file that match nothing, and copies that it says should not be there."""

from collections.abc import Callable, Collection, Iterator

from mcpglue_cli.declarations.kept_clients import is_left_out, unknown_clients
from mcpglue_cli.declarations.reader import MOST_DIAGNOSTICS
from mcpglue_cli.declarations.team import Team
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.codes import team as codes
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.diagnostics.suggestions import choices, nearest

# Each suggestion compares a name with every other.


def check_team(
    workspace: Workspace, declared_elsewhere: Callable[[], Collection[str]]
) -> Iterator[Diagnostic]:
    """Judge the team file of a workspace. The others that it covers are read only if need be."""
    team = workspace.team
    yield from unknown_clients(workspace)
    yield from _unknown_codes(team)
    # A file that cannot be read may declare any name.
    if team.servers.keys() - workspace.servers.keys() and not workspace.unread_paths:
        known = sorted({*workspace.servers, *declared_elsewhere()})
        for name in [name for name in team.servers if name not in known][:MOST_DIAGNOSTICS]:
            message = f"no server is named '{name}', so this restricts nothing"
            yield codes.UNKNOWN_TEAM_NAME(
                message, choices(name, known), team.place("servers", name)
            )
    for name, server in workspace.servers.items():
        for copy in server.copies:
            if copy.entry.enabled and is_left_out(workspace, name, copy.preset):
                yield codes.LEFT_OUT_BUT_DECLARED(
                    f"the team file leaves this server out of {copy.preset.client.name}",
                    f"Remove this copy, or add '{copy.preset.shown_id}' to the server's clients.",
                    copy.origin,
                    server=name,
                    related=(team.place("servers", name, "clients"),),
                )


def graded(diagnostic: Diagnostic, team: Team) -> Diagnostic | None:
    """The diagnostic at the severity that the team file gives its code. None when that is off."""
    level = team.severity.get(diagnostic.code, diagnostic.severity)
    return None if level == "off" else diagnostic._replace(severity=level)


def _unknown_codes(team: Team) -> Iterator[Diagnostic]:
    if not team.severity:
        return
    from mcpglue_cli.diagnostics.catalogue import catalogue

    known = catalogue()
    for code in [code for code in team.severity if code not in known][:MOST_DIAGNOSTICS]:
        near = nearest(code, known)
        remedy = f"Did you mean '{near}'?" if near else "List the codes: mcpglue explain"
        yield codes.UNKNOWN_TEAM_NAME(
            f"there is no code '{code}'", remedy, team.place("severity", code)
        )
