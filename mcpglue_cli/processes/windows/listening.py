"""On Windows: a named pipe that only this user can open, and only from this machine."""

import _winapi
import ctypes
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import ByteStream

from mcpglue_cli.processes.windows.control import CHUNK, address_of
from mcpglue_cli.storage.windows.security import private_attributes

_REJECT_REMOTE_CLIENTS = 0x8
_Handler = Callable[[ByteStream], Coroutine[Any, Any, None]]


@contextmanager
def listen(path: Path) -> Iterator[Callable[[_Handler], Coroutine[Any, Any, None]]]:
    """Give a function that hands each connection to a handler, until it is cancelled."""
    waiting = _Instance(path, _winapi.FILE_FLAG_FIRST_PIPE_INSTANCE)

    async def serve(handle: _Handler) -> None:
        nonlocal waiting
        async with anyio.create_task_group() as tasks:
            while True:
                await waiting.accept()
                # The next is made first, so that the name never lapses.
                taken, waiting = waiting, _Instance(path)
                tasks.start_soon(handle, taken)

    try:
        yield serve
    finally:
        waiting.close()


class _Instance(ByteStream):
    """One caller's connection to the pipe."""

    def __init__(self, path: Path, flags: int = 0) -> None:
        self._pipe = _winapi.CreateNamedPipe(
            address_of(path),
            _winapi.PIPE_ACCESS_DUPLEX | _winapi.FILE_FLAG_OVERLAPPED | flags,
            _REJECT_REMOTE_CLIENTS,
            _winapi.PIPE_UNLIMITED_INSTANCES,
            CHUNK,
            CHUNK,
            0,
            ctypes.addressof(private_attributes()),
        )

    async def accept(self) -> None:
        with suppress(OSError):  # The caller has hung up already, as `receive` will find.
            await _finished(_winapi.ConnectNamedPipe(self._pipe, overlapped=True))

    async def receive(self, max_bytes: int = CHUNK) -> bytes:
        try:
            reading = _winapi.ReadFile(self._pipe, max_bytes, overlapped=True)[0]
            await _finished(reading)
        except OSError:
            raise anyio.EndOfStream from None
        return reading.getbuffer() or b""

    async def send(self, item: bytes) -> None:
        try:
            await _finished(_winapi.WriteFile(self._pipe, item, overlapped=True)[0])
        except OSError:
            raise anyio.BrokenResourceError from None

    async def send_eof(self) -> None:
        """A pipe cannot be half closed."""
        self.close()

    async def aclose(self) -> None:
        self.close()

    def close(self) -> None:
        if self._pipe:
            _winapi.CloseHandle(self._pipe)
            self._pipe = 0


async def _finished(operation: _winapi.Overlapped) -> None:
    """Cancelling the operation also ends the thread that waits for it."""
    try:
        await anyio.to_thread.run_sync(
            lambda: _winapi.WaitForSingleObject(operation.event, _winapi.INFINITE),
            abandon_on_cancel=True,
            limiter=anyio.CapacityLimiter(1),
        )
    except BaseException:
        with suppress(OSError):
            operation.cancel()
            operation.GetOverlappedResult(True)
        raise
    operation.GetOverlappedResult(True)
