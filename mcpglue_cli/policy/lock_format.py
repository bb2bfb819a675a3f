"""The text of `mcpglue.lock`: exact, in one order, and made to be read in a pull request.

Prose is a TOML string. Schemas are JSON inside a string, since TOML has no null and no large
number. A character that a reviewer could not see is written as an escape.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import tomli

from mcpglue_cli.declarations import shapes
from mcpglue_cli.declarations.declaration import place_in
from mcpglue_cli.declarations.shapes import ShapeError, check_table
from mcpglue_cli.diagnostics.codes.locking import INVALID_LOCK
from mcpglue_cli.diagnostics.model import Place, Refusal
from mcpglue_cli.documents.literals import can_be_bare_key, quoted
from mcpglue_cli.documents.parse import collector_paused, decode, parse
from mcpglue_cli.documents.toml_bounds import check_bounds
from mcpglue_cli.documents.tree import DocumentError, KeyPath
from mcpglue_cli.policy.catalogue import PROMPT_FIELDS, TOOL_FIELDS, Catalogue, canonical_json
from mcpglue_cli.policy.hidden_characters import INVISIBLE
from mcpglue_cli.protocol.items import Malformed, readable
from mcpglue_cli.protocol.jsonrpc import Json
from mcpglue_cli.protocol.numbers import read_number

LOCK_VERSION = 1
_HEADER = """\
# What each MCP server offers a model. Written by `mcpglue lock`; review it, but do not edit it.
# mcpglue withholds any tool, prompt or instructions that are not exactly as they stand here."""
_PROSE = ("title", "description")
_KINDS = {"tools": TOOL_FIELDS, "prompts": PROMPT_FIELDS}
_NAMED_TABLES = shapes.table_of(shapes.TABLE)
_SERVER = {"instructions": shapes.TEXT, **dict.fromkeys(_KINDS, _NAMED_TABLES)}
_REMEDY = "Restore it from git, or delete it and run `mcpglue lock`."
# In all the schemas of a lock. Indented as they are, 16 MiB of real ones hold about half as many.
MAX_SCHEMA_VALUES = 1_000_000


def lock_text(servers: Mapping[str, Catalogue]) -> str:
    """The lock of these catalogues, by server name."""
    sections = [_HEADER, f"version = {LOCK_VERSION}"]
    for name in sorted(servers):
        sections += _sections(f"servers.{_key(name)}", servers[name])
    return "\n\n".join(sections) + "\n"


@collector_paused()
def parse_lock(data: bytes, shown: str) -> dict[str, Catalogue]:
    """The catalogues in a lock's bytes. Raises `Refusal` for one that is broken or newer."""
    try:
        try:
            return _decode(_values(data), shown)
        except ShapeError as error:
            path, reason = error.path, error.reason
        # Only now, since the error holds on to all the values.
        document = parse(data, "toml")
        node = document.root.find(path) or document.root
        place = place_in(shown, document.source, node.key or node.span)
    except DocumentError as error:
        place, reason = place_in(shown, error.source, error.span), error.reason
        if error.kind == "limit":
            raise _too_large(reason, place) from None
    raise Refusal(INVALID_LOCK(f"the lock is broken: {reason}", _REMEDY, place))


def _too_large(reason: str, place: Place) -> Refusal:
    remedy = "Exclude some tools, delete the lock, and run `mcpglue lock`."
    return Refusal(INVALID_LOCK(f"the lock is past a limit: {reason}", remedy, place))


def _values(data: bytes) -> Any:
    """A lock can be large, so places are looked for only when there is an error to place."""
    check_bounds(source := decode(data), counted=True)
    with suppress(ValueError, RecursionError):
        return tomli.loads(source.text)
    return parse(data, "toml").root.data()


def _decode(table: Any, shown: str) -> dict[str, Catalogue]:
    version = table.get("version")
    if type(version) is int and version > LOCK_VERSION:
        message = f"the lock comes from a newer mcpglue (format {version})"
        raise Refusal(INVALID_LOCK(message, "Upgrade mcpglue.", Place(shown)))
    known = {"version": shapes.one_of([LOCK_VERSION], quote=""), "servers": _NAMED_TABLES}
    check_table(table, known, (), needs=["version"])
    servers, room = {}, MAX_SCHEMA_VALUES

    def read_schema(text: str) -> Any:
        nonlocal room
        room -= sum(map(text.count, "[{,"))
        if room < 0:
            reason = f"its schemas hold more than {MAX_SCHEMA_VALUES:,} values"
            raise _too_large(reason, Place(shown))
        return readable(json.loads(text, parse_float=read_number))

    for name, server in table.get("servers", {}).items():
        at = ("servers", name)
        check_table(server, _SERVER, at)
        tools, prompts = (
            {
                key: _item(item, fields, (*at, kind, key), read_schema)
                for key, item in server.get(kind, {}).items()
            }
            for kind, fields in _KINDS.items()
        )
        servers[name] = Catalogue(tools, prompts, server.get("instructions") or None)
    return servers


def _item(table: Json, fields: tuple[str, ...], at: KeyPath, read: Callable[[str], Any]) -> Json:
    check_table(table, dict.fromkeys(fields, shapes.TEXT), at)
    item = {}
    for key, text in table.items():
        try:
            item[key] = text if key in _PROSE else read(text)
        except (Malformed, ValueError, RecursionError):
            raise ShapeError((*at, key), f"'{key}' does not hold JSON", _REMEDY) from None
    return item


def _sections(path: str, catalogue: Catalogue) -> Iterator[str]:
    instructions = catalogue.instructions
    yield f"[{path}]" + (f"\ninstructions = {_prose(instructions)}" if instructions else "")
    for (kind, fields), items in zip(_KINDS.items(), catalogue[:2], strict=True):
        for name, item in sorted(items.items()):
            pairs = (
                f"{key} = {_prose(item[key]) if key in _PROSE else _embedded(item[key])}"
                for key in fields
                if key in item
            )
            yield "\n".join((f"[{path}.{kind}.{_key(name)}]", *pairs))


def _key(name: str) -> str:
    return name if can_be_bare_key(name, "toml") else f'"{_escaped(name)}"'


def _prose(text: str) -> str:
    if "\n" not in text:
        return f'"{_escaped(text)}"'
    # An editor or a hook would trim a space at the end of a line.
    lines = (re.sub(" $", r"\\u0020", _escaped(line)) for line in text.split("\n"))
    return '"""\n' + "\n".join(lines) + '"""'


def _escaped(line: str) -> str:
    spelt = quoted(line, '"', "toml")[1:-1]
    # tomlkit writes `\e`, which a reader of TOML 1.0 refuses.
    spelt = re.sub(r"\\.", lambda match: r"\u001b" if match[0] == r"\e" else match[0], spelt)
    return INVISIBLE.sub(_toml_escape, spelt)


def _toml_escape(match: re.Match[str]) -> str:
    point = ord(match[0])
    return f"\\u{point:04x}" if point <= 0xFFFF else f"\\U{point:08x}"


def _embedded(value: Any) -> str:
    text = canonical_json(value, indent=2).replace("'''", r"''\u0027")
    text = INVISIBLE.sub(lambda match: json.dumps(match[0])[1:-1], text)
    return f"'''\n{text}\n'''" if "\n" in text or "'" in text else f"'{text}'"
