"""Tables: fitted to a terminal, and whole and plain anywhere else."""

import sys
from collections.abc import Iterable, Sequence

from mcpglue_cli.cli import output
from mcpglue_cli.cli.output import Piece, Style, styled
from mcpglue_cli.diagnostics.masking import printable

_GAP = 2
_NARROWEST = 8


def say_table(
    headings: Sequence[str], rows: Sequence[Sequence[Piece]], *, elastic: Sequence[int] = ()
) -> None:
    """On a terminal that is too narrow, the `elastic` columns give way, the widest first."""
    top: list[Piece] = [(heading, "faint") for heading in headings]
    cells = [[*map(styled, row)] for row in (top, *rows)]
    if sys.stdout.isatty():
        _fitted(cells, elastic)
        return
    texts = [[printable(text) for text, _ in row] for row in cells]
    # One very long cell is not allowed to pad every other row.
    widths = [min(max(map(len, column)), 60) for column in zip(*texts, strict=True)]
    for row in texts:
        output.say((" " * _GAP).join(map(str.ljust, row, widths)).rstrip())


def say_facts(facts: Iterable[tuple[str, str]]) -> None:
    """One indented line for each fact that has a text."""
    for name, text in facts:
        if text:
            output.say("  ", (f"{name}: ", "faint"), text)


def _fitted(cells: list[list[tuple[str, Style]]], elastic: Sequence[int]) -> None:
    import shutil

    from rich.cells import cell_len, set_cell_size

    texts = [[printable(text) for text, _ in row] for row in cells]
    room = shutil.get_terminal_size().columns
    widths = [min(max(map(cell_len, column)), room) for column in zip(*texts, strict=True)]
    while elastic and sum(widths) + _GAP * (len(widths) - 1) > room:
        widest = max(elastic, key=widths.__getitem__)
        if widths[widest] <= _NARROWEST:
            break
        widths[widest] -= 1
    for row, styles in zip(texts, cells, strict=True):
        pieces: list[Piece] = []
        for text, (_, style), width in zip(row, styles, widths, strict=True):
            fitted = text if cell_len(text) <= width else set_cell_size(text, width - 1) + "…"
            pieces += [(fitted, style), " " * (width - cell_len(fitted) + _GAP)]
        output.say(*pieces[:-1])
