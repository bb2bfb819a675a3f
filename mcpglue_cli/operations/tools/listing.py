"""What `tools` finds: each server's tools, with what a call would meet and what they cost."""

from typing import Any, NamedTuple

from mcpglue_cli.diagnostics.masking import mask_tokens
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.operations.one_shot import failure, survey_all
from mcpglue_cli.operations.tools.limits import limit_diagnostics
from mcpglue_cli.operations.tools.signatures import signature
from mcpglue_cli.policy.decisions import may_call
from mcpglue_cli.protocol.tokens import estimated_tokens
from mcpglue_cli.supervisor.driver import Supervisor
from mcpglue_cli.supervisor.secrets import Secrets

_ACCESS = {"allow": "allowed", "ask": "ask", "deny": "excluded"}


class ServerTools(NamedTuple):
    """One server's tools, or why it is down."""

    name: str
    id: str
    state: str
    # As the server lists them, masked, each with its `access`, `signature` and `tokens`.
    tools: list[dict[str, Any]]
    # Of the tools that the gateway lists.
    tokens: int
    failure: Diagnostic | None
    stderr: tuple[str, ...]
    # Since last time, and what else a person should know of its catalogue.
    changes: list[dict[str, Any]]
    notices: tuple[Diagnostic, ...]


async def list_tools(
    supervisor: Supervisor, _: object
) -> tuple[list[ServerTools], list[Diagnostic]]:
    """List each selected server, and say which of the tools a client could not use."""
    # As they stand now, since a server may crash when it is asked for another list.
    statuses = {member: member.status for member in supervisor.members if member.status.selected}
    await survey_all(statuses)
    listings = []
    for member, status in statuses.items():
        server, secrets, tools = member.server, Secrets(member), []
        for tool in member.tools if status.up else ():
            access = _ACCESS[may_call(supervisor.snapshot, server, tool["name"]).verdict]
            if ("tool", tool["name"]) in member.offering.withheld:
                access = "withheld"
            shown = {**secrets.in_tool(tool), "tokens": estimated_tokens([tool])}
            tools.append({**shown, "access": access, "signature": signature(shown)})
        why = None if status.up else failure(member)
        names = server.shown_name, mask_tokens(server.id)
        record, notices = member.offering.record, member.offering.notices
        changes = (
            [each.as_json() for each in record.changes] if record and not record.reviewed else []
        )
        tokens = sum(tool["tokens"] for tool in tools if tool["access"] in ("allowed", "ask"))
        stderr = member.latest.stderr
        listings.append(
            ServerTools(*names, status.state, tools, tokens, why, stderr, changes, notices)
        )
        if status.up:
            member.offering.mark_reviewed()
    return listings, limit_diagnostics(supervisor.snapshot.workspace, supervisor.members)
