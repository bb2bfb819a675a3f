"""On Windows: reach a session through its named pipe, which stands for the socket at a path."""

import _winapi
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mcpglue_cli.storage.windows.security import access_list, this_user

CHUNK = 64 * 1024
# SECURITY_SQOS_PRESENT alone: whoever listens cannot act as this user.
_ANONYMOUS = 0x100000


def address_of(path: Path) -> str:
    """The name of the pipe."""
    return rf"\\.\pipe\mcpglue-{this_user()}-{path.stem}"


def is_listening(path: Path) -> bool:
    """Whether the pipe is there, and is this user's."""
    try:
        with _dial(path, 0):
            return True
    except TimeoutError:  # It has yet to take the last caller.
        return True
    except OSError:
        return False


def ask(path: Path, request: bytes, seconds: float) -> bytes:
    """Send a line, and give the line that answers it. Raises `OSError`."""
    deadline, answer = time.monotonic() + seconds, bytearray()
    with _dial(path, deadline) as pipe:
        _finish(_winapi.WriteFile(pipe, request, overlapped=True)[0], deadline)
        while not answer.endswith(b"\n"):
            reading = _winapi.ReadFile(pipe, CHUNK, overlapped=True)[0]
            _finish(reading, deadline)
            answer += reading.getbuffer() or b""
    return bytes(answer)


def _finish(operation: _winapi.Overlapped, deadline: float) -> None:
    milliseconds = max(int((deadline - time.monotonic()) * 1000), 0)
    is_late = True
    try:
        waited = _winapi.WaitForMultipleObjects([operation.event], False, milliseconds)
        is_late = waited == _winapi.WAIT_TIMEOUT
    finally:
        operation.cancel()
        operation.GetOverlappedResult(True)
    if is_late:
        raise TimeoutError


@contextmanager
def _dial(path: Path, deadline: float) -> Iterator[int]:
    rights = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE
    flags = _winapi.FILE_FLAG_OVERLAPPED | _ANONYMOUS
    while True:
        try:
            pipe = _winapi.CreateFile(
                address_of(path), rights, 0, _winapi.NULL, _winapi.OPEN_EXISTING, flags, 0
            )
            break
        except OSError as error:
            if error.winerror != _winapi.ERROR_PIPE_BUSY:
                raise
            if time.monotonic() >= deadline:
                raise TimeoutError from None
            time.sleep(0.01)
    try:
        # Anyone may take the name of a session that has ended.
        if access_list(pipe).owner != this_user():
            raise PermissionError
        yield pipe
    finally:
        _winapi.CloseHandle(pipe)
