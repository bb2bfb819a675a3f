"""One call, from the words that were typed to the server's result."""

from typing import NamedTuple

from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.diagnostics.codes.gateway import TOOL_EXCLUDED
from mcpglue_cli.diagnostics.codes.shell import CALL_REJECTED, TOOL_NOT_FOUND
from mcpglue_cli.diagnostics.model import Diagnostic, Refusal
from mcpglue_cli.diagnostics.suggestions import choices
from mcpglue_cli.operations.one_shot import Show, failure
from mcpglue_cli.operations.tools.arguments import typed_arguments
from mcpglue_cli.policy.decisions import may_call
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.protocol.jsonrpc import Json, RpcError
from mcpglue_cli.supervisor.driver import Supervisor
from mcpglue_cli.supervisor.secrets import Secrets
from mcpglue_cli.supervisor.supervised_server import STDERR_LINES_IN_A_FAILURE, SupervisedServer
from mcpglue_cli.upstream.contract import Caller, CallFailed, ConnectionFailed


class Call(NamedTuple):
    server: str
    tool: str
    pairs: list[tuple[str, str]]
    # Arguments that are JSON already.
    given: Json


class ServerDown(Refusal):
    def __init__(self, diagnostic: Diagnostic, member: SupervisedServer) -> None:
        super().__init__(diagnostic)
        self.stderr = tuple(member.stderr)[-STDERR_LINES_IN_A_FAILURE:]


def check_filter(snapshot: Snapshot, server: Server, tool: str) -> None:
    if may_call(snapshot, server, tool).verdict == "deny":
        message = f"the tool '{tool}' of '{server.name}' is excluded by the project's filter"
        remedy = "No grant overrides that. `mcpglue tools` shows what may be called."
        raise Refusal(TOOL_EXCLUDED(message, remedy, server.source.origin, server=server.name))


async def make_call(
    call: Call, supervisor: Supervisor, show: Show
) -> tuple[SupervisedServer, Json]:
    """Raises `Refusal`."""
    member = supervisor.member(call.server)
    if not member.status.up:
        raise ServerDown(failure(member), member)
    params = {"name": call.tool, "_meta": {"progressToken": "call"}}
    try:
        arguments = typed_arguments(_find_tool(member, call.tool), call.pairs, call.given)
    except Refusal as refusal:
        diagnostic = refusal.diagnostics[0]
        mask = Secrets(member).in_text  # Both can quote the schema.
        raise Refusal(
            diagnostic.reworded(message=mask(diagnostic.message), help=mask(diagnostic.help))
        ) from None

    def on_notification(method: str, params: Json) -> None:
        if method == "notifications/progress":
            done = "/".join(str(params[key]) for key in ("progress", "total") if key in params)
            show(f"Calling {call.tool}: " + member.redact(f"{done} {params.get('message', '')}"))

    show(f"Calling {call.tool}")
    try:
        async with supervisor.borrow(call.server) as connection:
            check_filter(supervisor.snapshot, member.server, call.tool)  # It may have been edited.
            return member, await connection.request(
                "tools/call",
                {**params, "arguments": arguments},
                seconds=member.call_seconds,
                caller=Caller(on_notification=on_notification),
            )
    except ConnectionFailed as error:
        raise ServerDown(error.diagnostic, member) from None
    except CallFailed as error:
        raise Refusal(error.diagnostic) from None
    except RpcError as error:
        said = member.redact(error.message)
        message = f"the server rejected the call: {said} ({error.code})"
        remedy = "Check the arguments against `mcpglue tools`."
        raise Refusal(CALL_REJECTED(message, remedy, server=call.server)) from None


def _find_tool(member: SupervisedServer, name: str) -> Json:
    tools = {t["name"]: t for t in member.tools if member.server.entry.tools.admits(t["name"])}
    if name not in tools:
        message = f"'{member.server.name}' has no tool named '{name}'"
        raise Refusal(TOOL_NOT_FOUND(message, choices(name, tools), server=member.server.name))
    return tools[name]
