"""The tree of strict JSON. The standard library reads the values, so only places are left to find.

Most files are such, and this is much quicker than `json_reader`.
"""

import re
from collections.abc import Iterator
from itertools import accumulate, chain
from json import JSONDecoder
from typing import Any

from mcpglue_cli.documents.tree import MAX_DEPTH, MAX_VALUES, NESTED, Node, Span, integer, span_of

# `int` raises for NaN and Infinity, which are not JSON.
_DECODER = JSONDecoder(parse_constant=int, parse_int=integer)
# Lists take up to 45 times the memory of their text, and the decoder has no hook to drop them.
_MOST_LISTS = 10 * MAX_VALUES
# A string, a bracket or a word, and all that lies before the next.
_TOKEN = re.compile(r"""("[^"\\]*+(?:\\.[^"\\]*+)*+"|[][{}]|[\w.+-]++)([\s,:]*+)""")


def has_few_lists(text: str) -> bool:
    """Whether the standard library can read the text in bounded memory."""
    return len(text) < _MOST_LISTS or text.count("[") < _MOST_LISTS


def plain_tree(text: str) -> Node | None:
    """None for text with anything to report: a comment, an error, a repeated key, deep nesting."""
    try:
        if not has_few_lists(text):
            return None
        if type(data := _DECODER.decode(text)) not in NESTED:
            return Node(data, Span(len(text) - len(text.lstrip()), len(text.rstrip())))
        lengths = map(len, chain.from_iterable(_TOKEN.findall(text)))
        offsets = accumulate(lengths, initial=len(text) - len(text.lstrip()))
        # Tokens and gaps alternate, so each pair of offsets is one token.
        spans = map(span_of, zip(offsets, offsets, strict=False))
        root = _nested(data, None, next(spans), spans, 1)
    except (ValueError, RecursionError):
        return None
    # The data has a repeated key only once, so its tokens are left over.
    return None if next(spans, None) else root


def _nested(data: Any, key: Span | None, opener: Span, spans: Iterator[Span], depth: int) -> Node:
    """An object or a list. `spans` are those of the tokens after its opening bracket."""
    if depth > MAX_DEPTH:
        raise RecursionError  # As the decoder does, at a greater depth.
    is_object = type(data) is dict
    # Each value of the data gives way to its node.
    for step, value in data.items() if is_object else enumerate(data):
        name = next(spans) if is_object else None
        if type(value) in NESTED:
            data[step] = _nested(value, name, next(spans), spans, depth + 1)
        else:
            data[step] = Node(value, next(spans), name)
    return Node(data, span_of((opener.start, next(spans).end)), key)
