"""Plan `edit`: change, create, remove or rename one server."""

import shlex
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from mcpglue_cli.declarations.agreement import disagreements
from mcpglue_cli.declarations.declaration import Declaration, DeclarationFile
from mcpglue_cli.declarations.entry import TRANSPORT, Entry, Part
from mcpglue_cli.declarations.fields import dotted
from mcpglue_cli.declarations.presets import Preset
from mcpglue_cli.declarations.rebasing import rebased
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.codes import editing as codes
from mcpglue_cli.diagnostics.model import Diagnostic, Place, Refusal
from mcpglue_cli.documents.tree import EditError
from mcpglue_cli.editing.assignments import Assignment, BadField, check_removable, removal
from mcpglue_cli.editing.changes import ChangeSet, FileChange
from mcpglue_cli.editing.credentials import inline_credentials
from mcpglue_cli.editing.denials import denials
from mcpglue_cli.editing.encoding import encode
from mcpglue_cli.editing.entry_data import remove_path
from mcpglue_cli.editing.parts import (
    ABSENT,
    ENABLED,
    LOCAL_PARTS,
    REMOTE_PARTS,
    field_name,
    in_removal_order,
    parts_of,
    value_of,
    with_part,
)
from mcpglue_cli.editing.plan import MadeTables, Plan, Planner, file_of
from mcpglue_cli.editing.verification import foresee, new_conflicts


class EntryChange(NamedTuple):
    """What is to be done to an entry, in this order."""

    unset: Sequence[str] = ()
    assignments: Sequence[Assignment] = ()
    rename: str | None = None


class Retyping(NamedTuple):
    """An entry's text as it was shown, and the bytes that a person saved in its place."""

    shown: str
    saved: bytes


def copies_to_edit(
    server: Server, preset: Preset | None, option: str = "--preset"
) -> list[Declaration]:
    """The preset's copies, or without one all copies provided that they agree."""
    listed = " or ".join(f"{option} {c.preset.shown_id} ({c.file.path})" for c in server.copies)
    if preset:
        if copies := [copy for copy in server.copies if copy.preset.id == preset.id]:
            return copies
        in_project = preset.files and not server.source.file.source.personal
        where = f"in {preset.files[0]}" if in_project else f"for {preset.client.name}"
        message = f"'{server.name}' is not declared {where}"
        raise Refusal(codes.DECLARATION_NOT_FOUND(message, f"Use {listed}.", server=server.name))
    if copies_differ(server):
        message = f"the copies of '{server.name}' differ"
        raise Refusal(codes.DECLARATION_AMBIGUOUS(message, f"Choose {listed}.", server=server.name))
    return list(server.copies)


def copies_differ(server: Server) -> bool:
    """Whether its copies, disabled ones too, cannot be edited as one."""
    peers = (copy for copy in server.copies if copy.entry.transport and not copy.superseded)
    return bool(disagreements(*peers))


def check_versions(files: Sequence[DeclarationFile], versions: Sequence[str]) -> None:
    """Each version that is given must be the present one of a file that is to be edited."""
    if set(versions) - {file.version for file in files}:
        paths = ", ".join(file.path for file in files)
        message = f"{paths} is no longer at the version given to --if-version"
        remedy = "Read it again with `mcpglue scan --json`, and decide afresh."
        raise Refusal(codes.DECLARATION_STALE(message, remedy, Place(files[0].path)))


def plan_change(
    workspace: Workspace, copies: list[Declaration], change: EntryChange, made_tables: MadeTables
) -> Plan:
    """Plan a change to these copies of one server. Refuses what a client cannot hold."""
    planner = Planner(workspace, made_tables)
    name = copies[0].name
    check_removable(change.unset, copies)
    # A stub that only switches the server off has no connection to change.
    full = [copy for copy in copies if copy.entry.transport] or copies
    full = [copy for copy in full if not copy.file.is_dead] or full
    # A switch in a merged stub overrides the others, so it must turn with them.
    stubs = [copy for copy in copies if copy.superseded and not copy.entry.transport]
    switch = EntryChange(assignments=[each for each in change.assignments if each[0] == ENABLED])
    for stub in stubs if switch.assignments else ():
        _write(planner, stub.file, name, switch, stub)
    edited = full if change.unset or change.assignments else []
    diagnostics = [
        diagnostic
        for copy in edited
        for diagnostic in _write(planner, copy.file, name, change, copy)
    ]
    if diagnostics:
        raise Refusal(*diagnostics)
    if change.rename is not None and change.rename != name:
        require_free(workspace, change.rename, None)
        for copy in copies:
            planner.rename(copy, change.rename)
            planner.notes += [
                f"'{dotted(rule.path)}' in {file.path} denies tools by the old name; change it too"
                for file, rule in denials(workspace, copy)
                if len(rule.path) > 1 and rule.path[1] != "*"
            ]
    plan = planner.finish()
    return plan.with_notes(_consequences(plan, change.rename or name, change))


def main_copy(copies: Sequence[Declaration]) -> Declaration:
    """The copy to show to a person: one that says how to connect, if any does."""
    return next((c for c in copies if c.entry.transport and not c.file.is_dead), copies[0])


def text_of(copy: Declaration) -> str:
    """An entry's text as its file has it."""
    from mcpglue_cli.documents.raw_text import raw_text

    assert copy.file.document
    return raw_text(copy.file.document, copy.path)


def plan_retyping(
    workspace: Workspace, copies: list[Declaration], retyping: Retyping, made_tables: MadeTables
) -> Plan:
    """Put the text in the main copy's place, and make the others connect as it then does."""
    old = main_copy(copies)
    new = _retyped(workspace, old, retyping)
    parts = dict.fromkeys((*parts_of(new.entry), *parts_of(old.entry)))
    changed = [part for part in parts if value_of(new.entry, part) != value_of(old.entry, part)]
    planner = Planner(workspace, made_tables)
    planner.retype(old, new, changed)
    planner.notes += _credential_notes(new.entry, changed)
    shared = [part for part in changed if part.field in ("transport", *LOCAL_PARTS, *REMOTE_PARTS)]
    diagnostics = []
    for copy in copies if shared and new.usable else ():
        if copy is not old and copy.entry.transport and not copy.file.is_dead:
            entry = rebased(new.entry, old.file.source, copy.file.source)
            change = EntryChange((), [Assignment(part, value_of(entry, part)) for part in shared])
            diagnostics += _write(planner, copy.file, copy.name, change, copy)
    if diagnostics:
        raise Refusal(*diagnostics)
    plan = planner.finish()
    return plan.with_notes(_consequences(plan, old.name, EntryChange()))


def _retyped(workspace: Workspace, old: Declaration, retyping: Retyping) -> Declaration:
    from mcpglue_cli.documents.raw_text import with_raw_text

    def refuse(message: str, remedy: str) -> Refusal:
        return Refusal(codes.DECLARATION_INVALID(message, remedy, Place(old.file.path)))

    if text_of(old) != retyping.shown:
        message, remedy = "the entry has changed since it was opened", "Compare, and try again."
        raise Refusal(codes.DECLARATION_STALE(message, remedy, old.origin))
    assert old.file.document
    try:
        document = with_raw_text(old.file.document, old.path, retyping.saved.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise refuse("your text is not UTF-8", "Save it as UTF-8.") from None
    except EditError as error:
        raise refuse(error.reason, error.remedy) from None
    server = foresee(workspace, ChangeSet((FileChange.of(old.file, document),))).get(old.name)
    for copy in server.copies if server else ():
        if (copy.file.source, copy.path) == (old.file.source, old.path):
            return copy
    raise refuse("your text would not be read as a server", "Keep it a table of fields.")


def plan_creation(
    workspace: Workspace,
    presets: Sequence[Preset],
    name: str,
    change: EntryChange,
    made_tables: MadeTables,
) -> Plan:
    """Plan a new entry in each preset's file. Refuses a taken name, or a conflict."""
    planner = Planner(workspace, made_tables)
    diagnostics = []
    for preset in presets:
        file = file_of(workspace, preset)
        require_free(workspace, name, preset)
        diagnostics += _write(planner, file, name, change, None)
    if diagnostics:
        raise Refusal(*diagnostics)
    plan = planner.finish()
    if new_conflicts(workspace, plan.after):
        other = (workspace.get(name) or plan.after.servers[name]).source
        message = f"'{name}' is declared differently here, and the copies would conflict"
        target = presets[0].id
        copying = shlex.join(["mcpglue", "migrate", "--server", name, "--copy", "--to", target])
        if workspace.is_personal:
            copying += f" --from-scope {file.source.scope} --to-scope {file.source.scope}"
        remedy = f"Choose another name, or copy that one: {copying}"
        raise Refusal(codes.DECLARATION_CONFLICT(message, remedy, other.origin, server=name))
    return plan


def plan_removal(workspace: Workspace, copies: list[Declaration], made_tables: MadeTables) -> Plan:
    """Plan taking these copies out of their files."""
    planner = Planner(workspace, made_tables)
    for copy in copies:
        planner.remove(copy)
    return planner.finish()


def require_free(workspace: Workspace, name: str, preset: Preset | None) -> None:
    """Refuse a name that is empty, or that the preset's file has. With None, that any has."""
    if not name.strip():
        raise BadField("a server's name cannot be empty")
    for copy in workspace.copies_of(name):
        if preset is None or copy.preset.id == preset.id:
            remedy = "Choose another name, or edit that server."
            raise Refusal(
                codes.DECLARATION_EXISTS(f"'{name}' exists", remedy, copy.origin, server=name)
            )


def _write(
    planner: Planner, file: DeclarationFile, name: str, change: EntryChange, old: Declaration | None
) -> list[Diagnostic]:
    place = old.origin if old else Place(file.path)
    removals = [found for field in change.unset if old and (found := removal(field, old))]
    unset = in_removal_order(part for each in removals for part in each.parts)
    wanted = [*(Assignment(part, ABSENT) for part in unset), *change.assignments]
    entry, parts = _assigned(old.entry if old else Entry(), wanted, place, name)
    entry = rebased(entry, file.source, file.source)
    if old is None:
        parts = parts_of(entry)
    removed_args = [int(key) for field, key in unset if field == "args" and key]
    encoded = encode(entry, parts, file.new_form, old, removed_args)
    for path in (path for each in removals for path in each.extras):
        remove_path(encoded.data, path)
    others = old is not None and len(planner.workspace.servers[name].copies) > 1
    if not encoded.unwritable:
        planner.write(file, name, encoded, [*parts, *unset], old)
        planner.notes += _credential_notes(entry, parts)
    return [
        codes.DECLARATION_UNSUPPORTED(
            f"cannot write '{field_name(part)}': {reason}",
            _remedy(part, file.preset, other_copies=others),
            place,
            server=name,
        )
        for part, reason, _ in encoded.unwritable
    ]


def _credential_notes(entry: Entry, parts: list[Part]) -> list[str]:
    return [
        f"'{field_name(part)}' looks like a credential, in plain text; prefer '${{VARIABLE}}'"
        for part in inline_credentials(entry, parts)
    ]


def _remedy(part: Part, preset: Preset, *, other_copies: bool) -> str:
    instead = "Leave it out"
    if part == ENABLED:
        instead = "Remove the entry with --remove"
        if preset.client.switch_off:
            instead = f"In {preset.client.name}, {preset.client.switch_off}"
    if other_copies:
        return f"{instead}. To change only another copy, name it with --preset."
    return f"{instead}, or declare the server in another client's file."


def _assigned(
    entry: Entry, wanted: list[Assignment], place: Place, name: str
) -> tuple[Entry, list[Part]]:
    """The entry with its new values, and the parts to write, the transport first."""

    def refuse(message: str, remedy: str) -> Refusal:
        return Refusal(codes.DECLARATION_INVALID(message, remedy, place, server=name))

    given = {part.field: value for part, value in wanted if value is not ABSENT}
    implied = "stdio" if "command" in given else "http" if "url" in given else None
    transport: Any = given.get("transport") or entry.transport or implied
    foreign = REMOTE_PARTS if transport == "stdio" else LOCAL_PARTS if transport else ()
    parts: list[Part] = []
    if "transport" in given or transport != entry.transport:
        parts.append(TRANSPORT)
        for field in foreign:
            entry = with_part(entry, Part(field), ABSENT)
    for part, value in wanted:
        if part.field in foreign and value is not ABSENT:
            other = "http" if transport == "stdio" else "stdio"
            message = f"'{field_name(part)}' has no effect on a {transport} server"
            raise refuse(message, f"Leave it out, or switch with --transport {other}.")
        if part.field == "args" and part.key:
            if int(part.key) > len(entry.args) - (value is ABSENT):
                message = f"there is no args.{part.key}: the entry has {len(entry.args)} arguments"
                raise refuse(message, "They are numbered from 0, and the next number appends.")
            parts += [] if value is ABSENT else [part]
        else:
            parts.append(part)
        entry = with_part(entry, part, value)
    entry = entry._replace(transport=transport)
    return entry, list(dict.fromkeys(parts))


def _consequences(plan: Plan, name: str, change: EntryChange) -> Iterator[str]:
    server = plan.after.servers[name]
    if name in new_conflicts(plan.before, plan.after):
        fields = ", ".join(difference.field for difference in server.differences)
        settling = "" if plan.after.is_personal else ". See how to settle that: mcpglue validate"
        yield f"the copies of '{name}' now differ in {fields}{settling}"
    still_on = [copy.file.path for copy in server.copies if copy.entry.enabled]
    if Assignment(ENABLED, False) in change.assignments and still_on:
        yield f"'{name}' is still enabled by {', '.join(still_on)}"
    if server.state == "invalid" and server.obstacle and not server.held_back:
        yield f"'{name}' is still invalid: {server.obstacle.message}"
