"""How each format spells a scalar or a key. tomlkit spells TOML's, within version 1.0."""

import json
import math
import re
from datetime import date, time
from typing import Any

from mcpglue_cli.documents.tree import Format

# JSON allows these raw, but TOML, YAML, JSON5 or UTF-8 does not.
_UNWRITABLE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")
# Plain only where YAML 1.1, which many programs still read, sees the same string as 1.2.
_YAML_WORDS = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
_YAML_PLAIN_START = re.compile(r"[^\W\d]|[$/]|(?:\.\.?|~)/|--?[A-Za-z]")
_NOT_FINITE = {
    "json5": {"inf": "Infinity", "-inf": "-Infinity", "nan": "NaN"},
    "yaml": {"inf": ".inf", "-inf": "-.inf", "nan": ".nan"},
}


def can_be_bare_key(name: str, format: Format) -> bool:
    """Whether the format allows this key without quotes."""
    if format == "yaml":
        return can_be_plain(name, in_brackets=True)
    if format == "toml":
        return bool(_tomlkit().key(name).is_bare())
    return format == "json5" and re.fullmatch(r"[A-Za-z_$][A-Za-z0-9_$]*", name) is not None


def can_be_plain(text: str, in_brackets: bool) -> bool:
    """Whether YAML can leave out the quotes."""
    return (
        _YAML_PLAIN_START.match(text) is not None
        and text.isprintable()
        and text.lower() not in _YAML_WORDS
        and not re.search(r"[][{},:?#]| $" if in_brackets else r": | #|[: ]$", text)
    )


def quoted(text: str, quote: str, format: Format) -> str:
    """Spell a string in the given quotes, or in double ones if those cannot hold it."""
    single = quote == "'" and text.isprintable()
    if format == "toml":
        written = _tomlkit().string(text, literal=single and "'" not in text).as_string()
    elif single and format == "json5":
        written = "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
    elif single and format == "yaml":
        written = "'" + text.replace("'", "''") + "'"
    else:
        written = json.dumps(text, ensure_ascii=False)
    return _UNWRITABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", written)


def constant(value: Any, format: Format) -> str | None:
    """Spell any scalar but a string; None if the format cannot hold it."""
    is_number = isinstance(value, float) or (isinstance(value, int) and value.bit_length() < 1024)
    if format == "toml":
        can_hold = is_number or isinstance(value, date | time)
        return _tomlkit().item(value).as_string() if can_hold else None
    if isinstance(value, float) and not math.isfinite(value):
        return _NOT_FINITE.get(format, {}).get(repr(value))
    if isinstance(value, float) and "." not in repr(value):
        # YAML 1.1 takes 1e+16 for a string.
        return repr(value).replace("e", ".0e")
    return json.dumps(value) if is_number or value is None else None


def _tomlkit() -> Any:
    # Imported late: it takes 40 ms, which only writing TOML should cost.
    import tomlkit

    return tomlkit
