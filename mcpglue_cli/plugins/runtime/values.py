"""Check that a value from the sandbox is JSON, at a cost that the limit bounds.

Such a value may share its parts, so that it is small in memory and endless when written out.
Nothing may print, copy or serialise one before it has passed here.
"""

import math
from typing import Any

from mcpglue_cli.plugins.runtime import limits

# Longer integers are refused by the JSON parsers of common clients.
_INTEGER_BITS = 1000


class NotJson(ValueError):
    """The message names the part, as in `result['a'][0] is a set`."""


class TooLarge(ValueError):
    """A value is past a limit of size or depth."""


def as_json(value: object, name: str, characters: int) -> Any:
    """A plain copy, in which tuples are lists. `name` starts the path in a message."""
    left = characters

    def copy(item: object, path: tuple[int | str, ...]) -> Any:
        nonlocal left
        left -= len(item) + 2 if isinstance(item, str) else 2
        if left < 0:
            raise TooLarge(f"{name} is larger than {characters:,} characters")
        if len(path) > limits.RESULT_DEPTH:
            raise TooLarge(f"{name} is nested more than {limits.RESULT_DEPTH} deep")
        if isinstance(item, list | tuple):
            return [copy(part, (*path, index)) for index, part in enumerate(item)]
        if isinstance(item, dict) and all(isinstance(key, str) for key in item):
            return {copy(key, path): copy(part, (*path, key)) for key, part in item.items()}
        if reason := _why_not_json(item):
            steps = "".join(f"[{step[:40] if isinstance(step, str) else step!r}]" for step in path)
            raise NotJson(f"{name}{steps} {reason}")
        return item

    return copy(value, ())


def _why_not_json(item: object) -> str | None:
    if isinstance(item, float):
        return None if math.isfinite(item) else f"is the float {item}"
    if isinstance(item, int):
        return "is too large a number" if item.bit_length() > _INTEGER_BITS else None
    if isinstance(item, dict):
        return "has a key that is not a string"
    if item is None or isinstance(item, str):
        return None
    kind = type(item)
    is_proxy = kind.__name__.startswith("Monty")
    return "is an object, class or function" if is_proxy else f"is of type {kind.__name__}"
