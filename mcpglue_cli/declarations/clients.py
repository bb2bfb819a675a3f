"""What a real program makes of a preset's file. Edits are written to it, and checks judge by it."""

import re
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from mcpglue_cli.declarations import shapes
from mcpglue_cli.declarations.fields import FIELDS
from mcpglue_cli.declarations.shapes import TEXT, TEXTS, Shape, list_of, one_of, table_of
from mcpglue_cli.declarations.templates import SYNTAXES
from mcpglue_cli.documents.tree import KeyPath

EXPANDABLE = ("command", "args", "env", "cwd", "env_file", "url", "headers", "oauth")
_NO_KEYS: Mapping[str, Any] = MappingProxyType({})


class ClientProfile(NamedTuple):
    """One `[[clients]]` table of a preset. Each field is the key of the same name."""

    name: str
    # The canonical fields that it honours.
    fields: tuple[str, ...]
    # The transports that it speaks, each with the values of `type` that it takes, preferred first.
    types: Mapping[str, list[str]]
    # The transports for which a new entry is given a `type`.
    writes_type: tuple[str, ...] = ()
    # The variable syntaxes that it expands, preferred first, and the fields where it does.
    variables: tuple[str, ...] = ()
    expands: tuple[str, ...] = EXPANDABLE
    # An `env` value of null removes the variable.
    env_null: bool = False
    # The fields in which it takes null for an absent key.
    nullable: tuple[str, ...] = ()
    # It wants `args` even when there are none.
    needs_args: bool = False
    # OAuth scopes are one spaced string, and not a list.
    spaced_scopes: bool = False
    # When it tries legacy SSE at a URL that refuses Streamable HTTP: "always", or "untyped" for
    # an entry whose keys do not name a transport.
    sse_fallback: str = ""

    # The rest is what `validate` predicts from. The defaults claim as little as they can.
    # The preset's files that it is known to read. None is all of them.
    reads: tuple[str, ...] | None = None
    # Topics on which its documentation is all there is, so that silence proves little.
    unverified: tuple[str, ...] = ()
    # The syntax that it cannot parse, and what it then does.
    refuses: tuple[str, ...] = ()
    bad_file: str = "loads no server from this file"
    # The tables that it reads, where "" is the top level. None is all of the preset's.
    tables: tuple[str, ...] | None = None
    # The file holds nothing but servers; and it complains when the table is absent.
    dedicated: bool = False
    needs_table: bool = False
    # What it does with an entry that it rejects, and with one that also has `enabled`.
    bad_entry: str = "cannot load this server"
    bad_switched_entry: str = ""
    # One entry that it rejects costs it the whole file, so `bad_entry` defaults to `bad_file`.
    all_or_nothing: bool = False
    # It only warns about a value of the wrong type, and about a key that it does not know.
    lenient: bool = False
    # The transports that it does not infer, and whether it minds a `type` that is not in `types`.
    needs_type: tuple[str, ...] = ()
    checks_type: bool = False
    # Which of "command" and "url" wins when an entry has both. A URL wins over `type` too.
    prefers: str = ""
    # Its keys beyond `fields`, and fields that it is stricter about: a shape, or the legal values.
    keys: Mapping[str, str | list[str]] = _NO_KEYS
    remote_keys: Mapping[str, str | list[str]] = _NO_KEYS
    # Keys that it rejects on an entry of the other transport.
    exclusive: tuple[str, ...] = ()
    # An entry with only these keys adjusts a server that is declared somewhere else;
    # and it is rejected when there is no such server.
    stub_keys: tuple[str, ...] = ()
    stub_needs_base: bool = False
    # How one turns a server off where the entry cannot say so.
    switch_off: str = ""
    reserved_names: tuple[str, ...] = ()
    # The inside of a character class. It starts no server whose name holds any other.
    name_characters: str = ""
    # It rejects a `timeout_seconds` under 1 or over this.
    longest_timeout: int | None = None
    # It ignores its two timeouts unless they are equal, and stand alone in their table.
    twin_timeouts: bool = False
    # Keys that work in an entry, and that it ignores at the top of the file.
    entry_only: tuple[str, ...] = ()
    env_numbers: bool = False
    drops_env: tuple[str, ...] = ()
    # Further references that it expands, as regular expressions for the text between the braces.
    own_variables: tuple[str, ...] = ()
    # Variables that it sets for the server alone, and those that it keeps from URLs and headers.
    child_variables: tuple[str, ...] = ()
    withholds: tuple[str, ...] = ()
    # Fields from which it erases whatever still looks like a reference; on Windows, %NAME% too.
    erases: tuple[str, ...] = ()
    # The list that defines each `${input:id}`.
    inputs_path: str = ""
    # Which of the user's variables a server gets undeclared: "all", the "plain" ones that do not
    # look secret, or "few".
    inherits: str = "all"
    # Exceptions: a regular expression for the names that it keeps back, and names that it passes.
    never_inherits: str = ""
    always_inherits: tuple[str, ...] = ()
    # The files in which people declare its servers by mistake.
    mistaken_files: tuple[str, ...] = ()
    # It hands `command` to the operating system as one name.
    no_shell: bool = False

    def stray_character(self, name: str) -> str | None:
        """The first one that keeps it from starting a server of this name."""
        stray = self.name_characters and re.search(f"[^{self.name_characters}]", name)
        return stray[0] if stray else None

    def refuses_name(self, name: str) -> bool:
        """Whether it starts no server of this name."""
        return name in self.reserved_names or bool(self.stray_character(name))

    def tries_sse(self, *, is_typed: bool) -> bool:
        """Whether it falls back to legacy SSE, for an entry that names its transport or not."""
        return self.sse_fallback == "always" or (self.sse_fallback == "untyped" and not is_typed)

    def reads_file(self, path: str) -> bool:
        """Whether it is known to read this one of the preset's files."""
        return self.reads is None or path in self.reads

    def keys_for(self, transport: str | None) -> Mapping[str, str | list[str]]:
        """The keys beyond `fields` that it reads on an entry of this transport."""
        return self.keys if transport == "stdio" else {**self.keys, **self.remote_keys}

    def syntaxes_in(self, field: str) -> tuple[str, ...]:
        """The variable syntaxes that it expands in this field."""
        return self.variables if field in self.expands else ()


def _is_pattern(text: str) -> bool:
    try:
        return bool(re.compile(text))
    except re.error:
        return False


_PATTERN = Shape("a regular expression", (str,), _is_pattern)
_KEYS = table_of(shapes.either(one_of(("any", "never", *shapes.NAMED)), TEXTS))
_SHAPES = {
    "name": TEXT,
    "fields": list_of(one_of(FIELDS)),
    "types": table_of(TEXTS),
    "variables": list_of(one_of(SYNTAXES)),
    "expands": list_of(one_of(EXPANDABLE)),
    "unverified": list_of(one_of(("keys", "values", "variables"))),
    "refuses": list_of(one_of(("comments", "trailing_commas", "bom", "empty"))),
    "sse_fallback": one_of(("always", "untyped")),
    "never_inherits": _PATTERN,
    "inherits": one_of(("all", "plain", "few")),
    "prefers": one_of(("command", "url")),
    "longest_timeout": shapes.COUNT,
    "own_variables": list_of(_PATTERN),
    "name_characters": Shape(
        "the inside of a character class", (str,), lambda text: _is_pattern(f"[^{text}]")
    ),
    "keys": _KEYS,
    "remote_keys": _KEYS,
}


def build_client(table: Mapping[str, Any], at: KeyPath) -> ClientProfile:
    """The profile that a `[[clients]]` table describes. Raises `ShapeError` for a bad one."""
    client = shapes.record(ClientProfile, table, _SHAPES, at)
    if "all_or_nothing" not in table:
        # Presets from before the flag said it by giving one sentence twice.
        return client._replace(all_or_nothing=client.bad_entry == client.bad_file)
    if client.all_or_nothing and "bad_entry" not in table:
        return client._replace(bad_entry=client.bad_file)
    return client
