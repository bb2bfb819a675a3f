"""What `status` says of the servers' catalogues. It comes from the store, so nothing is started."""

import time
from typing import NamedTuple

from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.policy.catalogue import CatalogueChange
from mcpglue_cli.policy.lock import Lock, lock_in_force
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.supervisor import notices
from mcpglue_cli.supervisor.store import stored_record

# A change that the user has been shown is still mentioned for this long after it was first seen.
_RECENT_SECONDS = 24 * 3600


class CatalogueStatus(NamedTuple):
    """The lock in force, and what has changed since an earlier session."""

    lock: Lock | None
    changes: list[CatalogueChange]
    notices: list[Diagnostic]


def catalogue_status(snapshot: Snapshot) -> CatalogueStatus:
    """Under a lock, a change that has been reviewed is no longer mentioned."""
    lock = lock_in_force(snapshot.root)
    changes: list[CatalogueChange] = []
    found = [lock and lock.error]
    for server in snapshot.workspace.servers.values():
        if (record := stored_record(snapshot.root, server)) is None:
            continue
        is_recent = not lock and time.time() - record.changed_at < _RECENT_SECONDS
        if is_recent or not record.reviewed:
            changes += record.changes
            found.append(notices.changed(server, record, is_locked=bool(lock)))
        found.append(notices.hidden(server, record.inventories[0].catalogue))
    return CatalogueStatus(lock, changes, list(filter(None, found)))
