"""Find the live sessions of a workspace, and send one a command. `status` waits for this to load.

A session keeps two files in a directory that only the user can enter: `<id>.json`, its published
state, and `<id>.sock`, on which it listens. It is alive exactly while that socket accepts
connections, so neither a crash nor a reused pid leaves a ghost. On Windows a named pipe stands
for the socket.
"""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from mcpglue_cli.diagnostics.codes.supervising import SESSION_UNREACHABLE
from mcpglue_cli.diagnostics.model import Diagnostic, Place, Refusal
from mcpglue_cli.processes.platforms import control
from mcpglue_cli.storage.homes import state_home
from mcpglue_cli.supervisor.status import Action, SessionKind

ANSWER_SECONDS = 10


class Session(NamedTuple):
    """A live session, as it published itself."""

    id: str
    kind: SessionKind
    pid: int
    started: str
    # The latest state object of each server.
    servers: list[dict[str, Any]]


class Answer(NamedTuple):
    """A session's reply to a command."""

    # The state objects of the servers that the command applied to.
    servers: list[dict[str, Any]]
    diagnostics: list[Diagnostic]


def sessions_directory() -> Path:
    """Where sessions keep their files."""
    return state_home() / "sessions"


def live_sessions(root: Path) -> list[Session]:
    """The live sessions of a workspace, oldest first."""
    found = []
    for path in sessions_directory().glob("*.json"):
        # It may end while it is read, or be the work of another version.
        with suppress(OSError, ValueError, LookupError, TypeError):
            record = json.loads(path.read_bytes())
            if record["workspace"] == str(root) and is_alive(path.stem):
                servers = [_counted_down(server) for server in record["servers"]]
                found.append(
                    Session(path.stem, record["kind"], record["pid"], record["started"], servers)
                )
    return sorted(found, key=lambda session: session.started)


def is_alive(session_id: str) -> bool:
    """Whether the session's socket accepts connections."""
    return control.is_listening(socket_path(session_id))


def send_command(session: Session, action: Action, server: str | None) -> Answer:
    """Have a session carry out an action. Raises `Refusal` if it does not answer."""
    answer = _ask(session, {"action": action, "server": server})
    diagnostics = [
        Diagnostic(**{**fields, "place": fields["place"] and Place(*fields["place"])})
        for fields in answer["diagnostics"]
    ]
    return Answer([_counted_down(item) for item in answer["servers"]], diagnostics)


def consult(session: Session, topic: str, body: dict[str, Any]) -> dict[str, Any]:
    """The answer of the handler in `Supervisor.topics`. Empty when the session has none."""
    return _ask(session, {"topic": topic, "body": body})


def socket_path(session_id: str) -> Path:
    """Where a session listens."""
    return sessions_directory() / f"{session_id}.sock"


def _ask(session: Session, request: dict[str, Any]) -> dict[str, Any]:
    try:
        line = json.dumps(request).encode() + b"\n"
        return dict(json.loads(control.ask(socket_path(session.id), line, ANSWER_SECONDS)))
    except (OSError, ValueError):
        raise Refusal(
            SESSION_UNREACHABLE(
                f"session {session.id} (pid {session.pid}) did not answer",
                "If it is suspended, resume it with `fg`. `mcpglue status` shows what it has done.",
            )
        ) from None


def _counted_down(server: dict[str, Any]) -> dict[str, Any]:
    retry_at = server.pop("retry_at")
    retry_in = None if retry_at is None else round(max(retry_at - time.time(), 0.0), 3)
    return {**server, "retry_in": retry_in}
