"""Tables: fitted to a terminal, and whole and plain anywhere else."""

import sys
from collections.abc import Iterable, Mapping, Sequence

from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.text import Piece, StyledLine, Tone, clip, spelt_out, width_of

_GAP = 2
_NARROWEST = 8
# Off a terminal, one very long cell is not allowed to pad every other row.
_WIDEST_PADDING = 100


def print_table(
    headings: Sequence[str],
    rows: Sequence[StyledLine],
    *,
    elastic: Sequence[int] = (),
    beneath: int | None = None,
) -> None:
    """Print rows under their headings, in aligned columns.

    On a terminal that is too narrow, the column `beneath` moves to a line under each row.
    If that is not enough, the `elastic` columns give way, the widest first.
    """
    top: list[Piece] = [(heading, "faint") for heading in headings]
    cells = [spelt_out(row) for row in (top, *rows)]
    widths = {
        index: max(width_of(text) for text, _ in column)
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
        _print_row([clip([row[i]], each)[0] for i, each in widths.items()], widths.values())
        if moved is not None and row is not cells[0]:
            output.print_verbatim(*clip(["  ", (row[moved][0], "faint")], room))


def print_facts(facts: Mapping[str, str]) -> None:
    """Print one indented line for each fact that has a text."""
    for name, text in facts.items():
        if text:
            output.write_wrapped(sys.stdout, ["  ", (f"{name}: ", "faint"), text], 6)


def _total(widths: dict[int, int]) -> int:
    return sum(widths.values()) + _GAP * (len(widths) - 1)


def _print_row(row: StyledLine, widths: Iterable[int]) -> None:
    pieces: list[tuple[str, Tone]] = []
    for cell, each in zip(spelt_out(row), widths, strict=True):
        pieces += [cell, (" " * (max(each - width_of(cell[0]), 0) + _GAP), "plain")]
    while pieces and not pieces[-1][0].strip():
        pieces.pop()
    output.print_verbatim(*pieces)
