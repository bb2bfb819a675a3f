"""Start a server in its sandbox, after downloading its package in another."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from mcpglue_cli.declarations.launches import parse_launch
from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.diagnostics.codes.connecting import CONNECTION_LOST
from mcpglue_cli.diagnostics.codes.sandboxing import DOWNLOAD_FAILED, SANDBOX_FAILED
from mcpglue_cli.diagnostics.masking import redact
from mcpglue_cli.processes.capture import capture
from mcpglue_cli.processes.platforms import new_confined_tree
from mcpglue_cli.processes.sandbox.confinement import Confinement, SandboxEvents, SandboxFailure
from mcpglue_cli.processes.tree import ExitStatus, Invocation, ProcessTree
from mcpglue_cli.protocol.budget import MIB
from mcpglue_cli.upstream.contract import ConnectionFailed
from mcpglue_cli.upstream.exchange import Exchange
from mcpglue_cli.upstream.stderr_log import StderrLog
from mcpglue_cli.upstream.transport import diagnose

if TYPE_CHECKING:
    from mcpglue_cli.upstream.downloads import Download

DOWNLOAD_SECONDS = 300
# A server can make up names without end.
MOST_BLOCKED = 32


class ConfinedServer:
    """The `ProcessTree` of a server that has a sandbox. `start` also raises `ConnectionFailed`."""

    def __init__(
        self,
        spec: ServerSpec,
        confinement: Confinement,
        exchange: Exchange,
        log: StderrLog,
        on_blocked: Callable[[str], None] | None,
    ) -> None:
        self.pid: int | None = None
        self._spec, self._confinement, self._exchange, self._log = spec, confinement, exchange, log
        self._on_blocked = on_blocked
        self._blocked: set[str] = set()
        self._tree: ProcessTree | None = None

    async def start(
        self, invocation: Invocation, protocol: asyncio.SubprocessProtocol
    ) -> asyncio.SubprocessTransport:
        line = parse_launch([self._spec.command, *self._spec.args])
        # What a shell or `env` goes on to run.
        stages = [each for each in line.stages if each.launcher.runs == "command"]
        commands = [each.operand.text for each in stages if each.operand]
        commands += [each.launcher.name.split()[0] for each in line.stages]
        confinement = replace(self._confinement, commands=tuple(commands))
        try:
            if line.container:
                raise SandboxFailure("it runs in a container", "Allow it with --no-sandbox.")
            if line.stages:
                from mcpglue_cli.upstream.downloads import plan_download

                confinement, invocation, download = plan_download(line, confinement, invocation)
                if download:
                    await self._download(download)
            self._tree = self._new_tree(confinement)
            process = await self._tree.start(invocation, protocol)
        except SandboxFailure as failure:
            message = f"the sandbox could not be made: {failure.reason}"
            diagnostic = diagnose(self._spec, SANDBOX_FAILED, message, failure.remedy)
            raise ConnectionFailed(diagnostic, permanent=True) from None
        self.pid = self._tree.pid
        return process

    def exit_status(self) -> ExitStatus | None:
        return self._tree.exit_status() if self._tree and self.pid else None

    async def end(self) -> bool:
        return await self._tree.end() if self._tree else True

    async def _download(self, download: "Download") -> None:
        self._log.note(f"downloading {download.packages} in a sandbox")
        self._tree = tree = self._new_tree(download.confinement)
        done = await capture(download.invocation, 64 * MIB, seconds=DOWNLOAD_SECONDS, tree=tree)
        if done.status == ExitStatus(0) and await tree.end():
            download.note_done()
            return
        self._log.feed(download.masked(done.stdout[:MIB] + done.stderr[:MIB]) + b"\n")
        why = f"took more than {DOWNLOAD_SECONDS} s" if done.is_late else "failed"
        message = f"the download of {download.packages} {why}"
        remedy = "Check its name, your network and your index. Its stderr names any blocked host."
        raise ConnectionFailed(diagnose(self._spec, DOWNLOAD_FAILED, message, remedy))

    def _new_tree(self, confinement: Confinement) -> ProcessTree:
        return new_confined_tree(confinement, SandboxEvents(self._tell_blocked, self._uncovered))

    def _tell_blocked(self, host: str) -> None:
        if self._on_blocked and host not in self._blocked and len(self._blocked) < MOST_BLOCKED:
            self._blocked.add(host)
            # A host is in lower case by now, and so is any secret in it.
            self._on_blocked(redact(host, map(str.lower, self._spec.known_secrets)))

    def _uncovered(self, path: Path) -> None:
        message = f"{path} has been saved or made, so the server needs a new sandbox"
        remedy = "There is nothing to do."
        self._exchange.lose(
            ConnectionFailed(diagnose(self._spec, CONNECTION_LOST, message, remedy))
        )
