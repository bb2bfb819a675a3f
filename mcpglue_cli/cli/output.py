"""Write to the terminal. Every piece of text is taken literally, and made safe on the way."""

import json
import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TextIO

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


def has_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def is_interactive() -> bool:
    """Whether there is a person to ask."""
    return sys.stdin.isatty() and sys.stdout.isatty()


def say(*pieces: Piece) -> None:
    """One line of a result, on stdout."""
    write_line(sys.stdout, pieces)


def tell(*pieces: Piece) -> None:
    """One line of a message, on stderr."""
    sys.stdout.flush()
    write_line(sys.stderr, pieces)


def warn(text: str) -> None:
    tell(("warning", "warning"), f": {text}")


def write_line(stream: TextIO, pieces: Sequence[Piece]) -> None:
    colour = has_colour(stream)
    line = ""
    for text, style in map(styled, pieces):
        shown = printable(text)
        line += typer.style(shown, **_STYLES[style]) if colour and style in _STYLES else shown
    # A CI runner takes a line that starts with two colons for a command of its own.
    stream.write((line.replace("::", "\\::", 1) if line.lstrip().startswith("::") else line) + "\n")


def styled(piece: Piece) -> tuple[str, Style]:
    return (piece, "plain") if isinstance(piece, str) else piece


def say_json(body: Mapping[str, Any]) -> None:
    sys.stdout.write(json.dumps({"schema": SCHEMA, **body}, indent=2) + "\n")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
