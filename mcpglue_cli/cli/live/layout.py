"""The parts that the view's screens are laid out with."""

from mcpglue_cli.cli.render.text import StyledLine, Tone, spelt_out, width_of, wrap
from mcpglue_cli.diagnostics.masking import printable


def paragraph(text: str, width: int, tone: Tone = "plain") -> list[StyledLine]:
    """All of the text, on as many lines as it takes."""
    return wrapped([(text, tone)], width)


def wrapped(line: StyledLine, width: int, hang: int = 0) -> list[StyledLine]:
    """Break a line between words. Further lines keep the first one's indent, and `hang` more."""
    pieces = spelt_out(line)
    indent = 0
    for index, (text, tone) in enumerate(pieces):
        body = text.lstrip(" ")
        pieces[index] = body, tone
        indent += len(text) - len(body)
        if body:
            break
    margin = " " * min(indent + 1, width // 2)
    room = max(width - len(margin) - 1, 2)
    return [(margin, *each) for each in wrap(pieces, room, min(hang, room // 2), chop=True)]


def shortened(line: StyledLine, width: int, count: int = 1) -> list[StyledLine]:
    """At most `count` lines of it, cut between words. An ellipsis marks the cut."""
    if len(lines := wrapped(line, width)) <= count:
        return lines
    *kept, last = wrapped(line, width - 1)[:count]
    return [*kept, [*last, (" …", "faint")]]


def rule(title: str, width: int, note: str = "") -> StyledLine:
    """A line across the screen, with a title at its left and a note at its right."""
    title = f" {printable(title)} "
    ending = f" {note} ─" if note else ""
    filler = "─" * max(width - width_of(title + ending) - 1, 0)
    return ("─", "faint"), (title, "strong"), (filler + ending, "faint")


def window(count: int, cursor: int, height: int) -> range:
    """Which of `count` rows to show, so that the cursor stays near the middle."""
    first = min(max(cursor - height // 2, 0), max(count - height, 0))
    return range(first, min(first + height, count))
