"""From the fields and values that a user types to parts of an entry's meaning."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from mcpglue_cli.declarations import templates
from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.decoding import LONGEST_TIMEOUT_SECONDS
from mcpglue_cli.declarations.entry import TRANSPORT, Part
from mcpglue_cli.declarations.fields import OAUTH_FIELDS, TIMEOUT_FIELDS, dotted
from mcpglue_cli.declarations.templates import Ref, Template
from mcpglue_cli.diagnostics.masking import mask
from mcpglue_cli.diagnostics.suggestions import choices
from mcpglue_cli.documents.tree import KeyPath
from mcpglue_cli.editing.parts import (
    ABSENT,
    CALL_TIMEOUT,
    ENABLED,
    STARTUP_TIMEOUT,
    field_name,
)

CANONICAL_FIELDS = (
    *("transport", "command", "args", "env", "cwd", "url", "headers", "enabled", "disabled"),
    *("env_file", "env_vars", "env_headers", "bearer_token_env", "timeout_ms", "timeout_seconds"),
    *("startup_timeout_seconds", "include_tools", "exclude_tools", "required", "oauth"),
)
_TIMEOUTS = {
    field: (Part(which), unit)
    for which, units in TIMEOUT_FIELDS.items()
    for field, unit in units.items()
}
_OAUTH_KEYS = {
    spelling: field.removeprefix("oauth_")
    for field in OAUTH_FIELDS
    for spelling in (field.removeprefix("oauth_"), field.removeprefix("oauth_").replace("_", ""))
}
_TABLES = ("env", "headers", "env_headers", "oauth")
_AUTHORIZATION = Part("headers", "Authorization")


class BadField(Exception):
    """A field or a value that makes no sense whatever the files hold. Never quotes the value."""


class Assignment(NamedTuple):
    """A new value for one part. `ABSENT` removes it."""

    part: Part
    value: Any


class Removal(NamedTuple):
    """What one name takes out of an entry."""

    parts: list[Part]
    # Keys of the entry that have no meaning for mcpglue.
    extras: list[KeyPath]


def typed(text: str) -> Template:
    """Parse what a user typed, in which references have the standard spelling."""
    return templates.parse(text, templates.STANDARD)


def assignments(name: str, text: str) -> list[Assignment]:
    """What `--set NAME=TEXT` asks for."""
    field, _, key = name.partition(".")
    if field not in CANONICAL_FIELDS or (key and field not in (*_TABLES, "args")):
        raise BadField(f"'{name}' is not a field. {choices(field, CANONICAL_FIELDS)}")
    if field in _TABLES:
        members = {key: text} if key else _table(field, text)
        cleared = [] if key or field == "env_headers" else [Assignment(Part(field), ABSENT)]
        return cleared + [_member(field, *member) for member in members.items()]
    if field == "args" and key:
        if not key.isdecimal():
            raise BadField("an argument is named by its number, from args.0")
        return [Assignment(Part(field, str(int(key))), typed(text))]
    if field == "env_vars":
        return [Assignment(Part("env", each), (variable(each),)) for each in _names(field, text)]
    return [_single(field, text)]


def check_consistent(given: Iterable[Assignment]) -> None:
    """Refuse two values for one part, however each was spelt."""
    values: dict[Part, Any] = {}
    for part, value in given:
        if values.setdefault(part.folded, value) != value:
            raise BadField(f"'{field_name(part)}' is given two values")


def removal(name: str, declaration: Declaration) -> Removal | None:
    """What `--unset NAME` or `--drop NAME` takes out. None when it is no field or key at all."""
    extras = [
        extra.path for extra in declaration.extras if name in (dotted(extra.path), extra.path[0])
    ]
    parts = list(_spelt_parts(name, declaration))
    field, _, key = name.partition(".")
    if field in CANONICAL_FIELDS:
        parts += _canonical_parts(field, key, declaration)
    elif not parts and not extras:
        return None
    if declaration.shares_timeout and CALL_TIMEOUT in parts:
        parts.append(STARTUP_TIMEOUT)
    return Removal(list(dict.fromkeys(parts)), extras)


def check_removable(names: Iterable[str], copies: Sequence[Declaration]) -> None:
    """Raise `BadField` for a name that is neither a field nor a key of any copy."""
    for name in names:
        if copies and not any(removal(name, copy) for copy in copies):
            keys = (key for copy in copies for key in copy.node.members)
            known = dict.fromkeys((*CANONICAL_FIELDS, *keys))
            raise BadField(
                f"'{name}' is neither a field nor a key of the entry. {choices(name, known)}"
            )


def _spelt_parts(name: str, declaration: Declaration) -> Iterator[Part]:
    """The parts that come from a key as the file spells it."""
    for field, written in declaration.fields.items():
        if dotted(written.path) == name and field in CANONICAL_FIELDS:
            yield from _canonical_parts(field, "", declaration)
    for part, written in declaration.parts.items():
        if part.field != "args" and f"{dotted(written.path)}.".startswith(f"{name}."):
            yield part


def _canonical_parts(field: str, key: str, declaration: Declaration) -> list[Part]:
    entry = declaration.entry
    if field == "env_vars":
        names = [name for name, value in entry.env.items() if value == (Ref("env", name),)]
        return [Part("env", name) for name in names if key in ("", name)]
    if field == "env_headers":
        names = [
            name for name, value in entry.headers.items() if templates.refs(value) == list(value)
        ]
        return [Part("headers", name) for name in names if key in ("", name)]
    if field == "oauth":
        inner = [
            Part("unsupported", each) for each in entry.unsupported if each.startswith("oauth.")
        ]
        return [Part(field, _OAUTH_KEYS.get(key.lower(), key))] + ([] if key else inner)
    if field in _TIMEOUTS:
        return [_TIMEOUTS[field][0]]
    if key and field not in ("env", "headers") and not (field == "args" and key.isdecimal()):
        raise BadField(f"'{field}.{key}' is not a field")
    return [{"bearer_token_env": _AUTHORIZATION, "disabled": ENABLED}.get(field, Part(field, key))]


def _single(field: str, text: str) -> Assignment:
    if field in _TIMEOUTS:
        part, unit = _TIMEOUTS[field]
        return Assignment(
            part, round(_number(field, text, LONGEST_TIMEOUT_SECONDS / unit) * unit, 9)
        )
    if field in ("enabled", "disabled"):
        return Assignment(ENABLED, _flag(field, text) == (field == "enabled"))
    if field in ("cwd", "env_file") and not text:
        return Assignment(Part(field), ABSENT)
    if field == "bearer_token_env":
        return Assignment(_AUTHORIZATION, ("Bearer ", variable(text)))
    if field == "transport":
        transport = {"streamable-http": "http"}.get(text, text)
        if transport not in ("stdio", "http", "sse"):
            raise BadField("the transport is stdio, http or sse")
        return Assignment(TRANSPORT, transport)
    readers: dict[str, Callable[[], Any]] = {
        "required": lambda: _flag(field, text),
        "include_tools": lambda: _names(field, text),
        "exclude_tools": lambda: _names(field, text),
        "args": lambda: tuple(map(typed, _strings(field, text))),
    }
    return Assignment(Part(field), readers[field]() if field in readers else typed(text))


def _member(field: str, key: str, value: Any) -> Assignment:
    if field == "oauth":
        if (key := _OAUTH_KEYS.get(key.lower(), "")) not in _OAUTH_KEYS.values():
            raise BadField("oauth has client_id, client_secret, scopes and callback_port")
        if key == "scopes":
            scopes = json.dumps(value) if isinstance(value, list) else str(value)
            value = " ".join(_names("oauth.scopes", scopes))
        elif key == "callback_port":
            if (value := _number("oauth.callback_port", str(value), 65535)) % 1:
                raise BadField("oauth.callback_port is a whole number")
            value = int(value)
        elif isinstance(value, list):
            raise BadField(f"oauth.{key} is a string")
    if field == "env_headers":
        return Assignment(Part("headers", key), (variable(str(value)),))
    if not key:
        raise BadField(f"a name in {field} is empty")
    return Assignment(Part(field, key), typed(str(value)))


def variable(name: str) -> Ref:
    """The reference to a variable. Raises `BadField` for anything but a bare name."""
    if not name.isidentifier() or not name.isascii() or mask(name) != name:
        raise BadField("give a variable's name alone, without '$' and without its value")
    return Ref("env", name)


def _flag(field: str, text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise BadField(f"{field} is true or false")
    return text.lower() == "true"


def _number(field: str, text: str, most: float) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 < number <= most:
        raise BadField(f"{field} is a number above 0 and at most {int(most):,}")
    return number


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _strings(field: str, text: str) -> tuple[str, ...]:
    items = _json(text)
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise BadField(f'{field} is a JSON list of strings, such as ["a", "b"]')
    return tuple(items)


def _names(field: str, text: str) -> tuple[str, ...]:
    """A JSON list, or names with commas between."""
    if text.lstrip().startswith("["):
        return _strings(field, text)
    return tuple(name.strip() for name in text.split(",") if name.strip())


def _table(field: str, text: str) -> dict[str, Any]:
    table = _json(text)
    plain = (str, int, list) if field == "oauth" else (str, int)
    if not isinstance(table, dict) or not all(type(value) in plain for value in table.values()):
        raise BadField(f"{field} is a JSON object of strings. To set one, use {field}.NAME=VALUE")
    return table
