"""On Windows: create, lock and replace files and directories."""

import _winapi
import ctypes
import errno
import hashlib
import msvcrt
import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPCWSTR, LPVOID
from pathlib import Path

from mcpglue_cli.storage.windows.api import function, unchecked
from mcpglue_cli.storage.windows.security import SYSTEM, private_attributes

BUSY_SECONDS = 2.0

_WRITE = 0x40000000 | 0x20000 | 0x40000 | 0x80  # Its data and access list, and reading both back.
_APPEND = 0x4 | 0x80 | 0x100000  # Without the right to write anywhere else, as O_APPEND has not.
_SHARE_ALL, _CREATE_NEW, _OPEN_ALWAYS, _NORMAL = 7, 1, 4, 0x80
_DENIED, _IN_USE, _EXISTS = 5, 32, 183

_create = function(
    "kernel32.CreateFileW", LPCWSTR, DWORD, DWORD, LPVOID, DWORD, DWORD, HANDLE, gives=HANDLE
)
_create_directory = function("kernel32.CreateDirectoryW", LPCWSTR, LPVOID)
_create_mutex = unchecked("kernel32.CreateMutexW", LPVOID, BOOL, LPCWSTR, gives=HANDLE)


def create_file(path: Path, mode: int) -> int:
    """Open a file that must be new, for writing. A mode for its owner alone makes it private."""
    return _open(path, _WRITE, _CREATE_NEW, private=not mode & 0o077)


def open_log(path: Path) -> int:
    """Open a private file so that each write goes to its end, whoever else is writing."""
    return _open(path, _APPEND, _OPEN_ALWAYS, private=True)


def create_private_directory(directory: Path) -> None:
    """Make it, and any that are missing above it. One that exists is left as it is."""
    if directory.is_dir():
        return
    directory.parent.mkdir(parents=True, exist_ok=True)
    try:
        _create_directory(
            str(directory), ctypes.byref(private_attributes(SYSTEM, handed_down=True))
        )
    except OSError as error:
        if not directory.is_dir():
            error.filename = str(directory)
            raise


def when_free(change: Callable[[], object]) -> None:
    """Rename or remove a file, trying again for a moment while another program has it open."""
    deadline, pause = time.monotonic() + BUSY_SECONDS, 0.001
    while True:
        try:
            change()
            return
        except PermissionError as error:
            if error.winerror not in (_DENIED, _IN_USE):
                raise
            if time.monotonic() >= deadline:
                why = "another program has it open, or you may not replace it"
                raise PermissionError(
                    errno.EACCES, why, error.filename2 or error.filename
                ) from None
        time.sleep(pause := min(2 * pause, 0.1))


def is_junction(entry: os.DirEntry[str]) -> bool:
    """Whether this is a link that passes for a directory."""
    return entry.stat(follow_symlinks=False).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT


@contextmanager
def try_lock(directory: Path, *, shared: bool = False) -> Iterator[bool]:
    """Lock a directory against every user of this machine, leaving nothing in it.

    Gives False at once if someone else holds it. Windows cannot lock a directory, so the lock is
    a system-wide name, which is gone when its holder is. Even a `shared` one has one holder.
    """
    key = hashlib.sha256(os.fsencode(os.path.normcase(os.path.realpath(directory)))).hexdigest()
    handle = _create_mutex(None, False, f"Global\\mcpglue-{key}")
    taken = ctypes.get_last_error() not in (_EXISTS, _DENIED)
    if handle and not taken:  # Holding on to it would keep the name alive.
        _winapi.CloseHandle(handle)
    try:
        yield taken
    finally:
        if handle and taken:
            _winapi.CloseHandle(handle)


def sync_directory(directory: Path) -> None:
    """Nothing: Windows has no such call, and NTFS keeps a journal of renamings."""


def _open(path: Path, rights: int, how: int, *, private: bool) -> int:
    attributes = ctypes.byref(private_attributes(SYSTEM)) if private else None
    try:
        handle = _create(str(path), rights, _SHARE_ALL, attributes, how, _NORMAL, None)
    except OSError as error:
        error.filename = str(path)
        raise
    return msvcrt.open_osfhandle(handle, os.O_WRONLY | os.O_NOINHERIT)
