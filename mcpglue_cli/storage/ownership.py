"""Who can change a file."""

from contextlib import suppress
from pathlib import Path

from mcpglue_cli.storage.fence import real_path
from mcpglue_cli.storage.platforms import access


def open_to_others(path: Path) -> bool:
    """Whether someone other than root could change this path, or a folder on the way to it."""
    with suppress(OSError):
        real = real_path(path)
        for each in (*reversed(path.parents), *reversed(real.parents), real):
            if access.users_may_change(each):
                return True
    return False
