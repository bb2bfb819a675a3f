"""Servers that stand where the client does not look."""

import re
from collections.abc import Iterator

from mcpglue_cli.checks.credentials import check_credentials
from mcpglue_cli.checks.finding import Finding, Fix, quoted, readers, texts_of
from mcpglue_cli.checks.transports import check_transport
from mcpglue_cli.checks.values import check_values
from mcpglue_cli.declarations.clients import ClientProfile
from mcpglue_cli.declarations.declaration import Declaration, DeclarationFile
from mcpglue_cli.declarations.decoding import decode
from mcpglue_cli.declarations.fields import dotted, split_path
from mcpglue_cli.declarations.presets import Keys, Preset
from mcpglue_cli.diagnostics.codes import checking as codes
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.diagnostics.suggestions import nearest
from mcpglue_cli.documents.parse import parse_source
from mcpglue_cli.documents.partial import Skipped
from mcpglue_cli.documents.tree import Document, Node


def check_tables(file: DeclarationFile, document: Document) -> Iterator[Finding]:
    """Find the tables of servers that the file's main client does not read."""
    return (finding for finding, _ in _findings(file, document))


def stray_entries(file: DeclarationFile, document: Document) -> Iterator[tuple[Keys, Diagnostic]]:
    """The path of each entry in a table that the client does not read, and the finding on it."""
    return ((path, each.diagnostic) for each, paths in _findings(file, document) for path in paths)


def _findings(file: DeclarationFile, document: Document) -> Iterator[tuple[Finding, list[Keys]]]:
    """Each finding, with the entries that it says are not read."""
    clients = readers(file)
    if not clients or file.broken:
        return
    client, root, preset = clients[0], with_lookalikes(document, file.preset), file.preset
    read = _tables_of(client, file)
    wanted = read[0]
    strays = [path for path in _candidates(root, client, preset, read) if path not in read]
    is_free = len(strays) == 1 and not any(root.find(path) for path in read if path)
    for path in strays:
        table = root.find(path) or root
        entries = {name: node for name, node in table.members.items() if is_entry(node, preset)}
        where = f"under {quoted(path)}" if path else "at the top level"
        loses = "the server" if len(entries) == 1 else f"the {len(entries)} servers"
        message = f"{client.name} reads only '{dotted(wanted)}', so it ignores {loses} {where}"
        renames = path and is_free
        diagnostic = codes.WRONG_SERVER_TABLE(
            message,
            f"{'Rename the table to' if renames else 'Move the servers under'} '{dotted(wanted)}'.",
            file.place(table.key or next(iter(entries.values())).key or table.span),
        )
        hidden = [
            decode(node, file, (*path, name), switched_on=True)
            for name, node in table.members.items()
            if path or name in entries
        ]
        # Entries in another client's form must stay hidden where one would stop everything.
        is_safe = not client.all_or_nothing or all(_would_load(e, client) for e in hidden)
        fix = _fix(document, preset, path, wanted) if is_free and is_safe else None
        # An edit of a personal file cannot reach what was passed over.
        fix = fix if root is document.root else None
        yield Finding(diagnostic, fix), [(*path, name) for name in entries]
        for entry in () if path in file.tables else hidden:
            yield from ((finding, []) for finding in check_credentials(entry, texts_of(entry)))
    if client.needs_table and not (strays or root.find(wanted)) and document.source.text.strip():
        message = f"the file has no '{dotted(wanted)}', so {client.name} reports it as invalid"
        remedy = f'Add "{dotted(wanted)}": {{}}, or remove the file.'
        place = file.place(root.span._replace(end=root.span.start + 1))
        yield Finding(codes.NO_SERVER_TABLE(message, remedy, place)), []


def _tables_of(client: ClientProfile, file: DeclarationFile) -> tuple[Keys, ...]:
    if client.tables is None:
        return file.preset.servers_paths
    paths = tuple(map(split_path, client.tables))
    # The top level is read only in place of a table, never beside one.
    return tuple(path for path in paths if path or file.tables in ((), ((),)))


def is_entry(node: Node, preset: Preset) -> bool:
    """Whether a value that stands in the wrong place is a server in some client's form."""
    members = node.members
    return not all(members[key].members for key in members.keys() & preset.entry_keys)


def _candidates(
    root: Node, client: ClientProfile, preset: Preset, read: tuple[Keys, ...]
) -> Iterator[Keys]:
    def holds_entries(node: Node) -> bool:
        return any(is_entry(member, preset) for member in node.members.values())

    if client.dedicated and holds_entries(root):
        yield ()
    for key, node in root.members.items():
        if (key,) in read:
            continue
        if holds_entries(node):
            if _is_table_name(key, preset):
                yield (key,)
        elif _folded(key) in preset.table_names:
            yield from ((key, name) for name, each in node.members.items() if holds_entries(each))


def _folded(key: str) -> str:
    return re.sub(r"[\W_]", "", key.lower())


def _is_table_name(key: str, preset: Preset) -> bool:
    folded = _folded(key)
    # Only the first name is long enough to tell a misspelling from another word.
    misspelt = [name for name in preset.table_names[:1] if name[:1] == folded[:1]]
    return folded in preset.table_names or bool(misspelt and nearest(folded, misspelt))


def with_lookalikes(document: Document, preset: Preset) -> Node:
    """The tree, with what reading a personal file passed over under a name like a table's."""
    if not document.kept:
        return document.root
    members = document.root.members.items()
    skipped = (key for key, node in members if isinstance(node.value, Skipped))
    if not (more := [(key,) for key in skipped if _is_table_name(key, preset)]):
        return document.root
    return parse_source(document.source, document.format, (*document.kept, *more)).root


def _would_load(entry: Declaration, client: ClientProfile) -> bool:
    found = (*check_transport(entry, client), *check_values(entry, client))
    return entry.valid and all(each.fix or each.diagnostic.severity == "note" for each in found)


def _fix(document: Document, preset: Preset, path: Keys, wanted: Keys) -> Fix | None:
    if len(wanted) != 1:
        return None
    if len(path) == 1:
        return Fix("rename", path, wanted[0])
    # A `$schema` or a list of inputs must not become a server.
    only_entries = all(is_entry(node, preset) for node in document.root.members.values())
    is_json = document.format.startswith("json")
    return Fix("wrap", (), wanted[0]) if not path and is_json and only_entries else None
