"""Which copies of a server count, and what is in force when they are taken together."""

from collections.abc import Iterable, Sequence

from mcpglue_cli.declarations.agreement import disagreements
from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.entry import Entry, ToolFilter
from mcpglue_cli.declarations.team import Team
from mcpglue_cli.diagnostics.codes.reading import INVALID_TOOL_FILTER
from mcpglue_cli.diagnostics.model import Diagnostic

_NO_FILTER = ToolFilter()


def counted(copies: Iterable[Declaration]) -> list[Declaration]:
    """The copies that have a say in how the server connects: those that are on and usable."""
    return [copy for copy in copies if copy.entry.enabled and copy.usable and not copy.superseded]


def filter_errors(copies: Iterable[Declaration]) -> list[Diagnostic]:
    """Why the tool filter of an enabled copy cannot be read."""
    found = (each for copy in copies if copy.entry.enabled for each in copy.diagnostics)
    return [each for each in found if each.code == INVALID_TOOL_FILTER.name]


def filter_holders(chosen: Declaration, copies: Iterable[Declaration]) -> list[Declaration]:
    """The enabled copies whose tool filter binds the server when it connects as `chosen` does.

    Only a copy that is known to connect elsewhere is left out: a slip must not lift a filter.
    """
    return [
        copy
        for copy in copies
        if copy.entry.enabled and _filter_of(copy) != _NO_FILTER
        if not (copy.usable and disagreements(chosen, copy))
    ]


def entry_in_force(chosen: Sequence[Declaration], copies: Iterable[Declaration]) -> Entry:
    """Merge the `chosen` copies, which agree, under the strictest filter that `copies` hold."""
    entry, others = chosen[0].entry, chosen[1:]
    for copy in others:
        if (other := copy.entry) != entry:
            entry = entry._replace(
                required=entry.required or other.required,
                call_timeout=entry.call_timeout or other.call_timeout,
                startup_timeout=entry.startup_timeout or other.startup_timeout,
                unsupported={**other.unsupported, **entry.unsupported},
            )
    for holder in (*others, *filter_holders(chosen[0], copies)):
        if (tools := _filter_of(holder)) != _NO_FILTER:
            entry = entry._replace(tools=entry.tools.strictest(tools))
    return entry


def under_team(entry: Entry, team: Team, name: str) -> Entry:
    """The entry without the tools that the team file excludes. A broken one admits nothing."""
    excluded = team.server(name).exclude_tools
    if not (excluded or team.error):
        return entry
    tools = ToolFilter(() if team.error else None, excluded)
    return entry._replace(tools=entry.tools.strictest(tools))


def _filter_of(copy: Declaration) -> ToolFilter:
    """One that cannot be read admits nothing."""
    return (
        ToolFilter(include=()) if copy.diagnostics and filter_errors([copy]) else copy.entry.tools
    )
