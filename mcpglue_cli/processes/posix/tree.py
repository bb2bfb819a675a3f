"""A process tree on POSIX: a session of its own, and marks that its descendants inherit."""

import asyncio
import signal
from collections.abc import Callable, Collection

from mcpglue_cli.processes.posix.members import limit_setter, new_marks
from mcpglue_cli.processes.posix.reaper import reaper
from mcpglue_cli.processes.tree import ExitStatus, Invocation, ProcessTree


def new_tree() -> ProcessTree:
    """A tree with no process yet."""
    return PosixTree()


class PosixTree:
    """The `ProcessTree` of POSIX. The program is mcpglue's own child, with nothing in between."""

    def __init__(self) -> None:
        self.pid: int | None = None
        self._marks = new_marks()
        self._process: asyncio.SubprocessTransport | None = None
        self._spawning: asyncio.Task[asyncio.SubprocessTransport] | None = None

    @property
    def mark(self) -> dict[str, str]:
        """The variable by which its processes are known."""
        return {self._marks.variable: "1"}

    async def start(
        self,
        invocation: Invocation,
        protocol: asyncio.SubprocessProtocol,
        inherited: Collection[int] = (),
        prepare: Callable[[], None] | None = None,
    ) -> asyncio.SubprocessTransport:
        """A wrapper may also inherit descriptors, and be prepared between fork and exec."""
        # Cancelled halfway, asyncio would wait for every descendant that holds the pipes.
        self._spawning = asyncio.create_task(self._spawn(invocation, protocol, inherited, prepare))
        try:
            return await asyncio.shield(self._spawning)
        except asyncio.CancelledError:
            self._spawning.add_done_callback(_close_unwanted)
            raise

    async def _spawn(
        self,
        invocation: Invocation,
        protocol: asyncio.SubprocessProtocol,
        inherited: Collection[int],
        prepare: Callable[[], None] | None,
    ) -> asyncio.SubprocessTransport:
        steps = [*filter(None, [limit_setter(self._marks), prepare])]
        reaper.watch(self._marks)
        self._process, _ = await asyncio.get_running_loop().subprocess_exec(
            lambda: protocol,
            invocation.program,
            *invocation.args,
            cwd=invocation.cwd,
            env={**invocation.environment, **self.mark},
            start_new_session=True,
            pass_fds=inherited,
            preexec_fn=(lambda: [step() for step in steps]) if steps else None,
        )
        self.pid = self._process.get_pid()
        self._marks = self._marks._replace(group=self.pid)
        reaper.watch(self._marks)
        return self._process

    def exit_status(self) -> ExitStatus | None:
        code = self._process.get_returncode() if self._process else None
        return None if code is None else status_of(code)

    async def end(self) -> bool:
        if self._spawning:
            await asyncio.wait([self._spawning])
        return await reaper.end(self._marks)


def _close_unwanted(spawning: asyncio.Task[asyncio.SubprocessTransport]) -> None:
    if not (spawning.cancelled() or spawning.exception()):
        spawning.result().close()


def status_of(code: int) -> ExitStatus:
    """Read a return code, in which a signal is negative."""
    if code >= 0:
        return ExitStatus(code)
    names = {number.value: number.name for number in signal.Signals}
    return ExitStatus(None, names.get(-code, f"signal {-code}"))
