"""Bound, in bytes, what is held for a peer."""

from typing import Any

MIB = 1024 * 1024
# About what Python spends on one value, apart from its text.
_VALUE_BYTES = 32


def weight(value: Any) -> int:
    """Roughly the bytes that a parsed value holds."""
    total, level = 0, [value]
    for item in level:
        if type(item) is str:
            total += len(item if item.isascii() else item.encode(errors="surrogatepass"))
        elif type(item) is dict:
            level += item
            level += item.values()
        elif type(item) is list:
            level += item
    return total + _VALUE_BYTES * len(level)


class Budget:
    """Bytes in use under each key. What finds a key below its limit is taken, however large."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._used: dict[object, int] = {}

    def has_room(self, key: object = None) -> bool:
        """Whether `take` would succeed."""
        return self._used.get(key, 0) < self.limit

    def take(self, size: int, key: object = None) -> bool:
        """Count the bytes as in use. False, and nothing counted, if there is no room."""
        if not self.has_room(key):
            return False
        self.add(size, key)
        return True

    def add(self, size: int, key: object = None) -> None:
        """Count the bytes as in use, even past the limit."""
        self._used[key] = self._used.get(key, 0) + size

    def give_back(self, size: int, key: object = None) -> None:
        """Free what was counted."""
        if left := self._used.pop(key, 0) - size:
            self._used[key] = left
