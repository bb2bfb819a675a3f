"""Refuses TOML that would cost too much, before tomli reads it, since tomli cannot be stopped.

tomli spends a kilobyte on each table, and its work on a dotted key grows with the square of the
key's length.
"""

import re

from mcpglue_cli.documents.tree import MAX_DEPTH, MAX_VALUES, SourceText, too_deep, too_many

# Each of these, outside strings and comments, brings about one more value.
_MARKS = "[=,."
# Each match ends at a mark. An unclosed string matches too, so that no text is read twice.
_TO_MARK = r"""(?sx)(?: [^[=,."'\#]++ | \#[^\n]*+
    | "{3}(?:[^"\\]++|\\.|"(?!""))*+"{0,5} | '{3}(?:[^']++|'(?!''))*+'{0,5}
    | "(?:[^"\\\n]++|\\.)*+"? | '[^'\n]*+'? )*+ (.?)"""
# Passing over the short lines first makes this search seven times as fast.
_MANY_DOTS = rf"\n(?=.{{{MAX_DEPTH + 1}}})(?:[^.\n]*+\.){{{MAX_DEPTH + 1}}}"
# A shorter text costs little, whatever it holds.
_SHORT = 8000


def check_bounds(source: SourceText, *, counted: bool) -> None:
    """Raise `DocumentError` at a key that is too deep, or if `counted`, past `MAX_VALUES`."""
    text = source.text
    if len(text) < _SHORT:
        return
    may_be_many = counted and sum(map(text.count, _MARKS)) > MAX_VALUES
    if not may_be_many and not re.search(_MANY_DOTS, "\n" + text):
        return
    dots = 0
    for count, match in enumerate(re.finditer(_TO_MARK, text), 1):
        dots = dots + 1 if match[1] == "." else 0
        if dots > MAX_DEPTH:
            raise too_deep(source, match.start(1))
        if counted and count > MAX_VALUES and match[1]:
            raise too_many(source, match.start(1))
