"""Replace a file so that a crash or a full disk leaves it whole, old or new."""

import os
import stat
from contextlib import suppress
from pathlib import Path


def replace_file(path: Path, data: bytes, mode: int | None = None) -> None:
    """Write `data` at `path`, keeping its mode and owner unless `mode` is given.

    The caller holds the file's lock. That lets the temporary name be fixed, so that the next
    write clears away what a kill left behind.
    """
    temporary = path.with_name(f".{path.name}.mcpglue-tmp")
    old = path.stat() if path.exists() else None
    if mode is None and old:
        mode = stat.S_IMODE(old.st_mode)
    temporary.unlink(missing_ok=True)
    try:
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
        with os.fdopen(os.open(temporary, flags, 0o666 if mode is None else 0o600), "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if old and hasattr(os, "chown"):
            with suppress(PermissionError):  # Only root may give a file away.
                os.chown(temporary, old.st_uid, old.st_gid)
        if mode is not None:
            temporary.chmod(mode)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
