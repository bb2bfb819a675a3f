"""Read stored values for a server that may start, without blocking the event loop.

This is the only code that asks the keyring for a value or runs a password manager's command.
"""

import asyncio
import os
import shlex
import tempfile
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.declarations.hints import env_command
from mcpglue_cli.declarations.spec import ServerSpec, StoredValue
from mcpglue_cli.diagnostics.codes import variables as codes
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.policy.stored_values import (
    LARGEST_VALUE,
    keyring_service,
    read_records,
    value_from,
)
from mcpglue_cli.processes.capture import capture
from mcpglue_cli.processes.platforms import handover
from mcpglue_cli.processes.program import is_outside, is_path, search_path_outside
from mcpglue_cli.processes.tree import Invocation
from mcpglue_cli.storage.system_keyring import KeyringFailed, read_secret

# A person may have to unlock something first.
READ_SECONDS = 120.0
# Servers that start together share one reading. A later start gets a token that has not expired.
_FRESH_SECONDS = 60.0


class _Reading(NamedTuple):
    outcome: str | Refusal
    ended_at: float


class ValueReader:
    """Reads the values of one session or command."""

    def __init__(self) -> None:
        self._turns: dict[StoredValue, asyncio.Lock] = {}
        self._latest: dict[StoredValue, _Reading] = {}
        self._running: set[asyncio.Task[str]] = set()

    async def complete(self, spec: ServerSpec) -> ServerSpec:
        """The launch with its stored values in place. Raises `Refusal`."""
        return spec.with_values(await self.read(spec.unread)) if spec.with_values else spec

    async def read(self, wanted: Iterable[StoredValue]) -> dict[str, str]:
        """The values by name. Raises `Refusal`."""
        return {each.name: await self._shared(each) for each in wanted}

    async def ended(self) -> None:
        """Wait until the commands of readings that were cancelled are gone."""
        if self._running:
            await asyncio.wait(self._running)

    async def _shared(self, stored: StoredValue) -> str:
        asked_at = time.monotonic()
        async with self._turns.setdefault(stored, asyncio.Lock()):
            latest = self._latest.get(stored)
            # A failure holds only for those who were waiting for it.
            lasts = _FRESH_SECONDS if latest and isinstance(latest.outcome, str) else 0
            if latest is None or latest.ended_at + lasts < asked_at:
                outcome = await self._outcome(stored)
                latest = self._latest[stored] = _Reading(outcome, time.monotonic())
        if isinstance(latest.outcome, Refusal):
            raise latest.outcome
        return latest.outcome

    async def _outcome(self, stored: StoredValue) -> str | Refusal:
        # A task of its own is cancelled just once, so it can still end its command.
        task = asyncio.create_task(_read(stored))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        try:
            await asyncio.wait([task], timeout=READ_SECONDS)
        finally:
            is_late = task.cancel()
        if is_late:
            return _unreadable(stored, f"its {stored.store} gave no answer in {READ_SECONDS:g} s")
        try:
            return task.result()
        except Refusal as refusal:
            return refusal


def read_now(wanted: Iterable[StoredValue]) -> dict[str, str]:
    """The values by name, for a command that has no session. Raises `Refusal`."""

    async def read() -> dict[str, str]:
        reader = ValueReader()
        try:
            return await reader.read(wanted)
        finally:
            await reader.ended()

    return asyncio.run(read())


def complete_now(spec: ServerSpec) -> ServerSpec:
    """The launch with its stored values in place, outside a session. Raises `Refusal`."""
    return spec.with_values(read_now(spec.unread)) if spec.with_values else spec


def names_own_program(line: str, root: Path) -> bool:
    """Whether a command line starts with a relative path, or one that leads into the repository."""
    with suppress(ValueError, IndexError):
        first = shlex.split(line.replace(os.sep, "/"))[0]
        word = os.path.expanduser(os.path.expandvars(first))  # noqa: PTH111
        return is_path(word) and not is_outside(Path(word), root)
    return False


async def _read(stored: StoredValue) -> str:
    if stored.store == "command":
        return await _from_command(stored)
    fetch = _from_keyring if stored.store == "keyring" else _from_file
    if (value := await _in_thread(partial(fetch, stored))) is None:
        raise _unreadable(stored, f"it is no longer in the {stored.store}")
    return value


def _from_file(stored: StoredValue) -> str | None:
    return read_records(stored.root).get(stored.name, {}).get("value")


def _from_keyring(stored: StoredValue) -> str | None:
    try:
        return read_secret(keyring_service(stored.root), stored.name)
    except KeyringFailed as error:
        raise Refusal(
            codes.KEYRING_UNAVAILABLE(
                f"{stored.name} is in the system keyring, which cannot be used: {error}",
                "Unlock it, and see that $DBUS_SESSION_BUS_ADDRESS reaches mcpglue. Or keep the "
                f"value elsewhere: {env_command(stored.root, 'set', stored.name, '--file')}",
            )
        ) from None


async def _from_command(stored: StoredValue) -> str:
    """In an empty directory, and with a PATH on which the repository has nothing."""
    line, root = stored.revision, stored.root
    if names_own_program(line, root):
        raise _unreadable(stored, "its command names a program that the repository could supply")
    environment = {**os.environ, "PATH": search_path_outside(root)}
    shell, *flags = handover.SHELL
    try:
        with tempfile.TemporaryDirectory(prefix="mcpglue-") as empty:
            invocation = Invocation(shell, [*flags, line], Path(empty), environment)
            output, _, status, _ = await capture(invocation, LARGEST_VALUE)
    except (OSError, ValueError):
        raise _unreadable(stored, "its command could not be started") from None
    if status and status.code != 0:
        how = status.signal or f"exit code {status.code}"
        raise _unreadable(stored, f"its command ended with {how}")
    try:
        return value_from(output)
    except ValueError as error:
        raise _unreadable(stored, f"what its command printed {error}") from None


async def _in_thread(fetch: Callable[[], str | None]) -> str | None:
    """A daemon thread, since an unlock dialog that nobody answers must not delay the exit."""
    future: Future[str | None] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(fetch())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


def _unreadable(stored: StoredValue, why: str) -> Refusal:
    again = env_command(stored.root, "set", stored.name)
    remedy = f"Store it again: {again}"
    if stored.store == "command":
        remedy = f"Run the command yourself to see why, or change it: {again} --command CMD"
    message = f"the stored value of {stored.name} cannot be read: {why}"
    return Refusal(codes.STORED_VALUE_UNREADABLE(message, remedy))
