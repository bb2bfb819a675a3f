"""A process tree on POSIX: a session of its own, and marks that its descendants inherit."""

import asyncio
import signal

from mcpglue_cli.processes.posix.members import limit_setter, new_marks
from mcpglue_cli.processes.posix.reaper import reaper
from mcpglue_cli.processes.tree import ExitStatus, Invocation


class PosixTree:
    """The `ProcessTree` of POSIX. The program is mcpglue's own child, with nothing in between."""

    def __init__(self) -> None:
        self.pid: int | None = None
        self._marks = new_marks()
        self._process: asyncio.SubprocessTransport | None = None

    async def start(
        self, invocation: Invocation, protocol: asyncio.SubprocessProtocol
    ) -> asyncio.SubprocessTransport:
        reaper.watch(self._marks)
        self._process, _ = await asyncio.get_running_loop().subprocess_exec(
            lambda: protocol,
            invocation.program,
            *invocation.args,
            cwd=invocation.cwd,
            env={**invocation.environment, self._marks.variable: "1"},
            start_new_session=True,
            preexec_fn=limit_setter(self._marks),
        )
        self.pid = self._process.get_pid()
        self._marks = self._marks._replace(group=self.pid)
        reaper.watch(self._marks)
        return self._process

    def exit_status(self) -> ExitStatus | None:
        code = self._process.get_returncode() if self._process else None
        if code is None:
            return None
        if code >= 0:
            return ExitStatus(code)
        names = {number.value: number.name for number in signal.Signals}
        return ExitStatus(None, names.get(-code, f"signal {-code}"))

    async def end(self) -> bool:
        return await reaper.end(self._marks)
