"""Read a README's JSON or TOML: a client's whole file, one entry, or a fragment of a file."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from mcpglue_cli.adding.offer import MOST_VALUES, Offer, bad_source, excerpt
from mcpglue_cli.adding.shell_words import split_line
from mcpglue_cli.declarations.declaration import Declaration, DeclarationFile, place_in
from mcpglue_cli.declarations.decoding import decode
from mcpglue_cli.declarations.fields import dotted
from mcpglue_cli.declarations.files import looks_like_entry
from mcpglue_cli.declarations.preset_loading import builtin_presets
from mcpglue_cli.declarations.presets import Keys
from mcpglue_cli.declarations.sources import Source
from mcpglue_cli.declarations.templates import Ref, joined, show
from mcpglue_cli.declarations.values import ends_in_sse
from mcpglue_cli.diagnostics.codes.reading import UNSUPPORTED_URL
from mcpglue_cli.diagnostics.model import Diagnostic, Refusal
from mcpglue_cli.documents.parse import parse
from mcpglue_cli.documents.tree import Document, DocumentError, Format, Node
from mcpglue_cli.editing.assignments import typed

_MOST_SERVERS = 32
_TRANSPORT_KEYS = ("transport", "transportType")


def parse_snippet(text: str, format: Format, label: str) -> Document:
    """Parse a snippet. JSON may lack its outer braces, and may end in a comma."""
    is_members = format != "toml" and re.match(r'(?:\s|//.*+|/\*(?s:.*?)\*/)*+"', text)
    try:
        document = _parse(f"{{{text}\n}}" if is_members else text, format)
    except DocumentError as error:
        place = place_in(label, error.source, error.span)
        if not (mended := format != "toml" and _as_item(text)):
            kind = "TOML" if format == "toml" else "JSON"
            raise bad_source(f"this is not {kind}: {error.reason}", error.remedy, place) from None
        document = mended
    for twice in document.duplicates:
        place = place_in(label, document.source, twice.second)
        message = f"'{excerpt(str(twice.path[-1]), 60)}' is written twice"
        raise bad_source(message, "Keep one of them.", place)
    return document


def read_snippet(document: Document, label: str) -> list[Offer]:
    """Every server in a parsed snippet, each read as the client whose keys it has."""
    entries = _entries(document.root)
    if not entries:
        remedy = "Paste an entry with a `command` or a `url`, or a file that has one."
        raise bad_source("it declares no server", remedy)
    if len(entries) > _MOST_SERVERS:
        remedy = "Save it as a client's file, and use `mcpglue sync`."
        raise bad_source(f"it declares more than {_MOST_SERVERS} servers", remedy)
    found = (document.root.find(path) for path in (("inputs",), ("mcp", "inputs")))
    inputs = [item.data() for node in found if node for item in node.items]
    asked = {str(each.get("id")): each for each in inputs if isinstance(each, dict)}
    return [
        _with_inputs(_offer(_decoded(document, path, node, label)), asked)
        for path, node in entries.items()
    ]


def read_data(data: object, label: str) -> list[Offer]:
    """The servers in data that another form has gathered under the usual keys."""
    try:
        return read_snippet(parse_snippet(json.dumps(data), "jsonc", label), label)
    except Refusal as refusal:
        # The user has never seen the text that the places are in.
        raise Refusal(*(each._replace(place=None) for each in refusal.diagnostics)) from None


def _parse(text: str, format: Format) -> Document:
    return parse(text.encode(errors="surrogatepass"), format)


def _as_item(text: str) -> Document | None:
    """An object and a comma, as it is cut from a longer file."""
    with suppress(DocumentError):
        document = _parse(f"[{text}\n]", "jsonc")
        if len(document.root.items) == 1:
            return document._replace(root=document.root.items[0])
    return None


def _is_entry(node: Node) -> bool:
    return any(looks_like_entry(node, preset) for preset in builtin_presets())


def _entries(root: Node) -> dict[Keys, Node]:
    paths = dict.fromkeys(path for preset in builtin_presets() for path in preset.servers_paths)
    tables = {path: node for path in paths if (node := root.find(path)) and not _is_entry(node)}
    # `mcp` holds servers for one client, and `servers` and `inputs` for another.
    outer = {path[:-1] for path in tables}
    found = {
        (*path, name): node
        for path, table in tables.items()
        for name, node in table.members.items()
        if (*path, name) not in tables and (path not in outer or _is_entry(node))
    }
    if found:
        return found
    if _is_entry(root):
        name = root.members["name"].value if "name" in root.members else ""
        return {(name if isinstance(name, str) else "",): root}
    return {(name,): node for name, node in root.members.items() if _is_entry(node)}


def _errors(declaration: Declaration) -> list[Diagnostic]:
    """What only mcpglue cannot connect may still be written, except a URL with a password."""
    connects = declaration.entry.command or declaration.entry.url
    return [
        each
        for each in declaration.diagnostics
        if each.code == UNSUPPORTED_URL.name
        or (each.severity == "error" and (each.kind != "unsupported" or not connects))
    ]


def _decoded(document: Document, path: Keys, node: Node, label: str) -> Declaration:
    counts = (len(each.items) + len(each.members) or 1 for each in node.members.values())
    if sum(counts) > MOST_VALUES:
        raise bad_source(f"an entry has more than {MOST_VALUES} values", "Paste a shorter one.")
    readings = []
    for preset in builtin_presets():
        source = Source("project", preset, Path(), label, Path(), Path(), Path(), (path[:-1],))
        file = DeclarationFile(source, content=document.source, document=document)
        readings.append(decode(node, file, path, switched_on=True))

    def misfit(each: Declaration) -> tuple[bool, int, int, bool]:
        is_foreign = path[:-1] != each.preset.servers_paths[0] and len(path) > 1
        unread = sum(len(list(extra.node.walk())) for extra in each.extras)
        return each.entry.transport is None, unread, len(_errors(each)), is_foreign

    best = min(readings, key=misfit)
    if errors := _errors(best):
        raise Refusal(*(each if each.server else each.without_server() for each in errors))
    if best.entry.transport is None:
        raise bad_source("the entry has neither a command nor a URL", "Paste all of it.")
    return best


def _offer(declaration: Declaration) -> Offer:
    # A reference in a README is meant as one, even where its own client would not expand it.
    entry = declaration.entry.mapped(lambda text: typed(show(text)))
    extras = {dotted(each.path): each.node.value for each in declaration.extras}
    said = [extras.pop(key) for key in _TRANSPORT_KEYS if isinstance(extras.get(key), str)]
    notes = [
        f"'{excerpt(key, 60)}' is left out: "
        + (
            "approval is given in each client"
            if key in declaration.preset.approvals
            else "mcpglue cannot translate it"
        )
        for key, value in extras.items()
        if key not in ("name", "inputs") and value
    ]
    if entry.url and "sse" in said:
        entry = entry._replace(transport="sse")
    elif not (said or declaration.is_typed) and ends_in_sse(show(entry.url or ())):
        entry = entry._replace(transport="sse")
        notes.append("the URL ends in /sse, so it is taken for SSE; --transport http overrules")
    if entry.call_timeout and entry.call_timeout < 1:
        entry = entry._replace(call_timeout=None)
        notes.append("'timeout' is left out: some clients read seconds there, others milliseconds")
    command = show(entry.command or ())
    if not entry.args and re.match(r"[\w.-]+ +\S", command):
        first, *rest = map(typed, split_line(command))
        entry = entry._replace(command=first, args=tuple(rest))
    return Offer(declaration.name, entry, tuple(notes))


def _with_inputs(offer: Offer, asked: Mapping[str, Mapping[str, Any]]) -> Offer:
    """Only VS Code can prompt, so a prompt's default is written, unless it is a password."""
    defaults = {
        Ref("input", name): each["default"]
        for name, each in asked.items()
        if each.get("default") and isinstance(each["default"], str) and not each.get("password")
    }
    used = {part for _, text in offer.entry.texts() for part in text}
    entry = offer.entry.mapped(
        lambda text: joined(defaults.get(p, p) if isinstance(p, Ref) else p for p in text)
    )
    descriptions = {name: excerpt(each.get("description")) for name, each in asked.items()}
    return offer._replace(entry=entry, descriptions=descriptions).noting(
        *(f"the prompt '{excerpt(r.name, 60)}' gets its default" for r in defaults if r in used)
    )
