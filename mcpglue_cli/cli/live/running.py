"""Run a `connect` session, and report it in the way that suits where its output goes."""

import asyncio
import errno
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress

import anyio

from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.background_writer import BackgroundWriter
from mcpglue_cli.cli.render.diagnostics import write_diagnostic
from mcpglue_cli.cli.render.state_lines import json_line, text_lines
from mcpglue_cli.cli.translation import _
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.processes.signals import cancel_on_signals, cancel_when_reader_leaves
from mcpglue_cli.supervisor.driver import SessionOptions, Supervisor
from mcpglue_cli.supervisor.session import supervise
from mcpglue_cli.supervisor.status import StateChange, Status
from mcpglue_cli.supervisor.timing import Timing

_LAST_WORDS_SECONDS = 2
_SLOW_STOP_SECONDS = 0.4


def connect(snapshot: Snapshot, named: Sequence[str], *, as_json: bool = False) -> None:
    """Until it is ended. Named servers are the only ones started, and naming one is consent."""
    writer = BackgroundWriter(sys.stdout)
    try:
        anyio.run(_connect, snapshot, tuple(named), as_json, writer)
    finally:
        writer.close(_LAST_WORDS_SECONDS)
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
        statuses = anyio.run(_connect_once, snapshot, tuple(named), as_json, writer)
    finally:
        writer.close(_LAST_WORDS_SECONDS if statuses is None else None)
    if writer.error:
        raise writer.error
    if statuses is None:
        raise KeyboardInterrupt
    return statuses


async def _connect(
    snapshot: Snapshot, named: tuple[str, ...], as_json: bool, writer: BackgroundWriter
) -> None:
    running = anyio.CancelScope()
    _cancel_when_ended(running, writer)
    async with supervise(snapshot, SessionOptions("connect", by_hand=named)) as supervisor:
        with running:
            if as_json or not _has_terminal():
                _report(supervisor, _logged(as_json), writer)
                await anyio.sleep_forever()
            from mcpglue_cli.cli.live.view import show

            try:
                await show(supervisor, writer)
            finally:
                waiting = _("Waiting for the servers to stop…") + "\n"
                asyncio.get_running_loop().call_later(_SLOW_STOP_SECONDS, writer.write, waiting)


async def _connect_once(
    snapshot: Snapshot, named: tuple[str, ...], as_json: bool, writer: BackgroundWriter
) -> list[Status] | None:
    running = anyio.CancelScope()
    _cancel_when_ended(running, writer)
    plan = SessionOptions(by_hand=named, only=named, timing=Timing(backoff=()))
    render = _logged(as_json)
    if sys.stdout.isatty() and not as_json:
        from mcpglue_cli.cli.live.progress import progress_lines

        render = progress_lines
    async with supervise(snapshot, plan) as supervisor:
        _report(supervisor, render, writer)
        with running:
            await supervisor.settled()
            return [member.status for member in supervisor.members if member.status.selected]
    return None


def _has_terminal() -> bool:
    """A job in the background would be stopped the moment it touched the terminal."""
    if not output.is_interactive() or os.environ.get("TERM") == "dumb":
        return False
    try:
        return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    except OSError:  # It is not the controlling terminal, so there is no job control to mind.
        return True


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


def _cancel_when_ended(scope: anyio.CancelScope, writer: BackgroundWriter) -> None:
    cancel_on_signals(scope)
    cancel_when_reader_leaves(scope)
    loop = asyncio.get_running_loop()
    writer.on_broken = lambda: None if loop.is_closed() else loop.call_soon_threadsafe(scope.cancel)
