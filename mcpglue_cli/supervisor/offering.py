"""What one server of a session offers: as it last listed it, or else as the store remembers it.

Everything that lists or calls asks this whether the lock withholds a thing.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.policy.activity import Activity
from mcpglue_cli.policy.catalogue import Catalogue, CatalogueChange, Subject, differences
from mcpglue_cli.policy.lock import Lock
from mcpglue_cli.policy.portable import portable, without_tokens
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.protocol.budget import MIB, weight
from mcpglue_cli.protocol.jsonrpc import Json
from mcpglue_cli.protocol.listing import SHAPES, Listing
from mcpglue_cli.supervisor import notices
from mcpglue_cli.supervisor.secrets import Secrets
from mcpglue_cli.supervisor.store import (
    Inventory,
    ServerRecord,
    load_record,
    record_path,
    save_record,
    with_inventory,
)

# A longer list of resources is data more than a catalogue, and is asked of the server each time.
_MOST_STORED_RESOURCES = MIB
# Of one listing's changes, so that a server cannot flush the log with them.
_MOST_LOGGED = 50
_NOTHING: list[Json] = []


class Offering:
    """One server's lists and instructions, its record in the store, and the lock's verdict."""

    def __init__(
        self,
        server: Server,
        snapshot: Snapshot,
        log: Callable[[Activity], None],
        *,
        remembers: bool,
    ) -> None:
        self._log = log
        self.inventory = Inventory()
        # Whether that came from the store, and not from a connection of this session.
        self.is_recalled = False
        self.record: ServerRecord | None = None
        self.lock: Lock | None = None
        # How it differs from the lock, by subject and name. Replaced whenever that may change.
        self.withheld: dict[tuple[Subject, str | None], CatalogueChange] = {}
        # What a person should know of it.
        self.notices: tuple[Diagnostic, ...] = ()
        self._server, self._snapshot, self._remembers = server, snapshot, remembers
        self._path: Path | None = None
        # The lock has changed since the server last ran.
        self._is_doubted = False
        self._spec: ServerSpec | None = None
        # The lists of the latest connection, as they may be stored.
        self._concealed: dict[Listing, list[Json]] = {}

    def listed(self, method: Listing) -> list[Json]:
        """One of its lists, whole. It is the same object until the list changes."""
        return self.inventory.lists.get(method, _NOTHING)

    def admitted(self, method: Listing) -> list[Json]:
        """One of its lists, without the prompts that the lock withholds."""
        items = self.listed(method)
        if method != "prompts/list":
            return items
        return [item for item in items if ("prompt", item["name"]) not in self.withheld]

    @property
    def instructions(self) -> str | None:
        """Its instructions, unless the lock withholds them."""
        return None if ("instructions", None) in self.withheld else self.inventory.instructions

    @property
    def is_enough_to_rest(self) -> bool:
        """Whether the server need not run until it is used.

        What is known of it may be older than the lock, and nobody calls a tool that is not listed.
        """
        if (self.is_recalled or self._is_doubted) and (self.withheld or self._lacks_locked()):
            return False
        if not self.is_recalled:
            return bool(self._concealed)
        return bool(self.record and self.record.started and any(self.inventory.lists.values()))

    def refusal(self, subject: Subject, name: str) -> Diagnostic | None:
        """Why the lock withholds a tool or a prompt, if it does."""
        if self.lock is None or (change := self.withheld.get((subject, name))) is None:
            return None
        return self._masked(notices.refusal(self._snapshot, self._server, self.lock, change))

    def as_locked(self, locked: Catalogue) -> Catalogue:
        """Its catalogue as a lock would hold it, without the tools that the project excludes."""
        live, admits = self.inventory.catalogue, self._server.entry.tools.admits
        live = live._replace(tools={name: t for name, t in live.tools.items() if admits(name)})
        return portable(live, self._snapshot.root, self._server.name, self._conceal, locked)

    def declare(
        self, server: Server, snapshot: Snapshot, lock: Lock | None, *, recall: bool, is_up: bool
    ) -> None:
        """Take a new reading of the files. With `recall`, a record stands in for the server.

        `is_up` says that its connection goes on, so that what it listed is still the truth.
        """
        self._is_doubted = not is_up and (self._is_doubted or lock != self.lock)
        is_same = lock == self.lock and server.entry.tools == self._server.entry.tools
        self._server, self._snapshot, self.lock = server, snapshot, lock
        path = None
        if server.fingerprint and self._remembers:
            path = record_path(snapshot.root, server.name, server.fingerprint)
        if path != self._path:
            self._path, self.record = path, None
            self._concealed = self._concealed if is_up else {}
            self.drop_recalled()
        if recall and not is_up and path and self.record is None and (record := load_record(path)):
            self.record = record
            if record.inventories:
                self.inventory, self.is_recalled, is_same = record.inventories[0], True, False
        if not is_same:
            self._compare_with_lock()

    def drop_recalled(self) -> None:
        """Stop standing in for the server."""
        if self.is_recalled:
            self.inventory, self.is_recalled = Inventory(), False
            self._compare_with_lock()

    def connected(self, spec: ServerSpec, new: Inventory) -> None:
        """Take a new connection's first listing."""
        self._spec, self._concealed = spec, {}
        self.is_recalled = self._is_doubted = False
        lacking: dict[Listing, list[Json]] = {
            m: [] for m, shape in SHAPES.items() if shape.capability not in new.capabilities
        }
        fresh = {**lacking, **new.lists}
        self.inventory = new._replace(lists={**self.inventory.lists, **fresh})
        self._take(fresh)

    def relisted(self, method: Listing, items: list[Json]) -> bool:
        """Take a list from the present connection. False if it is the same as before."""
        if method in self._concealed and repr(items) == repr(self.listed(method)):
            return False
        self.inventory = self.inventory._replace(lists={**self.inventory.lists, method: items})
        self._take({method: items})
        return True

    def failed(self) -> None:
        """Remember that the server did not start."""
        self._save((self._reread() or ServerRecord())._replace(started=False))

    def mark_reviewed(self) -> None:
        """Remember that the user has been shown what changed."""
        if (record := self._reread()) and record.changes:
            self._save(record._replace(reviewed=True))

    def _take(self, lists: dict[Listing, list[Json]]) -> None:
        for method, items in lists.items():
            is_storable = SHAPES[method].capability != "resources"
            if is_storable or weight(items) <= _MOST_STORED_RESOURCES:
                self._concealed[method] = [self._conceal(item) for item in items]
        instructions = self._conceal(self.inventory.instructions)
        concealed = self.inventory._replace(instructions=instructions, lists=dict(self._concealed))
        before = self._reread() or ServerRecord()
        record, changes = with_inventory(before, self._server.name, concealed)
        self._save(record)
        is_new_kind = all(each.handshake != concealed.handshake for each in before.inventories)
        for change in changes[:_MOST_LOGGED]:
            detail = str(change)
            if is_new_kind and change.tool and change.kind == "added":
                detail += ", or is offered only to this kind of client"
            self._log(Activity("tools-changed", change.server, change.tool, detail=detail))
        if "tools/list" in lists or "prompts/list" in lists:
            self._compare_with_lock()

    def _reread(self) -> ServerRecord | None:
        """Another session may have written since."""
        self.record = load_record(self._path) if self._path else None
        return self.record

    def _save(self, record: ServerRecord) -> None:
        if self._path and repr(record) != repr(self.record):
            save_record(self._path, record)
        self.record = record

    def _conceal(self, value: Any) -> Any:
        return without_tokens(Secrets(self._spec).in_definition(value) if self._spec else value)

    def _masked(self, diagnostic: Diagnostic) -> Diagnostic:
        if self._spec is None:
            return diagnostic
        return diagnostic.reworded(message=Secrets(self._spec).in_text(diagnostic.message))

    def _lacks_locked(self) -> bool:
        locked = self.lock.of(self._server.name).tools if self.lock else {}
        names = {tool["name"] for tool in self.listed("tools/list")}
        return any(name not in names for name in filter(self._server.entry.tools.admits, locked))

    def _compare_with_lock(self) -> None:
        server, snapshot, lock = self._server, self._snapshot, self.lock
        withheld = []
        if lock:
            locked = lock.of(server.name)
            changes = differences(server.name, locked, self.as_locked(locked))
            withheld = [change for change in changes if change.kind != "removed"]
        if withheld or self.withheld:
            self.withheld = {(change.subject, change.name): change for change in withheld}
        found: list[Diagnostic | None] = []
        if not self.is_recalled:
            if lock:
                found.append(notices.withheld(snapshot, server, lock, withheld))
            elif self.record and not self.record.reviewed:
                found.append(notices.changed(server, self.record))
            found.append(notices.hidden(server, self.inventory.catalogue))
        self.notices = tuple(map(self._masked, filter(None, found)))
