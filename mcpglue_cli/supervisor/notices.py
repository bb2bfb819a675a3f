"""What a person is told of a catalogue: that it changed, hides something, or is withheld."""

import time
from collections.abc import Iterable, Sequence

from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.diagnostics.codes import locking as codes
from mcpglue_cli.diagnostics.masking import printable
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.policy.catalogue import Catalogue, CatalogueChange
from mcpglue_cli.policy.decisions import server_command
from mcpglue_cli.policy.hidden_characters import hidden_characters
from mcpglue_cli.policy.lock import Lock
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.supervisor.store import ServerRecord

_MOST_NAMED = 8


def changed(server: Server, record: ServerRecord, is_locked: bool = False) -> Diagnostic | None:
    """What differs from an earlier time, apart from tools that the project excludes."""
    admits = server.entry.tools.admits
    if not (changes := [c for c in record.changes if c.tool is None or admits(c.tool)]):
        return None
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(record.changed_at))
    return codes.CATALOGUE_CHANGED(
        f"'{server.name}' has changed since last time: {_some(changes)} (seen {when})",
        "Compare it with the lock: mcpglue lock --check"
        if is_locked
        else "Review it. To have such changes withheld from now on, run `mcpglue lock`.",
        server=server.name,
    )


def hidden(server: Server, catalogue: Catalogue) -> Diagnostic | None:
    """Where a catalogue holds characters that a person does not see."""
    tools = {name: t for name, t in catalogue.tools.items() if server.entry.tools.admits(name)}
    parts = [
        *((f"the tool '{name[:200]}'", [name, tool]) for name, tool in tools.items()),
        *((f"the prompt '{name[:200]}'", [name, p]) for name, p in catalogue.prompts.items()),
        ("its instructions", [catalogue.instructions]),
    ]
    found = [
        f"{label} ({' '.join(points[:3])}{' ...' if points[3:] else ''})"
        for label, data in parts
        if (points := hidden_characters(data))
    ]
    if not found:
        return None
    return codes.HIDDEN_CHARACTERS(
        f"'{server.name}' has hidden characters in {_some(found)}",
        "A model reads them, and you do not see them. `mcpglue lock` writes them as escapes.",
        server=server.name,
    )


def withheld(
    snapshot: Snapshot, server: Server, lock: Lock, changes: Sequence[CatalogueChange]
) -> Diagnostic | None:
    """All that a lock withholds of a server. A broken lock is reported once, and not here."""
    if lock.error or not changes:
        return None
    if server.name in lock.servers:
        message = f"the lock withholds what differs in '{server.name}': {_some(changes)}"
    else:
        message = f"'{server.name}' is not in the lock, so all that it offers is withheld"
    remedy = f"Review that, then: {_lock_command(snapshot, server, lock)}"
    return codes.NOT_AS_LOCKED(message, remedy, server=server.name, severity="warning")


def refusal(snapshot: Snapshot, server: Server, lock: Lock, change: CatalogueChange) -> Diagnostic:
    """Why one tool or prompt cannot be used, and the command that lifts that."""
    if error := lock.error:
        message = f"nothing is served, since {error.place}: {error.message}"
        return error.reworded(message=message, server=server.name)
    why = f"its {change.field} differs from the lock" if change.field else "it is not in the lock"
    what = f"the {change.subject} '{str(change.name)[:200]}' of the server '{server.name}'"
    remedy = f"The user can review it, and lock it again: {_lock_command(snapshot, server, lock)}"
    return codes.NOT_AS_LOCKED(printable(f"{what} is withheld: {why}"), remedy, server=server.name)


def _lock_command(snapshot: Snapshot, server: Server, lock: Lock) -> str:
    return server_command(snapshot, server, "lock", *["--personal"] * lock.personal)


def _some(items: Iterable[object]) -> str:
    texts = list(map(str, items))
    more = f"; and {len(texts) - _MOST_NAMED} more" if len(texts) > _MOST_NAMED else ""
    return printable("; ".join(texts[:_MOST_NAMED])) + more
