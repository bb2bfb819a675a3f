"""Write to stdout and stderr.

Across `cli`, `print_*` writes a result to stdout, `report_*` writes a message to stderr, and
`write_*` takes its stream.
"""

import json
import os
import re
import sys
from collections.abc import Iterable, Mapping
from io import StringIO
from typing import Any, TextIO

from mcpglue_cli.cli.render.hints import runnable_here
from mcpglue_cli.cli.render.text import Piece, StyledLine, paint, wrap
from mcpglue_cli.diagnostics.masking import mask_tokens, printable

SCHEMA = 1
# What a CI runner would take for a command of its own.
_RUNNER_COMMAND = r"^\s*+(?=::)|#(?=#\w{0,8}\[)"


class HeldOutput(StringIO):
    """Collects what will be written to another stream later, in that stream's width and colours."""

    def __init__(self, stream: TextIO) -> None:
        super().__init__()
        self._is_terminal = stream.isatty()

    def isatty(self) -> bool:
        return self._is_terminal


def has_colour(stream: TextIO) -> bool:
    """Whether the stream is a terminal whose user wants colour."""
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def is_interactive() -> bool:
    """Whether there is a person to ask."""
    return sys.stdin.isatty() and sys.stdout.isatty()


def columns(stream: TextIO) -> int | None:
    """The terminal's width, or None off a terminal."""
    if not stream.isatty():
        return None
    import shutil

    return shutil.get_terminal_size().columns


def print_out(*pieces: Piece) -> None:
    """Write one line of a result to stdout. On a terminal it is broken between words."""
    write_wrapped(sys.stdout, pieces, _hanging(pieces))


def print_verbatim(*pieces: Piece) -> None:
    """Write a line to stdout that is never broken: a table's row, code, or a value to copy."""
    write_line(sys.stdout, pieces)


def print_out_with_tabs(line: str) -> None:
    """Write a line to stdout, keeping its tabs as layout."""
    _write(sys.stdout, ["\t".join(map(printable, line.split("\t")))])


def print_json(body: Mapping[str, Any]) -> None:
    """Write a command's JSON result to stdout, with the schema's version."""
    sys.stdout.write(json.dumps({"schema": SCHEMA, **body}, indent=2) + "\n")


def print_err(*pieces: Piece) -> None:
    """Write one line of a message to stderr. On a terminal it is broken between words."""
    sys.stdout.flush()
    write_wrapped(sys.stderr, pieces, _hanging(pieces))


def warn(text: str) -> None:
    """Write a warning to stderr, with tokens masked."""
    print_err(("warning", "warning"), f": {mask_tokens(text)}")


def report_notes(*notes: str) -> None:
    """Write each note to stderr once, with tokens masked."""
    for note in dict.fromkeys(notes):
        print_err(("note", "note"), f": {runnable_here(mask_tokens(note))}")


def write_line(stream: TextIO, line: StyledLine) -> None:
    """Write one line, in colour if the stream takes it."""
    write_lines(stream, [line])


def write_lines(stream: TextIO, lines: Iterable[StyledLine]) -> None:
    """Write lines as they are, in colour if the stream takes it."""
    colour = has_colour(stream)
    _write(stream, [paint(line, colour=colour) for line in lines])


def write_wrapped(stream: TextIO, line: StyledLine, indent: int = 0) -> None:
    """Write a line that is broken between words on a terminal, and whole anywhere else."""
    write_lines(stream, wrapped(line, columns(stream), indent))


def wrapped(line: StyledLine, room: int | None, indent: int) -> list[StyledLine]:
    """A line as it is written to a stream with that many `columns`."""
    return [line] if room is None else wrap(line, room, indent)


def wrapped_text(stream: TextIO, text: str) -> str:
    """The text as `print_err` would break it for this stream, for others to write."""
    if (room := columns(stream)) is None:
        return text
    lines = (each for line in text.split("\n") for each in wrap([line], room, _hanging([line])))
    return "\n".join(paint(each, colour=False) for each in lines)


def _hanging(line: StyledLine) -> int:
    """The lines after the first are indented a little further than it is."""
    text = "".join(piece if isinstance(piece, str) else piece[0] for piece in line[:2])
    return len(text) - len(text.lstrip(" ")) + 2


def _write(stream: TextIO, lines: list[str]) -> None:
    text = "\n".join([*lines, ""])
    if "::" in text or "##" in text:
        text = "".join(re.sub(_RUNNER_COMMAND, r"\g<0>\\", line) + "\n" for line in lines)
    stream.write(text)
