"""Characters that a model reads and a person does not see."""

import re
from collections.abc import Iterator
from typing import Any

# Listed, and not asked of unicodedata, so that every version of Python writes the same lock.
INVISIBLE = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    "\u200b-\u200f\u2028-\u202e\u2060-\u206f\u3164\ue000-\uf8ff\ufe00-\ufe0f\ufeff\uffa0"
    "\ufff0-\ufffb\ufffe\uffff\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U0010ffff]"
)
# Emoji and several scripts need a selector or a joiner after a character. A run of them is data.
_ORDINARY = re.compile(
    "(?<=[^\x00-\x7f\u200c\u200d\ufe0e\ufe0f])[\ufe0e\ufe0f]?[\u200c\u200d]?|\ufe0f(?=\u20e3)"
)


def hidden_characters(value: Any) -> list[str]:
    """The code points, as `U+200B`, that hide in the strings and keys of some data. Each once."""
    text = "\n".join(strings_in(value))
    found = INVISIBLE.findall(_ORDINARY.sub("", text)) if INVISIBLE.search(text) else ()
    return [f"U+{ord(character):04X}" for character in dict.fromkeys(found)]


def strings_in(value: Any) -> Iterator[str]:
    """Every string and key in JSON data."""
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict):
            yield from item
            waiting.extend(item.values())
        elif isinstance(item, list | tuple):
            waiting.extend(item)
