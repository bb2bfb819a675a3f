"""On POSIX: create, lock and sync files and directories."""

import errno
import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


def create_file(path: Path, mode: int) -> int:
    """Open a file that must be new, for writing."""
    return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)


def open_log(path: Path) -> int:
    """Open a private file so that each write goes to its end, whoever else is writing."""
    return os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)


def create_private_directory(directory: Path) -> None:
    """Make it, and any that are missing above it. One that exists is left as it is."""
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)


def when_free(change: Callable[[], object]) -> None:
    """Rename or remove a file. Here, having it open keeps nobody from that."""
    change()


def is_junction(entry: os.DirEntry[str]) -> bool:
    """Whether this is a link that passes for a directory. POSIX has none."""
    return False


@contextmanager
def _opened(directory: Path) -> Iterator[int]:
    descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def try_lock(directory: Path, *, shared: bool = False) -> Iterator[bool]:
    """Lock the directory itself, which binds every user and leaves nothing in it.

    Gives False at once if someone else holds it. A file system without locks is never busy.
    """
    with _opened(directory) as descriptor:
        try:
            fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
            free = True
        except OSError as error:
            free = not isinstance(error, BlockingIOError)
        yield free


def sync_directory(directory: Path) -> None:
    """Make a renaming or a removal outlast a power cut, where the file system can."""
    try:
        with _opened(directory) as descriptor:
            os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.EACCES):
            raise
