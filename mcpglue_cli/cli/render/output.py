"""Write to the terminal. Every piece of text is taken literally, and made safe on the way."""

import json
import os
import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TextIO
from unicodedata import category, east_asian_width

import typer

from mcpglue_cli.diagnostics.masking import printable

Style = Literal["plain", "strong", "faint", "good", "error", "warning", "note"]
Piece = str | tuple[str, Style]

SCHEMA = 1
_STYLES: dict[Style, dict[str, Any]] = {
    "strong": {"bold": True},
    "faint": {"dim": True},
    "good": {"fg": "green"},
    "error": {"fg": "red"},
    "warning": {"fg": "yellow"},
    "note": {"fg": "cyan"},
}
# What a CI runner would take for a command of its own.
_RUNNER_COMMAND = re.compile(r"^\s*+(?=::)|#(?=#\w{0,8}\[)")
# A suggested command counts as one word, so that it can be copied.
_WORD = re.compile(r"(?<=: )mcpglue .*|[^ ]+ *| +")


def has_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def is_interactive() -> bool:
    """Whether there is a person to ask."""
    return sys.stdin.isatty() and sys.stdout.isatty()


def print_out(*pieces: Piece) -> None:
    """One line of a result, on stdout."""
    write_line(sys.stdout, pieces)


def print_out_with_tabs(line: str) -> None:
    """For text in which tabs are layout."""
    _write(sys.stdout, "\t".join(map(printable, line.split("\t"))))


def print_err(*pieces: Piece) -> None:
    """One line of a message, on stderr."""
    sys.stdout.flush()
    write_line(sys.stderr, pieces)


def warn(text: str) -> None:
    print_err_wrapped(("warning", "warning"), f": {text}")


def print_err_wrapped(*pieces: Piece) -> None:
    """A message of some length, on stderr."""
    sys.stdout.flush()
    write_wrapped(sys.stderr, pieces)


def write_line(stream: TextIO, pieces: Sequence[Piece]) -> None:
    colour = has_colour(stream)
    line = ""
    for text, style in map(styled, pieces):
        shown = printable(text)
        line += typer.style(shown, **_STYLES[style]) if colour and style in _STYLES else shown
    _write(stream, line)


def _write(stream: TextIO, line: str) -> None:
    stream.write(_RUNNER_COMMAND.sub(r"\g<0>\\", line) + "\n")


def write_wrapped(stream: TextIO, pieces: Sequence[Piece], indent: int = 0) -> None:
    """Broken between words on a terminal, and one line anywhere else."""
    room = columns(stream)
    if room is None:
        write_line(stream, pieces)
        return
    line: list[tuple[str, Style]] = []
    used = 0
    for text, style in map(styled, pieces):
        for word in _WORD.findall(printable(text)):
            if used > indent and used + width(word.rstrip()) > room:
                write_line(stream, [*line[:-1], (line[-1][0].rstrip(), line[-1][1])])
                line, used = [(" " * indent, "plain")], indent
            run = line.pop()[0] if line and line[-1][1] == style else ""
            line.append((run + word, style))
            used += width(word)
    write_line(stream, line)


def columns(stream: TextIO) -> int | None:
    """The terminal's width, or None off a terminal."""
    if not stream.isatty():
        return None
    import shutil

    return shutil.get_terminal_size().columns


def width(text: str) -> int:
    """In a terminal's cells."""
    if text.isascii():
        return len(text)
    return sum(
        2 if east_asian_width(character) in "WF" else 1
        for character in text
        if category(character) not in ("Mn", "Me", "Cf")
    )


def styled(piece: Piece) -> tuple[str, Style]:
    return (piece, "plain") if isinstance(piece, str) else piece


def print_json(body: Mapping[str, Any]) -> None:
    sys.stdout.write(json.dumps({"schema": SCHEMA, **body}, indent=2) + "\n")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
