"""System calls by number, for `inside`.

The `ctypes` package is slow to import, so this uses only its core.
"""

import _ctypes


class _Long(_ctypes._SimpleCData):  # type: ignore[type-arg]
    _type_ = "l"


class _Function(_ctypes.CFuncPtr):
    _flags_ = _ctypes.FUNCFLAG_CDECL | _ctypes.FUNCFLAG_USE_ERRNO
    _restype_ = _Long


class _Libc:
    _handle = _ctypes.dlopen(None)  # type: ignore[arg-type]


def address_of(data: bytearray) -> int:
    """Where the kernel can read or fill a buffer."""
    return _ctypes.addressof(_Long.from_buffer(data))


def call(function: str, *arguments: int | bytes) -> int:
    """The result of a function of the C library, or the negative of `errno`."""
    wide = (_Long(each) if isinstance(each, int) else each for each in arguments)
    result = int(_Function((function, _Libc))(*wide))  # type: ignore[call-overload]
    # A function that returns an `int` sets only the lower half.
    return -_ctypes.get_errno() if result & 0xFFFFFFFF == 0xFFFFFFFF else result
