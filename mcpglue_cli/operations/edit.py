"""Change, create or remove one server. The flags and the form both go through here."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.checks.misplaced import wrong_tables
from mcpglue_cli.checks.rules import check_entry
from mcpglue_cli.checks.variables import defined_inputs
from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.entry import Entry
from mcpglue_cli.declarations.preset_loading import builtin_presets
from mcpglue_cli.declarations.presets import Preset
from mcpglue_cli.declarations.sources import Scope
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.codes.checking import INLINE_CREDENTIAL, REJECTED_NAME
from mcpglue_cli.diagnostics.model import Diagnostic, Refusal
from mcpglue_cli.editing.edits import (
    EntryChange,
    check_versions,
    copies_to_edit,
    plan_change,
    plan_creation,
    plan_removal,
)
from mcpglue_cli.editing.plan import Plan, file_of
from mcpglue_cli.operations.transaction import Transaction, transaction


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

    def transaction(self, *, dry_run: bool) -> AbstractContextManager[Transaction]:
        """Open the files that the request is aimed at."""
        return transaction(self.directory, self.presets_file, dry_run=dry_run, scopes=[self.scope])


def edit(request: EditRequest, change: EntryChange, *, dry_run: bool) -> Plan:
    """Plan the change, and write it unless this is a dry run."""
    with request.transaction(dry_run=dry_run) as work:
        workspace, made_tables = work.workspace, work.history.made_tables
        presets = _presets(work, request)
        if request.create:
            presets = presets or [usual_place(work)]
        used = presets[0] if presets else None
        if request.create:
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
        plan = plan.with_notes(_new_errors(plan, request.server, change.rename or request.server))
        return work.save(plan.with_unread_noted(), used)


def current_entry(request: EditRequest) -> Entry:
    """The entry as it stands, which is empty for a new server."""
    with request.transaction(dry_run=True) as work:
        if request.create:
            return Entry()
        return _copies(work, request)[0].entry


def save_previewed(request: EditRequest, plan: Plan) -> None:
    """Write what a dry run planned. Refuses if a file has changed since."""
    with request.transaction(dry_run=False) as work:
        work.save(plan, plan.changes.files[0].preset if request.create else None)


def _presets(work: Transaction, request: EditRequest) -> list[Preset]:
    return list({each.id: each for each in map(work.preset, request.preset_ids)}.values())


def _copies(work: Transaction, request: EditRequest) -> list[Declaration]:
    presets = _presets(work, request)
    server = work.workspace.find(request.server)
    chosen = [copy for preset in presets for copy in copies_to_edit(server, preset)]
    return chosen or copies_to_edit(server, None)


def _new_errors(plan: Plan, old_name: str, new_name: str) -> list[str]:
    """The edit goes ahead, but a client will not do with the entry what it seems to say."""

    def errors(workspace: Workspace, name: str) -> dict[tuple[str, str], Diagnostic]:
        copies = workspace.servers[name].copies if name in workspace.servers else ()
        return {
            (copy.file.path, diagnostic.code): diagnostic
            for copy in copies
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
