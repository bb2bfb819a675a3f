"""Build presets from tables. The built-in ones and the user's go through the same code."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, partial
from pathlib import PurePosixPath, PureWindowsPath
from posixpath import normpath
from typing import Any, get_args

from mcpglue_cli.declarations import shapes
from mcpglue_cli.declarations.clients import build_client
from mcpglue_cli.declarations.entry import Transport
from mcpglue_cli.declarations.fields import FIELDS, OAUTH_FIELDS, split_path
from mcpglue_cli.declarations.forms import FormCondition, build_condition
from mcpglue_cli.declarations.personal_files import PersonalFile, build_personal_file
from mcpglue_cli.declarations.presets import Keys, Preset, UnsupportedKey, canonical_id
from mcpglue_cli.declarations.shapes import FLAG, TABLE, TEXT, TEXTS, ShapeError, check_table
from mcpglue_cli.declarations.shipped import Table, shipped
from mcpglue_cli.declarations.templates import INTERPOLATIONS, SYNTAXES
from mcpglue_cli.diagnostics.suggestions import choices
from mcpglue_cli.documents.tree import Format, KeyPath


def _is_inside(path: str) -> bool:
    windows = PureWindowsPath(path)
    leaves = windows.anchor or "://" in path or ".." in windows.parts
    return not leaves and "\0" not in path and bool(PurePosixPath(path).name)


_FILES = 'a list of paths inside the workspace, relative and without "..", as ".team/mcp.json" is'
_SHAPES = {
    **shapes.of_defaults(Preset._field_defaults),
    "id": shapes.Shape(
        "a name of letters, digits, '-', '_' and '.'", (str,), partial(re.fullmatch, r"\w[\w.-]*")
    ),
    "order": shapes.COUNT,
    "extends": TEXT,
    "files": shapes.Shape(_FILES, (list,), bool, TEXT._replace(test=_is_inside)),
    "format": shapes.one_of(get_args(Format)),
    "servers_paths": shapes.Shape(
        'a list of paths, where "" is the top level', (list,), bool, TEXT
    ),
    "allowed_path": TEXT,
    "excluded_path": TEXT,
    "dialect": TEXT,
    "interpolation": shapes.either(
        shapes.one_of(INTERPOLATIONS), shapes.list_of(shapes.one_of(SYNTAXES), "a list of syntaxes")
    ),
    "fields": TABLE,
    "types": shapes.table_of(shapes.one_of((*get_args(Transport), "ws"))),
    "unsupported": shapes.table_of(TABLE),
    "clients": shapes.TABLES,
    "forms": shapes.TABLES,
    "personal": shapes.TABLES,
    "loading": TABLE,
    "tool_limits": TABLE,
    "setup": TABLE,
    "sandbox": shapes.table_of(TEXT),
}
_FIELD_SHAPES = dict.fromkeys(FIELDS, shapes.either(TEXT, TEXTS))
_UNSUPPORTED_SHAPES = {"does": TEXT, "unless": shapes.LIST, "whole_file": FLAG, "kind": TEXT}
_FORM_SHAPES = {"when": shapes.TABLES, "fields": TABLE, "client": TABLE}
_MERGED_KEYS = ("fields", "types", "unsupported")


@cache
def builtin_presets() -> tuple[Preset, ...]:
    """The presets that ship with mcpglue, by their `order`."""
    with shapes.unchecked():  # Checking them would add a twentieth to every command.
        return build_builtin_presets()


def build_builtin_presets() -> tuple[Preset, ...]:
    """Build them anew from their files."""
    tables = sorted(shipped(".").values(), key=lambda table: int(table["order"]))
    return tuple(_build(_with_dialect(table, ()), (), builtin=True) for table in tables)


def table_id(known: Iterable[Preset], table: Table) -> str:
    """The id of the preset that a table changes or makes.

    A client's id stands for its preset, unless the table has all that a new preset needs.
    """
    is_whole = "files" in table or "extends" in table
    return str(table["id"]) if is_whole else canonical_id(known, table["id"])


def add_presets(known: Iterable[Preset], tables: list[Table], at: KeyPath) -> tuple[Preset, ...]:
    """`known` and then `tables`. A table with a known id changes that preset in its place."""
    presets = {preset.id: preset for preset in known}
    for index, written in enumerate(tables):
        here = (*at, index)
        check_table(written, _SHAPES, here, needs=("id",))
        check_table(written.get("fields", {}), _FIELD_SHAPES, (*here, "fields"))
        table = {**written, "id": table_id(presets.values(), written)}
        parent = canonical_id(presets.values(), table.get("extends", "")) or table["id"]
        if parent in presets:
            whole = _inherit(presets[parent], table, here)
        elif "extends" in table:
            raise ShapeError(
                (*here, "extends"),
                f"'{parent}' is neither a built-in preset nor an earlier one",
                choices(parent, presets),
            )
        else:
            whole = _with_dialect(table, here)
        builtin = table["id"] in presets and presets[table["id"]].builtin
        presets[table["id"]] = _build(whole, here, builtin=builtin)
        if "loading" in whole:
            from mcpglue_cli.declarations.loading import loading_of

            loading_of(presets[table["id"]], here)
        if "tool_limits" in whole:
            from mcpglue_cli.declarations.tool_limits import tool_limits_of

            tool_limits_of(presets[table["id"]], here)
        if "setup" in whole:
            from mcpglue_cli.declarations.setup_rules import setup_rules_of

            setup_rules_of(presets[table["id"]], here)
    # A hint that names the client would otherwise lead to the preset that took its id.
    for preset in [each for each in presets.values() if each.client_id in presets]:
        presets[preset.id] = _build({**preset.table, "client_id": ""}, at, builtin=preset.builtin)
    return tuple(presets.values())


def _overlay(base: Table, table: Table) -> dict[str, Any]:
    merged = {key: {**base.get(key, {}), **table.get(key, {})} for key in _MERGED_KEYS}
    return {**base, **table, **merged}


def _with_dialect(table: Table, at: KeyPath) -> Table:
    dialects = shipped("dialects")
    name = table.get("dialect", "standard")
    if name not in dialects:
        raise ShapeError((*at, "dialect"), f"'{name}' is not a dialect", choices(name, dialects))
    return _overlay(_overlay(dialects["standard"], dialects[name]), {**table, "dialect": name})


def _inherit(parent: Preset, table: Table, at: KeyPath) -> Table:
    base = {**parent.table, "enabled": parent.enabled or parent.id != table["id"]}
    if parent.id != table["id"]:
        # It borrows the format. The client's own id and files stay with the parent.
        for key in ("personal", "loading", "tool_limits", "setup", "client_id"):
            base.pop(key, None)
    if table.get("dialect", base["dialect"]) != base["dialect"]:
        keys = ("enabled", "files", "format", "servers_paths", "client_id", "personal")
        location = {key: base[key] for key in keys if key in base}
        return _with_dialect({**location, **table}, at)
    whole = _overlay(base, table)
    if "clients" in base and "clients" not in table:
        # What the child spells its own way, its client must be taken to understand.
        main = dict(base["clients"][0])
        main["fields"] = [*main["fields"], *table.get("fields", {})]
        if "interpolation" in table:
            main["variables"] = list(_syntaxes(table))
            main.pop("expands", None)
        # A file that only borrows a client's format may never be read by that client.
        whole["clients"] = [
            {"reads": base.get("files", []), **each} for each in (main, *base["clients"][1:])
        ]
    return whole


def _syntaxes(table: Table) -> tuple[str, ...]:
    named = table["interpolation"]
    return INTERPOLATIONS[named] if isinstance(named, str) else tuple(named)


def _field_paths(table: Table) -> dict[str, tuple[Keys, ...]]:
    """A path that starts with `@oauth` continues wherever the `oauth` field is."""
    fields = {
        field: tuple(map(split_path, filter(None, [paths] if isinstance(paths, str) else paths)))
        for field, paths in table["fields"].items()
    }
    for field in OAUTH_FIELDS:
        fields[field] = tuple(
            (*parent, *path[1:])
            for path in fields.get(field, ())
            for parent in (fields["oauth"] if path[0] == "@oauth" else [path[:1]])
        )
    return {field: paths for field, paths in fields.items() if paths}


def _implied_client(table: Table, fields: Mapping[str, tuple[Keys, ...]]) -> Table:
    """Of a file whose reader is unknown, assume that it reads what the preset does."""
    transports = ["stdio", "http", "sse"]
    typed = "transport" in fields
    return {
        "name": f"the reader of {table['files'][0]}",
        "fields": list(fields),
        "types": {name: [name] for name in transports} if typed else {"stdio": [], "http": []},
        "writes_type": transports if typed else [],
        "variables": list(_syntaxes(table)),
        "env_null": table["format"] != "toml",
        "reads": [],
    }


def _personal_file(table: Table, client: Table, at: KeyPath) -> PersonalFile:
    file = build_personal_file(table, at)
    if not file.client:
        return file
    build_client({**client, **file.client}, (*at, "client"))
    return file._replace(client=shapes.frozen(file.client))


def _forms(table: Table, at: KeyPath, *, builtin: bool) -> Iterator[tuple[FormCondition, Preset]]:
    """Each form changes the fields and the main client of the one before it."""
    for index, form in enumerate(table.get("forms", ())):
        here = (*at, "forms", index)
        check_table(form, _FORM_SHAPES, here, needs=("when",))
        check_table(form.get("fields", {}), _FIELD_SHAPES, (*here, "fields"))
        clients = [{**main, **form.get("client", {})} for main in table.get("clients", ())[:1]]
        table = _overlay(table, {"fields": form.get("fields", {}), "clients": clients, "forms": []})
        preset = _build(table, here, builtin=builtin)
        for number, when in enumerate(form["when"]):
            yield build_condition(when, (*here, "when", number)), preset


def _build(table: Table, at: KeyPath, *, builtin: bool) -> Preset:
    if "format" not in table and "files" in table:
        suffix = PurePosixPath(table["files"][0]).suffix[1:]
        table = {**table, "format": suffix.replace("yml", "yaml")}
    # A client may have no file in a project.
    needs = ("clients",) if table.get("personal") and "files" not in table else ("files",)
    check_table(table, _SHAPES, at, needs=(*needs, "format", "servers_paths"))
    for key, rule in table["unsupported"].items():
        check_table(rule, _UNSUPPORTED_SHAPES, (*at, "unsupported", key), needs=("does",))
        if not key:
            raise ShapeError((*at, "unsupported", key), "the key is empty", "Name an entry's key.")
    fields = _field_paths(table)
    fields_under: dict[str, list[tuple[int, str]]] = {}
    for position, (field, paths) in enumerate(fields.items()):
        for path in paths:
            fields_under.setdefault(path[0], []).append((position, field))
    unsupported = tuple(
        UnsupportedKey(split_path(key), **shapes.frozen(rule))
        for key, rule in table["unsupported"].items()
    )
    clients = table.get("clients") or [_implied_client(table, fields)]
    return Preset(
        id=table["id"],
        builtin=builtin,
        files=tuple(dict.fromkeys(map(normpath, table.get("files", ())))),
        format=table["format"],
        servers_paths=tuple(dict.fromkeys(map(split_path, table["servers_paths"]))),
        allowed_path=split_path(table.get("allowed_path", "")) or None,
        excluded_path=split_path(table.get("excluded_path", "")) or None,
        fields=fields,
        fields_under=fields_under,
        types=table["types"],
        syntaxes=_syntaxes(table),
        unsupported=unsupported,
        unsupported_under=frozenset(rule.path[0] for rule in unsupported),
        clients=tuple(
            build_client(client, (*at, "clients", index)) for index, client in enumerate(clients)
        ),
        personal=tuple(
            _personal_file(file, clients[0], (*at, "personal", index))
            for index, file in enumerate(table.get("personal", ()))
        ),
        forms=tuple(_forms(table, at, builtin=builtin)),
        table=table,
        **shapes.frozen({key: table[key] for key in table.keys() & Preset._field_defaults}),
    )
