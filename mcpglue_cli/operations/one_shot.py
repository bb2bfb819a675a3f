"""Start some servers for one job, and end them with it."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import TypeVar

from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.supervisor.driver import Supervisor
from mcpglue_cli.supervisor.options import SessionOptions, one_attempt
from mcpglue_cli.supervisor.session import run_session
from mcpglue_cli.supervisor.supervised_server import SupervisedServer

_SURVEY_SECONDS = 1
T = TypeVar("T")
# Says what is being waited for. Only a terminal shows it.
Show = Callable[[str], None]


def run_once(
    snapshot: Snapshot,
    only: tuple[str, ...],
    job: Callable[[Supervisor, Show], Awaitable[T]],
    show: Show,
    options: SessionOptions | None = None,
) -> T:
    """Run the job once each granted server has had its one attempt."""

    async def when_settled(supervisor: Supervisor) -> T:
        def show_starting() -> None:
            if names := [m.server.name for m in supervisor.members if m.status.starting]:
                show(f"Starting {', '.join(names)}")

        show_starting()
        supervisor.watch(show_starting)
        await supervisor.settled()
        return await job(supervisor, show)

    return run_session(snapshot, options or one_attempt(only), when_settled)


async def survey_all(members: Iterable[SupervisedServer]) -> None:
    """Bring the servers' records up to date beyond their tools, as far as that is quick."""
    with suppress(TimeoutError):
        async with asyncio.timeout(_SURVEY_SECONDS):
            await asyncio.gather(*(member.survey("prompts/list") for member in members))


def failure(member: SupervisedServer) -> Diagnostic:
    """Why a server is down."""
    diagnostic = member.status.diagnostic or member.unavailable()
    return diagnostic._replace(severity="error").reworded(server=member.server.name)
