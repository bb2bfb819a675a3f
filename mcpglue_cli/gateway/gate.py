"""May a client call this tool? A grant says so, or else the user's explicit yes."""

import asyncio
import json
from contextlib import suppress

from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.diagnostics.codes.gateway import TOOL_NEEDS_APPROVAL, TOOL_REFUSED
from mcpglue_cli.diagnostics.masking import printable
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.diagnostics.translation import _
from mcpglue_cli.gateway.approval_form import ask_approval
from mcpglue_cli.gateway.frontend.request import Request
from mcpglue_cli.policy.allowances import allow_tool
from mcpglue_cli.policy.decisions import allow_command, may_call
from mcpglue_cli.protocol.jsonrpc import Json, RpcError, table
from mcpglue_cli.protocol.numbers import write_exactly
from mcpglue_cli.supervisor.driver import Supervisor
from mcpglue_cli.supervisor.supervised_server import SupervisedServer
from mcpglue_cli.supervisor.tool_calls import check_filter, tool_label

LONGEST_VALUE = 2000
MOST_ARGUMENTS = 50

_NOT_CALLED = {
    "deny": "the user denied it",
    "dismissed": "the user dismissed the question",
    "invalid": "the answer was not one of once, always and deny",
}


async def admit(
    supervisor: Supervisor,
    member: SupervisedServer,
    request: Request,
    tool: str,
    params: Json,
    asker: str | None,
) -> str | None:
    """Let a call pass, or raise `Refusal`. Without a grant, gives the fingerprint it passed for."""
    server = member.server
    await supervisor.reload(if_changed=True)  # A grant or revocation of a moment ago counts.
    if _is_granted(supervisor, member, tool):
        return None
    check_filter(member.server, tool)
    if request.can_ask():
        question = _question(server, tool, table(params, "arguments"), asker)
        if await _ask(supervisor, request, server, tool, question) == "always":
            await _remember(supervisor, server, tool, request)
        await supervisor.reload(if_changed=True)
    elif supervisor.snapshot.settings.unattended_tools != "allow":
        message = (
            f"{tool_label(server, tool)} is not allowed yet, and this client cannot ask the user"
        )
        raise Refusal(TOOL_NEEDS_APPROVAL(message, _how_to_allow(supervisor, server, tool)))
    return server.fingerprint


def confirm(
    supervisor: Supervisor, member: SupervisedServer, tool: str, approved: str | None
) -> None:
    """Raise `Refusal` if what let the call pass has lapsed while it waited."""
    is_approved = approved is not None and approved == member.server.fingerprint
    if not is_approved and not _is_granted(supervisor, member, tool):
        message = (
            f"the declaration or the grant changed while {tool_label(member.server, tool)} waited"
        )
        raise Refusal(TOOL_REFUSED(message, "It was not called. Call it again."))


def _is_granted(supervisor: Supervisor, member: SupervisedServer, tool: str) -> bool:
    return may_call(supervisor.snapshot, member.server, tool).verdict == "allow"


def _how_to_allow(supervisor: Supervisor, server: Server, tool: str) -> str:
    command = allow_command(supervisor.snapshot, server, tool)
    return f"Ask the user to run this, then call it again:\n{command}"


async def _ask(
    supervisor: Supervisor, request: Request, server: Server, tool: str, question: str
) -> str:
    remedy = "Do not try it again unless the user asks for that."
    try:
        answer = await ask_approval(request, "tool", question)
    except RpcError as error:
        outcome = f"the user could not be asked ({error.message[:200]})"
        remedy = _how_to_allow(supervisor, server, tool)
    else:
        if answer in ("once", "always"):
            return answer
        outcome = _NOT_CALLED[answer]
        if answer == "dismissed":  # So answers a client that runs with nobody to ask.
            remedy = _how_to_allow(supervisor, server, tool)
    message = f"{tool_label(server, tool)} was not called: {outcome}"
    raise Refusal(TOOL_REFUSED(message, remedy))


async def _remember(supervisor: Supervisor, server: Server, tool: str, request: Request) -> None:
    with suppress(Refusal, OSError):  # The yes still holds for this call.
        await asyncio.to_thread(allow_tool, supervisor.snapshot.root, server, tool)
    await supervisor.reload(if_changed=True)
    if may_call(supervisor.snapshot, server, tool).verdict != "allow":
        command = allow_command(supervisor.snapshot, server, tool)
        request.client.add_notice(f"mcpglue could not store 'always'. The user can run: {command}")


def _question(server: Server, tool: str, arguments: Json, asker: str | None) -> str:
    """One argument a line, so that a long one cannot push another out of sight."""
    question = (
        _("Let {asker} call the tool '{tool}' of the server '{server}'?")
        if asker
        else _("Call the tool '{tool}' of the server '{server}'?")
    )
    lines = [printable(question.format(asker=asker, tool=tool[:200], server=server.name))]
    lines += [f"{_shown(k)}: {_shown(v)}" for k, v in list(arguments.items())[:MOST_ARGUMENTS]]
    if len(arguments) > MOST_ARGUMENTS:
        rest = len(arguments) - MOST_ARGUMENTS
        lines.append(_("[{count} more arguments are not shown]").format(count=rest))
    return "\n".join(lines if arguments else [*lines, _("It is given no arguments.")])


def _shown(value: object) -> str:
    text = write_exactly(value, json.JSONEncoder(ensure_ascii=False).encode)
    hidden = len(text) - LONGEST_VALUE
    if hidden <= 0:
        return printable(text)
    note = _("[{count} more characters are not shown]").format(count=hidden)
    return f"{printable(text[:LONGEST_VALUE])} {note}"
