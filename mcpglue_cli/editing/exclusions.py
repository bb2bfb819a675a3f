"""Put the tools that the team file excludes into the filter of a client's own entry."""

from collections.abc import Sequence
from typing import NamedTuple

from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.entry import Entry, Part, ToolFilter
from mcpglue_cli.declarations.presets import Preset


class Excluding(NamedTuple):
    """An entry with as much of the team's exclusions as its client can enforce."""

    entry: Entry
    # The parts that differ from the entry that was given.
    parts: list[Part]
    # Whether the client now refuses every one of the tools.
    is_enforced: bool


def excluding(entry: Entry, excluded: Sequence[str], form: Preset) -> Excluding:
    """Add the tools to the entry's exclude list.

    A client that has no exclude list goes without these names, even if another copy lists them:
    the team file holds them, so nothing is lost.
    """
    tools, unwanted = entry.tools, set(excluded)
    if has_list := form.honours("exclude_tools"):
        tools = tools.strictest(ToolFilter(exclude=tuple(filter(tools.admits, excluded))))
    else:
        tools = tools._replace(exclude=tuple(t for t in tools.exclude if t not in unwanted))
    parts = [] if tools == entry.tools else [Part("exclude_tools")]
    return Excluding(entry._replace(tools=tools), parts, has_list)


def missing_exclusions(
    copy: Declaration, entry: Entry, excluded: Sequence[str]
) -> tuple[Entry, list[Part]]:
    """`entry` with the copy's filter and the exclusions that it lacks, and the parts to write."""
    if not excluded:
        return entry, []
    found = excluding(entry._replace(tools=copy.entry.tools), excluded, copy.preset)
    return (found.entry, found.parts) if found.is_enforced and found.parts else (entry, [])


def unenforced_note(name: str, presets: Sequence[Preset]) -> str:
    """Name the clients that offer a server's excluded tools all the same."""
    clients = ", ".join(dict.fromkeys(each.client.name for each in presets))
    return (
        f"the team file's exclude_tools for '{name}' cannot be written for {clients}; "
        "there it holds only through `mcpglue serve`"
    )
