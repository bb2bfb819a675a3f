"""Styled text: measure, cut, wrap and paint it. It has no markup, so a user's text stays text."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from mcpglue_cli.diagnostics.masking import printable

Tone = Literal[
    "plain", "strong", "faint", "good", "error", "warning", "note", "selected", "held", "retrying"
]
Piece = str | tuple[str, Tone]
StyledLine = Sequence[Piece]

_ESCAPES: dict[Tone, str] = {
    "strong": "1",
    "faint": "2",
    "good": "32",
    "error": "31",
    "warning": "33",
    "note": "36",
    "selected": "1;36",
    "held": "35",
    "retrying": "38;5;214",
}
_WORD = r"[^ ]+ *| +"
# A suggested command follows a colon and runs to the end of its sentence, or is in backticks.
_COMMAND = r"(?:(?<=: )mcpglue |(?<= it with: ))(?:'[^']*'|.)*?(?:\. (?=[A-Z])| (?=\(or )|$)"
_COMMAND_OR_WORD = rf"{_COMMAND}|\(?`[^`]+`[^ ]* *|{_WORD}"


def spelt_out(line: StyledLine) -> list[tuple[str, Tone]]:
    """Give each piece with its tone, and with its control characters spelt out."""
    return [
        (printable(piece), "plain") if isinstance(piece, str) else (printable(piece[0]), piece[1])
        for piece in line
    ]


def paint(line: StyledLine, *, colour: bool) -> str:
    """Turn a line into the characters to write, with escapes for its tones if `colour`."""
    if not colour:
        return printable("".join([each if isinstance(each, str) else each[0] for each in line]))
    return "".join(
        f"\x1b[{_ESCAPES[tone]}m{text}\x1b[0m" if text and tone != "plain" else text
        for text, tone in spelt_out(line)
    )


def width_of(text: str) -> int:
    """Count the terminal cells that printable text takes."""
    if text.isascii():
        return len(text)
    from unicodedata import category, east_asian_width

    return sum(
        2 if east_asian_width(character) in "WF" else 1
        for character in text
        if category(character) not in ("Mn", "Me", "Cf")
    )


def clip(line: StyledLine, room: int) -> StyledLine:
    """Cut a line to `room` cells. An ellipsis marks the cut."""
    pieces = spelt_out(line)
    for index, (text, tone) in enumerate(pieces):
        if width_of(text) > room:
            return [*pieces[:index], (next(_chunks(text, room - 1)) + "…" * (room > 0), tone)]
        room -= width_of(text)
    return pieces


def fit(text: str, room: int, *, right: bool = False) -> str:
    """Cut or pad text to exactly `room` cells."""
    text = paint(clip([text], room), colour=False)
    padding = " " * (room - width_of(text))
    return padding + text if right else text + padding


def wrap(line: StyledLine, room: int, indent: int = 0, *, chop: bool = False) -> list[StyledLine]:
    """Break a line between words, and indent the lines after the first.

    A long word or a suggested command stays whole so that it can be copied, unless `chop` is set.
    """
    lines: list[list[tuple[str, Tone]]] = [[]]
    used = 0
    for text, tone in spelt_out(line):
        for word in _chopped(text, room - indent) if chop else re.findall(_COMMAND_OR_WORD, text):
            if used > indent and used + width_of(word.rstrip()) > room:
                last, last_tone = lines[-1].pop()
                lines[-1].append((last.rstrip(), last_tone))
                lines.append([(" " * indent, "plain")])
                used = indent
            run = lines[-1].pop()[0] if lines[-1] and lines[-1][-1][1] == tone else ""
            lines[-1].append((run + word, tone))
            used += width_of(word)
    return [*lines]


def counted(number: int, noun: str) -> str:
    """Put a number before a noun, as in "2 files"."""
    return f"{number} {noun}{'' if number == 1 else 's'}"


def shown_state(value: str) -> str:
    """A state or an access as text gives it. JSON's "unauthorized" would read as a failed login."""
    return "not allowed" if value == "unauthorized" else value


def _chopped(text: str, room: int) -> Iterator[str]:
    for word in re.findall(_WORD, text):
        yield from [word] if width_of(word.rstrip()) <= room else _chunks(word, room)


def _chunks(text: str, room: int) -> Iterator[str]:
    start = used = 0
    for index, cells in enumerate(map(width_of, text)):
        if used + cells > room:
            yield text[start:index]
            start, used = index, 0
        used += cells
    yield text[start:]
