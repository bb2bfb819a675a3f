"""Tables: fitted to a terminal, and whole and plain anywhere else."""

import sys
from collections.abc import Iterable, Sequence

from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.output import Piece, Style, styled, width
from mcpglue_cli.diagnostics.masking import printable

_GAP = 2
_NARROWEST = 8
# Off a terminal, one very long cell is not allowed to pad every other row.
_WIDEST_PADDING = 100

Row = list[tuple[str, Style]]


def print_table(
    headings: Sequence[str],
    rows: Sequence[Sequence[Piece]],
    *,
    elastic: Sequence[int] = (),
    beneath: int | None = None,
) -> None:
    """On a terminal that is too narrow, the column `beneath` moves to a line under each row.

    If that is not enough, the `elastic` columns give way, the widest first.
    """
    top: list[Piece] = [(heading, "faint") for heading in headings]
    cells = [[(printable(text), style) for text, style in map(styled, row)] for row in (top, *rows)]
    widths = {
        index: max(width(text) for text, _ in column)
        for index, column in enumerate(zip(*cells, strict=True))
    }
    room = output.columns(sys.stdout)
    if room is None:
        for row in cells:
            _print_row(row, [min(each, _WIDEST_PADDING) for each in widths.values()])
        return
    moved = beneath if _total(widths) > room else None
    widths = {index: min(each, room) for index, each in widths.items() if index != moved}
    while elastic and _total(widths) > room:
        widest = max(elastic, key=widths.__getitem__)
        if widths[widest] <= _NARROWEST:
            break
        widths[widest] -= 1
    for row in cells:
        _print_row(
            [(_cut(row[i][0], each), row[i][1]) for i, each in widths.items()], widths.values()
        )
        if moved is not None and row is not cells[0]:
            output.print_out("  ", (_cut(row[moved][0], room - 2), "faint"))


def print_facts(facts: Iterable[tuple[str, str]]) -> None:
    """One indented line for each fact that has a text."""
    for name, text in facts:
        if text:
            output.write_wrapped(sys.stdout, ["  ", (f"{name}: ", "faint"), text], 6)


def _total(widths: dict[int, int]) -> int:
    return sum(widths.values()) + _GAP * (len(widths) - 1)


def _cut(text: str, room: int) -> str:
    if width(text) <= room:
        return text
    text = text[:room]
    while text and width(text) >= room:
        text = text[:-1]
    return text + "…"


def _print_row(row: Row, widths: Iterable[int]) -> None:
    pieces: list[Piece] = []
    for cell, each in zip(row, widths, strict=True):
        pieces += [cell, " " * (max(each - width(cell[0]), 0) + _GAP)]
    while pieces and not styled(pieces[-1])[0].strip():
        pieces.pop()
    output.print_out(*pieces)
