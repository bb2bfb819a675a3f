"""Call a server's tool. The gateway, its plugins and `mcpglue call` all come through here."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.diagnostics.codes.connecting import SERVER_BUSY
from mcpglue_cli.diagnostics.codes.gateway import TOOL_EXCLUDED
from mcpglue_cli.diagnostics.codes.shell import TOOL_NOT_FOUND
from mcpglue_cli.diagnostics.codes.supervising import TOOLS_NOT_LISTED
from mcpglue_cli.diagnostics.masking import printable
from mcpglue_cli.diagnostics.model import Diagnostic, Refusal
from mcpglue_cli.diagnostics.suggestions import choices
from mcpglue_cli.policy.activity import Activity, CallOutcome
from mcpglue_cli.protocol.jsonrpc import Json
from mcpglue_cli.supervisor.driver import Supervisor
from mcpglue_cli.supervisor.secrets import Secrets
from mcpglue_cli.supervisor.supervised_server import STDERR_LINES_IN_A_FAILURE, SupervisedServer
from mcpglue_cli.upstream.contract import Caller, CallFailed, ConnectionFailed


class PreparedCall(NamedTuple):
    """What a caller sends, once it has whatever consent it needs."""

    params: Json
    caller: Caller
    # May raise `Refusal`, at the moment when nothing more can change before sending.
    last_check: Callable[[], None] = lambda: None


class ServerDown(Refusal):
    """The server is not connected, or was lost during the call. Holds the end of its stderr."""

    def __init__(self, diagnostic: Diagnostic, member: SupervisedServer) -> None:
        super().__init__(diagnostic)
        self.stderr = tuple(member.stderr)[-STDERR_LINES_IN_A_FAILURE:]


class UnknownTool(Refusal):
    """The server lists no tool of that name."""


async def call_tool(
    supervisor: Supervisor,
    member: SupervisedServer,
    tool: str,
    prepare: Callable[[Json], Awaitable[PreparedCall]],
    seconds: float = math.inf,
    client: str | None = None,
) -> Json:
    """Check the call, let the caller prepare it, check it again, send it once, and log it.

    `prepare` gets the tool's definition, and only for a call that can be made, so that nobody is
    asked about one that cannot. `seconds` can only shorten the server's timeout. Raises `Refusal`,
    or `RpcError` for the server's own error.
    """
    outcome: CallOutcome = "error"
    code, sent = None, None
    member.begin_use()
    try:
        if supervisor.lock:
            await _await_live_definition(supervisor, member)
        params, caller, last_check = await prepare(_callable(member, tool))
        with await supervisor.borrow(member.server.name) as connection:
            if supervisor.lock:
                await _await_live_definition(supervisor, member)
            _callable(member, tool)  # The files or the server may have changed meanwhile.
            last_check()
            sent = time.perf_counter()  # On Windows, `monotonic` moves in steps of 16 ms.
            result = await connection.request(
                "tools/call",
                {**params, "name": tool},
                seconds=min(seconds, member.call_seconds),
                caller=caller,
            )
        outcome = "error" if result.get("isError") else "ok"
        return result
    except ConnectionFailed as error:
        code = error.diagnostic.code
        raise ServerDown(error.diagnostic, member) from None
    except CallFailed as error:
        code = error.diagnostic.code
        if code == SERVER_BUSY.name:  # It was not sent.
            outcome, sent = "refused", None
        raise Refusal(error.diagnostic) from None
    except Refusal as refusal:
        outcome = "error" if isinstance(refusal, ServerDown) else "refused"
        code = refusal.diagnostics[0].code
        raise
    except asyncio.CancelledError:
        outcome = "cancelled"
        raise
    finally:
        member.end_use()
        ms = sent and round(1000 * (time.perf_counter() - sent), 1)
        name = Secrets(member).in_name(tool)
        supervisor.log(Activity("call", member.server.name, name, client, outcome, ms, code))


def log_refusal(
    supervisor: Supervisor,
    member: SupervisedServer | None,
    tool: str,
    client: str | None,
    code: str,
) -> None:
    """Log a call that was refused before `call_tool`. Its name may belong to no one server."""
    for each in [member] if member else supervisor.members:
        tool = Secrets(each).in_name(tool)
    server = member.server.name if member else None
    supervisor.log(Activity("call", server, tool, client, "refused", detail=code))


def check_filter(server: Server, tool: str) -> None:
    """Raise `Refusal` if the project's filter excludes the tool."""
    if not server.entry.tools.admits(tool):
        if server.held_back:
            raise Refusal(server.held_back._replace(severity="error"))
        message = f"{tool_label(server, tool)} is excluded by the project's filter"
        remedy = "No grant overrides that. Do without it; `mcpglue tools` shows what may be called."
        raise Refusal(TOOL_EXCLUDED(message, remedy, server.source.origin, server=server.name))


def tool_label(server: Server, tool: str) -> str:
    """How a message names a tool."""
    return printable(f"the tool '{tool[:200]}' of the server '{server.name}'")


async def _await_live_definition(supervisor: Supervisor, member: SupervisedServer) -> None:
    if member.offering.withheld:  # A lock of a moment ago counts.
        await supervisor.reload(if_changed=True)
        await supervisor.started(member)
    if not await supervisor.caught_up(member):
        name = member.server.name
        message = f"'{name}' does not list its tools, so they cannot be compared with the lock"
        raise Refusal(TOOLS_NOT_LISTED(message, "It was not called. See its own log.", server=name))


def _callable(member: SupervisedServer, tool: str) -> Json:
    server = member.server
    check_filter(server, tool)
    if member.connection is None:
        raise ServerDown(member.unavailable(), member)
    # A server may well accept a name that the filters do not know, such as `DELETE`.
    if tool not in member.tools_by_name:
        message = f"'{server.name}' has no tool named '{tool[:200]}'"
        names = filter(server.entry.tools.admits, member.tools_by_name)
        admitted = [name for name in names if ("tool", name) not in member.offering.withheld]
        raise UnknownTool(TOOL_NOT_FOUND(message, choices(tool, admitted), server=server.name))
    if member.offering.withheld and (why := member.offering.refusal("tool", tool)):
        raise Refusal(why)
    return member.tools_by_name[tool]
