"""The differences of two catalogues, for a person to review."""

from collections.abc import Iterable
from difflib import unified_diff
from itertools import islice
from typing import Any

from mcpglue_cli.cli.render.output import print_out
from mcpglue_cli.cli.render.text import Tone
from mcpglue_cli.diagnostics.masking import mask_tokens
from mcpglue_cli.policy.catalogue import CatalogueChange, canonical_json
from mcpglue_cli.policy.hidden_characters import INVISIBLE

_TONES: dict[str, Tone] = {"+": "good", "-": "error"}
# Matching lines can take the square of their number, so longer texts are shown whole.
_MOST_MATCHED = 2000


def print_catalogue_changes(changes: Iterable[CatalogueChange]) -> None:
    """Name each change, with the lines that differ, or the description of what is new."""
    for change in changes:
        print_out((f"{mask_tokens(change.server)}:", "strong"), " ", _visible(str(change)))
        before, after = change.before, change.after
        if change.field is None:
            before, after = None, after and after.get("description")
        for line in _diff(_lines(before), _lines(after)):
            print_out("  ", (_visible(line), _TONES.get(line[0], "faint")))


def _diff(old: list[str], new: list[str]) -> list[str]:
    if len(old) + len(new) > _MOST_MATCHED:
        return [*(f"- {line}" for line in old), *(f"+ {line}" for line in new)]
    lines = islice(unified_diff(old, new, n=2), 3, None)  # Past the headers.
    return ["  ..." if line[0] == "@" else f"{line[0]} {line[1:]}" for line in lines]


def _lines(value: Any) -> list[str]:
    if value is None:
        return []
    return (value if isinstance(value, str) else canonical_json(value, indent=2)).split("\n")


def _visible(text: str) -> str:
    return INVISIBLE.sub(lambda match: ascii(match[0])[1:-1], text)
