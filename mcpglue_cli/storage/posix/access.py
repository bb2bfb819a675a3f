"""On POSIX: who may read and change a file."""

import errno
import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

_ACL = "system.posix_acl_access"
# These vouch for the old bytes, and the system makes them anew.
_OF_THE_CONTENT = {"security.ima", "security.evm", "security.capability"}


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
    if sys.platform == "linux":
        if _ACL in _attribute_names(new):  # Inherited from the directory.
            os.removexattr(new, _ACL)
        for name in attributes - _OF_THE_CONTENT:
            try:
                os.setxattr(new, name, os.getxattr(old, name))
            except OSError:
                if not name.startswith("security."):  # The system decides on its labels.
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


def is_shared(path: Path) -> bool:
    """Whether any other user has access to the file."""
    return bool(path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO))


def users_may_change(path: Path) -> bool:
    """Whether anyone but root could change this file or directory."""
    status = path.stat()
    return bool(status.st_uid or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH))


def restrict(directory: Path) -> None:
    """Let only this user enter a directory."""
    directory.chmod(0o700)
