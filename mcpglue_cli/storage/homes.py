"""Where mcpglue keeps what belongs to the user. Nothing here is ever inside a repository."""

import os
from pathlib import Path

HOME_VARIABLE = "MCPGLUE_HOME"


def config_home() -> Path:
    """Settings, grants and tokens."""
    if home := os.environ.get(HOME_VARIABLE):
        return Path(home).absolute()
    import platformdirs

    return platformdirs.user_config_path("mcpglue", appauthor=False)


def state_home() -> Path:
    """Locks, live sessions and other things that may be lost without harm."""
    if home := os.environ.get(HOME_VARIABLE):
        return Path(home).absolute() / "state"
    import platformdirs

    return platformdirs.user_state_path("mcpglue", appauthor=False)


def make_private(directory: Path) -> Path:
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    return directory
