"""What each server listed last time, kept outside the repository. It holds no secret and no grant.

A record is two lines of JSON: its version and the SHA-256 of the second line, and then the rest.
It may be lost without harm, so one that is damaged, or of another version, counts as none.
"""

import hashlib
import json
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.declarations.meaning import digest
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.policy.catalogue import Catalogue, CatalogueChange, catalogue_of, differences
from mcpglue_cli.protocol.jsonrpc import Json, encode
from mcpglue_cli.protocol.listing import Listing
from mcpglue_cli.protocol.numbers import read_number
from mcpglue_cli.storage.atomic import replace_file
from mcpglue_cli.storage.fence import read_regular
from mcpglue_cli.storage.homes import make_private, state_home

FORMAT_VERSION = 1
LARGEST_RECORD = 16 * 1024 * 1024
# Of one server: records of other declarations, kinds of handshake in a record, and changes.
_MOST_RECORDS, _MOST_HANDSHAKES, _MOST_CHANGES = 8, 4, 500


class Inventory(NamedTuple):
    """All that a server said of itself on one connection."""

    # A digest of the capabilities and the revision. A server may list other tools for each.
    handshake: str = ""
    # The names of its own capabilities.
    capabilities: tuple[str, ...] = ()
    instructions: str | None = None
    # A list that nobody has asked for yet is missing.
    lists: Mapping[Listing, list[Json]] = {}

    @property
    def catalogue(self) -> Catalogue:
        """The part that a model reads."""
        tools, prompts = self.lists.get("tools/list", ()), self.lists.get("prompts/list", ())
        return catalogue_of(tools, prompts, self.instructions)


class ServerRecord(NamedTuple):
    """What is remembered of one declaration of one server in one workspace."""

    # Whether its latest attempt got as far as listing its tools.
    started: bool = False
    # The latest first, one for each kind of handshake.
    inventories: tuple[Inventory, ...] = ()
    # Without their values. They gather until `mcpglue tools` or `mcpglue lock` has shown them.
    changes: tuple[CatalogueChange, ...] = ()
    changed_at: float = 0
    reviewed: bool = False


def with_inventory(
    record: ServerRecord, server: str, new: Inventory
) -> tuple[ServerRecord, list[CatalogueChange]]:
    """The record after a listing, and what has changed since the last one like it."""
    others = [each for each in record.inventories if each.handshake != new.handshake]
    same = [each for each in record.inventories if each.handshake == new.handshake]
    changes = []
    if old := next(iter(same or others), None):
        new = new._replace(lists={**old.lists, **new.lists})
        tools, known = new.catalogue.tools, [each.catalogue.tools for each in others]

        def is_known(change: CatalogueChange) -> bool:
            """Whether an added tool was listed just so for another kind of client."""
            name = change.tool if change.kind == "added" else None
            return name is not None and any(repr(e.get(name)) == repr(tools[name]) for e in known)

        changes = [
            change._replace(before=None, after=None)
            for change in differences(server, old.catalogue, new.catalogue)
            # What is missing may only be kept from this kind of client.
            if (same or (change.kind != "removed" and not is_known(change)))
            and (change.subject != "prompt" or "prompts/list" in old.lists)
        ]
    record = record._replace(started=True, inventories=(new, *others)[:_MOST_HANDSHAKES])
    if changes:
        gathered = dict.fromkeys((*(() if record.reviewed else record.changes), *changes))
        kept = tuple(gathered)[-_MOST_CHANGES:]
        record = record._replace(changes=kept, changed_at=time.time(), reviewed=False)
    return record, changes


def stored_record(root: Path, server: Server) -> ServerRecord | None:
    """The record of a server as it is declared now, if it has ever listed its tools."""
    fingerprint = server.fingerprint
    record = load_record(record_path(root, server.name, fingerprint)) if fingerprint else None
    return record if record and record.inventories else None


def record_path(root: Path, server: str, fingerprint: str) -> Path:
    """Where the record of a declaration is kept."""
    folder = state_home() / "catalogues" / digest([str(root), server])[:32]
    return folder / f"{fingerprint[:32]}.jsonl"


def load_record(path: Path) -> ServerRecord | None:
    """The record, unless it is missing or cannot be used."""
    with suppress(Refusal, ValueError, TypeError, KeyError, RecursionError):
        header, body = (read_regular(path, "", LARGEST_RECORD) or b"").splitlines()
        if json.loads(header) == _header(body):
            stored = json.loads(body, parse_float=read_number)
            inventories = (Inventory(**each) for each in stored["inventories"])
            return ServerRecord(**stored)._replace(
                inventories=tuple(
                    each._replace(capabilities=tuple(each.capabilities)) for each in inventories
                ),
                changes=tuple(CatalogueChange(*each) for each in stored["changes"]),
            )
    return None


def save_record(path: Path, record: ServerRecord) -> None:
    """Write the record if that can be done. A full disk stops no session."""
    inventories = [each._asdict() for each in record.inventories]
    changes = [list(change[:5]) for change in record.changes]
    body = encode({**record._asdict(), "inventories": inventories, "changes": changes})
    data = b"%s\n%s\n" % (encode(_header(body)), body)
    with suppress(OSError, Refusal):
        if len(data) > LARGEST_RECORD:
            path.unlink()
            return
        for folder in reversed(path.parents[:3]):
            make_private(folder)
        replace_file(path, data, mode=0o600, durable=False)
        records = sorted(path.parent.glob("*.jsonl"), key=lambda each: each.stat().st_mtime)
        for old in records[:-_MOST_RECORDS]:
            old.unlink()


def _header(body: bytes) -> Json:
    return {"version": FORMAT_VERSION, "sha256": hashlib.sha256(body).hexdigest()}
