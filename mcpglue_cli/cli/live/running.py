"""Run a `connect` session, and report it in the way that suits where its output goes."""

import asyncio
import errno
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.background_writer import BackgroundWriter
from mcpglue_cli.cli.render.diagnostics import write_diagnostic
from mcpglue_cli.cli.render.state_lines import json_line, text_lines
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.diagnostics.translation import _
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.processes.platforms import console, signals
from mcpglue_cli.supervisor.driver import Supervisor
from mcpglue_cli.supervisor.options import SessionOptions, no_client, one_attempt
from mcpglue_cli.supervisor.session import Interrupted, run_session
from mcpglue_cli.supervisor.status import StateChange, Status

_LAST_WORDS_SECONDS = 2
_SLOW_STOP_SECONDS = 0.4


def connect(snapshot: Snapshot, named: Sequence[str], *, as_json: bool = False) -> None:
    """Stay connected until ended. If servers are named, only they start, and that is consent."""
    writer = BackgroundWriter(sys.stdout)
    try:
        with suppress(Interrupted):
            options = SessionOptions("connect", by_hand=tuple(named), hooks=no_client)
            job = partial(_stay_connected, as_json, writer)
            run_session(snapshot, options, job, partial(_end_with_output, writer))
    finally:
        writer.close(_LAST_WORDS_SECONDS)
    if writer.dropped_lines:
        output.print_err(f"{writer.dropped_lines} lines were dropped, since nothing read them.")
    # A reader or a terminal that goes away is a way to end a session. A full disk is a failure.
    if writer.error and writer.error.errno not in (errno.EPIPE, errno.ECONNRESET, errno.EIO):
        raise writer.error


def connect_once(
    snapshot: Snapshot, named: Sequence[str], *, as_json: bool = False
) -> list[Status]:
    """Give each selected server one attempt, and return how those ended."""
    writer = BackgroundWriter(sys.stdout)
    statuses = None
    try:
        with suppress(Interrupted):
            options = one_attempt(tuple(named), consent=True)._replace(hooks=no_client)
            job = partial(_first_attempts, as_json, writer)
            statuses = run_session(snapshot, options, job, partial(_end_with_output, writer))
    finally:
        writer.close(_LAST_WORDS_SECONDS if statuses is None else None)
    if writer.error:
        raise writer.error
    if statuses is None:
        raise KeyboardInterrupt
    return statuses


async def _stay_connected(as_json: bool, writer: BackgroundWriter, supervisor: Supervisor) -> None:
    loop = asyncio.get_running_loop()
    if as_json or not _has_terminal():
        _report(supervisor, _logged(as_json), writer)
        await loop.create_future()  # Until it is cancelled.
    from mcpglue_cli.cli.live.view import show

    try:
        await show(supervisor, writer)
    finally:
        waiting = _("Waiting for the servers to stop…") + "\n"
        loop.call_later(_SLOW_STOP_SECONDS, writer.write, waiting)


async def _first_attempts(
    as_json: bool, writer: BackgroundWriter, supervisor: Supervisor
) -> list[Status]:
    render = _logged(as_json)
    if sys.stdout.isatty() and not as_json:
        from mcpglue_cli.cli.live.progress import progress_lines

        render = progress_lines
    _report(supervisor, render, writer)
    await supervisor.settled()
    return [member.status for member in supervisor.members if member.status.selected]


def _has_terminal() -> bool:
    return output.is_interactive() and os.environ.get("TERM") != "dumb" and console.is_ours()


def _logged(as_json: bool) -> Callable[[StateChange], str]:
    return lambda change: (json_line if as_json else text_lines)(change.as_json())


def _report(
    supervisor: Supervisor, render: Callable[[StateChange], str], writer: BackgroundWriter
) -> None:
    def print_err(diagnostic: Diagnostic) -> None:
        with suppress(OSError):
            write_diagnostic(sys.stderr, diagnostic)

    supervisor.subscribe_to_diagnostics(print_err)
    supervisor.subscribe(lambda change: writer.write(render(change)))


def _end_with_output(writer: BackgroundWriter, end: Callable[[], None]) -> None:
    signals.on_reader_gone(end)
    loop = asyncio.get_running_loop()
    writer.on_broken = lambda: None if loop.is_closed() else loop.call_soon_threadsafe(end)
