"""A change set: each file before and after. The diff, the commit and the rollback come from it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

from mcpglue_cli.declarations.declaration import DeclarationFile
from mcpglue_cli.declarations.presets import Preset
from mcpglue_cli.declarations.sources import Source
from mcpglue_cli.documents.edit import Operation
from mcpglue_cli.documents.tree import Document, KeyPath


class FileChange(NamedTuple):
    """One file, before and after a change."""

    # As it is shown, and where its links lead.
    path: str
    real_path: Path
    # None for a file that does not exist yet.
    before: Document | None
    after: Document
    preset: Preset | None = None
    # For a new file. One that exists keeps its own.
    mode: int | None = None
    # Whether a server is taken out, which may be on its way to another file.
    loses_server: bool = False
    # For a file outside the repository, which its client may rewrite at any time: where it is,
    # and how to make the change again.
    personal: Source | None = None
    operations: tuple[Operation, ...] = ()
    # The file is left blank, and its command then deletes it.
    is_deleted: bool = False

    @classmethod
    def of(cls, file: DeclarationFile, after: Document) -> Self:
        """The change of a declaration file. A new personal one is for its owner alone."""
        change = cls(file.path, file.real_path, file.document, after, file.preset)
        return change._replace(mode=0o600, personal=file.source) if file.source.personal else change

    @property
    def old_bytes(self) -> bytes | None:
        """What the file held. None if there was none."""
        return self.before.source.encode() if self.before else None

    @property
    def new_bytes(self) -> bytes:
        """What is to be written."""
        return self.after.source.encode()

    def changed_keys(self) -> list[tuple[str, KeyPath]]:
        """Each key that is "added", "changed" or "removed"."""
        old = self.before.shared_data() if self.before else {}
        tables = self.preset.servers_paths if self.preset else ()
        return list(_changed_keys(old, self.after.shared_data(), (), tables))


class ChangeSet(NamedTuple):
    """Files are written in this order. Those that gain a server come before those that lose it."""

    files: tuple[FileChange, ...]
    # What the user should know of it. Masked.
    notes: tuple[str, ...] = ()


def _changed_keys(
    old: Any, new: Any, at: KeyPath, tables: tuple[KeyPath, ...]
) -> Iterator[tuple[str, KeyPath]]:
    if old is new:
        return
    are_maps = isinstance(old, dict) and isinstance(new, dict)
    # == is quick to find a difference, but takes 1 for true.
    if (old == new or not are_maps) and repr(old) == repr(new):
        return
    if not are_maps:
        yield "changed", at
        return
    for key in {**old, **new}:
        path = (*at, key)
        # A table that comes or goes is reported by its servers.
        holds_servers = any(table[: len(path)] == path for table in tables)
        if (key in old and key in new) or (holds_servers and (old.get(key) or new.get(key))):
            yield from _changed_keys(old.get(key, {}), new.get(key, {}), path, tables)
        else:
            yield "added" if key in new else "removed", path
