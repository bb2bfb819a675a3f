"""Replace a file so that a crash or a full disk leaves it whole, old or new."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from mcpglue_cli.storage.platforms import access, files

_SUFFIX = ".mcpglue-tmp"


def replace_file(
    path: Path,
    data: bytes,
    mode: int | None = None,
    check: Callable[[], None] = lambda: None,
    *,
    durable: bool = True,
) -> None:
    """Write `data` at `path`, keeping who may read and write it unless `mode` is given.

    `check` is called at the last moment, and may raise to leave the file alone. The caller holds
    the file's lock, so any other temporary file of it was left by a kill, and is cleared away.
    A file that a power cut may spoil without harm need not be `durable`, which waits for the disk.
    """
    remove_leftovers(path)
    temporary = path.with_name(f".{path.name}.{os.urandom(6).hex()}{_SUFFIX}")
    exists = path.exists()
    first_mode = 0o600 if exists else 0o666 if mode is None else mode

    def take_its_place() -> None:
        check()
        temporary.replace(path)

    try:
        with os.fdopen(files.create_file(temporary, first_mode), "wb") as file:
            file.write(data)
            file.flush()
            if exists:
                access.copy_access(path, file.fileno(), mode)
            if durable:
                os.fsync(file.fileno())
        files.when_free(take_its_place)
    finally:
        temporary.unlink(missing_ok=True)
    if durable:
        files.sync_directory(path.parent)


def remove_file(path: Path) -> None:
    """Remove a file, if it is there, so that a power cut does not bring it back."""
    with suppress(FileNotFoundError):
        files.when_free(path.unlink)
        files.sync_directory(path.parent)


def leftovers(path: Path) -> list[Path]:
    """The temporary files that killed writes of `path` have left beside it."""
    prefix = f".{path.name}"
    try:
        names = [each.name for each in path.parent.iterdir()]
    except OSError:
        return []
    # Release 1 put no digits in the name.
    own = (name for name in names if name.startswith(prefix) and name.endswith(_SUFFIX))
    return [
        path.with_name(name)
        for name in own
        if re.fullmatch(r"(\.[0-9a-f]{12})?", name[len(prefix) : -len(_SUFFIX)])
    ]


def remove_leftovers(path: Path) -> None:
    """Call it under the file's lock."""
    for leftover in leftovers(path):
        with suppress(OSError):  # Another user's, in a directory with the sticky bit.
            leftover.unlink()
