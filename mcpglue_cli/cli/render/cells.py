"""Lines of styled text, measured in terminal cells. There is no markup to inject into."""

import re

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.color import ColorSystem
from rich.style import Style

from mcpglue_cli.diagnostics.masking import printable

# The text, and a rich style.
Span = tuple[str, str]
Line = tuple[Span, ...]


def paint(line: Line, *, colour: bool) -> str:
    system = ColorSystem.EIGHT_BIT if colour else None
    return "".join(
        Style.parse(style).render(printable(text), color_system=system) for text, style in line
    )


def fit(text: str, width: int, *, right: bool = False) -> str:
    """Exactly that wide, and safe to show."""
    text = printable(text)
    spare = width - cell_len(text)
    if spare < 0:
        return set_cell_size(text, width - 1) + "…" if width > 0 else ""
    return " " * spare + text if right else text + " " * spare


def clip(line: Line, width: int) -> Line:
    """No wider than that, and safe to show."""
    spans: list[Span] = []
    for raw, style in line:
        text = printable(raw)
        if cell_len(text) > width:
            return (*spans, (fit(text, width), style))
        spans.append((text, style))
        width -= cell_len(text)
    return tuple(spans)


def wrap(text: str, width: int, style: str = "") -> list[Line]:
    """All of the text, on as many lines as it takes. Further lines keep the first one's indent."""
    text = printable(text)
    margin = " " * min(len(text) - len(text.lstrip(" ")) + 1, width // 2)
    room = max(width - len(margin) - 1, 2)
    lines = [""]
    for word in re.findall(r"\S+ *", text):
        for piece in [word] if cell_len(word.rstrip()) <= room else chop_cells(word, room):
            if lines[-1] and cell_len(lines[-1] + piece.rstrip()) > room:
                lines.append("")
            lines[-1] += piece
    return [((margin + line.rstrip(), style),) for line in lines]


def rule(title: str, width: int, note: str = "") -> Line:
    title = f" {printable(title)} "
    ending = f" {note} ─" if note else ""
    filler = "─" * max(width - cell_len(title + ending) - 1, 0)
    return ("─", "dim"), (title, "bold"), (filler + ending, "dim")


def window(count: int, cursor: int, height: int) -> range:
    """Which of `count` rows to show, so that the cursor stays near the middle."""
    first = min(max(cursor - height // 2, 0), max(count - height, 0))
    return range(first, min(first + height, count))
