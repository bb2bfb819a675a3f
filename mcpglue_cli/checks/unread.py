"""Files, and keys at the top of a file, that the client never reads."""

from collections.abc import Iterator

from mcpglue_cli.checks.finding import Finding, readers
from mcpglue_cli.declarations.fields import split_path
from mcpglue_cli.declarations.hiding import hidden_files
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.codes import checking, layout
from mcpglue_cli.diagnostics.model import Place


def check_unread(workspace: Workspace) -> Iterator[Finding]:
    """Find what is written in vain: in a dead file, a hidden one, or at the wrong level."""
    for file in workspace.files:
        if file.is_dead:
            message = f"{file.preset.client.name} does not read this file"
            yield Finding(layout.DEAD_FILE(message, file.dead_file_remedy, Place(file.path)))
        for client in readers(file)[:1]:
            for key in client.entry_only:
                if file.document and (node := file.document.root.find(split_path(key))):
                    message = f"{client.name} ignores '{key}' at the top of the file"
                    remedy = "Move it into the entry of each server that needs it."
                    place = file.place(node.key or node.span)
                    yield Finding(checking.IGNORED_KEY(message, remedy, place, severity="warning"))
    for hidden in hidden_files(workspace):
        for copy in hidden.lost:
            yield Finding(
                layout.HIDDEN_FILE(
                    f"{hidden.reason}, so this entry has no effect",
                    f"Move the entry to {hidden.by.path}, or remove that file.",
                    copy.origin,
                    server=copy.name,
                    related=(Place(hidden.by.path),),
                )
            )
