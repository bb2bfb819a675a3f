"""The tree of strict JSON. The standard library judges the text, so only places are left to find.

Most files are such, and are read this way in a third of the time.
"""

import re
from json import JSONDecoder, loads
from typing import Any

from mcpglue_cli.documents.tree import MAX_DEPTH, MAX_VALUES, Node, Span, integer, node_of, span_of

# `int` raises for NaN and Infinity, which are not JSON. `len` lets go of each object at once.
STRICT = JSONDecoder(parse_constant=int, object_hook=len)
# It has no such hook for lists, which take up to 45 times the memory of their text.
_MOST_LISTS = 10 * MAX_VALUES
_TEXT = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
# A value or a bracket, after its key if it has one.
_ITEM = re.compile(rf"[\s,]*+(?:({_TEXT})\s*+:\s*+)?({_TEXT}|[][{{}}]|[\w.+-]++)")
CONSTANTS = {"true": True, "false": False, "null": None}


def has_few_lists(text: str) -> bool:
    """Whether `STRICT` can read the text in bounded memory."""
    return len(text) < _MOST_LISTS or text.count("[") < _MOST_LISTS


def plain_tree(text: str) -> Node | None:
    """None for text with anything to report: a comment, an error, a repeated key, deep nesting."""
    try:
        if not has_few_lists(text):
            return None
        STRICT.decode(text)
    except (ValueError, RecursionError):
        return None
    children: Any = []
    # For each open bracket: its siblings, its name, where its key is, and where it starts.
    holders: list[tuple[Any, str, Span | None, int]] = []
    for item in _ITEM.finditer(text.rstrip()):
        quoted, token = item.groups()
        name, key, value = "", None, None
        if quoted:
            name, key = loads(quoted) if "\\" in quoted else quoted[1:-1], span_of(item.span(1))
        start, end = item.span(2)
        if token[0] == '"':
            value = loads(token) if "\\" in token else token[1:-1]
        elif token in "{[":
            holders.append((children, name, key, start))
            children = {} if token == "{" else []
            if len(holders) > MAX_DEPTH:
                return None
            continue
        elif token in "}]":
            value, (children, name, key, start) = children, holders.pop()
        elif token in CONSTANTS:
            value = CONSTANTS[token]
        else:
            value = integer(token) if token.lstrip("-").isdigit() else float(token)
        node = node_of((value, span_of((start, end)), key))
        if key is None:
            children.append(node)
        elif children.setdefault(name, node) is not node:
            return None
    return node
