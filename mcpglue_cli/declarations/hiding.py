"""A file that its client passes over because another file exists."""

from collections.abc import Iterator
from typing import NamedTuple

from mcpglue_cli.declarations.declaration import Declaration, DeclarationFile
from mcpglue_cli.declarations.workspace import Workspace


class HiddenFile(NamedTuple):
    """A file, the one that is read in its place, and the entries that are lost that way."""

    file: DeclarationFile
    by: DeclarationFile
    lost: tuple[Declaration, ...]

    @property
    def reason(self) -> str:
        """Why the entries are lost, as a clause."""
        client = self.file.preset.client.name
        return f"{client} does not read {self.file.path} while {self.by.path} exists"


def hidden_files(workspace: Workspace) -> Iterator[HiddenFile]:
    """Each hidden file that says something which the other file does not."""
    for file in workspace.files if len(workspace.files) > 1 else ():
        before = file.preset.files_before(file.path)
        if by := next((each for each in workspace.files if each.path in before), None):
            lost = tuple(
                copy
                for server in workspace.servers.values()
                for copy in server.copies
                if copy.file.source == file.source and _is_lost(copy, server.copies, by)
            )
            if lost:
                yield HiddenFile(file, by, lost)


def _is_lost(copy: Declaration, copies: tuple[Declaration, ...], by: DeclarationFile) -> bool:
    read = next((each.entry for each in copies if each.file.source == by.source), None)
    if read is None:
        return copy.entry.enabled
    return read.enabled != copy.entry.enabled or not read.tools.within(copy.entry.tools)
