"""A job object, which holds a process and all that it starts, and ends them when it is closed."""

import _winapi
import ctypes
from collections.abc import Mapping, Sequence
from ctypes import byref, c_size_t, sizeof
from ctypes.wintypes import BOOL, DWORD, HANDLE, LARGE_INTEGER, LPCWSTR, LPVOID, LPWSTR, UINT, WORD
from pathlib import Path

from mcpglue_cli.storage.windows.api import function, unchecked

_ACCOUNTING, _EXTENDED_LIMITS, _KILL_ON_CLOSE = 1, 9, 0x2000
_HANDLE_LIST, _JOB_LIST = 0x20002, 0x2000D
_UNICODE_ENVIRONMENT, _EXTENDED_STARTUP = 0x400, 0x80000
# In a hidden console of its own, a server neither hears Ctrl-C nor draws on the live view.
_FLAGS = _UNICODE_ENVIRONMENT | _EXTENDED_STARTUP | _winapi.CREATE_NO_WINDOW

_create_job = function("kernel32.CreateJobObjectW", LPVOID, LPCWSTR, gives=HANDLE)
_set_job = function("kernel32.SetInformationJobObject", HANDLE, ctypes.c_int, LPVOID, DWORD)
_query_job = function(
    "kernel32.QueryInformationJobObject", HANDLE, ctypes.c_int, LPVOID, DWORD, LPVOID
)
_terminate_job = unchecked("kernel32.TerminateJobObject", HANDLE, UINT)
_start_list = unchecked("kernel32.InitializeProcThreadAttributeList", LPVOID, DWORD, DWORD, LPVOID)
_add_to_list = function(
    "kernel32.UpdateProcThreadAttribute", LPVOID, DWORD, c_size_t, LPVOID, c_size_t, LPVOID, LPVOID
)
_delete_list = unchecked("kernel32.DeleteProcThreadAttributeList", LPVOID, gives=None)
_create_process = function(
    "kernel32.CreateProcessW",
    *(LPCWSTR, LPWSTR, LPVOID, LPVOID, BOOL, DWORD, LPVOID, LPCWSTR, LPVOID, LPVOID),
)


class _Limits(ctypes.Structure):
    _fields_ = (
        ("times", LARGE_INTEGER * 2),
        ("flags", DWORD),
        ("working_set", c_size_t * 2),
        ("processes", DWORD),
        ("affinity", c_size_t),
        ("classes", DWORD * 2),
        ("transfers", LARGE_INTEGER * 6),
        ("memory", c_size_t * 4),
    )


class _Accounting(ctypes.Structure):
    _fields_ = (
        ("times", LARGE_INTEGER * 4),
        ("faults", DWORD),
        ("started", DWORD),
        ("active", DWORD),
        ("ended", DWORD),
    )


class _Startup(ctypes.Structure):
    _fields_ = (
        ("size", DWORD),
        ("names", LPVOID * 3),
        ("window", DWORD * 7),
        ("flags", DWORD),
        ("show", WORD * 2),
        ("reserved", LPVOID),
        ("streams", HANDLE * 3),
        ("attributes", LPVOID),
    )


class _Started(ctypes.Structure):
    _fields_ = (("process", HANDLE), ("thread", HANDLE), ("pid", DWORD), ("thread_id", DWORD))


class JobObject:
    """Only this process has its handle, so the job ends with mcpglue, however that ends."""

    def __init__(self) -> None:
        self._handle: int = _create_job(None, None)
        limits = _Limits(flags=_KILL_ON_CLOSE)
        _set_job(self._handle, _EXTENDED_LIMITS, byref(limits), sizeof(limits))

    def spawn(
        self, line: str, cwd: Path, environment: Mapping[str, str], streams: Sequence[int]
    ) -> tuple[int, int]:
        """Start a process that is in the job from its first moment. Gives its handle and pid.

        It inherits the three `streams`, and no other handle. `subprocess` could only move it to
        the job afterwards, and a kill in between would leave it behind.
        """
        inherited, jobs, size = (HANDLE * 3)(*streams), HANDLE(self._handle), c_size_t()
        _start_list(None, 2, 0, byref(size))
        attributes = ctypes.create_string_buffer(size.value)
        _start_list(attributes, 2, 0, byref(size))
        try:
            _add_to_list(attributes, 0, _HANDLE_LIST, inherited, sizeof(inherited), None, None)
            _add_to_list(attributes, 0, _JOB_LIST, byref(jobs), sizeof(jobs), None, None)
            startup, started = _Startup(sizeof(_Startup), streams=inherited), _Started()
            startup.flags = _winapi.STARTF_USESTDHANDLES
            startup.attributes = ctypes.addressof(attributes)
            _create_process(
                *(None, ctypes.create_unicode_buffer(line), None, None, True, _FLAGS),
                *(_block(environment), str(cwd), byref(startup), byref(started)),
            )
        finally:
            _delete_list(attributes)
        _winapi.CloseHandle(started.thread)
        return started.process, started.pid

    def is_empty(self) -> bool:
        """Whether none of its processes is left."""
        found = _Accounting()
        _query_job(self._handle, _ACCOUNTING, byref(found), sizeof(found), None)
        return not found.active

    def terminate(self) -> None:
        """Begin to end every process in it."""
        _terminate_job(self._handle, 1)

    def close(self) -> None:
        """Let go of it. It must not be used again."""
        _winapi.CloseHandle(self._handle)


def _block(environment: Mapping[str, str]) -> bytes:
    """Windows wants them sorted, each ended by a NUL, and one more at the end."""
    if any("=" in name[1:] or "\0" in name + value for name, value in environment.items()):
        raise ValueError("illegal environment variable")
    lines = (f"{name}={environment[name]}\0" for name in sorted(environment, key=str.upper))
    return ("".join(lines) + "\0\0").encode("utf-16-le", "surrogatepass")
