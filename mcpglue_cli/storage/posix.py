"""The calls of `storage` that only POSIX systems have."""

import errno
import fcntl
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_ACL = "system.posix_acl_access"
# These vouch for the old bytes, and the system makes them anew.
_OF_THE_CONTENT = {"security.ima", "security.evm", "security.capability"}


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


def copy_access(old: Path, new: int, mode: int | None) -> None:
    """Give the open file `new` the owner, group, ACL, extended attributes and mode of `old`.

    Only root may give a file away, so another's file becomes the writer's. It fails rather than
    hand the rights of one group to another. `mode` replaces the old mode.
    """
    status = old.stat()
    mode = stat.S_IMODE(status.st_mode) if mode is None else mode
    attributes = _attribute_names(old)
    for owner in (-1, status.st_uid):
        with suppress(OSError):
            os.fchown(new, owner, status.st_gid)
    group_matters = _ACL in attributes or (mode >> 3) & 7 != mode & 7
    if group_matters and os.fstat(new).st_gid != status.st_gid:
        raise PermissionError(errno.EPERM, "its group cannot be kept, since you are not in it")
    if _ACL in _attribute_names(new):  # Inherited from the directory.
        os.removexattr(new, _ACL)
    for name in attributes - _OF_THE_CONTENT:
        try:
            os.setxattr(new, name, os.getxattr(old, name))
        except OSError:
            if not name.startswith("security."):  # The system's policy decides on its labels.
                raise
    os.fchmod(new, mode)


def _attribute_names(file: Path | int) -> set[str]:
    try:
        return set(os.listxattr(file)) if hasattr(os, "listxattr") else set()
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        return set()


def is_private(path: Path) -> bool:
    """Whether some users of this machine may not read the file. False if there is none."""
    try:
        return not path.stat().st_mode & stat.S_IROTH
    except OSError:
        return False


def changes_owner(path: Path) -> bool:
    """Whether replacing the file would make it this user's, in place of another's."""
    return os.geteuid() not in (0, path.stat().st_uid)
