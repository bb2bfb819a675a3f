"""On Windows: who may read and change a file. Access lists stand for the mode bits."""

import msvcrt
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mcpglue_cli.storage.windows.security import (
    ADMINISTRATORS,
    EVERYONE,
    SYSTEM,
    AccessList,
    access_list,
    copy_access_list,
    private_attributes,
    set_access_list,
    this_user,
)

_INSTALLER = "S-1-5-80-956008885-3418522649-1831038044-1853292631-2271478464"
# What root is on POSIX. The last stands for whoever owns the file.
_PRIVILEGED = {SYSTEM, ADMINISTRATORS, _INSTALLER, "S-1-3-4"}
# Everyone, those who have signed in, those at the machine, and the group Users.
_ALL_USERS = {EVERYONE, "S-1-5-11", "S-1-5-4", "S-1-5-32-545"}
_READ, _WRITE = 0x1, 0x2 | 0x4
# To delete it or what is in it, or to change its list or its owner.
_TAKE_OVER = 0x10000 | 0x40 | 0x40000 | 0x80000
# ERROR_INVALID_FUNCTION and ERROR_NOT_SUPPORTED: the file system has no access lists.
_NO_LISTS = (1, 50)


def copy_access(old: Path, new: int, mode: int | None) -> None:
    """Give the open file `new` the access list of `old`. With a `mode`, it stays as created."""
    if mode is None:
        with _where_there_are_lists():
            copy_access_list(old, msvcrt.get_osfhandle(new))


def is_private(path: Path) -> bool:
    """Whether some users of this machine may not read the file. False if there is none."""
    try:
        rights = _list_of(path).rights
    except OSError:
        return False
    return not any(rights.get(account, 0) & _READ for account in _ALL_USERS)


def changes_owner(path: Path) -> bool:
    """Whether replacing the file would make it this user's, in place of another's."""
    return _list_of(path).owner not in (None, this_user(), ADMINISTRATORS)


def is_shared(path: Path) -> bool:
    """Whether any other user, apart from the administrators, has access to the file."""
    return _others_may(_list_of(path), _READ | _WRITE | _TAKE_OVER, {*_PRIVILEGED, this_user()})


def users_may_change(path: Path) -> bool:
    """Whether anyone but an administrator could change this file or directory."""
    found = _list_of(path)
    # Anyone may add a folder to C:\ or to ProgramData, which changes none that is there.
    rights = _TAKE_OVER if path.is_dir() else _TAKE_OVER | _WRITE
    return found.owner not in _PRIVILEGED or _others_may(found, rights, _PRIVILEGED)


def restrict(directory: Path) -> None:
    """Close a directory, and what is made in it, to other users."""
    with _where_there_are_lists():
        set_access_list(directory, private_attributes(SYSTEM, handed_down=True))


def _others_may(found: AccessList, wanted: int, known: set[str]) -> bool:
    return any(rights & wanted for account, rights in found.rights.items() if account not in known)


def _list_of(path: Path) -> AccessList:
    with _where_there_are_lists():
        return access_list(path)
    return AccessList(None, {EVERYONE: _READ | _WRITE | _TAKE_OVER})


@contextmanager
def _where_there_are_lists() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.winerror not in _NO_LISTS:
            raise
