"""Read a changed workspace back, and refuse it unless it is what was meant."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mcpglue_cli.declarations.declaration import Declaration, DeclarationFile
from mcpglue_cli.declarations.entry import Entry, Part
from mcpglue_cli.declarations.files import Reading, open_document
from mcpglue_cli.declarations.workspace import Workspace, assemble
from mcpglue_cli.diagnostics.codes import editing as codes
from mcpglue_cli.diagnostics.model import Diagnostic, Place, Refusal
from mcpglue_cli.editing.changes import ChangeSet
from mcpglue_cli.editing.parts import ABSENT, comparable, facts, field_name

_BY_HAND = "Nothing was changed. Make this change by hand."


class Expectation(NamedTuple):
    """In `file`, the `parts` of `name` mean what they do in `entry`. None: there is no entry."""

    file: DeclarationFile
    name: str
    entry: Entry | None
    parts: list[Part]
    old: Declaration | None


def foresee(workspace: Workspace, changes: ChangeSet) -> Workspace:
    """The workspace as it would be read after the changes."""
    changed = {change.real_path: change for change in changes.files}
    known = {file.source: file for file in workspace.files}
    readings = []
    for source in workspace.sources:
        if change := changed.get(source.real_path):
            readings.append(open_document(source, change.new_bytes, change.after))
        elif source in known:
            readings.append(Reading(known[source]))
    return assemble(workspace.root, workspace.options, readings, workspace.sources, workspace.team)


def verify(before: Workspace, after: Workspace, expectations: Sequence[Expectation]) -> None:
    """Refuse unless each expectation is met and no other server is harmed, scope by scope."""
    for scope in before.scopes:
        own = [each for each in expectations if each.file.source.scope == scope]
        _verify_scope(before.within(scope), after.within(scope), own)


def _verify_scope(before: Workspace, after: Workspace, expectations: Sequence[Expectation]) -> None:
    diagnostics = [diagnostic for each in expectations for diagnostic in _unmet(after, each)]
    touched = {each.name for each in expectations}
    for name, old in before.servers.items():
        new = after.servers.get(name)
        harmed = new is None or (new.state != old.state and new.state != "ready")
        if name not in touched and harmed:
            message = f"the server '{name}' would become {new.state if new else 'unreadable'}"
            diagnostics.append(
                codes.DECLARATION_INVALID(message, _BY_HAND, old.source.origin, server=name)
            )
    if diagnostics:
        # Where a file has become unreadable, its own error says why.
        newly_unread = [path for path in after.unread_paths if path not in before.unread_paths]
        causes = (each for path in newly_unread for each in after.diagnostics_of(path))
        raise Refusal(*causes, *diagnostics)


def new_conflicts(before: Workspace, after: Workspace) -> list[str]:
    """The names whose copies differ after a change, and did not before."""
    return [
        name
        for name, server in after.servers.items()
        if server.differences and not (name in before.servers and before.servers[name].differences)
    ]


def _unmet(after: Workspace, expected: Expectation) -> Iterator[Diagnostic]:
    file, name, entry = expected.file, expected.name, expected.entry
    found = next((copy for copy in after.copies_of(name) if copy.file.source == file.source), None)
    place = expected.old.origin if expected.old else Place(file.path)
    if found is None or entry is None:
        if found is not None or entry is not None:
            message = f"the entry would {'not be read' if entry else 'still be there'}"
            yield codes.DECLARATION_INVALID(message, _BY_HAND, place, server=name)
        return
    # An entry that was broken may be mended a step at a time, but gets no new error.
    old = expected.old
    known = {diagnostic.code for diagnostic in old.diagnostics} if old else set()
    hidden_before = old is not None and not old.valid and old.entry.transport is None
    new = [error for error in found.errors if error.code not in known]
    if new and not hidden_before:
        yield from (diagnostic._replace(place=place, related=()) for diagnostic in new)
        return
    meant, read = facts(entry, file.source), facts(found.entry, file.source)
    for part in dict.fromkeys(map(comparable, expected.parts)):
        if meant.get(part, ABSENT) != read.get(part, ABSENT):
            message = f"'{field_name(part)}' would not be read back as it was meant"
            yield codes.DECLARATION_INVALID(message, _BY_HAND, place, server=name)
