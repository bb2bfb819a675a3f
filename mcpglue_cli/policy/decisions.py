"""Who may start, and what may be called. These are separate decisions."""

import shlex
from typing import Literal, NamedTuple

from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.diagnostics.codes import settings as codes
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.policy.allowances import changes
from mcpglue_cli.policy.grants import Allowance
from mcpglue_cli.policy.snapshot import Snapshot

Reason = Literal[
    "trusted", "allowed", "by-hand", "changed", "unauthorized", "excluded", "tool-not-allowed"
]


class Decision(NamedTuple):
    """Whether something may be done, and why."""

    verdict: Literal["allow", "ask", "deny"]
    reason: Reason
    # For a refused start: why, and the command that lifts it.
    diagnostic: Diagnostic | None = None


def may_start(snapshot: Snapshot, server: Server, by_hand: bool = False) -> Decision:
    """Consent alone. Whether the server is enabled and ready is in `server.state`.

    Naming a server by hand is consent, unless it is no longer the server that was once allowed.
    """
    access = snapshot.access(server)
    if access in ("trusted", "allowed"):
        return Decision("allow", access)
    if access == "unauthorized" and by_hand:
        return Decision("allow", "by-hand")
    return Decision("deny", access, start_refusal(snapshot, server, snapshot.allowance(server)))


def start_refusal(snapshot: Snapshot, server: Server, allowance: Allowance | None) -> Diagnostic:
    """Why a server may not start: it is not as in its allowance, or it has none."""
    remedy = f"Review it, then: {allow_command(snapshot, server)}"
    place = server.source.origin
    if allowance:
        difference = "; ".join(map(str, changes(allowance, server)))
        if server.fingerprint is None and server.obstacle:  # It cannot be allowed as it stands.
            remedy = server.obstacle.help
        difference = difference or f"its state is now '{server.state}'"
        message = f"'{server.name}' has changed since it was allowed: {difference}"
        return codes.ALLOWANCE_CHANGED(message, remedy, place, server=server.name)
    message = f"'{server.name}' has not been allowed to start"
    return codes.NOT_GRANTED(message, remedy, place, server=server.name)


def may_call(snapshot: Snapshot, server: Server, tool: str) -> Decision:
    """The project's filter comes first, and no grant overrides it."""
    if not server.entry.tools.admits(tool):
        return Decision("deny", "excluded")
    if snapshot.trusted:
        return Decision("allow", "trusted")
    tools = snapshot.allowed_tools(server)
    if tools is None or tool in tools:
        return Decision("allow", "allowed")
    return Decision("ask", "tool-not-allowed")


def allow_command(snapshot: Snapshot, server: Server, tool: str | None = None) -> str:
    """The exact command that grants a server, or one of its tools, from any directory."""
    if tool is None:
        return server_command(snapshot, server, "allow")
    # A tool whose own name looks like the full form would be taken for another.
    named = f"mcp__{server.id}__{tool}" if tool.startswith("mcp__") else tool
    return server_command(snapshot, server, "allow", "--tool", named)


def server_command(snapshot: Snapshot, server: Server, verb: str, *options: str) -> str:
    """A command about one server that works from any directory."""
    name = server.name if server.name.isprintable() else server.id
    words = ["mcpglue", verb, "--server", name, *options, "-C", str(snapshot.root)]
    if snapshot.presets_file:
        words += ["--presets", str(snapshot.presets_file.absolute())]
    return shlex.join(words)
