"""An entry for people to read: unexpanded, in the standard spelling, with credentials masked."""

import re
from collections.abc import Iterable
from typing import Any

from mcpglue_cli.declarations.entry import Entry, Part
from mcpglue_cli.declarations.templates import show
from mcpglue_cli.diagnostics.masking import MASK, mask, mask_args

_PLAIN_WORD = re.compile(r"[^\s'\"]+")


def label(part: Part) -> str:
    """What output calls a part, such as `env.TOKEN`."""
    field, key = part
    return key if field == "unsupported" else f"{field}.{key}" if key else field


def command_line(words: Iterable[str]) -> str:
    """Words in a row, quoted only as far as is needed to tell them apart."""
    return " ".join(
        word if _PLAIN_WORD.fullmatch(word) else "'" + word.replace("'", r"'\''") + "'"
        for word in words
    )


def masked(entry: Entry) -> dict[str, Any]:
    """The connection's fields under their canonical names, as plain data."""
    fields: dict[str, Any] = {}
    for (field, key), template in entry.texts():
        if field == "args":
            fields.setdefault(field, []).append(show(template))
        elif key:
            fields.setdefault(field, {})[key] = mask(show(template), key, header=field == "headers")
        else:
            fields[field] = mask(show(template))
    if "args" in fields:
        fields["args"] = mask_args(fields["args"])
    for name in (name for name, value in entry.env.items() if value is None):
        fields.setdefault("env", {})[name] = None
    return fields


def target(entry: Entry) -> str:
    """What the server runs, or where it is."""
    fields = masked(entry)
    if "command" in fields:
        return command_line([fields["command"], *fields.get("args", ())])
    return str(fields.get("url", ""))


def shown_parts(entry: Entry, env_file: Iterable[str] = ()) -> dict[Part, str]:
    """One line of text for each part of the connection, keyed as `meaning` keys it."""
    shown: dict[Part, str] = {Part("transport"): entry.transport or ""}
    for field, value in masked(entry).items():
        if isinstance(value, dict):
            for key, text in value.items():
                shown[Part(field, key).folded] = "(withheld)" if text is None else text
        else:
            shown[Part(field)] = command_line(value) if field == "args" else value
    shown |= {Part("env_file", name): MASK for name in env_file}
    return shown | {Part("unsupported", key): "(set)" for key in entry.unsupported}
