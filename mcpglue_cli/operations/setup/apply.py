"""Write the gateway's entry and switch the direct copies off. A second run updates both."""

from collections.abc import Callable

from mcpglue_cli.client_view.overlaps import gateway_directory
from mcpglue_cli.client_view.search import read_stack
from mcpglue_cli.client_view.view import ClientView, view_of
from mcpglue_cli.declarations.entry import Entry, Part
from mcpglue_cli.declarations.hints import edit_command, free_name
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.declarations.setup_rules import setup_rules_of
from mcpglue_cli.declarations.workspace import ADD_ONE
from mcpglue_cli.diagnostics.codes.editing import DECLARATION_EXISTS, DECLARATION_UNSUPPORTED
from mcpglue_cli.diagnostics.codes.reading import SERVER_NOT_FOUND
from mcpglue_cli.diagnostics.model import Place, Refusal
from mcpglue_cli.documents.edit import Set, new_document
from mcpglue_cli.editing.changes import ChangeSet
from mcpglue_cli.editing.encoding import encode
from mcpglue_cli.editing.parts import ABSENT, field_name, parts_of, value_of, with_part
from mcpglue_cli.editing.plan import Plan, Planner
from mcpglue_cli.operations.discovery import is_workspace
from mcpglue_cli.operations.setup.entry import gateway_entry
from mcpglue_cli.operations.setup.notes import can_serve, setup_notes
from mcpglue_cli.operations.setup.record import SetupRecord, save_record, shared_settings
from mcpglue_cli.operations.setup.target import SetupTarget, open_target
from mcpglue_cli.policy.snapshot import Snapshot

NAME = "mcpglue"
# A second run replaces these. Whatever else the entry has may be the user's.
_REPLACED = (Part("command"), Part("args"))

_NOTHING_HERE = f"Name the project with -C. {ADD_ONE}"


def set_up(
    snapshot: Snapshot,
    client: str,
    preview: Callable[[ChangeSet], None],
    *,
    search: bool,
    dry_run: bool,
) -> ChangeSet:
    """Plan it, and unless this is a dry run, call `preview` and write it."""
    _require_workspace(snapshot)
    with open_target(snapshot, client, dry_run=dry_run) as target:
        view = view_of(read_stack(target.preset, snapshot.root, snapshot.workspace.options))
        _require_no_other(target, view)
        name = target.entry.name if target.entry else _free_name(target, view)
        record = (target.record or SetupRecord(name))._replace(name=name)
        planner = Planner(target.work.workspace)
        entry = gateway_entry(snapshot, target.root, target.preset, search=search)
        record = record._replace(settings=_add_settings(planner, target, record))
        _write_entry(planner, target, name, entry)
        record = record._replace(switched_off=_switch(planner, target, view, record))
        plan = planner.finish()
        changes = bool(plan.changes.files)
        plan = plan.with_notes(
            setup_notes(snapshot, view, name, record.switched_off, changes=changes)
        )
        if dry_run or not changes:
            return target.save(plan).changes
        preview(plan.changes)
        # First, so that no change is ever without the means to undo it.
        save_record(target.record_path, _recorded(record, target, plan))
        try:
            written = target.save(plan)
        except Refusal:
            save_record(target.record_path, target.record)
            raise
        if written.changes.files != plan.changes.files:  # The client saved the file meanwhile.
            save_record(target.record_path, _recorded(record, target, written))
        return written.changes


def _require_workspace(snapshot: Snapshot) -> None:
    if not is_workspace(snapshot.root, snapshot.workspace.options):
        raise Refusal(SERVER_NOT_FOUND(f"{snapshot.root} declares no server", _NOTHING_HERE))


def _require_no_other(target: SetupTarget, view: ClientView) -> None:
    for server in view.servers.values():
        written = server.winner.written
        is_own = target.entry is not None and target.entry.name == server.name
        is_personal = written.file.source.scope in ("local", "user") and server.loads != "no"
        if is_personal and not is_own and gateway_directory(server) == target.snapshot.root:
            message = (
                "this entry already runs the workspace's gateway, and `setup` did not write it"
            )
            remedy = f"Keep it, or remove it and try again: {edit_command(written, '--remove')}"
            raise Refusal(DECLARATION_EXISTS(message, remedy, written.origin, server=server.name))


def _free_name(target: SetupTarget, view: ClientView) -> str:
    taken = {*view.servers, *target.snapshot.workspace.servers}
    return free_name(NAME, taken) if NAME in taken else NAME


def _write_entry(planner: Planner, target: SetupTarget, name: str, wanted: Entry) -> None:
    old, entry, parts = target.entry, wanted, parts_of(wanted)
    if old:
        parts = [each for each in parts if each in _REPLACED or value_of(old.entry, each) is ABSENT]
        entry = old.entry
        for part in parts:
            entry = with_part(entry, part, value_of(wanted, part))
    encoded = encode(entry, parts, target.file.new_form, old)
    for part, reason, _ in encoded.unwritable:
        message = f"cannot write the gateway's '{field_name(part)}': {reason}"
        raise Refusal(DECLARATION_UNSUPPORTED(message, "Add it by hand.", Place(target.file.path)))
    planner.write(target.file, name, encoded, parts, old)


def _add_settings(planner: Planner, target: SetupTarget, record: SetupRecord) -> tuple[str, ...]:
    """Gives the keys that are there for the gateway's sake. One that the user has set stays."""
    ours = {*record.settings, *shared_settings(target.record_path, target.preset.id)}
    for key, value in setup_rules_of(target.preset).settings.items():
        if not (target.file.document and target.file.document.root.find((key,))):
            planner.change_setting(target.file, Set((key,), value))
            planner.notes.append(f"the gateway needs {key}, which holds in every project")
            ours.add(key)
    return tuple(sorted(ours))


def _switch(
    planner: Planner, target: SetupTarget, view: ClientView, record: SetupRecord
) -> tuple[str, ...]:
    """Switch off what the gateway takes over, and on what it no longer does. Gives the former."""
    if setup_rules_of(target.preset).scope != "local" or not target.file.preset.excluded_path:
        return ()

    def is_replaced(server: Server) -> bool:
        direct = view.servers.get(server.name)
        # The switch goes by name, so it would also stop a personal entry that wins.
        if direct is None or not direct.winner.layer.folder or not can_serve(server):
            return False
        return direct.loads != "no" or server.name in record.switched_off

    names = tuple(name for name, s in target.snapshot.workspace.servers.items() if is_replaced(s))
    for name in (*names, *record.switched_off):
        planner.switch(target.file, name, on=name not in names)
    return names


def _recorded(record: SetupRecord, target: SetupTarget, plan: Plan) -> SetupRecord:
    (change,) = plan.changes.files
    blank, table = new_document(change.after.format), target.file.new_table
    root = (change.before or blank).root
    made = (table[:end] for end in range(1, len(table) + 1) if not root.find(table[:end]))
    return record._replace(made=tuple(dict.fromkeys((*record.made, *made)))).after(change, blank)
