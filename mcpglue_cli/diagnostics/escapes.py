"""Read text through the escaping that programs put on what they log."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import NamedTuple


def _utf8(prefix: str) -> str:
    """A pattern for one character whose bytes are each written as `prefix` and two hex digits."""
    more = f"(?:{prefix}[89ab][0-9a-f])"
    return f"{prefix}(?i:[cd][0-9a-f]{more}|e[0-9a-f]{more}{{2}}|f[0-4]{more}{{3}}|[0-9a-f]{{2}})"


# Each match stands for one character. URLs and forms; JSON, string literals and shells; HTML.
_SCHEMES = (
    _utf8("%"),
    _utf8(r"\\x") + r"|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
    r"|\\u[0-9a-fA-F]{4}|\\U000[0-9a-fA-F]{5}|\\u\{[0-9a-fA-F]{1,5}\}|\\[\W_bfnrt]",
    # Between a shell's single quotes, a backslash is no escape.
    r"""'\\''|'"'"\'""",
    r"&(?:#[0-9]{1,6}|#[xX][0-9a-fA-F]{1,5}|[A-Za-z]{2,8});",
)
_LETTERS = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}


class Unescaped(NamedTuple):
    """A text with some escaping undone, and the way from its offsets to the original's."""

    text: str
    original: Callable[[int], int]


def unescapings(text: str) -> Iterator[Unescaped]:
    """The text with each kind of escaping undone, and each pair of kinds, as for a URL in JSON."""
    for once in _one_layer(Unescaped(text, lambda offset: offset)):
        yield once
        yield from _one_layer(once)


def _one_layer(outer: Unescaped) -> Iterator[Unescaped]:
    return filter(None, (_undone(outer, scheme) for scheme in _SCHEMES))


def _undone(outer: Unescaped, scheme: str) -> Unescaped | None:
    # Where each escape stands in the result, and how much shorter the text is after so many.
    places: list[int] = []
    saved = [0]

    def undo(match: re.Match[str]) -> str:
        if len(character := _character(match[0])) != 1:
            return match[0]
        places.append(match.start() - saved[-1])
        saved.append(saved[-1] + len(match[0]) - 1)
        return character

    text = re.sub(scheme, undo, outer.text)
    if not places:
        return None
    return Unescaped(text, lambda at: outer.original(at + saved[bisect_left(places, at)]))


def _character(escape: str) -> str:
    if escape[0] == "&":
        import html

        return html.unescape(escape)
    if escape[0] == "'":
        return "'"
    if len(escape) == 2:
        return _LETTERS.get(escape[1], escape[1])
    digits = re.sub(r"[%\\xXuU{}]", "", escape)
    if escape[1] in "uU" and escape.count("u") < 2:
        return chr(int(digits, 16))
    data = bytes.fromhex(digits)
    if len(data) == 1:
        return chr(data[0])
    return data.decode("utf-16-be" if escape[1] == "u" else "utf-8", "replace")
