"""Plan `sync`: give each client's file the same servers, as far as each can express them."""

from collections.abc import Sequence
from typing import NamedTuple

from mcpglue_cli.declarations import meaning
from mcpglue_cli.declarations.copies import counted
from mcpglue_cli.declarations.declaration import Declaration, DeclarationFile
from mcpglue_cli.declarations.entry import Entry, Part
from mcpglue_cli.declarations.presets import Preset
from mcpglue_cli.declarations.rebasing import rebased
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.codes import editing as codes
from mcpglue_cli.diagnostics.model import Diagnostic, Place, Refusal
from mcpglue_cli.editing.assignments import check_removable
from mcpglue_cli.editing.carrying import Terms, carry, dropped_parts, in_force, left_behind, without
from mcpglue_cli.editing.denials import entry_fields, lost_denials
from mcpglue_cli.editing.parts import TRANSPORT, comparable, parts_of
from mcpglue_cli.editing.plan import MadeTables, Plan, Planner, editable, file_of, no_file


class Sync(NamedTuple):
    # Whose copies are right.
    origin: Preset | None = None
    # Empty for every preset that has a file.
    to: Sequence[Preset] = ()
    prune: bool = False
    terms: Terms = Terms()


class SyncPlan(NamedTuple):
    plan: Plan
    # What is left undone, and why. Everything else goes ahead.
    skipped: list[Diagnostic]


def plan_sync(workspace: Workspace, sync: Sync, made_tables: MadeTables) -> SyncPlan:
    dropped = entry_fields(sync.terms.drop, workspace)
    check_removable(dropped, [c for s in workspace.servers.values() for c in s.copies])
    if sync.origin:
        _check_origin(workspace, sync.origin, prune=sync.prune)
    caveat = "That changes the connection, so it needs `mcpglue migrate`, as a move or with --as."
    sync = sync._replace(terms=sync.terms._replace(if_connection_changes=caveat))
    skipped: list[Diagnostic] = []
    targets = []
    for preset in sync.to or {file.preset.id: file.preset for file in workspace.files}.values():
        try:
            targets.append(file_of(workspace, preset))
        except Refusal as refusal:
            skipped += refusal.diagnostics
    planner = Planner(workspace, made_tables)
    for server in workspace.servers.values():
        skipped += _sync_server(planner, server, targets, sync)
    plan = planner.finish()
    conflicts = filter(None, (server.conflict for server in plan.after.servers.values()))
    return SyncPlan(plan, [*skipped, *conflicts])


def _check_origin(workspace: Workspace, origin: Preset, *, prune: bool) -> None:
    """A source that is absent or unreadable would seem to say that no server should exist."""
    if not origin.files:
        raise no_file(origin, "project")
    files = [editable(workspace, file) for file in workspace.files if file.preset.id == origin.id]
    if not files or (prune and not any(file.tables for file in files)):
        message = "the file has no server table" if files else "the file does not exist"
        remedy = "Give --from the preset whose file is right."
        raise Refusal(codes.DECLARATION_NOT_FOUND(message, remedy, Place(origin.files[0])))


def _sync_server(
    planner: Planner, server: Server, targets: list[DeclarationFile], sync: Sync
) -> list[Diagnostic]:
    right = next((c for c in server.copies if sync.origin and c.preset.id == sync.origin.id), None)
    wanted = {target.preset.id for target in targets}
    present = [copy for copy in server.copies if copy.preset.id in wanted]
    if sync.prune and right is None:
        for copy in present:
            planner.remove(copy)
        return []
    counting = counted(server.copies)
    if right and right.usable and (right.entry.enabled or not counting):
        sources = [right]
    elif server.differences:
        return []  # Reported with the other conflicts.
    elif not (sources := counting or [copy for copy in server.copies if copy.usable][:1]):
        return [server.obstacle] if server.obstacle else []
    # There is no telling whether an invalid copy agrees, or which of its parts to keep.
    refusals = [error for copy in present if copy.entry.enabled for error in copy.errors]
    # A copy that is merged into another is changed only along with that one.
    wrong = {c.preset.id for c in present if right and not c.superseded and _differ(right, c)}
    for copy in present:
        is_read = not copy.file.is_dead and (not copy.superseded or copy.usable)
        if right is sources[0] and copy.entry.enabled and copy.valid and is_read:
            refusals += _settle(planner, right, copy, sync.terms) if copy.preset.id in wrong else []
    holders = {copy.preset.id for copy in server.copies if not copy.file.is_dead}
    linked = {copy.file.real_path for copy in server.copies}
    for target in targets:
        if target.preset.id not in holders and target.real_path not in linked:
            denied = lost_denials(planner.workspace, counting, target, server.name, sync.terms.drop)
            carried = in_force(sources, server.copies, target)
            refusals += denied or _add(planner, *carried, target, sync.terms)
    return refusals


def _differ(first: Declaration, second: Declaration) -> bool:
    return bool(meaning.differing_parts(*meaning.connections_of(first, second)))


def _settle(
    planner: Planner, right: Declaration, wrong: Declaration, terms: Terms
) -> list[Diagnostic]:
    present, wanted = meaning.connections_of(wrong, right)
    differing = meaning.differing_parts(wanted, present)
    if not differing or not right.entry.enabled:
        return []
    # A header is written under the name that the file already has for it.
    spelt = {comparable(part): part for c in (right, wrong) for part in parts_of(c.entry)}
    parts: list[Part] = [spelt.get(part, part) for part in differing]
    parts.sort(key=lambda part: part != TRANSPORT)
    entry = rebased(right.entry, right.file.source, wrong.file.source)
    encoded, refusals = carry([right], entry, wrong.file, terms, wrong, parts)
    if not refusals:
        planner.write(wrong.file, wrong.name, encoded, [*parts, *wanted], wrong)
    return refusals


def _add(
    planner: Planner,
    sources: list[Declaration],
    entry: Entry,
    target: DeclarationFile,
    terms: Terms,
) -> list[Diagnostic]:
    source = sources[0]
    encoded, refusals = carry(sources, entry, target, terms)
    # Only a target that cannot express a field goes without it.
    blocked = {each.part.field for each in encoded.unwritable}
    if dropped := [part for part in dropped_parts(sources, terms) if part.field in blocked]:
        encoded, refusals = carry(sources, without(entry, dropped), target, terms)
    if refusals:
        return refusals if entry.enabled else []  # A server that is off is as good as absent.
    before, after = (meaning.connection(each, target.source) for each in (entry, encoded.entry))
    if changed := meaning.differing_parts(before, after):
        field = changed[0].field
        message = f"without '{field}', the copy in {target.path} would conflict with this one"
        remedy = "Give it another name there, with `mcpglue migrate --copy --as NEW`."
        return [codes.DECLARATION_CONFLICT(message, remedy, source.origin, server=source.name)]
    planner.write(target, source.name, encoded, parts_of(encoded.entry), None)
    planner.notes += left_behind(source, terms, moving=False)[0]
    return []
