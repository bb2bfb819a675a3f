"""What a YAML scalar means, by the 1.2 core schema: dates, `yes` and `on` are strings."""

import re
from typing import Any

from mcpglue_cli.documents.tree import integer, with_pairs_joined

STANDARD_TAG = "tag:yaml.org,2002:"
_TYPED_TAGS = {STANDARD_TAG + name for name in ("null", "bool", "int", "float")}
_TYPED = re.compile(
    r"""(?P<null>|~|null|Null|NULL) | (?P<true>true|True|TRUE) | (?P<false>false|False|FALSE)
    | (?P<decimal>[-+]?[0-9]+) | (?P<prefixed>0o[0-7]+|0x[0-9a-fA-F]+)
    | (?P<float>[-+]?(?:\.[0-9]+|[0-9]++(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?)
    | (?P<special>[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))""",
    re.VERBOSE,
)
_CONSTANTS = {"null": None, "true": True, "false": False}


def scalar_value(event: Any) -> Any:
    """The Python value of one of ruamel.yaml's scalar events."""
    text: str = event.value
    may_be_typed = not event.style if event.ctag is None else event.tag in _TYPED_TAGS
    match = _TYPED.fullmatch(text) if may_be_typed else None
    if not match:
        return text if text.isascii() else with_pairs_joined(text)
    if match.lastgroup in _CONSTANTS:
        return _CONSTANTS[match.lastgroup]
    if match["special"]:
        return float(text.replace(".", ""))
    if match["prefixed"]:
        return integer(text, 0)
    return float(text) if match["float"] or event.tag == STANDARD_TAG + "float" else integer(text)
