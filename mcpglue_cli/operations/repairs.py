"""Turn the fixes of a workspace's findings into a change set, and write it."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.checks.finding import Finding, Fix
from mcpglue_cli.checks.rules import check_workspace
from mcpglue_cli.declarations.declaration import DeclarationFile
from mcpglue_cli.declarations.files import Reading, open_document, read_file, version_of
from mcpglue_cli.declarations.workspace import Workspace, assemble
from mcpglue_cli.diagnostics.codes import editing as codes
from mcpglue_cli.diagnostics.model import Diagnostic, Place, Refusal
from mcpglue_cli.documents import edit
from mcpglue_cli.documents.parse import parse_source
from mcpglue_cli.documents.tree import Document, SourceText
from mcpglue_cli.editing.changes import ChangeSet, FileChange
from mcpglue_cli.editing.commit import commit

# Renaming a table brings its entries to light, and a `type` decides which of their keys count.
_MOST_ROUNDS = 4


class Repairs(NamedTuple):
    changes: ChangeSet
    # The findings that the changes settle.
    fixed: tuple[Diagnostic, ...]


def plan_repairs(workspace: Workspace, is_wanted: Callable[[Diagnostic], bool]) -> Repairs:
    """Fix until nothing is left to fix, so that a second run changes nothing."""
    current = workspace
    repaired: dict[Path | None, Document] = {}
    fixed: list[Diagnostic] = []
    for _ in range(_MOST_ROUNDS):
        found = [each for each in check_workspace(current) if each.fix]
        found = [each for each in found if is_wanted(each.diagnostic)]
        fresh: dict[Path | None, Document] = {}
        for file in current.files:
            own = [each for each in found if _stands_in(each, file)]
            # Under a second name, a file waits for the next round: its findings are stale.
            if own and file.real_path not in fresh and (document := _repaired(file, own)):
                fresh[file.real_path] = document
                fixed += [each.diagnostic for each in own]
        if not fresh:
            break
        repaired |= fresh
        readings = [_reopened(file, fresh.get(file.real_path)) for file in current.files]
        current = assemble(workspace.root, workspace.options, readings)
    changes = tuple(
        FileChange(file.path, file.real_path, file.document, document, file.preset)
        for file in workspace.files
        if file.real_path and (document := repaired.pop(file.real_path, None))
    )
    return Repairs(ChangeSet(changes), tuple(fixed))


def write_repairs(workspace: Workspace, changes: ChangeSet) -> None:
    def verify() -> None:
        for change in changes.files:
            preset, limit = change.preset, workspace.options.file_bytes
            read = preset and read_file(workspace.root, preset, change.path, limit)
            if not read or read.file.version != version_of(change.new_bytes):
                message = "the fixed file could not be read back, so it was restored"
                remedy = "Make the repairs by hand."
                diagnostic = codes.WRITE_FAILED(message, remedy, Place(change.path))
                raise Refusal(diagnostic, *(read.diagnostics if read else ()))

    commit(changes, workspace.root, verify)


def _stands_in(finding: Finding, file: DeclarationFile) -> bool:
    place = finding.diagnostic.place
    return place is not None and place.path == file.path


def _reopened(file: DeclarationFile, document: Document | None) -> Reading:
    return open_document(file, document) if document else Reading(file)


def _repaired(file: DeclarationFile, findings: list[Finding]) -> Document | None:
    """None when the editor refuses. The findings then stand, for a person to settle."""
    fixes = [finding.fix for finding in findings if finding.fix]
    # A whole entry is set before the strings in it, and a table is renamed after both.
    sets = sorted((fix for fix in fixes if fix.action == "set"), key=lambda fix: len(fix.path))
    operations: list[edit.Operation] = [edit.Set(fix.path, fix.value) for fix in sets]
    operations += [edit.Rename(fix.path, fix.value) for fix in fixes if fix.action == "rename"]
    document = file.document
    try:
        if document and operations:
            document = edit.edit(document, operations)
        for fix in fixes:
            document = document and _rewritten(document, fix)
    except edit.EditError:
        return None
    return document


def _rewritten(document: Document, fix: Fix) -> Document:
    if fix.action == "bom":
        return edit.without_bom(document)
    if fix.action == "trailing_commas":
        return edit.without_trailing_commas(document)
    return _wrapped(document, fix.value) if fix.action == "wrap" else document


def _wrapped(document: Document, key: str) -> Document:
    """The top-level object under `key`, one level deeper, with its comments where they were."""
    text, (start, end) = document.source.text, document.root.span
    body, opening = text[start:end], f"{json.dumps(key)}: "
    if indented := re.search(r"(\r?\n)([ \t]*)\S", body):
        newline, indent = indented.groups()
        deeper = re.sub(r"\n(?!\r?\n)", f"\n{indent}", body)
        body = f"{{{newline}{indent}{opening}{deeper}{newline}}}"
    else:
        body = f"{{{opening}{body}}}"
    source = SourceText(text[:start] + body + text[end:], document.source.bom)
    return parse_source(source, document.format)
