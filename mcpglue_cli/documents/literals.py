"""How each format spells a scalar or a key. TOML's spelling stays within version 1.0."""

import json
import math
import re
from datetime import date, time
from typing import Any

from mcpglue_cli.documents.tree import Format

# JSON allows these raw, but TOML, YAML, JSON5 or UTF-8 does not.
_UNWRITABLE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")
_BARE_KEYS = {"toml": r"[A-Za-z0-9_-]+", "json5": r"[A-Za-z_$][A-Za-z0-9_$]*"}
# Plain only where YAML 1.1, which many programs still read, sees the same string as 1.2.
_YAML_WORDS = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
_YAML_PLAIN_START = re.compile(r"[^\W\d]|[$/]|(?:\.\.?|~)/|--?[A-Za-z]")
_NOT_FINITE = {
    "json5": {"inf": "Infinity", "-inf": "-Infinity", "nan": "NaN"},
    "toml": {"inf": "inf", "-inf": "-inf", "nan": "nan"},
    "yaml": {"inf": ".inf", "-inf": "-.inf", "nan": ".nan"},
}


def can_be_bare_key(name: str, format: Format) -> bool:
    if format == "yaml":
        return can_be_plain(name, in_brackets=True)
    return format in _BARE_KEYS and re.fullmatch(_BARE_KEYS[format], name) is not None


def can_be_plain(text: str, in_brackets: bool) -> bool:
    """Whether YAML can leave out the quotes."""
    return (
        _YAML_PLAIN_START.match(text) is not None
        and text.isprintable()
        and text.lower() not in _YAML_WORDS
        and not re.search(r"[][{},:?#]| $" if in_brackets else r": | #|[: ]$", text)
    )


def quoted(text: str, quote: str, format: Format) -> str:
    """In the given quotes if the format can hold the text in them, otherwise in double quotes."""
    if quote == "'" and text.isprintable():
        if format == "json5":
            return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
        if format == "yaml" or (format == "toml" and "'" not in text):
            return "'" + text.replace("'", "''") + "'"
    written = json.dumps(text, ensure_ascii=False)
    return _UNWRITABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", written)


def constant(value: Any, format: Format) -> str | None:
    """Any scalar but a string; None if the format cannot hold it."""
    if isinstance(value, float) and not math.isfinite(value):
        return _NOT_FINITE.get(format, {}).get(repr(value))
    if isinstance(value, float) and "." not in repr(value):
        # YAML 1.1 takes 1e+16 for a string.
        return repr(value).replace("e", ".0e")
    if isinstance(value, float) or (isinstance(value, int) and value.bit_length() < 1024):
        return json.dumps(value)
    if format == "toml":
        return value.isoformat() if isinstance(value, date | time) else None
    return "null" if value is None else None
