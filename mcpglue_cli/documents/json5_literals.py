"""The escapes, numbers and keys that JSON5 adds to JSON. Each function gives None for a bad one.

The json5 package decides what they are. It takes 22 ms a kilobyte, so it is given a short stand-in
for each, and there are only so many stand-ins, however long the file is.
"""

import json
import re
from functools import lru_cache
from typing import Any
from unicodedata import category

from mcpglue_cli.documents.tree import integer, with_pairs_joined

# The grammar minds only whether a run of digits starts with a zero.
_DIGITS = re.compile(r"(?<=[xX])[0-9a-fA-F]+|[1-9][0-9]*|(?<=0)[0-9]+")
_LONGEST_NUMBER = len("+Infinity")
# Outside ASCII, the grammar names only these. It knows the rest by their Unicode category.
_NAMED = "\u200c\u200d\u2028\u2029"
_first_of_category: dict[str, str] = {}


def escape(written: str) -> str | None:
    """What one escape in a string stands for."""
    if re.fullmatch(r"\\u[0-9a-fA-F]{4}", written):
        return str(json.loads(f'"{written}"'))
    if written[1] != _stand_in(written[1]):
        return escape("\\" + _stand_in(written[1])) and written[1]
    text: str | None = _decoded(f'"{written}"')
    return text


def number(word: str) -> int | float | None:
    """The number that a word is."""
    shape = _DIGITS.sub("1", word)
    like = _decoded(shape) if len(shape) <= _LONGEST_NUMBER else None
    if type(like) is int:
        return integer(word, 16 if "x" in shape.lower() else 10)
    return float(word) if type(like) is float else None


def bare_key(word: str) -> str | None:
    """The name that a key without quotes spells."""
    name = with_pairs_joined(re.sub(r"\\u\w{4}", lambda match: escape(match[0]) or "\\", word))
    samples = {_stand_in(name[0]), *(f"a{_stand_in(each)}" for each in set(name[1:]))}
    return name if all(_decoded(f"{{{each}:0}}") == {each: 0} for each in samples) else None


def _stand_in(character: str) -> str:
    if character.isascii() or character in _NAMED:
        return character
    return _first_of_category.setdefault(category(character), character)


@lru_cache(4096)
def _decoded(literal: str) -> Any:
    import json5  # Most files never need it.

    return json5.parse(literal)[0]
