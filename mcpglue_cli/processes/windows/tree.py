"""A process tree on Windows: a job object, and asyncio's pipes to its first process."""

import _winapi
import asyncio
import os
import threading
import time
from asyncio.windows_utils import PipeHandle, pipe
from contextlib import ExitStack, suppress
from functools import partial

from mcpglue_cli.processes.tree import ExitStatus, Invocation, ProcessTree
from mcpglue_cli.processes.windows.command_line import command_line, environment_of
from mcpglue_cli.processes.windows.jobs import JobObject

KILL_SECONDS = 4.0


def new_tree() -> ProcessTree:
    """A tree with no process yet."""
    return WindowsTree()


class WindowsTree:
    """The `ProcessTree` of Windows. For a `.cmd` launcher, the pid is that of its cmd.exe."""

    def __init__(self) -> None:
        self.pid: int | None = None
        self._job: JobObject | None = None
        self._child: _Child | None = None

    async def start(
        self, invocation: Invocation, protocol: asyncio.SubprocessProtocol
    ) -> asyncio.SubprocessTransport:
        line = command_line(invocation.program, invocation.args)
        environment = environment_of(invocation)
        self._job = JobObject()
        with ExitStack() as lent, ExitStack() as kept:
            # asyncio learns that the input has been closed by reading from it.
            pairs = [pipe(duplex=True, overlapped=(False, True))[::-1]]
            pairs += [pipe(overlapped=(True, False)) for _ in range(2)]
            ours = [kept.enter_context(PipeHandle(handle)) for handle, _ in pairs]
            theirs = [lent.enter_context(PipeHandle(handle)).handle for _, handle in pairs]
            for handle in theirs:
                os.set_handle_inheritable(handle, True)
            process, self.pid = self._job.spawn(line, invocation.cwd, environment, theirs)
            kept.pop_all()
        self._child = _Child(protocol)
        await self._child.connect(process, ours)
        return self._child

    def exit_status(self) -> ExitStatus | None:
        code = self._child.get_returncode() if self._child else None
        return None if code is None else ExitStatus(code)

    async def end(self) -> bool:
        """Windows has no gentle signal. A server's warning is the end of its input."""
        deadline, pause = time.monotonic() + KILL_SECONDS, 0.002
        while self._job and not self._job.is_empty():
            if time.monotonic() >= deadline:
                return False
            self._job.terminate()
            await asyncio.sleep(pause := min(2 * pause, 0.1))
        if self._job:
            self._job.close()
            self._job = None
        return True


class _Child(asyncio.SubprocessTransport):
    """Tells a protocol what asyncio's own transport would, which cannot start in a job."""

    def __init__(self, protocol: asyncio.SubprocessProtocol) -> None:
        super().__init__()
        self.protocol, self._loop = protocol, asyncio.get_running_loop()
        self._pipes: list[asyncio.BaseTransport] = []
        self._code: int | None = None
        self._open_parts = 4  # Three pipes and the process.

    async def connect(self, process: int, handles: list[PipeHandle]) -> None:
        try:
            for number, handle in enumerate(handles):
                connect = self._loop.connect_read_pipe if number else self._loop.connect_write_pipe
                self._pipes.append((await connect(partial(_Pipe, self, number), handle))[0])
        finally:
            threading.Thread(target=self._wait_for, args=(process,), daemon=True).start()

    def get_pipe_transport(self, fd: int) -> asyncio.BaseTransport:
        return self._pipes[fd]

    def get_returncode(self) -> int | None:
        return self._code

    def close(self) -> None:
        for each in self._pipes:
            each.close()

    def part_ended(self) -> None:
        self._open_parts -= 1
        if not self._open_parts:
            self.protocol.connection_lost(None)

    def _wait_for(self, process: int) -> None:
        _winapi.WaitForSingleObject(process, _winapi.INFINITE)
        code = _winapi.GetExitCodeProcess(process)
        _winapi.CloseHandle(process)
        with suppress(RuntimeError):  # The loop has ended.
            self._loop.call_soon_threadsafe(self._exited, code)

    def _exited(self, code: int) -> None:
        self._code = code
        self.protocol.process_exited()
        self.part_ended()


class _Pipe(asyncio.Protocol):
    def __init__(self, child: _Child, number: int) -> None:
        self._child, self._number = child, number

    def data_received(self, data: bytes) -> None:
        self._child.protocol.pipe_data_received(self._number, bytes(data))

    def connection_lost(self, exc: Exception | None) -> None:
        self._child.protocol.pipe_connection_lost(self._number, exc)
        self._child.part_ended()
