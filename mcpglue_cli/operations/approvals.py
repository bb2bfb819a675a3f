"""Find the plugin versions that wait in running gateways, and decide on them."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mcpglue_cli.diagnostics.codes.plugins import APPROVAL_NOT_FOUND
from mcpglue_cli.diagnostics.model import Diagnostic, Refusal
from mcpglue_cli.supervisor.control.registry import Session, consult, live_sessions

_TOPIC = "approvals"


class WaitingVersion(NamedTuple):
    """A plugin's version, and the session in which it waits."""

    session: Session
    # As the gateway describes it: request, plugin, package, name, purpose, inject, code, view.
    details: dict[str, Any]

    @property
    def title(self) -> str:
        """The plugin and its version."""
        return f"{self.details['plugin']} {self.details['package']}"


def waiting_versions(root: Path, warn: Callable[[Diagnostic], None]) -> Iterator[WaitingVersion]:
    """Ask each gateway of a workspace. One that is suspended does not hide the others'."""
    for session in (each for each in live_sessions(root) if each.kind == "serve"):
        try:
            requests = consult(session, _TOPIC, {}).get("requests", ())
        except Refusal as refusal:
            warn(refusal.diagnostics[0])
        else:
            yield from (WaitingVersion(session, details) for details in requests)


def find_version(waiting: Sequence[WaitingVersion], request: str, listing: str) -> WaitingVersion:
    """The one that a request's or a plugin's id names. `listing` is the command to suggest."""
    found = [w for w in waiting if request in (w.details["request"], w.details["plugin"])]
    if len(found) == 1:
        return found[0]
    message = f"{'several requests match' if found else 'no waiting request matches'} '{request}'"
    raise Refusal(APPROVAL_NOT_FOUND(message, f"See the requests and their ids with: {listing}"))


def decide(waiting: WaitingVersion, decision: str) -> object:
    """Send "once", "always" or "deny", and give the version's new state."""
    body = {"request": waiting.details["request"], "decision": decision}
    if (state := consult(waiting.session, _TOPIC, body).get("state")) is None:
        message = f"{waiting.title} is no longer waiting, so nothing was decided"
        raise Refusal(APPROVAL_NOT_FOUND(message, "`mcpglue approve` shows what waits now."))
    return state
