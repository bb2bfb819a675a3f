"""A partial entry that its client completes from a file higher up in the repository."""

import os
from collections.abc import Iterator
from pathlib import Path

from mcpglue_cli.declarations.declaration import Declaration, DeclarationFile
from mcpglue_cli.declarations.fields import unused_fields
from mcpglue_cli.declarations.files import declarations, entry_paths, read_file
from mcpglue_cli.declarations.sources import project_sources
from mcpglue_cli.diagnostics.codes import reading as codes
from mcpglue_cli.storage.git import git_root

_NO_TRANSPORT = (codes.INVALID_TRANSPORT.name, codes.UNSUPPORTED_TRANSPORT.name)


def completed(entries: list[Declaration], limit: int) -> list[Declaration]:
    """One file's entries, of which those that a parent completes are no longer in error.

    Parents, of at most `limit` bytes, are read only if an entry is partial. mcpglue still does
    not start such a server, since a grant covers one workspace's files.
    """
    if not (names := {each.name for each in entries if _is_partial(each)}):
        return entries
    bases: dict[str, Declaration] = {}
    for parent in _parents(entries[0].file, limit):
        for base in declarations(parent, [p for p in entry_paths(parent) if p[-1] in names]):
            if base.usable:
                bases.setdefault(base.name, base)
    return [_on_base(each, bases[each.name]) if each.name in bases else each for each in entries]


def _is_partial(entry: Declaration) -> bool:
    is_table = isinstance(entry.node.value, dict)
    return is_table and entry.entry.transport is None and "transport" not in entry.fields


def _parents(file: DeclarationFile, limit: int) -> Iterator[DeclarationFile]:
    """The files that the client merges beneath this one, the nearest first."""
    from mcpglue_cli.declarations.loading import loading_of, searched_folders

    rules, here = loading_of(file.preset), file.source.base
    if file.source.scope != "project" or not rules.judges_merged or not (top := git_root(here)):
        return
    for rule in rules.project.values():
        for folder in searched_folders(rule.search, here, top):
            is_parent = folder != here and folder.is_relative_to(top)
            for source in project_sources(folder, [file.preset]) if is_parent else ():
                if reading := read_file(source, limit):
                    yield reading.file


def _on_base(entry: Declaration, base: Declaration) -> Declaration:
    if entry.fields.keys() & set(unused_fields(base.entry.transport)):
        return entry  # The two do not make a valid entry.
    kept = [each for each in entry.diagnostics if each.code not in _NO_TRANSPORT]
    if entry.entry.enabled:
        path = Path(os.path.relpath(base.file.source.location, entry.file.source.root)).as_posix()
        message = f"the entry only adjusts the server in {path}, and mcpglue does not merge them"
        remedy = f"Use it from {entry.preset.client.name}, or repeat its command or URL here."
        kept.append(codes.UNSUPPORTED_TRANSPORT(message, remedy, entry.origin, server=entry.name))
    return entry._replace(diagnostics=tuple(kept), has_base=True)
