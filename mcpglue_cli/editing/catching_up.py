"""Make a planned change again in a personal file that its client has rewritten meanwhile."""

from collections.abc import Iterator

from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.documents.edit import EditError, Rename, edit, new_document
from mcpglue_cli.documents.tree import Document, KeyPath
from mcpglue_cli.editing.changes import ChangeSet, FileChange


def caught_up(changes: ChangeSet, workspace: Workspace) -> ChangeSet:
    """The same changes to the personal files as the workspace has them now.

    A change stays as it was, and so is refused as stale, if the client has touched the same entry.
    """
    return changes._replace(files=tuple(_again(each, workspace) for each in changes.files))


def _again(change: FileChange, workspace: Workspace) -> FileChange:
    file = next((each for each in workspace.files if each.source == change.personal), None)
    if file is None or file.document is None or file.broken or not change.operations:
        return change
    old, new = change.before or new_document(file.preset.format), file.document
    # A client that writes in place empties the file first.
    if (old.source.text and not new.source.text) or any(
        _data(old, path) != _data(new, path) for path in _paths(change)
    ):
        return change
    try:
        return change._replace(before=new, after=edit(new, change.operations))
    except EditError:
        return change


def _paths(change: FileChange) -> Iterator[KeyPath]:
    for operation in change.operations:
        yield operation.path
        if isinstance(operation, Rename):
            yield (*operation.path[:-1], operation.new_key)


def _data(document: Document, path: KeyPath) -> list[object]:
    node = document.root.find(path)
    return [node.data()] if node else []
