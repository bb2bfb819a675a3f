"""One call, from the words that were typed to the server's result."""

from typing import NamedTuple

from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.diagnostics.codes.shell import CALL_REJECTED
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.operations.one_shot import Show, failure
from mcpglue_cli.operations.tools.arguments import typed_arguments
from mcpglue_cli.policy.activity import Activity, record
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.protocol.jsonrpc import PROGRESS, Json, RpcError
from mcpglue_cli.supervisor.driver import Supervisor
from mcpglue_cli.supervisor.secrets import Secrets
from mcpglue_cli.supervisor.supervised_server import SupervisedServer
from mcpglue_cli.supervisor.tool_calls import PreparedCall, ServerDown, call_tool, check_filter
from mcpglue_cli.upstream.contract import Caller

# Who called, in the log.
CLIENT = "mcpglue call"


class Call(NamedTuple):
    """A call as it was typed."""

    server: str
    tool: str
    pairs: list[tuple[str, str]]
    # Arguments that are JSON already.
    given: Json


def refuse_if_excluded(snapshot: Snapshot, server: Server, tool: str) -> None:
    """Refuse and log a call of an excluded tool, before anything is started for it."""
    try:
        check_filter(server, tool)
    except Refusal as refusal:
        code = refusal.diagnostics[0].code
        refused = Activity("call", server.name, tool, CLIENT, "refused", detail=code)
        record(snapshot.root, refused, snapshot.settings)
        raise


async def make_call(
    call: Call, supervisor: Supervisor, show: Show
) -> tuple[SupervisedServer, Json]:
    """Call the tool with typed arguments, and show its progress. Raises `Refusal`."""
    member = supervisor.member(call.server)
    if not member.status.up:  # It had one attempt, so what ended that is the whole answer.
        raise ServerDown(failure(member), member)

    def on_notification(method: str, params: Json) -> None:
        if method == PROGRESS:
            done = "/".join(str(params[key]) for key in ("progress", "total") if key in params)
            show(f"Calling {call.tool}: " + member.redact(f"{done} {params.get('message', '')}"))

    async def prepare(definition: Json) -> PreparedCall:
        arguments = typed_arguments(definition, call.pairs, call.given)
        show(f"Calling {call.tool}")
        params = {"arguments": arguments, "_meta": {"progressToken": "call"}}
        return PreparedCall(params, Caller(on_notification=on_notification))

    try:
        return member, await call_tool(supervisor, member, call.tool, prepare, client=CLIENT)
    except ServerDown:
        raise
    except Refusal as refusal:
        diagnostic = refusal.diagnostics[0]
        mask = Secrets(member).in_text  # It can quote the server's list of tools.
        raise Refusal(
            diagnostic.reworded(message=mask(diagnostic.message), help=mask(diagnostic.help))
        ) from None
    except RpcError as error:
        message = f"the server rejected the call: {member.redact(error.message)} ({error.code})"
        remedy = "Check the arguments against `mcpglue tools`."
        raise Refusal(CALL_REJECTED(message, remedy, server=call.server)) from None
