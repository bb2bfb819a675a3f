"""Run a session: supervise a workspace's servers for as long as a job lasts."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager
from typing import TypeVar

import anyio
from anyio.abc import TaskGroup

from mcpglue_cli.diagnostics.codes.supervising import SESSION_UNREACHABLE
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.processes.platforms import signals
from mcpglue_cli.supervisor.driver import Supervisor
from mcpglue_cli.supervisor.options import SessionOptions
from mcpglue_cli.supervisor.status import SessionKind

T = TypeVar("T")


class Interrupted(KeyboardInterrupt):
    """A session was ended from outside before its job was done. Its servers are gone."""


def run_session(
    snapshot: Snapshot,
    options: SessionOptions,
    job: Callable[[Supervisor], Awaitable[T]],
    also_end: Callable[[Callable[[], None]], None] | None = None,
) -> T:
    """Start the servers, run the job and stop them. Every command's session begins here.

    A signal cancels the job, and so does the function that `also_end` is given on the session's
    loop. Raises `Interrupted` then, and otherwise what `supervise` raises.
    """

    async def session() -> tuple[T] | None:
        running = anyio.CancelScope()
        signals.on_signals(running.cancel)
        if also_end:
            also_end(running.cancel)
        async with supervise(snapshot, options) as supervisor:
            with running:
                return (await job(supervisor),)
        return None

    if (outcome := anyio.run(session)) is None:
        raise Interrupted
    return outcome[0]


@asynccontextmanager
async def supervise(snapshot: Snapshot, options: SessionOptions) -> AsyncIterator[Supervisor]:
    """Supervise the servers from the block's first await to its end, on an asyncio loop.

    An exception from the block comes out as it is, not in a group. Raises `Refusal` before
    anything starts if a named server is unknown, disabled or changed, and at the end if some
    process could not be confirmed gone.
    """
    failure: Exception | None = None
    with ExitStack() as cleanup:
        async with anyio.create_task_group() as connections, anyio.create_task_group() as services:
            try:
                supervisor = Supervisor(snapshot, options, connections)
                cleanup.callback(supervisor.log.flush)
                try:
                    supervisor.start(services)
                    if options.kind:
                        _publish(supervisor, options.kind, services, cleanup)
                    yield supervisor
                finally:
                    services.cancel_scope.cancel()
                    supervisor.stop()
            except Exception as error:
                failure = error
    if failure:
        raise failure
    await supervisor.values.ended()
    stuck = [member.status for member in supervisor.members if member.state.link == "stuck"]
    if stuck:
        raise Refusal(*(status.diagnostic for status in stuck if status.diagnostic))


def _publish(
    supervisor: Supervisor, kind: SessionKind, services: TaskGroup, stack: ExitStack
) -> None:
    from mcpglue_cli.supervisor.control.publishing import Publication

    publication = Publication(supervisor, kind)
    try:
        serve = stack.enter_context(publication.listening())
    except OSError as error:
        supervisor.unreachable = SESSION_UNREACHABLE(
            f"`status` and `control` cannot reach this session: {error}",
            "Make that directory writable, or set MCPGLUE_HOME to one that is.",
            severity="warning",
        )
    else:
        serve(services)
