"""Start some servers for one job, and end them with it."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

import anyio

from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.processes.signals import cancel_on_signals
from mcpglue_cli.protocol import jsonrpc
from mcpglue_cli.protocol.jsonrpc import Json, RpcError
from mcpglue_cli.supervisor.driver import SessionOptions, Supervisor
from mcpglue_cli.supervisor.recursion import leads_back
from mcpglue_cli.supervisor.session import supervise
from mcpglue_cli.supervisor.supervised_server import SupervisedServer
from mcpglue_cli.supervisor.timing import Timing
from mcpglue_cli.upstream.contract import Hooks

T = TypeVar("T")
# Says what is being waited for. Only a terminal shows it.
Show = Callable[[str], None]


def run_once(
    snapshot: Snapshot,
    only: tuple[str, ...],
    job: Callable[[Supervisor, Show], Awaitable[T]],
    show: Show,
) -> T:
    """The job begins once each granted server has had its one attempt."""
    plan = SessionOptions(
        only=only,
        # The workspace's own gateway would start every server a second time.
        skip=lambda spec: not only and leads_back(spec, snapshot.root, None),
        hooks=lambda _: _hooks(snapshot),
        timing=Timing(backoff=()),
    )

    async def session() -> tuple[T] | None:
        running = anyio.CancelScope()
        cancel_on_signals(running)
        async with supervise(snapshot, plan) as supervisor:

            def show_starting() -> None:
                if names := [m.server.name for m in supervisor.members if m.status.starting]:
                    show(f"Starting {', '.join(names)}")

            show_starting()
            supervisor.watch(show_starting)
            with running:
                await supervisor.settled()
                return (await job(supervisor, show),)
        return None

    outcome = anyio.run(session)
    if outcome is None:
        raise KeyboardInterrupt
    return outcome[0]


def failure(member: SupervisedServer) -> Diagnostic:
    """Why a server is down."""
    diagnostic = member.status.diagnostic or member.unavailable()
    return diagnostic._replace(severity="error").reworded(server=member.server.name)


def _hooks(snapshot: Snapshot) -> Hooks:
    """Servers get the workspace as their root, as they do behind the gateway."""

    async def capabilities() -> Json:
        return {"roots": {}}

    async def answer(method: str, _: Json) -> Json:
        if method != jsonrpc.ROOTS:
            raise RpcError(jsonrpc.METHOD_NOT_FOUND, "Method not found")
        return jsonrpc.roots_result(snapshot.root)

    return Hooks(capabilities, answer)
