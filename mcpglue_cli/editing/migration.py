"""Plan `migrate`: move or copy servers to another client's file, all of them or none."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mcpglue_cli.declarations.agreement import fullest_first
from mcpglue_cli.declarations.copies import counted
from mcpglue_cli.declarations.declaration import Declaration, DeclarationFile
from mcpglue_cli.declarations.entry import Entry
from mcpglue_cli.declarations.hiding import hidden_files
from mcpglue_cli.declarations.kept_clients import is_left_out
from mcpglue_cli.declarations.presets import Preset
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.declarations.sources import Scope
from mcpglue_cli.declarations.superseding import merged_into
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.codes import editing as codes
from mcpglue_cli.diagnostics.codes.layout import HIDDEN_FILE
from mcpglue_cli.diagnostics.model import Diagnostic, Place, Refusal
from mcpglue_cli.editing.anchoring import anchor, leaves_directory
from mcpglue_cli.editing.assignments import check_removable
from mcpglue_cli.editing.carrying import Terms, carry, dropped_parts, in_force, left_behind, without
from mcpglue_cli.editing.carrying_notes import lost_filters
from mcpglue_cli.editing.denials import entry_fields, lost_denials
from mcpglue_cli.editing.edits import copies_to_edit
from mcpglue_cli.editing.exclusions import excluding, unenforced_note
from mcpglue_cli.editing.parts import ENABLED, parts_of
from mcpglue_cli.editing.plan import MadeTables, Plan, Planner, editable, file_of
from mcpglue_cli.editing.verification import new_conflicts


class Migration(NamedTuple):
    """What `migrate` was asked to do."""

    to: Preset
    origin: Preset | None = None
    copy: bool = False
    new_name: str | None = None
    overwrite: bool = False
    terms: Terms = Terms()
    from_scope: Scope = "project"
    to_scope: Scope = "project"

    @property
    def changes_scope(self) -> bool:
        """Whether it goes between scopes. Their entries are never copies of each other."""
        return self.from_scope != self.to_scope


def servers_to_migrate(workspace: Workspace, migration: Migration) -> list[Server]:
    """For `--all`. A copy passes over the servers that the target already has."""
    arrivals = workspace.within(migration.to_scope)
    workspace = workspace.within(migration.from_scope)
    for file in workspace.files:
        if migration.origin is None or file.preset.id == migration.origin.id:
            editable(workspace, file)
    if migration.origin and migration.origin.id == migration.to.id:
        servers = workspace.servers.values()
        if stranded := [server for server in servers if _dead_copies(server, migration.to)]:
            return stranded
    chosen = []
    for server in workspace.servers.values():
        ids = {copy.preset.id for copy in server.copies}
        live = {copy.preset.id for copy in server.copies if not copy.file.is_dead}
        there = migration.to.id in live and not server.differences and not migration.overwrite
        offered = migration.origin.id in ids if migration.origin else ids != {migration.to.id}
        if migration.changes_scope:
            there = bool(arrivals.read_by(migration.to, server.name)) and not migration.overwrite
            offered = offered or migration.origin is None
        if offered and not (there and migration.copy):
            chosen.append(server)
    return chosen


def plan_migration(
    workspace: Workspace, servers: Sequence[Server], migration: Migration, made_tables: MadeTables
) -> Plan:
    """Plan it for all these servers, or refuse with everything that stands in the way."""
    arrivals = workspace.within(migration.to_scope)
    target = file_of(arrivals, migration.to)
    dropped = entry_fields(migration.terms.drop, workspace)
    check_removable(dropped, [copy for server in servers for copy in server.copies])
    planner = Planner(workspace, made_tables)
    refusals: list[Diagnostic] = []
    for server in servers:
        try:
            old = arrivals.read_by(migration.to, migration.new_name or server.name)
            refusals += _migrate(planner, server, old.file if old else target, old, migration)
        except Refusal as refusal:
            refusals += refusal.diagnostics
    if refusals:
        raise Refusal(*refusals)
    plan = planner.finish()
    after = plan.after.within(migration.to_scope)
    # Personal files need not agree: each client reads only its own.
    if not after.is_personal and (conflicts := new_conflicts(arrivals, after)):
        raise Refusal(*(_conflict(after.servers[name], target) for name in conflicts))
    if hidden := list(_hidden(after, {migration.new_name or s.name for s in servers}, target)):
        raise Refusal(*hidden)
    return plan


def _hidden(after: Workspace, names: set[str], target: DeclarationFile) -> Iterator[Diagnostic]:
    """Servers that the target's client would never see. Emptying the other file is allowed."""
    for hidden in hidden_files(after):
        holders = ((s.name, c.file.source) for s in after.servers.values() for c in s.copies)
        read = {name for name, source in holders if source == hidden.by.source}
        for copy in hidden.lost if read and hidden.file.source == target.source else ():
            if copy.name in names - read:
                reader = target.preset.client.name
                remedy = f"Use --to {hidden.by.preset.shown_id}: {reader} reads that."
                place = Place(target.path)
                yield HIDDEN_FILE(hidden.reason, remedy, place, server=copy.name, severity="error")


def _dead_copies(server: Server, preset: Preset) -> list[Declaration]:
    """Those in a file that no client reads. They can be moved within their own preset."""
    return [copy for copy in server.copies if copy.file.is_dead and copy.preset.id == preset.id]


def _sources(server: Server, migration: Migration) -> list[Declaration]:
    """The copy that is carried, and then the copies whose timeouts go with it."""
    if migration.origin:
        if migration.origin.id == migration.to.id and (dead := _dead_copies(server, migration.to)):
            return dead[:1]
        return copies_to_edit(server, migration.origin, "--from")[:1]
    elsewhere = [
        copy
        for copy in server.copies
        if migration.changes_scope or copy.preset.id != migration.to.id
    ]
    if not migration.copy and len(server.copies) > 1:
        listed = " or ".join(f"--from {copy.preset.shown_id}" for copy in elsewhere)
        message = f"'{server.name}' has {len(server.copies)} copies, and only one is moved"
        raise Refusal(codes.DECLARATION_AMBIGUOUS(message, f"Choose {listed}.", server=server.name))
    offered = elsewhere or list(server.copies)
    return copies_to_edit(
        server._replace(copies=tuple(fullest_first(counted(offered)) or offered)), None, "--from"
    )


def _migrate(
    planner: Planner,
    server: Server,
    target: DeclarationFile,
    old: Declaration | None,
    migration: Migration,
) -> list[Diagnostic]:
    copies = _sources(server, migration)
    source, terms = copies[0], migration.terms
    name = migration.new_name or server.name
    _check_source(source, target, name)
    # The target's own copy is about to be replaced, so its filter is not kept.
    others = [copy for copy in server.copies if copy is not old]
    copies, entry = in_force(copies, others, target)
    excluded = planner.workspace.within(migration.from_scope).team.server(server.name).exclude_tools
    entry = without(excluding(entry, excluded, target.new_form).entry, dropped_parts(copies, terms))
    anchoring: list[str] = []
    if leaves_directory(source.file.source, target.source):
        entry, anchoring = anchor(entry, source, target.source)
    has_peers = migration.copy or len(server.copies) > 1 + bool(old)
    if name == server.name and has_peers and not planner.workspace.is_personal:
        caveat = "That changes the connection, so it needs --as NEW, or a move of the only copy."
        terms = terms._replace(if_connection_changes=caveat)
    encoded, unwritable = carry(copies, entry, target, terms)
    notes, refusals = left_behind(source, terms, moving=not migration.copy)
    denied = lost_denials(planner.workspace, others, target, name, terms.drop)
    refusals = [*unwritable, *refusals, *denied]
    if old and not migration.overwrite:
        remedy = "Replace it with --overwrite, or give the new one another name with --as."
        refusals.insert(
            0, codes.DECLARATION_EXISTS(f"'{name}' exists", remedy, old.origin, server=name)
        )
    if not refusals:
        planner.write(target, name, encoded, [*parts_of(encoded.entry), ENABLED], old)
        planner.notes += [*notes, *anchoring, *_team_notes(planner, server, entry, migration)]
        planner.notes += lost_filters(old, entry) if old else ()
        if name != server.name and not migration.changes_scope:
            planner.new_names[name] = server.name
        replaced = merged_into(old, planner.workspace.servers[name].copies) if old else []
        moved = [] if migration.copy else [source, *merged_into(source, others)]
        for copy in (*replaced, *moved):
            planner.remove(copy)
    return refusals


def _team_notes(
    planner: Planner, server: Server, entry: Entry, migration: Migration
) -> Iterator[str]:
    """What the team file asks for the server, and its new copy escapes."""
    workspace, name = planner.workspace.within(migration.from_scope), server.name
    rules = workspace.team.server(name)
    is_enforced = not any(map(entry.tools.admits, rules.exclude_tools))
    if migration.to_scope != "project":
        if not is_enforced or rules.sandbox is not None or workspace.team.error:
            yield f"the team file's restrictions of '{name}' do not hold in a personal scope"
        return
    if not is_enforced:
        yield unenforced_note(name, [migration.to])
    if is_left_out(workspace, name, migration.to):
        client = migration.to.client.name
        yield f"{workspace.team.path} leaves '{name}' out of {client}; change its clients there"


def _check_source(source: Declaration, target: DeclarationFile, name: str) -> None:
    if not source.usable:
        message = (
            f"'{source.name}' is {'not valid' if source.diagnostics else 'only a switch'} here"
        )
        remedy = "Give it a working connection with `mcpglue edit` first."
        refusal = codes.DECLARATION_INVALID(message, remedy, source.origin, server=source.name)
        raise Refusal(*source.errors, refusal)
    same_preset = source.preset.id == target.preset.id
    # Two scopes may each have a table of their own in one file.
    same_table = source.file.source.servers_paths == target.source.servers_paths
    if source.file.real_path == target.real_path and (
        not same_preset or (same_table and name == source.name)
    ):
        message = f"the source and the target are one file, {source.file.path}"
        remedy = "Choose another target" + (", or a new name with --as." if same_preset else ".")
        raise Refusal(
            codes.DECLARATION_CONFLICT(message, remedy, source.origin, server=source.name)
        )


def _conflict(server: Server, target: DeclarationFile) -> Diagnostic:
    others = ", ".join(copy.file.path for copy in server.copies if copy.file.path != target.path)
    fields = ", ".join(difference.field for difference in server.differences)
    return codes.DECLARATION_CONFLICT(
        f"the new copy of '{server.name}' would differ in {fields} from the one in {others}",
        "Give it another name with --as, or move it, so that it has only one copy.",
        Place(target.path),
        server=server.name,
    )
