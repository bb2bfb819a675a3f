"""Find the live sessions of a workspace, and send one a command. `status` waits for this to load.

A session keeps two files in a directory that only the user can enter: `<id>.json`, its published
state, and `<id>.sock`, on which it listens. It is alive exactly while that socket accepts
connections, so neither a crash nor a reused pid leaves a ghost.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from mcpglue_cli.diagnostics.codes.supervising import SESSION_UNREACHABLE
from mcpglue_cli.diagnostics.model import Diagnostic, Place, Refusal
from mcpglue_cli.storage.homes import state_home
from mcpglue_cli.supervisor.status import Action, SessionKind

if TYPE_CHECKING:
    import socket

ANSWER_SECONDS = 10
_LONGEST_ADDRESS = 100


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
    try:
        with _dial(session_id, 0):
            return True
    except (FileNotFoundError, ConnectionRefusedError):
        return False
    except BlockingIOError:  # Its queue is full, as when it has been suspended for long.
        return True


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


@contextmanager
def socket_address(session_id: str) -> Iterator[str]:
    """A socket's path may have only about 100 bytes, so a longer one is used from inside."""
    path = sessions_directory() / f"{session_id}.sock"
    if len(os.fsencode(path)) <= _LONGEST_ADDRESS:
        yield str(path)
    else:
        with chdir(path.parent):
            yield path.name


def _ask(session: Session, request: dict[str, Any]) -> dict[str, Any]:
    try:
        with _dial(session.id, ANSWER_SECONDS) as line, line.makefile("rb") as replies:
            line.sendall(json.dumps(request).encode() + b"\n")
            return dict(json.loads(replies.readline()))
    except (OSError, ValueError):
        raise Refusal(
            SESSION_UNREACHABLE(
                f"session {session.id} (pid {session.pid}) did not answer",
                "If it is suspended, resume it with `fg`. `mcpglue status` shows what it has done.",
            )
        ) from None


@contextmanager
def _dial(session_id: str, seconds: float) -> Iterator["socket.socket"]:
    import socket

    with socket.socket(socket.AF_UNIX) as line:
        line.settimeout(seconds)
        with socket_address(session_id) as address:
            line.connect(address)
        yield line


def _counted_down(server: dict[str, Any]) -> dict[str, Any]:
    retry_at = server.pop("retry_at")
    retry_in = None if retry_at is None else round(max(retry_at - time.time(), 0.0), 3)
    return {**server, "retry_in": retry_in}
