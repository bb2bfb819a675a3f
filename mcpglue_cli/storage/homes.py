"""Where mcpglue keeps what belongs to the user, which no repository may supply."""

import os
from functools import cache
from pathlib import Path

from mcpglue_cli.diagnostics.codes.settings import INVALID_SETTINGS
from mcpglue_cli.diagnostics.model import Refusal

HOME_VARIABLE = "MCPGLUE_HOME"
_CONFIG_VARIABLES, _STATE_VARIABLES = ("HOME", "XDG_CONFIG_HOME"), ("HOME", "XDG_STATE_HOME")


def config_home() -> Path:
    """Settings, grants and tokens."""
    return _chosen_home() or _usual_home("config", *map(os.environ.get, _CONFIG_VARIABLES))


def state_home() -> Path:
    """Locks, live sessions and other things that may be lost without harm."""
    if home := _chosen_home():
        return home / "state"
    return _usual_home("state", *map(os.environ.get, _STATE_VARIABLES))


@cache
def _usual_home(kind: str, *_decided_by: str | None) -> Path:
    """Each of a thousand workspaces may ask. The variables count only as the cache's key."""
    import platformdirs

    find = platformdirs.user_config_path if kind == "config" else platformdirs.user_state_path
    return find("mcpglue", appauthor=False)


def _chosen_home() -> Path | None:
    if not (text := os.environ.get(HOME_VARIABLE)):
        return None
    # A client's `env` block passes `~` on as it is.
    home = Path(os.path.expanduser(text))  # noqa: PTH111 - pathlib raises for an unknown user
    if not home.is_absolute():
        message = f"{HOME_VARIABLE} is a relative path, so a repository could supply its own grants"
    elif os.path.isfile(home):  # noqa: PTH113 - pathlib raises without permission
        message = f"{HOME_VARIABLE} names a file"
    else:
        return home
    raise Refusal(INVALID_SETTINGS(message, "Set it to the absolute path of a directory."))


def make_private(directory: Path) -> Path:
    """Make a directory that only the user can enter, unless it exists."""
    from mcpglue_cli.storage.platforms import files

    files.create_private_directory(directory)
    return directory
