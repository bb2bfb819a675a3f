"""A server as a child process, in a session of its own."""

import asyncio
from collections.abc import Callable, Mapping
from typing import cast

from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.diagnostics.codes.connecting import CONNECTION_LOST, SERVER_BUSY
from mcpglue_cli.processes.platforms import tree
from mcpglue_cli.processes.sandbox.confinement import Confinement
from mcpglue_cli.processes.tree import Invocation
from mcpglue_cli.protocol.framing import Frame, NonMessage
from mcpglue_cli.protocol.jsonrpc import MAX_MESSAGE_BYTES, Json, encode, is_request
from mcpglue_cli.upstream.contract import CallFailed, ConnectionFailed
from mcpglue_cli.upstream.exchange import Exchange
from mcpglue_cli.upstream.paced_reader import PacedReader
from mcpglue_cli.upstream.spawning import program_of, spawn_failure
from mcpglue_cli.upstream.stderr_log import StderrLog
from mcpglue_cli.upstream.transport import diagnose, too_large

EOF_SECONDS = 1.0
# With this much that the server has not read, no further request is sent.
UNREAD_BYTES = 32 * 1024 * 1024
# After an exit, for the last output; a grandchild may hold the pipes open for ever.
_DRAIN_SECONDS = 0.02
# After a pipe closes, for the exit status that usually follows.
_EXIT_SECONDS = 0.5
# The longest that unread output may put off the news of an exit.
_BACKLOG_SECONDS = 2.0
_STDIN, _STDOUT, _STDERR = range(3)


class StdioTransport(asyncio.SubprocessProtocol):
    """The `MessageTransport` for a child process, and asyncio's protocol for its pipes."""

    def __init__(
        self,
        spec: ServerSpec,
        environment: Mapping[str, str],
        exchange: Exchange,
        log: StderrLog,
        confinement: Confinement | None = None,
        on_blocked: Callable[[str], None] | None = None,
    ) -> None:
        self.pid: int | None = None
        self._spec, self._environment, self._exchange, self._log = spec, environment, exchange, log
        self._loop = asyncio.get_running_loop()
        self._stdout = PacedReader(self._take)
        self._tree = tree.new_tree()
        if confinement:
            from mcpglue_cli.upstream.confined import ConfinedServer

            self._tree = ConfinedServer(spec, confinement, exchange, log, on_blocked)
        self._process: asyncio.SubprocessTransport | None = None
        self._stdin: asyncio.WriteTransport | None = None
        self._exited: asyncio.Future[None] = self._loop.create_future()
        self._drained: asyncio.Future[None] = self._loop.create_future()

    async def start(self) -> None:
        try:
            program = program_of(self._spec, self._environment)
            invocation = Invocation(program, self._spec.args, self._spec.cwd, self._environment)
            self._process = await self._tree.start(invocation, self)
            self.pid = self._tree.pid
            self._stdin = cast(asyncio.WriteTransport, self._process.get_pipe_transport(_STDIN))
            stdout = self._process.get_pipe_transport(_STDOUT)
            self._stdout.attach(cast(asyncio.ReadTransport, stdout))
        except (OSError, ValueError) as error:
            raise spawn_failure(self._spec, error) from None

    def send(self, message: Json) -> None:
        if not self._stdin or self._stdin.is_closing():
            return
        unread = self._stdin.get_write_buffer_size()
        why = "the server has stopped reading its input"
        if unread >= UNREAD_BYTES and is_request(message):
            remedy = "This request was not sent. Try again later, or reconnect the server."
            busy = diagnose(self._spec, SERVER_BUSY, why, remedy)
            self._exchange.fail(message["id"], CallFailed(busy))
        elif unread >= UNREAD_BYTES + MAX_MESSAGE_BYTES:  # Answers cannot be refused one by one.
            lost = diagnose(self._spec, CONNECTION_LOST, why, "See its stderr.")
            self._exchange.lose(ConnectionFailed(lost))
        else:
            self._stdin.write(encode(message) + b"\n")

    async def close(self, *, politely: bool) -> bool:
        if self._stdin and not self._stdin.is_closing():
            self._stdin.close()
            if politely:
                await asyncio.wait([self._exited], timeout=EOF_SECONDS)
        if not await self._tree.end():
            return False
        if self._process and self._stdin:
            await asyncio.wait([self._exited], timeout=_EXIT_SECONDS)
            await asyncio.wait([self._drained], timeout=_DRAIN_SECONDS)
            if self._stdin.get_write_buffer_size():
                self._stdin.abort()
            self._process.close()
            self._stdout.close()
        return True

    async def probe(self, seconds: float) -> bool:
        return self.pid is not None and not self._exited.done()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == _STDERR:
            self._log.feed(data)
        else:
            self._stdout.feed(data)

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
        # Not at once: after a very quick exit, `start` has yet to resume.
        self._loop.call_soon(self._report_loss)

    def _take(self, frame: Frame) -> None:
        if isinstance(frame, dict):
            self._exchange.receive(frame)
        elif isinstance(frame, NonMessage):
            self._log.junk(frame.text)
        else:
            error = too_large(self._spec, frame.reason)
            self._log.note(str(error))
            self._exchange.fail(None, error)

    def _report_loss(self, deadline: float | None = None) -> None:
        now = self._loop.time()
        deadline = deadline or now + _BACKLOG_SECONDS
        if self._stdout.is_behind() and now < deadline:  # An answer may be in what is unread.
            self._loop.call_later(_DRAIN_SECONDS, self._report_loss, deadline)
            return
        status = self._tree.exit_status()
        if status is None:
            message = "the server closed its standard input or output"
        elif status.signal is None:
            message = f"the server exited with status {status.code}"
        else:
            message = f"the server was killed by {status.signal}"
        remedy = "See its stderr, or run its command by hand."
        if status and status.signal == "SIGKILL":
            remedy = "Unless you did that, check whether the system ran out of memory."
        self._exchange.lose(
            ConnectionFailed(diagnose(self._spec, CONNECTION_LOST, message, remedy))
        )
