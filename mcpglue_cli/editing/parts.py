"""Read and change an entry's meaning one part at a time."""

from collections.abc import Iterable, Mapping
from typing import Any

from mcpglue_cli.declarations import meaning
from mcpglue_cli.declarations.entry import ARGS, Entry, Part
from mcpglue_cli.declarations.sources import Source
from mcpglue_cli.declarations.summary import label

# Stands for a part that is not there, since None is a value of `env`.
ABSENT: Any = object()

ENABLED = Part("enabled")
CALL_TIMEOUT, STARTUP_TIMEOUT = Part("call_timeout"), Part("startup_timeout")
LOCAL_PARTS = ("command", "args", "cwd", "env", "env_file")
REMOTE_PARTS = ("url", "headers", "oauth")
KEYED_PARTS = ("env", "headers", "oauth", "unsupported")
_FILTERS = {"include_tools": "include", "exclude_tools": "exclude"}
FILTER_PARTS = tuple(map(Part, _FILTERS))
_SINGLE_PARTS = ("required", "call_timeout", "startup_timeout", *_FILTERS, "enabled")
_FIELD_NAMES = {"call_timeout": "timeout_seconds", "startup_timeout": "startup_timeout_seconds"}


def field_name(part: Part) -> str:
    """What the part is called on the command line."""
    return "disabled" if part == ENABLED else _FIELD_NAMES.get(part.field) or label(part)


def value_of(entry: Entry, part: Part) -> Any:
    """A part's value, or `ABSENT` when it is missing or at its default."""
    field, key = part
    if field in KEYED_PARTS and key:
        table = getattr(entry, field)
        return table.get(_key_in(table, part), ABSENT)
    holder, name = (entry.tools, _FILTERS[field]) if field in _FILTERS else (entry, field)
    value = getattr(holder, name)
    return ABSENT if value == holder._field_defaults[name] else value


def parts_of(entry: Entry) -> list[Part]:
    """Every part that is there, in the order in which a new entry is written."""
    found: list[Part] = []
    for field in ("transport", *LOCAL_PARTS, *REMOTE_PARTS, "unsupported", *_SINGLE_PARTS):
        keys = getattr(entry, field) if field in KEYED_PARTS else [""]
        found += [Part(field, key) for key in keys]
    return [part for part in found if value_of(entry, part) is not ABSENT]


def with_part(entry: Entry, part: Part, value: Any) -> Entry:
    """The entry with a new value for one part. `ABSENT` removes it."""
    field, key = part
    if field in _FILTERS:
        name = _FILTERS[field]
        value = entry.tools._field_defaults[name] if value is ABSENT else value
        return entry._replace(tools=entry.tools._replace(**{name: value}))
    if field == "args" and key:
        index, replacement = int(key), () if value is ABSENT else (value,)
        value = (*entry.args[:index], *replacement, *entry.args[index + 1 :])
    elif key:
        table = getattr(entry, field)
        table = {**table, _key_in(table, part): value}
        value = {name: each for name, each in table.items() if each is not ABSENT}
    return entry._replace(**{field: Entry._field_defaults[field] if value is ABSENT else value})


def in_removal_order(parts: Iterable[Part]) -> list[Part]:
    """From the last argument down, so that each number still means what it did."""
    return sorted(
        set(parts), key=lambda part: (-int(part.key or 0) if part.field == "args" else 0, part)
    )


def facts(entry: Entry, source: Source) -> dict[Part, Any]:
    """Every part in its one spelling, keyed as `comparable` keys it."""
    singles = {Part(field): value_of(entry, Part(field)) for field in _SINGLE_PARTS}
    return {**meaning.connection(entry, source), **singles}


def comparable(part: Part) -> Part:
    """The part as `facts` keys it: the arguments are compared as a whole."""
    return ARGS if part.field == "args" else part.folded


def _key_in(table: Mapping[str, Any], part: Part) -> str:
    """Header names ignore letter case."""
    if part.field != "headers" or part.key in table:
        return part.key
    return next((name for name in table if name.lower() == part.key.lower()), part.key)
