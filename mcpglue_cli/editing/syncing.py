"""Plan `sync`: give each client's file the same servers, as far as each can express them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mcpglue_cli.declarations import meaning
from mcpglue_cli.declarations.agreement import (
    as_declarable,
    cannot_say,
    disagreements,
    fullest_first,
)
from mcpglue_cli.declarations.copies import counted
from mcpglue_cli.declarations.declaration import Declaration, DeclarationFile
from mcpglue_cli.declarations.entry import Entry
from mcpglue_cli.declarations.hints import edit_command, free_name
from mcpglue_cli.declarations.kept_clients import is_left_out
from mcpglue_cli.declarations.presets import Preset
from mcpglue_cli.declarations.rebasing import rebased
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.codes import editing as codes
from mcpglue_cli.diagnostics.model import Diagnostic, Place, Refusal
from mcpglue_cli.editing.assignments import check_removable
from mcpglue_cli.editing.carrying import Terms, carry, dropped_parts, in_force, left_behind, without
from mcpglue_cli.editing.denials import entry_fields, lost_denials
from mcpglue_cli.editing.encoding import encode
from mcpglue_cli.editing.exclusions import excluding, missing_exclusions, unenforced_note
from mcpglue_cli.editing.parts import parts_of
from mcpglue_cli.editing.plan import MadeTables, Plan, Planner, editable, no_file
from mcpglue_cli.editing.settling import conflict_of, settlement
from mcpglue_cli.editing.targets import target_files


class Sync(NamedTuple):
    """What `sync` was asked to do."""

    # Whose copies are right.
    origin: Preset | None = None
    # Empty for those that the team file names, or else every preset that has a file.
    to: Sequence[Preset] = ()
    prune: bool = False
    terms: Terms = Terms()


class SyncPlan(NamedTuple):
    """As much of a sync as can be done."""

    plan: Plan
    # What is left undone, and why. Everything else goes ahead.
    skipped: list[Diagnostic]


def plan_sync(workspace: Workspace, sync: Sync, made_tables: MadeTables) -> SyncPlan:
    """Plan adding, settling and pruning copies. One that cannot be written stops no other."""
    dropped = entry_fields(sync.terms.drop, workspace)
    check_removable(dropped, [c for s in workspace.servers.values() for c in s.copies])
    if sync.origin:
        _check_origin(workspace, sync.origin, prune=sync.prune)
    caveat = (
        "The copies would then differ, so do that with `mcpglue migrate`: "
        "move the server, or copy it under another name with --as."
    )
    sync = sync._replace(terms=sync.terms._replace(if_connection_changes=caveat, is_sync=True))
    targets, skipped = target_files(workspace, sync.to)
    planner = Planner(workspace, made_tables)
    for server in workspace.servers.values():
        skipped += _sync_server(planner, server, targets, sync)
        _exclude_tools(planner, server, targets)
    plan = planner.finish()
    plan = plan.with_notes(_unenforced(plan.after))
    conflicts = filter(
        None, (conflict_of(each, plan.after) for each in plan.after.servers.values())
    )
    return SyncPlan(plan, [*skipped, *conflicts])


def _check_origin(workspace: Workspace, origin: Preset, *, prune: bool) -> None:
    """A source that is absent or unreadable would seem to say that no server should exist."""
    if not origin.files:
        raise no_file(origin, "project")
    files = [editable(workspace, file) for file in workspace.files if file.preset.id == origin.id]
    if not files or (prune and not any(file.tables for file in files)):
        message = "the file has no server table" if files else "the file does not exist"
        remedy = "Give --from the client whose file is right."
        raise Refusal(codes.DECLARATION_NOT_FOUND(message, remedy, Place(origin.files[0])))


def _sync_server(
    planner: Planner, server: Server, targets: list[DeclarationFile], sync: Sync
) -> list[Diagnostic]:
    right = next((c for c in server.copies if sync.origin and c.preset.id == sync.origin.id), None)
    wanted = {target.preset.id for target in targets}
    present = [copy for copy in server.copies if copy.preset.id in wanted]
    workspace = planner.workspace
    is_absent_on_purpose = sync.origin and is_left_out(workspace, server.name, sync.origin)
    if sync.prune and right is None and not is_absent_on_purpose:
        for copy in present:
            planner.remove(copy)
        return []
    counting = fullest_first(counted(server.copies))
    if right and right.usable and (right.entry.enabled or not counting):
        sources = [right]
    elif server.differences:
        return []  # Reported with the other conflicts.
    elif not (sources := counting or [copy for copy in server.copies if copy.usable][:1]):
        return [server.obstacle] if server.obstacle else []
    # There is no telling whether an invalid copy agrees, or which of its parts to keep.
    refusals = [error for copy in present if copy.entry.enabled for error in copy.errors]
    # A copy that is merged into another is changed only along with that one.
    wrong = {c.preset.id for c in present if right and not c.superseded and disagreements(right, c)}
    for copy in present:
        is_read = not copy.file.is_dead and (not copy.superseded or copy.usable)
        if right is sources[0] and copy.entry.enabled and copy.valid and is_read:
            refusals += _settle(planner, right, copy, sync.terms) if copy.preset.id in wrong else []
    holders = {copy.preset.id for copy in server.copies if not copy.file.is_dead}
    linked = {copy.file.real_path for copy in server.copies}
    for target in targets:
        if is_left_out(workspace, server.name, target.preset):
            continue
        if target.preset.id not in holders and target.real_path not in linked:
            denied = lost_denials(workspace, counting, target, server.name, sync.terms.drop)
            carried = in_force(sources, server.copies, target)
            found = denied or _add(planner, *carried, target, sync.terms)
            # By this, one cause that holds up several files can be shown once.
            refusals += (e._replace(related=(*e.related, Place(target.path))) for e in found)
    return refusals


def _exclude_tools(planner: Planner, server: Server, targets: list[DeclarationFile]) -> None:
    """Write the team's exclusions to the copies that nothing else has been planned for."""
    excluded = planner.workspace.team.server(server.name).exclude_tools
    wanted = {target.preset.id for target in targets}
    for copy in server.copies:
        is_own = copy.preset.id in wanted and not (copy.file.is_dead or copy.superseded)
        if is_own and copy.usable:
            entry, parts = missing_exclusions(copy, copy.entry, excluded)
            if parts and not planner.has_claimed(copy):
                entry = rebased(entry, copy.file.source, copy.file.source)
                encoded = encode(entry, parts, copy.preset, copy)
                planner.write(copy.file, copy.name, encoded, parts, copy)


def _unenforced(workspace: Workspace) -> Iterator[str]:
    for name, server in workspace.servers.items():
        excluded = workspace.team.server(name).exclude_tools
        if unable := [
            copy.preset
            for copy in (counted(server.copies) if excluded else ())
            if not excluding(copy.entry, excluded, copy.preset).is_enforced
        ]:
            yield unenforced_note(name, unable)


def _settle(
    planner: Planner, right: Declaration, wrong: Declaration, terms: Terms
) -> list[Diagnostic]:
    excluded = planner.workspace.team.server(wrong.name).exclude_tools
    if not (settled := settlement(right, wrong, terms, excluded)):
        return []
    if not settled.refusals:
        planner.write(wrong.file, wrong.name, settled.encoded, settled.parts, wrong)
    return settled.refusals


def _add(
    planner: Planner,
    sources: list[Declaration],
    entry: Entry,
    target: DeclarationFile,
    terms: Terms,
) -> list[Diagnostic]:
    source = sources[0]
    excluded = planner.workspace.team.server(source.name).exclude_tools
    entry = excluding(entry, excluded, target.new_form).entry
    encoded, refusals = carry(sources, entry, target, terms)
    # Only a target that cannot express a field goes without it.
    blocked = {each.part.field for each in encoded.unwritable}
    if dropped := [part for part in dropped_parts(sources, terms) if part.field in blocked]:
        encoded, refusals = carry(sources, without(entry, dropped), target, terms)
    if refusals:
        return refusals if entry.enabled else []  # A server that is off is as good as absent.
    client = target.preset.client
    before = meaning.connection(as_declarable(entry, client), target.source)
    after = meaning.connection(encoded.entry, target.source)
    differing = meaning.differing_parts(before, after)
    if changed := [part for part in differing if not cannot_say(client, part, before.get(part))]:
        field = changed[0].field
        message = f"without '{field}', the copy in {target.path} would conflict with this one"
        remedy = "Give it another name there, with `mcpglue migrate --copy --as NEW`."
        return [codes.DECLARATION_CONFLICT(message, remedy, source.origin, server=source.name)]
    if client.refuses_name(source.name):
        name = free_name(source.name, planner.workspace.servers)
        message = f"{client.name} would not start a server of this name from {target.path}"
        remedy = f"Rename it first: {edit_command(source, '--rename', name)}"
        refusal = codes.DECLARATION_UNSUPPORTED(message, remedy, source.origin, server=source.name)
        return [refusal] if entry.enabled else []
    planner.write(target, source.name, encoded, parts_of(encoded.entry), None)
    planner.notes += left_behind(source, terms, moving=False)[0]
    return []
