"""Carry a JSON number that a float would change, such as 1e400, as it was written."""

import os
import re
from collections.abc import Callable
from typing import Any
from weakref import WeakValueDictionary

# A float keeps this many decimal digits of any number.
_SAFE_LENGTH = 15
_MARK = os.urandom(16).hex()
_MARKED = re.compile(f'"{_MARK}([^"]*)"')


class WrittenNumber(float):
    """The nearest float, which remembers the text that it was read from."""

    __slots__ = ("__weakref__", "text")
    text: str


# While there is none, writing need not look for one.
_alive: WeakValueDictionary[int, WrittenNumber] = WeakValueDictionary()


def read_number(text: str) -> float:
    """The `parse_float` of a JSON decoder."""
    number = float(text)
    if (len(text) <= _SAFE_LENGTH and "e" not in text.lower()) or repr(number) == text:
        return number
    written = WrittenNumber(number)
    written.text = text
    _alive[id(written)] = written
    return written


def write_exactly(value: Any, dumps: Callable[[Any], str]) -> str:
    """What `dumps` makes of the value, with each number that `read_number` kept as it came."""
    return _MARKED.sub(r"\1", dumps(_marked(value))) if _alive else dumps(value)


def _marked(value: Any) -> Any:
    """The standard encoder has no way to write raw text, so it travels in a string."""
    if isinstance(value, dict):
        return {key: _marked(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_marked(item) for item in value]
    return _MARK + value.text if isinstance(value, WrittenNumber) else value
