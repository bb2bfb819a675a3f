"""Who can change a file."""

import stat
from contextlib import suppress
from pathlib import Path

from mcpglue_cli.storage.fence import real_path


def open_to_others(path: Path) -> bool:
    """Whether someone other than root could change this path, or a folder on the way to it."""
    with suppress(OSError):
        real = real_path(path)
        for each in (*reversed(path.parents), *reversed(real.parents), real):
            status = each.stat()
            if status.st_uid or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
                return True
    return False
