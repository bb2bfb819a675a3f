"""Decode one of mcpglue's own JSON files, and tell a newer one from a damaged one."""

import json
from typing import Any


class NewerFormat(Exception):
    """A later release wrote the file, so it must be neither used nor overwritten."""

    def __init__(self, version: int) -> None:
        super().__init__(f"comes from a newer mcpglue (format {version})")


def decode_versioned(data: bytes, newest: int) -> dict[str, Any]:
    """The object, whose `version` is from 1 to `newest`. Raises `NewerFormat` or `ValueError`."""
    try:
        stored = json.loads(data)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    if (
        not isinstance(stored, dict)
        or type(version := stored.get("version")) is not int
        or version < 1
    ):
        raise ValueError("no format version")
    if version > newest:
        raise NewerFormat(version)
    return stored
