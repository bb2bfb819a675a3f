"""Judge one workspace for `validate`, repairing it first when that is asked for."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from mcpglue_cli.checks.rules import check_workspace
from mcpglue_cli.declarations.declaration import DeclarationFile
from mcpglue_cli.declarations.workspace import ReadOptions, Workspace, load_workspace
from mcpglue_cli.diagnostics.model import Diagnostic, Place, Refusal, in_file_order
from mcpglue_cli.operations.targets import Target

if TYPE_CHECKING:
    from mcpglue_cli.editing.changes import FileChange


class ValidateOptions(NamedTuple):
    options: ReadOptions
    ignored: frozenset[str]
    check_env: bool
    fix: bool
    dry_run: bool


class Validation(NamedTuple):
    workspace: Workspace
    # The files that were judged, and how many servers they declare.
    files: tuple[DeclarationFile, ...]
    servers: int
    diagnostics: tuple[Diagnostic, ...]
    fixable: frozenset[Diagnostic]
    # What --fix settled, or with --dry-run would settle.
    fixed: tuple[Diagnostic, ...] = ()
    changes: "tuple[FileChange, ...]" = ()

    def seen_from(self, directory: Path) -> "Validation":
        """With paths relative to `directory` in place of the workspace."""
        prefix = Path(os.path.relpath(self.workspace.root, directory))

        def path(within: str) -> str:
            return (prefix / within).as_posix()

        def place(at: Place) -> Place:
            return at._replace(path=path(at.path))

        def moved(each: Diagnostic) -> Diagnostic:
            related = tuple(map(place, each.related))
            return each._replace(place=place(each.place or Place("")), related=related)

        return self._replace(
            workspace=self.workspace._replace(
                files=tuple(file._replace(path=path(file.path)) for file in self.workspace.files)
            ),
            diagnostics=tuple(map(moved, self.diagnostics)),
            fixable=frozenset(map(moved, self.fixable)),
            fixed=tuple(map(moved, self.fixed)),
            changes=tuple(change._replace(path=path(change.path)) for change in self.changes),
        )


def validate(target: Target, request: ValidateOptions) -> Validation:
    result = _checked(target, request)
    if not request.fix or not result.fixable:
        return result
    from mcpglue_cli.operations.repairs import plan_repairs, write_repairs
    from mcpglue_cli.storage.locks import locked

    def is_wanted(diagnostic: Diagnostic) -> bool:
        return _counts(diagnostic, target, request)

    if request.dry_run:
        changes, fixed = plan_repairs(result.workspace, is_wanted)
        return result._replace(fixed=fixed, changes=changes.files)
    try:
        # Read again under the lock, so that commands running at once take turns.
        with locked(target.root):
            workspace = load_workspace(target.root, request.options)
            changes, fixed = plan_repairs(workspace, is_wanted)
            write_repairs(workspace, changes)
    except Refusal as refusal:
        diagnostics = (*result.diagnostics, *refusal.diagnostics)
        return result._replace(diagnostics=diagnostics, fixable=frozenset())
    result = _checked(target, request)
    return result._replace(fixable=frozenset(), fixed=fixed, changes=changes.files)


def _counts(diagnostic: Diagnostic, target: Target, request: ValidateOptions) -> bool:
    return diagnostic.code not in request.ignored and target.concerns(diagnostic)


def _checked(target: Target, request: ValidateOptions) -> Validation:
    workspace = load_workspace(target.root, request.options)
    findings = check_workspace(workspace, check_env=request.check_env)
    findings = [each for each in findings if _counts(each.diagnostic, target, request)]
    servers = workspace.servers.values()
    # `in_file_order` keeps the files in the order in which it meets them.
    rank = {file.path: index for index, file in enumerate(workspace.files)}
    diagnostics = [each.diagnostic for each in findings]
    diagnostics.sort(key=lambda each: rank.get(each.place.path, 0) if each.place else 0)
    return Validation(
        workspace,
        tuple(file for file in workspace.files if target.includes(file.path)),
        sum(any(target.includes(copy.file.path) for copy in each.copies) for each in servers),
        tuple(in_file_order(diagnostics)),
        frozenset(each.diagnostic for each in findings if each.fix),
    )
