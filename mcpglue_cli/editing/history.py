"""What earlier edits in a workspace did. It is kept outside the repository, and may be lost."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.editing.plan import MadeTables
from mcpglue_cli.storage.atomic import replace_file
from mcpglue_cli.storage.homes import make_private, state_home
from mcpglue_cli.storage.locks import path_key


class History(NamedTuple):
    # Where `edit --create` goes unless it is told.
    last_preset: str | None
    made_tables: MadeTables


def _path(root: Path) -> Path:
    return state_home() / "edits" / f"{path_key(root)}.json"


def load_history(root: Path) -> History:
    try:
        stored = json.loads(_path(root).read_bytes())
        tables = {path: tuple(keys) for path, keys in stored["made_tables"].items()}
        return History(stored["last_preset"], tables)
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return History(None, {})


def save_history(root: Path, history: History) -> None:
    """Call it under the workspace's lock. An edit that is written does not fail for this."""
    if history != load_history(root):
        with suppress(OSError):
            make_private(_path(root).parent)
            replace_file(_path(root), json.dumps(history._asdict()).encode())
