"""The log of a workspace: calls, edits, grants and changed tools, one JSON object a line.

It holds no argument and no result. Lines are appended by a single write, so that several
sessions can share the file, and a failure to write never reaches the caller.
"""

import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from mcpglue_cli.diagnostics.masking import mask_tokens
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.policy.settings import Settings, load_settings
from mcpglue_cli.storage.digests import path_key
from mcpglue_cli.storage.homes import make_private, state_home
from mcpglue_cli.storage.platforms import files

VERSION = 1
# How each line starts. A reader finds the next line by it when a full disk has torn one.
LINE_START = b'{"version":'
_LONGEST_TEXT = 200
_encode = json.JSONEncoder(separators=(",", ":")).encode

CallOutcome = Literal["ok", "error", "refused", "cancelled"]


class Activity(NamedTuple):
    """One thing that happened. Whoever makes it masks the server's own secrets in it."""

    event: Literal["call", "edit", "grant", "tools-changed", "blocked"]
    server: str | None = None
    tool: str | None = None
    client: str | None = None
    outcome: CallOutcome | None = None
    ms: float | None = None
    # A few words: the code of a refusal, the files of an edit, the host that was blocked.
    detail: str | None = None


def log_paths(root: Path) -> tuple[Path, Path]:
    """The workspace's older file, and the one that is written to."""
    directory = state_home() / "log"
    return directory / f"{path_key(root)}.1.jsonl", directory / f"{path_key(root)}.jsonl"


def record(root: Path, activity: Activity, settings: Settings | None = None) -> None:
    """Append to the log, unless the settings turn it off. Without any, they are loaded."""
    record_all(root, [(time.time(), activity)], settings)


def record_all(
    root: Path, timed: Iterable[tuple[float, Activity]], settings: Settings | None = None
) -> None:
    """As `record`, for several things with the time of each."""
    with suppress(OSError, Refusal):
        settings = settings or load_settings()
        if settings.log == "on":
            lines = "".join(_line(*each) for each in timed)
            _append(*log_paths(root), lines.encode(), settings.limits.log_bytes // 2)


def _line(moment: float, activity: Activity) -> str:
    fields = {
        name: _shown(value[: 2 * _LONGEST_TEXT]) if isinstance(value, str) else value
        for name, value in activity._asdict().items()
    }
    return _encode({"version": VERSION, "time": round(moment, 3), **fields}) + "\n"


@lru_cache(1024)
def _shown(text: str) -> str:
    return mask_tokens(text)[:_LONGEST_TEXT]


def _append(older: Path, current: Path, line: bytes, most: int) -> None:
    try:
        descriptor = files.open_log(current)
    except FileNotFoundError:
        make_private(current.parent)
        descriptor = files.open_log(current)
    try:
        os.write(descriptor, line)
        size = os.fstat(descriptor).st_size
    finally:
        os.close(descriptor)
    if size >= most:
        # Of several sessions that see it full, only the first may put it aside.
        with files.try_lock(current.parent) as taken:
            if taken and current.stat().st_size >= most:
                current.replace(older)
