"""A server as a child process, in a session of its own."""

import asyncio
import signal
from collections.abc import Mapping
from typing import cast

from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.diagnostics.codes.connecting import CONNECTION_LOST, MESSAGE_TOO_LARGE
from mcpglue_cli.processes.process_tree import ProcessTree, new_tree
from mcpglue_cli.processes.reaper import reaper
from mcpglue_cli.protocol.framing import Framer, NonMessage
from mcpglue_cli.protocol.jsonrpc import Json, encode
from mcpglue_cli.upstream.contract import CallFailed, ConnectionFailed
from mcpglue_cli.upstream.spawning import program_of, spawn_failure
from mcpglue_cli.upstream.stderr_log import StderrLog
from mcpglue_cli.upstream.transport import Receiver, diagnose

EOF_SECONDS = 1.0
# After an exit, for the last output; a grandchild may hold the pipes open for ever.
_DRAIN_SECONDS = 0.02
# After a pipe closes, for the exit status that usually follows.
_EXIT_SECONDS = 0.5
_STDIN, _STDOUT, _STDERR = range(3)


class StdioTransport(asyncio.SubprocessProtocol):
    """The `MessageTransport` for a child process, and asyncio's protocol for its pipes."""

    def __init__(
        self, spec: ServerSpec, environment: Mapping[str, str], receiver: Receiver, log: StderrLog
    ) -> None:
        self.pid: int | None = None
        self._spec, self._environment, self._receiver, self._log = spec, environment, receiver, log
        self._loop = asyncio.get_running_loop()
        self._framer = Framer()
        self._tree: ProcessTree | None = None
        self._process: asyncio.SubprocessTransport | None = None
        self._stdin: asyncio.WriteTransport | None = None
        self._exited: asyncio.Future[None] = self._loop.create_future()
        self._drained: asyncio.Future[None] = self._loop.create_future()

    async def start(self) -> None:
        try:
            program = program_of(self._spec, self._environment)
            self._tree = new_tree()
            reaper.watch(self._tree)
            self._process, _ = await self._loop.subprocess_exec(
                lambda: self,
                program,
                *self._spec.args,
                cwd=self._spec.cwd,
                env={**self._environment, self._tree.marker: "1"},
                start_new_session=True,
            )
            self.pid = self._process.get_pid()
            self._stdin = cast(asyncio.WriteTransport, self._process.get_pipe_transport(_STDIN))
            self._tree = self._tree._replace(group=self.pid)
            reaper.watch(self._tree)
        except (OSError, ValueError) as error:
            raise spawn_failure(self._spec, error) from None

    def send(self, message: Json) -> None:
        if self._stdin and not self._stdin.is_closing():
            self._stdin.write(encode(message) + b"\n")

    async def close(self, *, politely: bool) -> bool:
        if self._stdin and not self._stdin.is_closing():
            self._stdin.close()
            if politely:
                await asyncio.wait([self._exited], timeout=EOF_SECONDS)
        if self._tree and not await reaper.end(self._tree):
            return False
        self._tree = None
        if self._process and self._stdin:
            await asyncio.wait([self._exited], timeout=_EXIT_SECONDS)
            await asyncio.wait([self._drained], timeout=_DRAIN_SECONDS)
            if self._stdin.get_write_buffer_size():
                self._stdin.abort()
            self._process.close()
        return True

    async def probe(self, seconds: float) -> bool:
        return self.pid is not None and not self._exited.done()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == _STDERR:
            self._log.feed(data)
            return
        for frame in self._framer.feed(data):
            if isinstance(frame, dict):
                self._receiver.receive(frame)
            elif isinstance(frame, NonMessage):
                self._log.note(f"skipped a line on stdout that is not JSON-RPC: {frame.text}")
            else:
                message = f"the server sent a message {frame.reason}"
                self._log.note(message)
                remedy = "Ask it for less at a time."
                error = CallFailed(diagnose(self._spec, MESSAGE_TOO_LARGE, message, remedy))
                self._receiver.fail(None, error)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == _STDERR:
            self._log.finish()
            return
        if fd == _STDOUT:
            self.pipe_data_received(fd, b"\n")
        self._loop.call_later(_EXIT_SECONDS, self._report_loss)

    def process_exited(self) -> None:
        self._exited.set_result(None)
        self._loop.call_later(_DRAIN_SECONDS, self._report_loss)

    def connection_lost(self, exc: Exception | None) -> None:
        self._drained.set_result(None)
        self._report_loss()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._process = cast(asyncio.SubprocessTransport, transport)

    def _report_loss(self) -> None:
        status = self._process.get_returncode() if self._process else None
        if status is None:
            message = "the server closed its standard input or output"
        elif status >= 0:
            message = f"the server exited with status {status}"
        else:
            names = {number.value: number.name for number in signal.Signals}
            message = f"the server was killed by {names.get(-status, f'signal {-status}')}"
        remedy = "See its stderr, or run its command by hand."
        if status == -signal.SIGKILL:
            remedy = "Unless you did that, check whether the system ran out of memory."
        self._receiver.lose(
            ConnectionFailed(diagnose(self._spec, CONNECTION_LOST, message, remedy))
        )
