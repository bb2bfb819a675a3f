"""Judge one workspace for `validate`, repairing it first when that is asked for."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from mcpglue_cli.checks.finding import Finding
from mcpglue_cli.checks.rules import check_workspace
from mcpglue_cli.declarations.declaration import DeclarationFile
from mcpglue_cli.declarations.sources import Scope
from mcpglue_cli.declarations.team import LOCK_NAME
from mcpglue_cli.declarations.workspace import ReadOptions, Workspace, load_scopes, load_workspace
from mcpglue_cli.diagnostics.model import Diagnostic, Refusal, in_file_order
from mcpglue_cli.operations.discovery import declared_elsewhere
from mcpglue_cli.operations.targets import Target, ViewFrom
from mcpglue_cli.storage.unfinished import unfinished_edit

if TYPE_CHECKING:
    from mcpglue_cli.editing.changes import FileChange


class ValidateOptions(NamedTuple):
    """What to check, and whether to repair it."""

    options: ReadOptions
    presets_file: Path | None
    ignored: frozenset[str]
    check_env: bool
    fix: bool
    dry_run: bool
    scope: Scope = "project"


class Validation(NamedTuple):
    """What was found in one workspace, and what was repaired."""

    workspace: Workspace
    # The files that were judged, and how many servers they declare.
    files: tuple[DeclarationFile, ...]
    servers: int
    diagnostics: tuple[Diagnostic, ...]
    fixable: frozenset[Diagnostic]
    # What --fix settled, or with --dry-run would settle.
    fixed: tuple[Diagnostic, ...] = ()
    changes: "tuple[FileChange, ...]" = ()
    notes: tuple[str, ...] = ()

    def seen_from(self, directory: Path) -> "Validation":
        """Make the paths relative to `directory`, in place of the workspace."""
        if not (self.diagnostics or self.changes or self.notes):
            return self
        view = ViewFrom(directory, self.workspace.root)
        path, moved = view.path, view.diagnostic
        files = (
            f._replace(source=f.source._replace(path=path(f.path))) for f in self.workspace.files
        )
        return self._replace(
            workspace=self.workspace._replace(files=tuple(files)),
            diagnostics=tuple(map(moved, self.diagnostics)),
            fixable=frozenset(map(moved, self.fixable)),
            fixed=tuple(map(moved, self.fixed)),
            changes=tuple(change._replace(path=path(change.path)) for change in self.changes),
            notes=tuple(map(view.text, self.notes)),
        )


def validate(target: Target, request: ValidateOptions) -> Validation:
    """Check one workspace. With `fix`, repair it first and report what remains."""
    result = _repaired(target, request)
    if not (team := result.workspace.team).severity:
        return result
    from mcpglue_cli.checks.team import graded

    return result._replace(
        diagnostics=tuple(filter(None, (graded(each, team) for each in result.diagnostics))),
        fixable=frozenset(filter(None, (graded(each, team) for each in result.fixable))),
    )


def _repaired(target: Target, request: ValidateOptions) -> Validation:
    result = _checked(target, request)
    if not request.fix or not (result.fixable or unfinished_edit(target.root)):
        return result
    from mcpglue_cli.operations.repairs import plan_repairs
    from mcpglue_cli.operations.transaction import transaction

    is_wanted = partial(_counts, target=target, request=request)
    try:
        with transaction(
            target.root, request.presets_file, dry_run=request.dry_run, scopes=[request.scope]
        ) as work:
            plan, fixed = plan_repairs(work.workspace, is_wanted, work.history.made_tables)
            changes = work.save(plan).changes
    except Refusal as refusal:
        diagnostics = (*result.diagnostics, *refusal.diagnostics)
        return result._replace(diagnostics=diagnostics, fixable=frozenset())
    if not request.dry_run:
        result = _checked(target, request)._replace(fixable=frozenset())
    return result._replace(fixed=fixed, changes=changes.files, notes=changes.notes)


def _counts(diagnostic: Diagnostic, target: Target, request: ValidateOptions) -> bool:
    return diagnostic.code not in request.ignored and target.concerns(diagnostic)


def _loaded(root: Path, request: ValidateOptions) -> Workspace:
    """Where there is no file, the report names every place that was looked at."""
    if request.scope == "project":
        workspace = load_workspace(root, request.options, briefly=True)
        if workspace.files:
            return workspace
    return load_scopes(root, request.options, [request.scope])


def _checked(target: Target, request: ValidateOptions) -> Validation:
    workspace = _loaded(target.root, request)
    findings = check_workspace(workspace, check_env=request.check_env)
    if workspace.team.document:
        from mcpglue_cli.checks.team import check_team

        findings += map(Finding, check_team(workspace, partial(declared_elsewhere, workspace)))
    if target.files is None and not workspace.is_personal and workspace.has_name(LOCK_NAME):
        from mcpglue_cli.policy.lock import load_lock

        if (lock := load_lock(workspace.root, personal=False)) and lock.error:
            findings.append(Finding(lock.error))
    findings = [each for each in findings if _counts(each.diagnostic, target, request)]
    servers = [*workspace.servers.values()]
    if target.files is not None:
        servers = [s for s in servers if any(target.includes(each.file.path) for each in s.copies)]
    # `in_file_order` keeps the files in the order in which it meets them.
    rank = {file.path: index for index, file in enumerate(workspace.files)}
    diagnostics = [each.diagnostic for each in findings]
    diagnostics.sort(key=lambda each: rank.get(each.place.path, 0) if each.place else 0)
    return Validation(
        workspace,
        tuple(file for file in workspace.files if target.includes(file.path)),
        len(servers),
        tuple(in_file_order(diagnostics)),
        frozenset(each.diagnostic for each in findings if each.fix),
    )
