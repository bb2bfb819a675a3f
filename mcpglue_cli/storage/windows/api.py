"""Call the functions of Windows that the standard library does not wrap."""

import ctypes
from collections.abc import Callable
from functools import cache
from typing import Any

_SEARCH_SYSTEM32 = 0x800
_INVALID_HANDLE = ctypes.c_void_p(-1).value


@cache
def library(name: str) -> ctypes.WinDLL:
    """One of the system's own. The current directory is not searched for it."""
    return ctypes.WinDLL(name, use_last_error=True, winmode=_SEARCH_SYSTEM32)


def function(name: str, *parameters: Any, gives: Any = ctypes.c_int) -> Callable[..., Any]:
    """The function `library.Name`, which raises `OSError` for zero or an invalid handle."""
    call = unchecked(name, *parameters, gives=gives)

    def checked(*arguments: object) -> Any:
        if (result := call(*arguments)) in (0, None, _INVALID_HANDLE):
            raise ctypes.WinError(ctypes.get_last_error())
        return result

    return checked


def unchecked(name: str, *parameters: Any, gives: Any = ctypes.c_int) -> Callable[..., Any]:
    """The function `library.Name`, whose caller reads the result."""
    home, _, symbol = name.partition(".")
    call = library(home)[symbol]
    call.argtypes, call.restype = parameters, gives
    return call
