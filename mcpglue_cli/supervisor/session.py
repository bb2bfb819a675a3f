"""Run a session: supervise a workspace's servers for as long as a block lasts."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager

import anyio
from anyio.abc import TaskGroup

from mcpglue_cli.diagnostics.codes.supervising import SESSION_UNREACHABLE
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.supervisor.driver import SessionOptions, Supervisor
from mcpglue_cli.supervisor.status import SessionKind


@asynccontextmanager
async def supervise(snapshot: Snapshot, plan: SessionOptions) -> AsyncIterator[Supervisor]:
    """Needs an asyncio loop. The servers start at the block's first await, and end with it.

    An exception from the block comes out as it is, not in a group. Raises `Refusal` before
    anything starts if a named server is unknown, disabled or changed, and at the end if some
    process could not be confirmed gone.
    """
    failure: Exception | None = None
    with ExitStack() as published:
        async with anyio.create_task_group() as connections, anyio.create_task_group() as services:
            try:
                supervisor = Supervisor(snapshot, plan, connections)
                try:
                    supervisor.start(services)
                    if plan.kind:
                        _publish(supervisor, plan.kind, services, published)
                    yield supervisor
                finally:
                    services.cancel_scope.cancel()
                    supervisor.stop()
            except Exception as error:
                failure = error
    if failure:
        raise failure
    stuck = [member.status for member in supervisor.members if member.state.link == "stuck"]
    if stuck:
        raise Refusal(*(status.diagnostic for status in stuck if status.diagnostic))


def _publish(
    supervisor: Supervisor, kind: SessionKind, services: TaskGroup, stack: ExitStack
) -> None:
    from mcpglue_cli.supervisor.control.publishing import Publication

    publication = Publication(supervisor, kind)
    try:
        listener = stack.enter_context(publication.listening())
    except OSError as error:
        supervisor.unreachable = SESSION_UNREACHABLE(
            f"`status` and `control` cannot reach this session: {error}",
            "Make that directory writable, or set MCPGLUE_HOME to one that is.",
            severity="warning",
        )
    else:
        services.start_soon(publication.serve, listener, services)
