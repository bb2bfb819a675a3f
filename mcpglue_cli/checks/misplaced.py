"""Servers that no client finds: they are in the wrong file, or the wrong table."""

from collections.abc import Iterator
from contextlib import suppress

from mcpglue_cli.checks.tables import check_tables, is_entry
from mcpglue_cli.declarations.declaration import DeclarationFile, place_in
from mcpglue_cli.declarations.fields import dotted, split_path
from mcpglue_cli.declarations.presets import Preset
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.codes.checking import WRONG_SERVER_TABLE
from mcpglue_cli.diagnostics.codes.launching import MISPLACED_FILE
from mcpglue_cli.diagnostics.model import Diagnostic, Refusal
from mcpglue_cli.documents.parse import parse
from mcpglue_cli.documents.tree import DocumentError
from mcpglue_cli.storage.fence import inside, read_regular

_TABLES = ("mcpServers", "servers", "mcp.servers")


def misplaced_files(workspace: Workspace) -> Iterator[Diagnostic]:
    """Look where people put servers by mistake. Only a file that speaks of them is parsed."""
    read = {source.path for source in workspace.sources if source.scope == "project"}
    for preset in workspace.options.presets if read else ():
        for path in preset.client.mistaken_files:
            if path not in read and workspace.has_name(path):
                with suppress(Refusal, DocumentError):
                    yield from _misplaced(workspace, preset, path)


def wrong_tables(file: DeclarationFile) -> list[Diagnostic]:
    """The tables that hold a project file's servers, when it has none that is read."""
    # A personal file may hold another scope's table.
    is_lost = not file.tables and not file.source.personal
    found = check_tables(file, file.document) if file.document and is_lost else ()
    command = "mcpglue validate --fix"
    return [
        diagnostic.reworded(help=f"{diagnostic.help[:-1]}: {command}") if fix else diagnostic
        for diagnostic, fix, _ in found
        if diagnostic.code == WRONG_SERVER_TABLE.name
    ]


def _misplaced(workspace: Workspace, preset: Preset, path: str) -> Iterator[Diagnostic]:
    root = workspace.root
    location = inside(root, root / path, path)
    if any(file.real_path == location for file in workspace.files):
        return  # A link to a file that is read.
    data = read_regular(location, path, workspace.options.file_bytes)
    document = parse(data, "jsonc") if data and b"ervers" in data else None
    for name in _TABLES if document else ():
        table = document and document.root.find(split_path(name))
        if document and table and any(is_entry(each, preset) for each in table.members.values()):
            yield MISPLACED_FILE(
                f"{preset.client.name} does not take servers from this file",
                f"Move them to {preset.files[0]}, under '{dotted(preset.servers_paths[0])}'.",
                place_in(path, document.source, table.key or table.span),
            )
