"""May this tool be called? The project's filter, then the grants, then the user's explicit yes."""

import asyncio
import json
from contextlib import suppress

from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.diagnostics.codes.gateway import TOOL_EXCLUDED, TOOL_NEEDS_APPROVAL, TOOL_REFUSED
from mcpglue_cli.diagnostics.masking import printable
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.gateway.frontend.request import Request
from mcpglue_cli.policy.allowances import allow_tool
from mcpglue_cli.policy.decisions import allow_command, may_call
from mcpglue_cli.protocol.jsonrpc import ELICIT, Json, RpcError, table
from mcpglue_cli.supervisor.driver import Supervisor
from mcpglue_cli.supervisor.supervised_server import SupervisedServer

LONGEST_VALUE = 2000
MOST_ARGUMENTS = 50

_DECISION = {
    "type": "string",
    "title": "Decision",
    "description": "once: this call only. always: this tool from now on. deny: do not call it.",
    "enum": ["once", "always", "deny"],
}
_FORM = {"type": "object", "properties": {"decision": _DECISION}, "required": ["decision"]}


def check_filter(member: SupervisedServer, tool: str) -> None:
    if not member.server.entry.tools.admits(tool):
        message = f"{_subject(member.server, tool)} is excluded by the project's filter"
        raise Refusal(TOOL_EXCLUDED(message, "No grant overrides that. Do without it."))


async def admit(
    supervisor: Supervisor, member: SupervisedServer, request: Request, call: Json
) -> str | None:
    """Raises `Refusal`. Where no grant covers the call, gives the fingerprint it passed for."""
    server, tool = member.server, call["name"]
    await supervisor.reload(if_changed=True)  # A grant or revocation of a moment ago counts.
    if _is_granted(supervisor, member, tool):
        return None
    check_filter(member, tool)
    if request.can_ask():
        if await _ask(supervisor, request, server, call) == "always":
            await _remember(supervisor, server, tool, request)
        await supervisor.reload(if_changed=True)
    elif supervisor.snapshot.settings.unattended_tools != "allow":
        message = (
            f"{_subject(server, tool)} is not allowed yet, and this client cannot ask the user"
        )
        raise Refusal(TOOL_NEEDS_APPROVAL(message, _how_to_allow(supervisor, server, tool)))
    return server.fingerprint


def confirm(
    supervisor: Supervisor, member: SupervisedServer, tool: str, approved: str | None
) -> None:
    """Waiting, for the user or for the server, may have outlasted what let the call pass."""
    is_approved = approved is not None and approved == member.server.fingerprint
    if not is_approved and not _is_granted(supervisor, member, tool):
        message = (
            f"the declaration or the grant changed while {_subject(member.server, tool)} waited"
        )
        raise Refusal(TOOL_REFUSED(message, "It was not called. Call it again."))


def _is_granted(supervisor: Supervisor, member: SupervisedServer, tool: str) -> bool:
    return may_call(supervisor.snapshot, member.server, tool).verdict == "allow"


def _how_to_allow(supervisor: Supervisor, server: Server, tool: str) -> str:
    command = allow_command(supervisor.snapshot, server, tool)
    return f"Ask the user to run this, then call it again:\n{command}"


async def _ask(supervisor: Supervisor, request: Request, server: Server, call: Json) -> str:
    tool, arguments = call["name"], table(call, "arguments")
    remedy = "Do not try it again unless the user asks for that."
    question = {"message": _question(server, tool, arguments), "requestedSchema": _FORM}
    try:
        answer = await request.ask(ELICIT, question)
    except RpcError as error:
        outcome = f"the user could not be asked ({error.message[:200]})"
        remedy = _how_to_allow(supervisor, server, tool)
    else:
        action, decision = answer.get("action"), table(answer, "content").get("decision")
        if action == "accept" and decision in ("once", "always"):
            return str(decision)
        outcome = "the answer was not one of once, always and deny"
        if action == "cancel":
            outcome = "the user dismissed the question"
        elif action == "decline" or decision == "deny":
            outcome = "the user denied it"
    message = f"{_subject(server, tool)} was not called: {outcome}"
    raise Refusal(TOOL_REFUSED(message, remedy))


async def _remember(supervisor: Supervisor, server: Server, tool: str, request: Request) -> None:
    with suppress(Refusal, OSError):  # The yes still holds for this call.
        await asyncio.to_thread(allow_tool, supervisor.snapshot.root, server, tool)
    await supervisor.reload(if_changed=True)
    if may_call(supervisor.snapshot, server, tool).verdict != "allow":
        command = allow_command(supervisor.snapshot, server, tool)
        request.client.add_notice(f"mcpglue could not store 'always'. The user can run: {command}")


def _question(server: Server, tool: str, arguments: Json) -> str:
    """One argument a line, so that a long one cannot push another out of sight."""
    lines = [f"Call {_subject(server, tool)}?"]
    lines += [f"{_shown(k)}: {_shown(v)}" for k, v in list(arguments.items())[:MOST_ARGUMENTS]]
    if len(arguments) > MOST_ARGUMENTS:
        lines.append(f"[{len(arguments) - MOST_ARGUMENTS} more arguments are not shown]")
    return "\n".join(lines if arguments else [*lines, "It is given no arguments."])


def _shown(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    hidden = len(text) - LONGEST_VALUE
    note = f" [{hidden} more characters are not shown]" if hidden > 0 else ""
    return printable(text[:LONGEST_VALUE]) + note


def _subject(server: Server, tool: str) -> str:
    return printable(f"the tool '{tool[:200]}' of the server '{server.name}'")
