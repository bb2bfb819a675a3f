"""A session's side of `status` and `control`. `registry` describes the files."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, get_args

import anyio
from anyio.abc import ByteStream, TaskGroup
from anyio.streams.buffered import BufferedByteReceiveStream

from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.processes.platforms import listening
from mcpglue_cli.storage.homes import make_private
from mcpglue_cli.storage.platforms import access, files
from mcpglue_cli.supervisor.control import registry
from mcpglue_cli.supervisor.driver import Supervisor
from mcpglue_cli.supervisor.status import Action, SessionKind, timestamp
from mcpglue_cli.supervisor.supervised_server import SupervisedServer

_LONGEST_REQUEST = 64 * 1024
# Bounds the writing when many servers change at once.
_PUBLISH_PAUSE = 0.02


class Publication:
    """A session's state file and control socket."""

    def __init__(self, supervisor: Supervisor, kind: SessionKind) -> None:
        self.id = os.urandom(4).hex()
        self._supervisor = supervisor
        self._stale = anyio.Event()
        self._header = {
            "schema": 1,
            "kind": kind,
            "pid": os.getpid(),
            "started": timestamp(time.time()),
            "workspace": str(supervisor.snapshot.workspace.root),
        }

    @contextmanager
    def listening(self) -> Iterator[Callable[[TaskGroup], None]]:
        """Give a function that keeps the state file current and answers other terminals.

        Raises `OSError` when the user's state directory cannot be used.
        """
        directory = make_private(registry.sessions_directory())
        access.restrict(directory)
        for path in directory.glob("*.json"):
            if not registry.is_alive(path.stem):
                _remove(path.stem)
        try:
            with listening.listen(registry.socket_path(self.id)) as accept:

                def serve(tasks: TaskGroup) -> None:
                    self._supervisor.watch(lambda: self._stale.set())
                    tasks.start_soon(self._keep_published)
                    tasks.start_soon(accept, self._answer)

                yield serve
        finally:
            _remove(self.id)

    async def _keep_published(self) -> None:
        while True:
            self._stale = anyio.Event()
            self._publish()
            await anyio.sleep(_PUBLISH_PAUSE)
            await self._stale.wait()

    def _publish(self) -> None:
        servers = [_state_object(member) for member in self._supervisor.members]
        path = registry.sessions_directory() / f"{self.id}.json"
        draft = path.with_suffix(".new")
        # No fsync: this file means nothing after a crash. Nor does a full disk stop the servers.
        with suppress(OSError):
            draft.touch(0o600)
            draft.write_text(json.dumps({**self._header, "servers": servers}), "ascii")
            files.when_free(lambda: draft.replace(path))

    async def _answer(self, stream: ByteStream) -> None:
        """Whoever only checks that the session is alive hangs up without a word."""
        hangups = (anyio.IncompleteRead, anyio.DelimiterNotFound, anyio.BrokenResourceError)
        async with stream:
            with anyio.move_on_after(registry.ANSWER_SECONDS), suppress(*hangups):
                lines = BufferedByteReceiveStream(stream)
                answer = await self._route(
                    _parse(await lines.receive_until(b"\n", _LONGEST_REQUEST))
                )
                await stream.send(json.dumps(answer).encode() + b"\n")

    async def _route(self, request: object) -> dict[str, Any]:
        match request:
            case {"action": action, "server": str() | None as name} if action in get_args(Action):
                return await self._carry_out(action, name)
            case {"topic": str(topic), "body": dict(body)} if topic in self._supervisor.topics:
                return self._supervisor.topics[topic](body)
        return {}

    async def _carry_out(self, action: Action, name: str | None) -> dict[str, Any]:
        await self._supervisor.reload(if_changed=action == "disconnect")
        members: list[SupervisedServer] = []
        reported = self._supervisor.diagnostics if action == "reload" else ()
        diagnostics = tuple(each for each in reported if each.severity != "note")
        try:
            members = self._supervisor.command(action, name)
        except Refusal as refusal:
            diagnostics = refusal.diagnostics
        self._publish()
        return {
            "servers": [_state_object(member) for member in members],
            "diagnostics": [item._replace(related=())._asdict() for item in diagnostics],
        }


def _parse(line: bytes) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def _state_object(member: SupervisedServer) -> dict[str, Any]:
    """Without stderr: its masking can only do its best, and this is written to a file."""
    status, latest, failure = member.status, member.latest, member.last_failure
    offset = time.time() - time.monotonic()
    last_error = failure and {key: failure.as_json()[key] for key in ("time", "code", "message")}
    return {
        **latest._replace(status=status, stderr=()).as_json(),
        "retry_at": status.retry_at and status.retry_at + offset,
        "last_error": last_error,
    }


def _remove(session_id: str) -> None:
    for suffix in (".json", ".new", ".sock"):
        with suppress(OSError):
            (registry.sessions_directory() / f"{session_id}{suffix}").unlink()
