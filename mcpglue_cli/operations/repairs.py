"""Turn the fixes of a workspace's findings into a plan."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from mcpglue_cli.checks.finding import Finding, Fix
from mcpglue_cli.checks.rules import check_workspace
from mcpglue_cli.declarations.declaration import DeclarationFile
from mcpglue_cli.declarations.files import too_large_remedy
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.codes import editing as codes
from mcpglue_cli.diagnostics.model import Diagnostic, Place, Refusal
from mcpglue_cli.documents import edit
from mcpglue_cli.documents.parse import parse_source
from mcpglue_cli.documents.tree import Document, KeyPath, SourceText
from mcpglue_cli.editing.changes import ChangeSet, FileChange
from mcpglue_cli.editing.plan import MadeTables, Plan
from mcpglue_cli.editing.verification import Expectation, foresee

# Renaming a table brings its entries to light, and a `type` decides which of their keys count.
_MOST_ROUNDS = 4


def plan_repairs(
    workspace: Workspace, is_wanted: Callable[[Diagnostic], bool], made_tables: MadeTables
) -> tuple[Plan, tuple[Diagnostic, ...]]:
    """Plan fixes until none is left, and give the diagnostics that they settle."""
    current = workspace
    changes: dict[Path, FileChange] = {}
    fixed: list[Diagnostic] = []
    for _ in range(_MOST_ROUNDS):
        found = [f for f in check_workspace(current) if f.fix and is_wanted(f.diagnostic)]
        fresh: dict[Path, FileChange] = {}
        for file in current.files:
            own, real = [each for each in found if _stands_in(each, file)], file.real_path
            # Under a second name, a file waits for the next round: its findings are stale.
            if own and real not in fresh and (after := _repaired(file, own)):
                change = FileChange.of(file, after)
                fresh[real] = changes.get(real, change)._replace(after=after)
                fixed += [each.diagnostic for each in own]
        if not fresh:
            break
        changes |= fresh
        _check_sizes(fresh.values(), workspace)
        current = foresee(current, ChangeSet(tuple(fresh.values())))
    expectations = tuple(
        Expectation(copy.file, copy.name, copy.entry, [], copy)
        for server in current.servers.values()
        for copy in server.copies
        if copy.file.real_path in changes
    )
    plan = Plan(ChangeSet(tuple(changes.values())), workspace, current, expectations, made_tables)
    return plan, tuple(fixed)


def _check_sizes(changes: Iterable[FileChange], workspace: Workspace) -> None:
    source = workspace.sources[0]
    limit = workspace.options.size_limit(source)
    for change in changes:
        if len(change.new_bytes) > limit:
            message = f"the fixed file would grow past the limit of {limit:,} bytes"
            raise Refusal(codes.WRITE_FAILED(message, too_large_remedy(source), Place(change.path)))


def _stands_in(finding: Finding, file: DeclarationFile) -> bool:
    place = finding.diagnostic.place
    return place is not None and place.path == file.path


def _repaired(file: DeclarationFile, findings: list[Finding]) -> Document | None:
    """None when the editor refuses. The findings then stand, for a person to settle."""
    fixes = [finding.fix for finding in findings if finding.fix]
    # A whole entry is set before the strings in it, and a table is renamed after both.
    sets = sorted((fix for fix in fixes if fix.action == "set"), key=lambda fix: len(fix.path))
    operations: list[edit.Operation] = [edit.Set(fix.path, fix.value) for fix in sets]
    renames = [edit.Rename(fix.path, fix.value) for fix in fixes if fix.action == "rename"]
    document = file.document
    try:
        if document and operations:
            document = edit.edit(document, operations)
        if document and (moves := list(_splices(document, fixes))):
            document = edit.edit(document, moves)
        if document and (lifts := [*_lifts(document, fixes), *renames]):
            document = edit.edit(document, lifts)
        for fix in fixes:
            document = document and _rewritten(document, fix)
    except edit.EditError:
        return None
    return document


def _splices(document: Document, fixes: list[Fix]) -> Iterator[edit.Set]:
    """Each list with all its splices made. Those of one item nest, in their order."""
    lists: dict[KeyPath, list[list[Any]]] = {}
    for fix in fixes:
        if fix.action == "splice" and (node := document.root.find(fix.path[:-1])):
            slots = lists.setdefault(fix.path[:-1], [[None] for _ in node.items])
            slot = slots[int(fix.path[-1])]
            slot[:] = [word for each in slot for word in (fix.value if each is None else [each])]
    for path, slots in lists.items():
        items = node.data() if (node := document.root.find(path)) else []
        pairs = zip(items, slots, strict=True)
        yield edit.Set(path, [old if new is None else new for old, slot in pairs for new in slot])


def _lifts(document: Document, fixes: list[Fix]) -> Iterator[edit.Operation]:
    for fix in (each for each in fixes if each.action == "lift"):
        if holder := document.root.find(fix.path):
            data = holder.data()
            if fix.path[-1] not in fix.value.values():
                yield edit.Delete(fix.path)
            yield from (
                edit.Set((*fix.path[:-1], new), data[old]) for old, new in fix.value.items()
            )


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
    return parse_source(source, document.format, document.kept)
