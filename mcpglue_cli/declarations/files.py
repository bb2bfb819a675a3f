"""Read one declaration file, and find the entries in it."""

from functools import lru_cache
from typing import NamedTuple

from mcpglue_cli.declarations.declaration import Declaration, DeclarationFile
from mcpglue_cli.declarations.decoding import decode
from mcpglue_cli.declarations.fields import dotted
from mcpglue_cli.declarations.presets import Keys, Preset
from mcpglue_cli.declarations.reader import MOST_DIAGNOSTICS, kind_of
from mcpglue_cli.declarations.sources import Source
from mcpglue_cli.diagnostics.codes import reading as codes
from mcpglue_cli.diagnostics.model import Diagnostic, Refusal
from mcpglue_cli.documents.parse import parse
from mcpglue_cli.documents.partial import is_kept
from mcpglue_cli.documents.tree import Document, DocumentError, Duplicate, Node
from mcpglue_cli.storage.fence import RAISE_LIMIT, inside, read_regular

# One personal file may hold two scopes, and be large.
_parse_shared = lru_cache(maxsize=2)(parse)
_RAISE_PERSONAL_LIMIT = "Raise the limit: mcpglue config set limits.personal_file_bytes N"


class Reading(NamedTuple):
    """A file, and what is wrong with it as a whole."""

    file: DeclarationFile
    diagnostics: tuple[Diagnostic, ...] = ()


def read_file(source: Source, limit: int) -> Reading | None:
    """Read and parse a source's file of at most `limit` bytes. None when it does not exist."""
    try:
        data = _bytes_of(source, limit)
    except Refusal as refusal:
        return parse_file(source, refusal)
    return None if data is None else parse_file(source, data)


def parse_file(source: Source, data: bytes | Refusal) -> Reading:
    """A source's file, from its bytes or from the reason why there are none."""
    if isinstance(data, Refusal):
        return Reading(DeclarationFile(source, broken=True), data.diagnostics)
    try:
        read = parse if source.kept is None else _parse_shared
        return open_document(source, data, read(data, source.preset.format, source.kept))
    except DocumentError as error:
        file = DeclarationFile(source, data, error.source, broken=True, parse_error=error.kind)
        related = (file.place(error.related),) if error.related else ()
        place = file.place(error.span)
        if source.kept is not None:
            # In text that does not parse, there is no telling a server's line from any other.
            file = file._replace(content=None)
        return Reading(
            file, (codes.INVALID_DECLARATION(error.reason, error.remedy, place, related=related),)
        )


def is_current(source: Source, known: bytes | None, limit: int) -> bool:
    """Whether the source's file still has those bytes, or is absent if `known` is None."""
    try:
        return known == _bytes_of(source, limit)
    except Refusal:
        return False


def too_large_remedy(source: Source) -> str:
    """What to do when a source's file is past its limit. Each scope has its own setting."""
    return RAISE_LIMIT if source.scope == "project" else _RAISE_PERSONAL_LIMIT


def _bytes_of(source: Source, limit: int) -> bytes | None:
    if source.scope != "project":
        return read_regular(source.real_path, source.path, limit, too_large_remedy(source))
    inside(source.root, source.real_path, source.path)
    return read_regular(source.real_path, source.path, limit)


def open_document(source: Source, data: bytes | None, document: Document) -> Reading:
    """Find the tables of a parsed file."""
    file = DeclarationFile(source, data, document.source, document, broken=True)
    try:
        tables = _tables(file, document.root)
    except Refusal as refusal:
        return Reading(file, refusal.diagnostics)
    sound = DeclarationFile(source, data, document.source, document, tables)
    if not document.duplicates:
        return Reading(sound)
    stray = [
        twice
        for twice in document.duplicates
        if not _entry_holding(twice, tables) and is_kept(document, twice.path)
    ]
    # A table written twice hides the servers of the first, so none of them is taken on trust.
    broken = any(table[: len(twice.path)] == twice.path for twice in stray for table in tables)
    diagnostics = tuple(_duplicate_error(file, twice, None) for twice in stray[:MOST_DIAGNOSTICS])
    return Reading(file if broken else sound, diagnostics)


def entry_paths(file: DeclarationFile) -> list[Keys]:
    """The path of each entry in a file's tables of servers."""
    if file.document is None:
        return []
    root = file.document.root
    # Beside the entries of a bare map there may be a `$schema` or a list of inputs.
    maps_only = file.tables == ((),) and () not in file.source.servers_paths
    return [
        (*table, name)
        for table in file.tables
        for name, node in (root.find(table) or root).members.items()
        if (*table, name) not in file.tables and (isinstance(node.value, dict) or not maps_only)
    ]


def declarations(file: DeclarationFile, paths: list[Keys]) -> list[Declaration]:
    """Decode the entries at these paths, under the file's lists of enabled servers."""
    if file.document is None:
        return []
    root, preset = file.document.root, file.preset
    allowed, allowed_errors = _server_list(file, root, preset.allowed_path)
    excluded, excluded_errors = _server_list(file, root, preset.excluded_path)
    allowed = None if preset.empty_allows_all and not allowed else allowed
    repeated: dict[Keys | None, list[Duplicate]] = {}
    for twice in file.document.duplicates:
        repeated.setdefault(_entry_holding(twice, file.tables), []).append(twice)
    found = []
    for path in paths:
        name = path[-1]
        switched_on = (allowed is None or name in allowed) and name not in (excluded or ())
        declaration = decode(root.find(path) or root, file, path, switched_on=switched_on)
        if allowed_errors or excluded_errors or path in repeated:
            diagnostics = [each.reworded(server=name) for each in allowed_errors + excluded_errors]
            diagnostics += [
                _duplicate_error(file, t, name) for t in repeated.get(path, [])[:MOST_DIAGNOSTICS]
            ]
            declaration = declaration._replace(diagnostics=(*diagnostics, *declaration.diagnostics))
        found.append(declaration)
    return found


def looks_like_entry(node: Node, preset: Preset) -> bool:
    """Whether a value has one of the preset's keys for a transport, a command or a URL."""
    return any(
        (found := node.find(path)) and not isinstance(found.value, dict)
        for field in ("transport", "command", "command_line", "url", "http_url")
        for path in preset.fields.get(field, ())
    )


def _tables(file: DeclarationFile, root: Node) -> tuple[Keys, ...]:
    preset = file.preset
    if not isinstance(root.value, dict):
        message = f"the top level is {kind_of(root)}, not an object"
        remedy = f"Put the servers in an object under '{dotted(file.source.servers_paths[0])}'."
        raise Refusal(codes.INVALID_ROOT(message, remedy, file.place(root.span)))
    found = {path: node for path in file.source.servers_paths if (node := root.find(path))}
    if len(found) == 1 and isinstance(next(iter(found.values())).value, dict):
        return tuple(found)
    # One table may lie inside another, unless it is simply a server of that name.
    inner = {path for path in found for end in range(len(path)) if path[:end] in found}
    outer = [path for path in found if path not in inner]
    if len(outer) > 1:
        first, second = (file.place(found[path].key or found[path].span) for path in outer[:2])
        message = f"the file has both '{dotted(outer[0])}' and '{dotted(outer[1])}'"
        remedy = f"Move every server into '{dotted(outer[0])}', and remove the other."
        raise Refusal(codes.AMBIGUOUS_SERVER_TABLE(message, remedy, second, related=(first,)))
    for path, node in found.items():
        emptied = node.value is None and preset.format == "yaml"
        if not isinstance(node.value, dict) and not emptied:
            message = f"'{dotted(path)}' is {kind_of(node)}, not an object"
            remedy = "Make it an object from each server's name to its entry."
            raise Refusal(codes.AMBIGUOUS_SERVER_TABLE(message, remedy, file.place(node.span)))
    if not found and preset.bare_map:
        bare = any(looks_like_entry(member, preset) for member in root.members.values())
        return ((),) if bare else ()
    return tuple(
        path for path in found if path not in inner or not looks_like_entry(found[path], preset)
    )


def _entry_holding(twice: Duplicate, tables: tuple[Keys, ...]) -> Keys | None:
    for table in sorted(tables, key=len, reverse=True):
        if len(twice.path) > len(table) and twice.path[: len(table)] == table:
            return (*table, str(twice.path[len(table)]))
    return None


def _duplicate_error(file: DeclarationFile, twice: Duplicate, server: str | None) -> Diagnostic:
    first = file.place(twice.first)
    return codes.INVALID_DECLARATION(
        f"duplicate key '{twice.path[-1]}', first written at {first}",
        "Remove or rename one of them.",
        file.place(twice.second),
        server=server,
        related=(first,),
    )


def _server_list(
    file: DeclarationFile, root: Node, path: Keys | None
) -> tuple[set[str] | None, list[Diagnostic]]:
    if not path or not (node := root.find(path)):
        return None, []
    if isinstance(node.value, list) and all(isinstance(item.value, str) for item in node.items):
        return set(node.data()), []
    message = f"'{dotted(path)}' is not a list of server names"
    return None, [codes.INVALID_SERVER_LIST(message, "Make it one.", file.place(node.span))]
