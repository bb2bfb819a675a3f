"""A process tree in a sandbox: bubblewrap, then `inside`, then the program."""

import asyncio
import marshal
import os
import signal
import socket
import struct
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.processes.posix.tree import PosixTree, status_of
from mcpglue_cli.processes.sandbox import inside
from mcpglue_cli.processes.sandbox.bubblewrap import ISOLATION, find_bubblewrap, refusal
from mcpglue_cli.processes.sandbox.confinement import (
    SCRATCH,
    Confinement,
    SandboxEvents,
    SandboxFailure,
)
from mcpglue_cli.processes.sandbox.mounts import INSIDE, Layout, lay_out, own_python
from mcpglue_cli.processes.sandbox.proxy import serve_proxy
from mcpglue_cli.processes.tree import ExitStatus, Invocation

SETUP_SECONDS = 20
COVER_SECONDS = 0.25
_PROXY = f"http://127.0.0.1:{inside.PROXY_PORT}"
# They name places that do not exist inside, or ways round the proxy.
_DROPPED = ("xdg_", "no_proxy", "all_proxy", "npm_config_noproxy", "ssh_auth_sock", "dbus_")


class _Report(NamedTuple):
    kind: int
    number: int
    sender: int
    descriptor: int | None


class SandboxTree:
    """The `ProcessTree` that confines its program. `start` also raises `SandboxFailure`."""

    def __init__(self, confinement: Confinement, events: SandboxEvents) -> None:
        self.pid: int | None = None
        self._confinement, self._events = confinement, events
        self._outer = PosixTree()
        self._status: ExitStatus | None = None
        self._relay: _Relay | None = None
        self._tasks: list[asyncio.Task[None]] = []
        self._sockets = ExitStack()

    async def start(
        self, invocation: Invocation, protocol: asyncio.SubprocessProtocol
    ) -> asyncio.SubprocessTransport:
        confinement, relay = self._confinement, _Relay(protocol)
        program = find_bubblewrap([confinement.workspace, *confinement.write])
        with ExitStack() as opened:
            control, far = socket.socketpair()
            self._sockets.enter_context(control).setblocking(False)
            control.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
            descriptor = opened.enter_context(far).fileno()
            try:
                layout = lay_out(confinement, invocation, opened)
            except OSError as error:
                reason = f"{error.filename} cannot be used: {error.strerror}"
                raise SandboxFailure(reason, "Check the paths that it is allowed.") from None
            plan = self._plan(invocation, layout)
            spares = [opened.enter_context(Path(os.devnull).open("r+b")).fileno() for _ in "01"]
            first = (own_python(), "-BISc", inside.PROGRAM, INSIDE.parent, descriptor, *spares)
            line = (*ISOLATION, *layout.options, "--", *first)
            # The server's variables go in with the plan: `LD_PRELOAD` would run code outside.
            own = {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ}
            outer = Invocation(program, [*map(str, line)], confinement.storage, own)
            inherited = (descriptor, *spares, *layout.descriptors)
            process = await self._outer.start(
                outer, relay, inherited, partial(_detach_wrapper, spares)
            )
            self._relay = relay
        try:
            async with asyncio.timeout(SETUP_SECONDS):
                await self._hear_of_the_start(control, plan, relay)
        except TimeoutError:
            reason = f"bubblewrap was not ready in {SETUP_SECONDS} s"
            raise SandboxFailure(reason, "Look for a stalled mount among its paths.") from None
        self._tasks.append(asyncio.create_task(self._hear_of_the_exit(control, relay)))
        if layout.covered:
            self._tasks.append(asyncio.create_task(self._watch_covers(layout)))
        return process

    def exit_status(self) -> ExitStatus | None:
        return self._status

    async def end(self) -> bool:
        if not await self._outer.end():
            return False
        if self._relay:
            await asyncio.wait([self._relay.drained], timeout=0.5)
            if self.pid is None:  # Nobody else was given the pipes.
                self._relay.transport.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._sockets.close()
        return True

    def _plan(self, invocation: Invocation, layout: Layout) -> bytes:
        variables = _variables(invocation.environment, self._confinement) | self._outer.mark
        # No socket can be made in a guarded directory.
        variables["TMPDIR"] = str(SCRATCH) if Path("/tmp") in layout.guarded else "/tmp"
        line = [*map(os.fsencode, (invocation.program, *invocation.args))]
        environment = {os.fsencode(name): os.fsencode(text) for name, text in variables.items()}
        if any(b"\0" in each for each in (*line, *environment, *environment.values())):
            raise ValueError("embedded null byte")
        files = {str(SCRATCH / name): data for name, data in self._confinement.files.items()}
        paths = {"free": layout.free, "guarded": layout.guarded, "protected": [*layout.covered]}
        plan = {name: [*map(os.fsencode, each)] for name, each in paths.items()}
        return marshal.dumps({**plan, "line": line, "environment": environment, "files": files})

    async def _hear_of_the_start(
        self, control: socket.socket, plan: bytes, relay: "_Relay"
    ) -> None:
        with suppress(OSError):  # bubblewrap has failed, and says why below.
            await asyncio.get_running_loop().sock_sendall(control, plan)
            control.shutdown(socket.SHUT_WR)
        pid = None
        explain: Callable[[str], SandboxFailure] = refusal
        while report := await _next_report(control):
            if report.descriptor is not None:
                listener = self._sockets.enter_context(socket.socket(fileno=report.descriptor))
                proxy = serve_proxy(listener, self._confinement, self._events.on_blocked)
                self._tasks.append(asyncio.create_task(proxy))
            elif report.kind == inside.UNGUARDED:
                explain = _unguarded
            elif report.kind == inside.FORKED:
                pid = report.sender
            elif report.number and pid:
                raise OSError(report.number, os.strerror(report.number))
            elif pid:
                self.pid = pid
                return
        await asyncio.wait([relay.drained])
        raise explain(relay.stderr.decode(errors="replace"))

    async def _hear_of_the_exit(self, control: socket.socket, relay: "_Relay") -> None:
        report = await _next_report(control)
        # When the first process of a sandbox dies, the kernel kills the others.
        self._status = status_of(report.number if report else -signal.SIGKILL)
        relay.protocol.process_exited()
        relay.drained.add_done_callback(lambda _: relay.protocol.connection_lost(None))

    async def _watch_covers(self, layout: Layout) -> None:
        while not (path := layout.uncovered()):
            await asyncio.sleep(COVER_SECONDS)
        self._events.on_uncovered(path)


class _Relay(asyncio.SubprocessProtocol):
    """Passes on what happens to the pipes, but not bubblewrap's exit, which is no news."""

    transport: asyncio.BaseTransport

    def __init__(self, protocol: asyncio.SubprocessProtocol) -> None:
        self.protocol, self.stderr = protocol, b""
        self.drained: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = transport

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2 and len(self.stderr) < 4096:
            self.stderr += data
        self.protocol.pipe_data_received(fd, data)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self.protocol.pipe_connection_lost(fd, exc)

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set_result(None)


def _unguarded(stderr: str) -> SandboxFailure:
    return SandboxFailure(
        f"a writable directory holds files that cannot be kept read-only here ({stderr.strip()})",
        "Allow the server again, with --write for only a subdirectory of the workspace.",
    )


def _detach_wrapper(spares: list[int]) -> None:
    """Keep bubblewrap from standing between the server and its supervisor."""
    # Its death would be the server's, before the server's own handler had run.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # It would hold the pipes open after the server had closed them. `inside` moves them back.
    null = os.dup(spares[0])
    for pipe, spare in enumerate(spares):
        os.dup2(pipe, spare)
        os.dup2(null, pipe)


def _variables(declared: Mapping[str, str], confinement: Confinement) -> dict[str, str]:
    kept = {name: text for name, text in declared.items() if not name.lower().startswith(_DROPPED)}
    proxies = ("http_proxy", "https_proxy", "npm_config_proxy", "npm_config_https_proxy")
    caches = {"npm_config_cache": ".npm", "UV_CACHE_DIR": ".cache/uv", "UV_TOOL_DIR": ".uv-tools"}
    own = {
        "HOME": str(confinement.home),
        # Node ignores the proxy variables without it.
        "NODE_USE_ENV_PROXY": "1",
        **{name: _PROXY for each in proxies for name in (each, each.upper())},
        **{name: str(confinement.home / path) for name, path in caches.items()},
    }
    taken = {name.lower() for name in own}
    return {name: text for name, text in kept.items() if name.lower() not in taken} | own


async def _next_report(control: socket.socket) -> _Report | None:
    """None once the sandbox has ended."""
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(control, readable.set)
    try:
        await readable.wait()
        size = struct.calcsize(inside.REPORT)
        data, extras, _, _ = control.recvmsg(size, 256, socket.MSG_CMSG_CLOEXEC)
    except ConnectionError:
        return None
    finally:
        loop.remove_reader(control)
    if len(data) < size:
        return None
    first = {kind: struct.unpack_from("i", value)[0] for _, kind, value in extras}
    kind, number = struct.unpack(inside.REPORT, data)
    return _Report(kind, number, first[socket.SCM_CREDENTIALS], first.get(socket.SCM_RIGHTS))
