"""Take out what `setup` added: to the byte, or else from whatever the client has written since."""

from collections.abc import Callable
from contextlib import suppress

from mcpglue_cli.declarations.setup_rules import setup_rules_of
from mcpglue_cli.documents.edit import Delete, edit, new_document
from mcpglue_cli.documents.tree import Document
from mcpglue_cli.editing.changes import ChangeSet, FileChange
from mcpglue_cli.editing.commit import clients_locked
from mcpglue_cli.editing.plan import Planner
from mcpglue_cli.editing.verification import foresee
from mcpglue_cli.operations.setup.record import SetupRecord, save_record, shared_settings
from mcpglue_cli.operations.setup.target import SetupTarget, open_target
from mcpglue_cli.policy.snapshot import Snapshot


def undo_setup(
    snapshot: Snapshot, client: str, preview: Callable[[ChangeSet], None], *, dry_run: bool
) -> ChangeSet:
    """Plan it, and unless this is a dry run, call `preview` and write it."""
    with open_target(snapshot, client, dry_run=dry_run) as target:
        if (record := target.record) is None:
            name = target.preset.client.name
            return ChangeSet((), (f"there is no record of a set-up of {name} for {target.root}",))
        planner = Planner(target.work.workspace)
        if target.entry:
            planner.remove(target.entry)
        for name in record.switched_off if target.file.document else ():
            planner.switch(target.file, name, on=True)
        _remove_settings(planner, target, record)
        plan = planner.finish()
        files = tuple(_as_before(change, record) for change in plan.changes.files)
        changes = plan.changes._replace(files=files)
        plan = plan._replace(changes=changes, after=foresee(plan.before, changes))
        if dry_run:
            return target.save(plan).changes
        preview(changes)
        changes = target.save(plan).changes
        if record.made_file:
            _remove_if_blank(changes)
        save_record(target.record_path, None)
        return changes


def _remove_settings(planner: Planner, target: SetupTarget, record: SetupRecord) -> None:
    """Not one that another workspace's gateway needs, or that the user has changed since."""
    shared = shared_settings(target.record_path, target.preset.id)
    for key, value in setup_rules_of(target.preset).settings.items():
        node = target.file.document and target.file.document.root.find((key,))
        if key in record.settings and key not in shared and node and node.value == value:
            planner.change_setting(target.file, Delete((key,)))


def _as_before(change: FileChange, record: SetupRecord) -> FileChange:
    """Also without the tables that `setup` made, unless something else is in them now."""
    after, operations = change.after, change.operations
    for path in sorted(record.made, key=len, reverse=True):
        if (node := after.root.find(path)) and node.data() == {}:
            after, operations = edit(after, [Delete(path)]), (*operations, Delete(path))
    restored = change.before and record.restored(change.before)
    after = restored or after
    is_deleted = record.made_file and after.source.encode() == _blank(after)
    return change._replace(after=after, operations=operations, is_deleted=is_deleted)


def _blank(document: Document) -> bytes:
    return new_document(document.format).source.encode()


def _remove_if_blank(changes: ChangeSet) -> None:
    with clients_locked(changes), suppress(OSError):  # A blank file does no harm.
        for change in changes.files:
            if change.real_path.read_bytes() == _blank(change.after):
                change.real_path.unlink()
