"""Show a model what is wrong: the line with a caret, then what to do."""

from collections.abc import Mapping, Sequence

from mcpglue_cli.diagnostics.masking import printable
from mcpglue_cli.diagnostics.model import Diagnostic, Place

MOST_SHOWN = 8
LONGEST_MESSAGE = 1500
_WINDOW = 160


def in_code(line: int, column: int = 1, width: int = 1) -> Place:
    """A place in a plugin's code."""
    return Place("code", line, column, max(width, 1))


def normalised(source: str) -> str:
    """With one kind of line end, so that every parser counts the same lines."""
    return source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def shortened(text: str, longest: int) -> str:
    """The text, cut to a length, with a note of how much is hidden."""
    hidden = len(text) - longest
    return f"{text[:longest]} [{hidden:,} more characters]" if hidden > 0 else text


def render(diagnostics: Sequence[Diagnostic], sources: Mapping[str, str]) -> str:
    """`sources` holds the texts that places name: `code` and `view`."""
    blocks = [_block(diagnostic, sources) for diagnostic in diagnostics[:MOST_SHOWN]]
    if len(diagnostics) > MOST_SHOWN:
        blocks.append(f"[{len(diagnostics) - MOST_SHOWN} more errors are not shown]")
    return "\n\n".join(blocks)


def _block(diagnostic: Diagnostic, sources: Mapping[str, str]) -> str:
    lines = [f"{diagnostic.code}: {shortened(diagnostic.message, LONGEST_MESSAGE)}"]
    if (place := diagnostic.place) and place.path in sources:
        lines += _excerpt(place, normalised(sources[place.path]).split("\n"))
    if diagnostic.related:
        lines.append("Called from " + ", ".join(f"line {p.line}" for p in diagnostic.related))
    return "\n".join([*lines, f"What to do: {diagnostic.help}"])


def _excerpt(place: Place, lines: list[str]) -> list[str]:
    if not place.line or not 0 < place.line <= len(lines):
        return []
    text = lines[place.line - 1].replace("\t", " ")
    at = min(max((place.column or 1) - 1, 0), len(text))
    start = max(at - _WINDOW // 2, 0) if len(text) > _WINDOW else 0
    shown, number = text[start : start + _WINDOW], str(place.line)
    carets = "^" * max(min(place.width, len(shown) - (at - start)), 1)
    return [
        f"  in {place.path}, line {place.line}, column {at + 1}:",
        f"  {number} | {printable(shown)}",
        f"  {' ' * len(number)} | {' ' * len(printable(text[start:at]))}{carets}",
    ]
