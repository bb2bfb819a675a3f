"""Gather changes to entries, file by file, and turn them into a checked change set."""

import operator
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from mcpglue_cli.declarations.declaration import Declaration, DeclarationFile
from mcpglue_cli.declarations.entry import Part
from mcpglue_cli.declarations.files import too_large_remedy
from mcpglue_cli.declarations.hiding import hidden_files
from mcpglue_cli.declarations.hints import free_name
from mcpglue_cli.declarations.presets import Keys, Preset
from mcpglue_cli.declarations.sources import Scope
from mcpglue_cli.declarations.workspace import Workspace, reload
from mcpglue_cli.diagnostics.codes import editing as codes
from mcpglue_cli.diagnostics.codes.layout import DEAD_FILE
from mcpglue_cli.diagnostics.model import Place, Refusal
from mcpglue_cli.documents.edit import Delete, EditError, Operation, Rename, Set, edit, new_document
from mcpglue_cli.documents.tree import Document
from mcpglue_cli.editing.catching_up import caught_up
from mcpglue_cli.editing.changes import ChangeSet, FileChange
from mcpglue_cli.editing.commit import check_writable, clients_locked, commit
from mcpglue_cli.editing.empty_tables import MadeTables, keep_tables, loses_comments
from mcpglue_cli.editing.encoding import Encoded
from mcpglue_cli.editing.parts import ENABLED
from mcpglue_cli.editing.switches import Switches
from mcpglue_cli.editing.verification import Expectation, foresee, verify

__all__ = ["MadeTables", "Plan", "Planner", "editable", "file_of"]

# Seconds to wait before each further try, when a client has rewritten its file without a lock.
_PAUSES = (0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4)


class Plan(NamedTuple):
    """A change set that has been tried in memory, and what it must bring about."""

    changes: ChangeSet
    before: Workspace
    after: Workspace
    expectations: tuple[Expectation, ...]
    made_tables: MadeTables
    # From each name that a server is given to the one that it had.
    new_names: Mapping[str, str] = MappingProxyType({})

    def with_notes(self, notes: Iterable[str]) -> "Plan":
        """The plan with more notes for the user."""
        return self._replace(changes=self.changes._replace(notes=(*self.changes.notes, *notes)))

    def with_unread_noted(self) -> "Plan":
        """The plan with a note on each file that could not be read."""
        return self.with_notes(
            f"{path} cannot be read, so a copy in it is left as it is; see `mcpglue validate`"
            for path in self.before.unread_paths
        )

    def commit(self) -> "Plan":
        """Write it, and give it as it was written: on top of whatever a client saved meanwhile."""
        plan = self
        pauses = list(_PAUSES) if any(each.personal for each in self.changes.files) else []
        with clients_locked(self.changes):
            while True:
                try:
                    commit(plan.changes, plan.before.root, plan._verify_written)
                except Refusal as refusal:
                    found = {each.code for each in refusal.diagnostics}
                    if not pauses or found != {codes.DECLARATION_STALE.name}:
                        raise
                    time.sleep(pauses.pop(0))
                    plan = plan._caught_up()
                else:
                    return plan

    def _caught_up(self) -> "Plan":
        before = reload(self.before)
        changes = caught_up(self.changes, before)
        if all(map(operator.is_, changes.files, self.changes.files)):
            return self
        after = foresee(before, changes)
        verify(before, after, self.expectations)
        return self._replace(changes=changes, before=before, after=after)

    def _verify_written(self) -> None:
        # `after` has been verified already.
        if (written := reload(self.after)) is not self.after:
            verify(self.before, written, self.expectations)


def editable(workspace: Workspace, file: DeclarationFile) -> DeclarationFile:
    """The file itself. Refuses one that could not be read."""
    if file.broken:
        message = "the file cannot be read as it stands, so it is not written"
        refusal = codes.DECLARATION_INVALID(message, "Mend it by hand first.", Place(file.path))
        raise Refusal(*workspace.diagnostics_of(file.path), refusal)
    return file


def file_of(workspace: Workspace, preset: Preset) -> DeclarationFile:
    """Where the preset's new entries go: the first of its files to exist, else the first."""
    existing = [file for file in workspace.files if file.preset.id == preset.id]
    existing = [file for file in existing if file.takes_new_entries]
    if existing:
        return editable(workspace, next((file for file in existing if file.tables), existing[0]))
    sources = [each for each in workspace.sources if each.preset.id == preset.id]
    if not sources:
        raise no_file(preset, workspace.scopes[0])
    preferred = (each for each in sources if each.personal and each.personal.preferred)
    return DeclarationFile(next(preferred, sources[0]))


def no_file(preset: Preset, scope: Scope) -> Refusal:
    """The refusal for a client that has no file in this scope."""
    others = [each for each in preset.scopes if each not in (scope, "system")]
    remedy = f"Choose {' or '.join(others)} with --scope, or with --to-scope in `migrate`."
    return Refusal(
        codes.DECLARATION_UNSUPPORTED(
            f"{preset.client.name} has no file in the {scope} scope",
            remedy if others else "Choose another client.",
        )
    )


def _table_key(file: DeclarationFile) -> str:
    """A personal file may hold a table for each of two scopes."""
    return f"{file.source.scope}:{file.path}" if file.source.personal else file.path


def _check_read(file: DeclarationFile) -> None:
    if file.is_dead:
        message = f"{file.preset.client.name} does not read this file, so it is not written"
        raise Refusal(DEAD_FILE(message, file.dead_file_remedy, Place(file.path), severity="error"))


def _hiding_notes(before: Workspace, after: Workspace) -> Iterator[str]:
    """Name the entries that a change leaves hidden: new ones, and those of a newly hidden file."""
    known = {copy.name: copy.entry for each in hidden_files(before) for copy in each.lost}
    for hidden in hidden_files(after):
        if names := [f"'{c.name}'" for c in hidden.lost if known.get(c.name) != c.entry]:
            yield f"{hidden.reason}, so what it says of {', '.join(names)} has no effect"


class _Pending:
    """What is to be done to one physical file."""

    def __init__(self, file: DeclarationFile) -> None:
        self.file = file
        self.document: Document = file.document or new_document(file.preset.format)._replace(
            kept=file.source.kept
        )
        self.operations: list[Operation] = []
        # By scope, since each of a file's scopes has lists of its own.
        self.switches: dict[Scope, Switches] = {}
        self.touched: set[Keys] = set()
        self.removed: set[Keys] = set()
        # Whether it takes an entry from a file that not everyone may read.
        self.is_private = False

    def switches_of(self, file: DeclarationFile) -> Switches:
        return self.switches.setdefault(file.source.scope, Switches(file.preset, self.document))


class Planner:
    """Collects changes to the entries of any of a workspace's sources."""

    def __init__(self, workspace: Workspace, made_tables: MadeTables | None = None) -> None:
        self.workspace = workspace
        self.notes: list[str] = []
        self.new_names: dict[str, str] = {}
        added, self._found_empty = made_tables or MadeTables()
        self._made_tables = dict(added)
        self._pending: dict[Path, _Pending] = {}
        self._expectations: list[Expectation] = []

    def write(
        self,
        file: DeclarationFile,
        name: str,
        new: Encoded,
        parts: list[Part],
        old: Declaration | None,
    ) -> None:
        """Write `new` under this name. Its `parts` must then be read back as they are meant."""
        self.notes += new.notes
        _check_read(file)
        path = old.path if old else (*file.new_table, name)
        if not (pending := self._claim(file, path)):
            return
        root = pending.document.root
        missing = [path[:end] for end in range(1, len(path)) if not root.find(path[:end])]
        if missing and file.document:
            self._made_tables[_table_key(file)] = missing[0]
        data = new.data
        if old:
            data, self._found_empty = keep_tables(old, data, parts, self._found_empty)
        pending.operations.append(Set(path, data))
        pending.is_private |= new.private_source
        if old is None:
            self._note_name(file, name)
        if old is None or ENABLED in parts:
            pending.switches_of(file).switch(name, on=new.entry.enabled)
        self._expectations.append(Expectation(file, name, new.entry, parts, old))

    def retype(self, old: Declaration, new: Declaration, parts: list[Part]) -> None:
        """Take the file as `new` has it, after a person rewrote the entry. This comes first."""
        _check_read(old.file)
        if new.file.document and (pending := self._claim(old.file, old.path)):
            pending.document = new.file.document
            self._expectations.append(Expectation(old.file, old.name, new.entry, parts, old))

    def has_claimed(self, old: Declaration) -> bool:
        """Whether the entry is to be changed or removed already."""
        pending = self._pending.get(old.file.real_path)
        return pending is not None and old.path in pending.touched

    def remove(self, old: Declaration) -> None:
        """Take an entry out, and its name off the file's lists."""
        if pending := self._claim(old.file, old.path):
            pending.operations.append(Delete(old.path))
            pending.removed.add(old.path)
            self._move_found_empty(old, None)
            pending.switches_of(old.file).forget(old.name)
            self._expectations.append(Expectation(old.file, old.name, None, [], old))

    def switch(self, file: DeclarationFile, name: str, *, on: bool) -> None:
        """Change only the file's lists of names, for a server that another file declares."""
        self._open(file).switches_of(file).switch(name, on=on)

    def change_setting(self, file: DeclarationFile, operation: Operation) -> None:
        """Change a key of the file that lies outside its tables of servers."""
        self._open(file).operations.append(operation)

    def rename(self, old: Declaration, name: str) -> None:
        """After `write`, if the entry changes too."""
        _check_read(old.file)
        self.new_names[name] = old.name
        pending = self._open(old.file)
        if (rename := Rename(old.path, name)) in pending.operations:
            return
        pending.operations.append(rename)
        self._move_found_empty(old, name)
        self._note_name(old.file, name)
        pending.switches_of(old.file).rename(old.name, name)
        earlier = [each for each in self._expectations if each.old is old]
        expected = earlier[0] if earlier else Expectation(old.file, name, old.entry, [ENABLED], old)
        self._expectations = [each for each in self._expectations if each.old is not old]
        self._expectations += [
            expected._replace(name=name),
            expected._replace(name=old.name, entry=None),
        ]

    def finish(self) -> Plan:
        """Refuses unless the result, read in memory, is all that was meant."""
        ordered = sorted(self._pending.values(), key=lambda pending: bool(pending.removed))
        files = [self._change(pending) for pending in ordered]
        changes = ChangeSet(
            tuple(file for file in files if file.old_bytes != file.new_bytes),
            tuple(dict.fromkeys(self.notes)),
        )
        after = foresee(self.workspace, changes)
        verify(self.workspace, after, self._expectations)
        check_writable(changes, planning=True)
        changes = changes._replace(notes=(*changes.notes, *_hiding_notes(self.workspace, after)))
        made_tables = MadeTables(self._made_tables, self._found_empty)
        expectations = tuple(self._expectations)
        return Plan(changes, self.workspace, after, expectations, made_tables, self.new_names)

    def _move_found_empty(self, old: Declaration, name: str | None) -> None:
        entry = (old.file.path, *old.path)
        own = {key for key in self._found_empty if key[: len(entry)] == entry}
        moved = {(*entry[:-1], name, *key[len(entry) :]) for key in own if name}
        self._found_empty = self._found_empty - own | moved

    def _note_name(self, file: DeclarationFile, name: str) -> None:
        client = file.preset.client
        if client.refuses_name(name):
            way = f"rename it, for example to '{free_name(name, self.workspace.servers)}'"
            self.notes.append(f"{client.name} will not start a server named '{name}'; {way}")

    def _open(self, file: DeclarationFile) -> _Pending:
        if file.real_path not in self._pending:
            self._pending[file.real_path] = _Pending(editable(self.workspace, file))
        return self._pending[file.real_path]

    def _claim(self, file: DeclarationFile, path: Keys) -> _Pending | None:
        """None when the entry is already being changed through a link, or another preset."""
        pending = self._open(file)
        if path in pending.touched:
            return None
        pending.touched.add(path)
        return pending

    def _change(self, pending: _Pending) -> FileChange:
        file = pending.file
        switched = (each for lists in pending.switches.values() for each in lists.operations())
        operations = [*self._without_made_table(pending), *switched]
        try:
            after = edit(pending.document, operations)
        except EditError as error:
            place = file.place(error.span)
            raise Refusal(codes.DECLARATION_INVALID(error.reason, error.remedy, place)) from None
        if len(after.source.encode()) > (limit := self.workspace.options.size_limit(file.source)):
            message = f"the file would grow past the limit of {limit:,} bytes"
            remedy = too_large_remedy(file.source)
            raise Refusal(codes.DECLARATION_INVALID(message, remedy, Place(file.path)))
        if file.source.personal and file.source.personal.advice:
            self.notes.append(file.source.personal.advice)
        change = FileChange.of(file, after)
        if pending.is_private:
            change = change._replace(mode=0o600)
        return change._replace(loses_server=bool(pending.removed), operations=tuple(operations))

    def _without_made_table(self, pending: _Pending) -> list[Operation]:
        """Taking out the last server takes out the table too, if it was made for a server.

        One in which the user has written a comment stays.
        """
        made = self._made_tables.get(_table_key(pending.file))
        table = pending.document.root.find(made) if made else None
        if not (made and table and pending.removed) or pending.removed != pending.touched:
            return pending.operations
        leaves = (path for path, node in table.walk(made) if not node.members)
        if not all(
            any(path[:end] in pending.removed for end in range(len(path) + 1)) for path in leaves
        ):
            return pending.operations
        del self._made_tables[_table_key(pending.file)]
        whole: list[Operation] = [Delete(made)]
        commented = loses_comments(pending.document, whole, pending.operations)
        return pending.operations if commented else whole
