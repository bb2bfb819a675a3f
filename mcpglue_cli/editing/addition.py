"""Plan `add`: write new servers to each client's file, as far as each can hold them."""

from collections.abc import Mapping, Sequence

from mcpglue_cli.declarations import meaning
from mcpglue_cli.declarations.agreement import as_declarable
from mcpglue_cli.declarations.declaration import Declaration, DeclarationFile
from mcpglue_cli.declarations.entry import TRANSPORT, Entry
from mcpglue_cli.declarations.kept_clients import is_left_out
from mcpglue_cli.declarations.rebasing import rebased
from mcpglue_cli.declarations.superseding import merged_into
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.codes import editing as codes
from mcpglue_cli.diagnostics.model import Diagnostic, Place, Refusal
from mcpglue_cli.editing.carrying import PREFERENCES, without
from mcpglue_cli.editing.carrying_notes import lost_filters
from mcpglue_cli.editing.encoding import encode
from mcpglue_cli.editing.exclusions import excluding
from mcpglue_cli.editing.parts import (
    ENABLED,
    FILTER_PARTS,
    field_name,
    parts_of,
    value_of,
)
from mcpglue_cli.editing.plan import MadeTables, Plan, Planner
from mcpglue_cli.editing.verification import new_conflicts


def plan_addition(
    workspace: Workspace,
    entries: Mapping[str, Entry],
    targets: Sequence[DeclarationFile],
    made_tables: MadeTables,
    *,
    overwrite: bool,
) -> tuple[Plan, list[Diagnostic]]:
    """The plan, and why each file that cannot hold a server is left out.

    A copy that is alike stays as it is. Refuses a name that another server has, a server that no
    file can hold, and copies that would conflict.
    """
    planner = Planner(workspace, made_tables)
    skipped: list[Diagnostic] = []
    for name, asked in entries.items():
        refusals: list[Diagnostic | None] = []
        for target in targets:
            entry = as_declarable(asked, target.preset.client)
            if (old := workspace.read_by(target.preset, name)) and not overwrite:
                _check_alike(old, entry)
                refusals.append(None)
            elif old or not is_left_out(workspace, name, target.preset):
                refusals.append(_write(planner, name, entry, old.file if old else target, old))
        if not refusals:
            message = f"the team file leaves '{name}' out of each of these clients"
            place = workspace.team.place("servers", name, "clients")
            raise Refusal(codes.DECLARATION_CONFLICT(message, "Change that list first.", place))
        skipped += filter(None, refusals)
        if all(refusals):
            raise Refusal(*skipped)
    plan = planner.finish()
    # Personal files need not agree: each client reads only its own.
    conflicts = [] if workspace.is_personal else new_conflicts(workspace, plan.after)
    if conflicts:
        raise Refusal(*skipped, *(_conflict(plan, name) for name in conflicts))
    return plan, skipped


def _check_alike(old: Declaration, entry: Entry) -> None:
    """Refuse unless `old` connects as `entry` does, and has all else that it asks for."""
    source = old.file.source
    entry = rebased(entry, source, source)
    lacking = {each.part for each in encode(entry, parts_of(entry), old.file.new_form).unwritable}
    asked = (part for part in parts_of(entry) if part in PREFERENCES and part not in lacking)
    if not (
        old.usable
        and old.entry.enabled == entry.enabled
        and meaning.connection(old.entry, source) == meaning.connection(entry, source)
        and old.entry.tools.within(entry.tools)
        and all(value_of(old.entry, part) == value_of(entry, part) for part in asked)
    ):
        message = f"'{old.name}' exists, and differs"
        remedy = "Replace it with --overwrite, or give the new one another NAME."
        raise Refusal(codes.DECLARATION_EXISTS(message, remedy, old.origin, server=old.name))


def _write(
    planner: Planner, name: str, entry: Entry, file: DeclarationFile, old: Declaration | None
) -> Diagnostic | None:
    excluded = planner.workspace.team.server(name).exclude_tools
    entry = excluding(rebased(entry, file.source, file.source), excluded, file.new_form).entry
    client = file.preset.client.name
    encoded = encode(entry, parts_of(entry), file.new_form)
    if spared := [each.part for each in encoded.unwritable if each.part in PREFERENCES]:
        entry = without(entry, spared)
        encoded = encode(entry, parts_of(entry), file.new_form)
    for part, reason, ref in encoded.unwritable:
        remedy = "Add it to that client by hand, without what it cannot hold."
        if ref and ref.kind == "env" and part.field in ("args", "url"):
            remedy = "If the server takes that value from --env or a --header, add it that way."
        elif part in FILTER_PARTS:
            remedy = "To go without that filter, take it out of the source."
        elif part == TRANSPORT and entry.transport == "sse":
            remedy = "If the server has a Streamable HTTP address too, add that instead."
        message = f"'{name}' is not added for {client}, because of '{field_name(part)}': {reason}"
        return codes.DECLARATION_UNSUPPORTED(message, remedy, Place(file.path), server=name)
    planner.write(file, name, encoded, [*parts_of(entry), ENABLED], old)
    planner.notes += [f"{client} gets '{name}' without its {field_name(part)}" for part in spared]
    if old:
        planner.notes += lost_filters(old, entry)
        for copy in merged_into(old, planner.workspace.servers[name].copies):
            planner.remove(copy)
    return None


def _conflict(plan: Plan, name: str) -> Diagnostic:
    written = {change.path for change in plan.changes.files}
    copies = plan.after.servers[name].copies
    other = next((copy for copy in copies if copy.file.path not in written), copies[0])
    return codes.DECLARATION_CONFLICT(
        f"'{name}' stays as it is in this file, and the copies would conflict",
        "Give the new one another NAME, or remove that copy with `mcpglue edit --remove`.",
        other.origin,
        server=name,
    )
