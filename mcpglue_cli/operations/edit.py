"""Change, create or remove one server. The flags and the form both go through here."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.checks.misplaced import wrong_tables
from mcpglue_cli.checks.rules import check_entry
from mcpglue_cli.checks.variables import defined_inputs
from mcpglue_cli.declarations.declaration import Declaration, DeclarationFile
from mcpglue_cli.declarations.preset_loading import builtin_presets
from mcpglue_cli.declarations.presets import Preset, find_presets
from mcpglue_cli.declarations.sources import Scope
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.codes.checking import INLINE_CREDENTIAL, REJECTED_NAME
from mcpglue_cli.diagnostics.model import Diagnostic, Refusal
from mcpglue_cli.editing.edits import (
    EntryChange,
    Retyping,
    check_versions,
    copies_differ,
    copies_to_edit,
    main_copy,
    plan_change,
    plan_creation,
    plan_removal,
    plan_retyping,
    require_free,
)
from mcpglue_cli.editing.plan import Plan, file_of
from mcpglue_cli.operations.transaction import Transaction, transaction, write_ban
from mcpglue_cli.policy.grants import load_grants
from mcpglue_cli.policy.settings import load_settings


class EditRequest(NamedTuple):
    """Which entry `edit` is aimed at."""

    directory: Path
    presets_file: Path | None
    server: str
    # Empty for every copy, or for a new server the usual place.
    preset_ids: Sequence[str]
    create: bool
    remove: bool
    versions: list[str]
    scope: Scope = "project"
    # Whether an allowance of the server is to cover the change too. See `regranting`.
    regrant: bool = False

    def transaction(self, *, dry_run: bool) -> AbstractContextManager[Transaction]:
        """Open the files that the request is aimed at."""
        return transaction(self.directory, self.presets_file, dry_run=dry_run, scopes=[self.scope])


def edit(request: EditRequest, change: EntryChange | Retyping, *, dry_run: bool) -> Plan:
    """Plan the change, and write it unless this is a dry run."""
    with request.transaction(dry_run=dry_run) as work:
        workspace, made_tables = work.workspace, work.history.made_tables
        presets = work.presets(request.preset_ids)
        if request.create:
            presets = presets or [usual_place(work)]
        used = presets[0] if presets else None
        if isinstance(change, Retyping):
            plan = plan_retyping(workspace, _copies(work, request), change, made_tables)
            _check_syntax(plan)
        elif request.create:
            files = [file_of(workspace, each) for each in presets]
            check_versions(files, request.versions)
            # A second table would leave the servers of the first unread for good.
            if stray := [each for file in files for each in wrong_tables(file)]:
                raise Refusal(*stray)
            plan = plan_creation(workspace, presets, request.server, change, made_tables)
        else:
            copies = _copies(work, request)
            check_versions([copy.file for copy in copies], request.versions)
            if request.remove:
                plan, used = plan_removal(workspace, copies, made_tables), None
            else:
                plan = plan_change(workspace, copies, change, made_tables)
        new_name = change.rename if isinstance(change, EntryChange) else None
        plan = plan.with_notes(_new_errors(plan, request.server, new_name or request.server))
        return _save(work, request, plan.with_unread_noted(), used)


def require_writable(request: EditRequest) -> None:
    """Refuse in read-only mode, so that nobody fills in a form for nothing."""
    if ban := write_ban(load_settings(request.presets_file)):
        raise Refusal(ban)


def file_choices(request: EditRequest) -> list[DeclarationFile]:
    """The files between which a person must choose, the likeliest first. Empty if there is no need.

    A new server could go into any client's file. Of copies that differ, one is edited.
    """
    if request.preset_ids:
        return []
    with request.transaction(dry_run=True) as work:
        workspace, files = work.workspace, []
        if request.create:
            presets = [usual_place(work), *(source.preset for source in workspace.sources)]
            for preset in {each.id: each for each in presets}.values():
                with suppress(Refusal):
                    files.append(file_of(workspace, preset))
            files[1:] = sorted(files[1:], key=lambda file: file.document is None)
        elif copies_differ(server := workspace.find(request.server)):
            files = list({copy.preset.id: copy.file for copy in server.copies}.values())
        return files


def chosen_presets(request: EditRequest) -> list[Preset]:
    """The presets that the request names."""
    enabled = load_settings(request.presets_file).read_options().presets
    return find_presets(enabled, request.preset_ids)


def current_copy(request: EditRequest) -> Declaration | None:
    """The entry as it stands, or None for a new one. Refuses what no answer could mend."""
    with request.transaction(dry_run=True) as work:
        if request.create:
            for preset in work.presets(request.preset_ids):
                require_free(work.workspace, request.server, preset)
            return None
        copies = _copies(work, request)
        check_versions([copy.file for copy in copies], request.versions)
        return main_copy(copies)


def save_previewed(request: EditRequest, plan: Plan) -> Plan:
    """Write what a dry run planned. Refuses if a file has changed since."""
    with request.transaction(dry_run=False) as work:
        return _save(work, request, plan, plan.changes.files[0].preset if request.create else None)


def _save(work: Transaction, request: EditRequest, plan: Plan, used: Preset | None) -> Plan:
    if not request.regrant:
        return work.save(plan, used)
    from mcpglue_cli.operations.allow import grant, loses_tools
    from mcpglue_cli.operations.regranting import to_regrant
    from mcpglue_cli.policy.snapshot import Snapshot

    server = to_regrant(plan, request.server)
    saved = work.save(plan, used, regranted=server.name if server else "")
    if server is None or work.dry_run:
        return saved
    # The grant is for the server as it was planned, whatever its file says by now.
    snapshot = Snapshot(plan.after, load_settings(request.presets_file), load_grants())
    grant(snapshot, [(server, [])], {})
    tools = ", but its tools must be allowed again" if loses_tools(snapshot, server) else ""
    return saved.with_notes([f"'{server.shown_name}' stays allowed with this change{tools}"])


def _check_syntax(plan: Plan) -> None:
    """Text that a person wrote can have what mcpglue reads and the file's client does not."""
    from mcpglue_cli.checks.syntax import check_syntax

    def errors(workspace: Workspace) -> dict[tuple[str, str], Diagnostic]:
        return {
            (file.path, each.diagnostic.code): each.diagnostic
            for file in workspace.files
            for each in (check_syntax(file, file.document) if file.document else ())
            if each.diagnostic.severity == "error"
        }

    known = errors(plan.before)
    if new := [each for key, each in errors(plan.after).items() if key not in known]:
        raise Refusal(*new)


def _copies(work: Transaction, request: EditRequest) -> list[Declaration]:
    presets = work.presets(request.preset_ids)
    server = work.workspace.find(request.server)
    chosen = [copy for preset in presets for copy in copies_to_edit(server, preset)]
    return chosen or copies_to_edit(server, None)


def _new_errors(plan: Plan, old_name: str, new_name: str) -> list[str]:
    """The edit goes ahead, but a client will not do with the entry what it seems to say."""

    def errors(workspace: Workspace, name: str) -> dict[tuple[str, str], Diagnostic]:
        return {
            (copy.file.path, diagnostic.code): diagnostic
            for copy in workspace.copies_of(name)
            for diagnostic, *_ in check_entry(copy, defined_inputs(copy.file, copy.preset.client))
            if diagnostic.severity == "error"
        }

    known = errors(plan.before, old_name)
    new = {key[1]: f for key, f in errors(plan.after, new_name).items() if key not in known}
    return [
        f"`validate` will report {code}: {diagnostic.message}"
        for code, diagnostic in new.items()
        if code not in (INLINE_CREDENTIAL.name, REJECTED_NAME.name)  # These have a note already.
    ]


def usual_place(work: Transaction) -> Preset:
    """The place last used here, else the first built-in one, else whatever is enabled."""
    enabled = dict.fromkeys(source.preset.id for source in work.workspace.sources)
    first = builtin_presets()[0].id
    last = None if work.workspace.is_personal else work.history.last_preset
    usual = (last, first, *enabled)
    return work.preset(next((each for each in usual if each and each in enabled), first))
