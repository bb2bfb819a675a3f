"""What earlier edits in a workspace did. It is kept outside the repository, and may be lost."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.editing.empty_tables import MadeTables
from mcpglue_cli.storage.atomic import replace_file
from mcpglue_cli.storage.digests import path_key
from mcpglue_cli.storage.homes import make_private, state_home

# Version 1 has neither `version` nor `found_empty`.
VERSION = 2


class History(NamedTuple):
    """What the next edit of a workspace should know."""

    # Where `edit --create` goes unless it is told.
    last_preset: str | None
    made_tables: MadeTables


def history_path(root: Path) -> Path:
    """Where a workspace's history is kept."""
    return state_home() / "edits" / f"{path_key(root)}.json"


def load_history(root: Path) -> History:
    """A history that is missing or damaged is an empty one."""
    try:
        stored = json.loads(history_path(root).read_bytes())
        added = {path: tuple(keys) for path, keys in stored["made_tables"].items()}
        found_empty = frozenset(map(tuple, stored.get("found_empty", ())))
        return History(stored["last_preset"], MadeTables(added, found_empty))
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return History(None, MadeTables())


def save_history(root: Path, history: History) -> None:
    """Call it under the workspace's lock. An edit that is written does not fail for this."""
    if history == load_history(root):
        return
    stored = {
        "version": VERSION,
        "last_preset": history.last_preset,
        "made_tables": dict(history.made_tables.added),
        "found_empty": sorted(history.made_tables.found_empty),
    }
    with suppress(OSError):
        make_private(history_path(root).parent)
        replace_file(history_path(root), json.dumps(stored).encode(), 0o600)
