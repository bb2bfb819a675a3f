"""Read and make the security descriptors that say who owns a thing and who may use it."""

import ctypes
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPCWSTR, LPVOID, LPWSTR, WORD
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.storage.windows.api import function, unchecked

SYSTEM, ADMINISTRATORS, EVERYONE = "S-1-5-18", "S-1-5-32-544", "S-1-1-0"

_FILE_OBJECT, _OWNER, _ACCESS_LIST = 1, 1, 4
_PROTECTED, _AUTO_INHERITED, _KEEP_AUTO_INHERITED = 0x80000000, 0x400, 0x100
_ALLOWING, _FOR_CHILDREN_ONLY, _ALL_RIGHTS = 0, 8, 0x1F01FF
_TOKEN_QUERY, _TOKEN_USER, _THIS_PROCESS = 8, 1, -1

_PARTS = (ctypes.c_int, DWORD, LPVOID, LPVOID, LPVOID, LPVOID)
_read_by_name = unchecked("advapi32.GetNamedSecurityInfoW", LPCWSTR, *_PARTS, LPVOID)
_read_by_handle = unchecked("advapi32.GetSecurityInfo", HANDLE, *_PARTS, LPVOID)
_write_by_name = unchecked("advapi32.SetNamedSecurityInfoW", LPCWSTR, *_PARTS)
_write_by_handle = function("advapi32.SetKernelObjectSecurity", HANDLE, DWORD, LPVOID)
_set_control = function("advapi32.SetSecurityDescriptorControl", LPVOID, WORD, WORD)
_control_of = function("advapi32.GetSecurityDescriptorControl", LPVOID, LPVOID, LPVOID)
_list_of = function("advapi32.GetSecurityDescriptorDacl", LPVOID, LPVOID, LPVOID, LPVOID)
_entry_at = unchecked("advapi32.GetAce", LPVOID, DWORD, LPVOID)
_parse = function(
    "advapi32.ConvertStringSecurityDescriptorToSecurityDescriptorW", LPCWSTR, DWORD, LPVOID, LPVOID
)
_spell = function("advapi32.ConvertSidToStringSidW", LPVOID, LPVOID)
_open_token = function("advapi32.OpenProcessToken", HANDLE, DWORD, LPVOID)
_read_token = function("advapi32.GetTokenInformation", HANDLE, ctypes.c_int, LPVOID, DWORD, LPVOID)
_free = unchecked("kernel32.LocalFree", LPVOID)
_close = unchecked("kernel32.CloseHandle", HANDLE)


class _Attributes(ctypes.Structure):
    _fields_ = (("length", DWORD), ("descriptor", LPVOID), ("inherited", BOOL))


class AccessList(NamedTuple):
    """A thing's owner, and the rights that it gives to each account, all by their SIDs."""

    owner: str | None
    rights: dict[str, int]


@cache
def this_user() -> str:
    """The SID of the account that mcpglue runs as."""
    token, answer = HANDLE(), (LPVOID * 32)()
    _open_token(_THIS_PROCESS, _TOKEN_QUERY, byref(token))
    try:
        _read_token(token, _TOKEN_USER, answer, ctypes.sizeof(answer), byref(DWORD()))
    finally:
        _close(token)
    return _name_of(answer[0] or 0)


@cache
def private_attributes(*also: str, handed_down: bool = False) -> ctypes.Structure:
    """What to create a thing with, so that it is this user's and closed to all but `also`."""
    flags = "OICI" if handed_down else ""
    entries = "".join(f"(A;{flags};FA;;;{account})" for account in (this_user(), *also))
    descriptor = LPVOID()
    _parse(f"O:{this_user()}D:P{entries}", 1, byref(descriptor), None)
    return _Attributes(ctypes.sizeof(_Attributes), descriptor, False)


def access_list(subject: Path | int) -> AccessList:
    """That of a file, or of an open handle. Denials are left out, so it errs towards open."""
    with _descriptor_of(subject) as (_, owner, entries):
        rights: dict[str, int] = {} if entries else {EVERYONE: _ALL_RIGHTS}
        index, entry = 0, LPVOID()
        while entries and _entry_at(entries, index, byref(entry)) and entry.value:
            kind, flags, _size, mask = struct.unpack("<BBHI", ctypes.string_at(entry, 8))
            if kind == _ALLOWING and not flags & _FOR_CHILDREN_ONLY:
                account = _name_of(entry.value + 8)
                rights[account] = rights.get(account, 0) | mask
            index += 1
        return AccessList(_name_of(owner.value) if owner.value else None, rights)


def copy_access_list(old: Path, handle: int) -> None:
    """Give an open file exactly the list of `old`, with nothing added from its directory."""
    with _descriptor_of(old) as (descriptor, _, _):
        control = WORD()
        _control_of(descriptor, byref(control), byref(DWORD()))
        if control.value & _AUTO_INHERITED:
            _set_control(descriptor, _KEEP_AUTO_INHERITED, _KEEP_AUTO_INHERITED)
        _write_by_handle(handle, _ACCESS_LIST, descriptor)


def set_access_list(path: Path, attributes: ctypes.Structure) -> None:
    """Give a file that exists the list of `private_attributes`."""
    entries = LPVOID()
    _list_of(attributes.descriptor, byref(BOOL()), byref(entries), byref(BOOL()))
    parts = _ACCESS_LIST | _PROTECTED
    _check(_write_by_name(str(path), _FILE_OBJECT, parts, None, None, entries, None))


@contextmanager
def _descriptor_of(subject: Path | int) -> Iterator[tuple[LPVOID, LPVOID, LPVOID]]:
    descriptor, owner, entries = LPVOID(), LPVOID(), LPVOID()
    read, name = (
        (_read_by_handle, subject) if isinstance(subject, int) else (_read_by_name, str(subject))
    )
    wanted = (byref(owner), None, byref(entries), None, byref(descriptor))
    _check(read(name, _FILE_OBJECT, _OWNER | _ACCESS_LIST, *wanted))
    try:
        yield descriptor, owner, entries
    finally:
        _free(descriptor)


def _name_of(sid: int) -> str:
    text = LPWSTR()
    _spell(sid, byref(text))
    try:
        return text.value or ""
    finally:
        _free(text)


def _check(error: int) -> None:
    if error:
        raise ctypes.WinError(error)
