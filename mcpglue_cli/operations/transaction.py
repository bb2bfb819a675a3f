"""The one way to write declaration files, a project's or a person's.

with transaction(directory, presets_file, dry_run=dry_run) as work:
    plan = work.save(plan_something(work.workspace))
"""

import os
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.checks.finding import readers
from mcpglue_cli.declarations.presets import Preset, find_preset, find_presets
from mcpglue_cli.declarations.sources import Scope
from mcpglue_cli.declarations.workspace import Workspace, load_scopes
from mcpglue_cli.diagnostics.codes.checking import WRONG_SERVER_TABLE
from mcpglue_cli.diagnostics.codes.editing import DECLARATION_READ_ONLY, UNFINISHED_EDIT
from mcpglue_cli.diagnostics.masking import mask_tokens
from mcpglue_cli.diagnostics.model import Diagnostic, Refusal
from mcpglue_cli.editing.changes import ChangeSet, FileChange
from mcpglue_cli.editing.commit import commit, undo_unfinished
from mcpglue_cli.editing.history import History, load_history, save_history
from mcpglue_cli.editing.plan import Plan
from mcpglue_cli.editing.team_updates import with_team_updated
from mcpglue_cli.operations.discovery import declared_elsewhere, new_workspace_notes
from mcpglue_cli.policy.activity import Activity, record
from mcpglue_cli.policy.grants import load_grants
from mcpglue_cli.policy.settings import Settings, load_settings
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.storage.fence import workspace_root
from mcpglue_cli.storage.locks import locked
from mcpglue_cli.storage.platforms import access


class Transaction(NamedTuple):
    """A workspace as it was read under its lock, and the means to change it."""

    workspace: Workspace
    settings: Settings
    history: History
    dry_run: bool
    # Notes on the unfinished edit that was undone first, if there was one.
    undone: tuple[str, ...] = ()

    def preset(self, preset_id: str) -> Preset:
        """Find an enabled preset, or refuse."""
        return find_preset(self.workspace.options.presets, preset_id)

    def presets(self, ids: Iterable[str]) -> list[Preset]:
        """Find enabled presets, each once, or refuse."""
        return find_presets(self.workspace.options.presets, ids)

    def save(self, plan: Plan, used: Preset | None = None, *, regranted: str = "") -> Plan:
        """Commit the plan, verify it and record it, unless this is a dry run.

        The plan comes back with a note on each grant that lapses, and with its notes masked.
        `used` is the preset that gets the next new server. The caller keeps the grant of
        the server `regranted` from lapsing.
        """
        plan = with_team_updated(plan, partial(declared_elsewhere, plan.before))
        plan = plan.with_notes((*_linked(plan), *_new_owners(plan), *_second_tables(plan)))
        writes = not self.dry_run and bool(plan.changes.files)
        if writes and (ban := write_ban(self.settings)):
            raise Refusal(ban)
        if plan.new_names:
            from mcpglue_cli.operations.renaming import with_restrictions_kept

            plan = with_restrictions_kept(plan, store=writes)
        if writes:
            with locked(self.workspace.root):
                plan = plan.commit()
                last = used.id if used and not plan.before.is_personal else self.history.last_preset
                save_history(self.workspace.root, History(last, plan.made_tables))
            _log(plan, self.settings)
        before, after = plan.before.within("project"), plan.after.within("project")
        lapsing = _lapsing(Snapshot(before, self.settings, load_grants()), after, regranted)
        notes = (*self.undone, *plan.changes.notes, *lapsing, *new_workspace_notes(before, after))
        return plan._replace(changes=plan.changes._replace(notes=tuple(map(mask_tokens, notes))))

    def save_own(self, change: FileChange, verify: Callable[[], object]) -> None:
        """Commit one of mcpglue's own files, which declares no server. `verify` may refuse it."""
        if not self.dry_run:
            commit(ChangeSet((change,)), self.workspace.root, verify)
            detail = f"{_file_action(change)} {change.path}"
            record(self.workspace.root, Activity("edit", outcome="ok", detail=detail))


def _log(plan: Plan, settings: Settings) -> None:
    """One line for each server and each thing that was done to it, with the files."""
    changed = {change.path for change in plan.changes.files}
    renamed = {
        (each.file.path, plan.new_names[each.name])
        for each in plan.expectations
        if each.entry and each.name in plan.new_names
    } & {(each.file.path, each.name) for each in plan.expectations if each.entry is None}
    files: dict[tuple[str | None, str], dict[str, None]] = {}
    for each in plan.expectations:
        path, old_name = each.file.path, plan.new_names.get(each.name)
        if path not in changed or (path, each.name) in renamed:
            continue
        if each.entry is None:
            action = "removed from"
        elif (path, old_name) in renamed:
            action = f"renamed from '{old_name}' in"
        else:
            action = "changed in" if each.old else "added to"
        files.setdefault((each.name, action), {})[path] = None
    for change in () if files else plan.changes.files:
        files.setdefault((None, _file_action(change)), {})[change.path] = None
    for (name, action), paths in files.items():
        edit = Activity("edit", name, outcome="ok", detail=f"{action} {', '.join(paths)}")
        record(plan.before.root, edit, settings)


def _file_action(change: FileChange) -> str:
    return "changed" if change.before else "added"


def _linked(plan: Plan) -> Iterator[str]:
    """Name every client that reads a changed file, when links give it several names."""
    for change in plan.changes.files:
        names = [file for file in plan.after.files if file.real_path == change.real_path]
        if len(paths := dict.fromkeys(file.path for file in names)) > 1:
            clients = dict.fromkeys(client.name for file in names for client in readers(file))
            yield f"{' and '.join(paths)} are one file, so this reaches {', '.join(clients)}"


def _new_owners(plan: Plan) -> Iterator[str]:
    for change in plan.changes.files:
        with suppress(OSError):  # A new file, or one that the commit will refuse.
            if access.changes_owner(change.real_path):
                yield f"{change.path} becomes yours, since only root can keep another's ownership"


def _second_tables(plan: Plan) -> Iterator[str]:
    """A table that is made beside a misnamed one leaves the servers of that one unread."""
    bare = {file.source for file in plan.before.files if file.document and not file.tables}
    for file in plan.after.files:
        if file.source in bare and file.tables and file.document and not file.source.personal:
            from mcpglue_cli.checks.tables import check_tables

            found = (each.diagnostic for each in check_tables(file, file.document))
            stray = (each for each in found if each.code == WRONG_SERVER_TABLE.name)
            yield from (f"{file.path}: {each.message}. {each.help}" for each in stray)


def _lapsing(before: Snapshot, after: Workspace, regranted: str) -> Iterator[str]:
    for name, old in before.workspace.servers.items():
        new = None if name == regranted else after.servers.get(name)
        if new and new.fingerprint != old.fingerprint and before.access(old) == "allowed":
            command = f"mcpglue allow --server {shlex.quote(name)}"
            yield f"'{name}' was allowed as it stood, and needs `{command}` again"


def write_ban(settings: Settings) -> Diagnostic | None:
    """Why no declaration file may be written, if none may."""
    if os.environ.get("MCPGLUE_READ_ONLY", "").lower() not in ("", "0", "false", "no", "off"):
        cause, way = "$MCPGLUE_READ_ONLY is set", "unset it"
    elif settings.read_only:
        cause, way = "the setting read_only is on", "run: mcpglue config set read_only false"
    else:
        return None
    remedy = f"See the change with --dry-run. To allow writes, {way}"
    return DECLARATION_READ_ONLY(f"{cause}, so no declaration file is written", remedy)


@contextmanager
def transaction(
    directory: Path, presets: Path | None, *, dry_run: bool, scopes: Sequence[Scope] = ("project",)
) -> Iterator[Transaction]:
    """Lock a workspace and read it, so that commands take turns.

    An edit that was cut short is undone first. A dry run takes no lock, and undoes nothing.
    With other `scopes`, the workspace holds those in place of the project's files.
    """
    root = workspace_root(directory)
    settings = load_settings(presets)
    with nullcontext() if dry_run else locked(root):
        undone = () if dry_run or write_ban(settings) else tuple(undo_unfinished(root))
        try:
            workspace = load_scopes(root, settings.read_options(), scopes)
            yield Transaction(workspace, settings, load_history(root), dry_run, undone)
        except Refusal as refusal:
            if not undone:
                raise
            remedy = "That was done before this command was refused, and it stands."
            notes = (UNFINISHED_EDIT(note, remedy, severity="note") for note in undone)
            raise Refusal(*refusal.diagnostics, *notes) from None
