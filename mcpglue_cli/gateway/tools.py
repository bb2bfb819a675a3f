"""The servers' tools: what is listed, and the way of a call from its name to its server."""

import math
from collections.abc import Callable
from typing import NamedTuple

from mcpglue_cli.declarations.entry import ToolFilter
from mcpglue_cli.diagnostics.codes.gateway import (
    REQUIRED_SERVER_DOWN,
    TOOL_FOR_VIEWS,
    TOOL_NEEDS_TASKS,
)
from mcpglue_cli.diagnostics.codes.shell import TOOL_NOT_FOUND
from mcpglue_cli.diagnostics.model import Code, Refusal
from mcpglue_cli.diagnostics.suggestions import nearest
from mcpglue_cli.gateway import gate, views
from mcpglue_cli.gateway.frontend import eras
from mcpglue_cli.gateway.frontend.request import Request
from mcpglue_cli.gateway.servers import Servers, explain
from mcpglue_cli.gateway.uris import Uris
from mcpglue_cli.protocol import jsonrpc
from mcpglue_cli.protocol.jsonrpc import Json, RpcError, table
from mcpglue_cli.supervisor.secrets import Secrets
from mcpglue_cli.supervisor.supervised_server import SupervisedServer
from mcpglue_cli.supervisor.tool_calls import PreparedCall, UnknownTool, call_tool, log_refusal
from mcpglue_cli.upstream.contract import CallFailed

_REASONS = {
    TOOL_FOR_VIEWS: "only its server's views may call it",
    TOOL_NEEDS_TASKS: "it runs only as a task, and the gateway does not offer tasks",
}


class ToolIndex(NamedTuple):
    """One server's tools, worked out once for each list, filter and verdict of the lock."""

    source: list[Json]
    filter: ToolFilter
    withheld: object
    # From public name to own name, excluded and withheld tools too.
    names: dict[str, str]
    # As clients see them, by own name.
    shown: dict[str, Json]
    has_views: bool
    # Own names. The first are shown only to a client with views, the second to none.
    for_views: frozenset[str]
    need_tasks: frozenset[str]


class Tools:
    """Lists all servers' tools, and routes a call to its server through the gate."""

    def __init__(self, servers: Servers, uris: Uris, note: Callable[[str, str], None]) -> None:
        self._servers, self._uris, self._note = servers, uris, note
        self._indexes: dict[str, ToolIndex] = {}
        self._required: list[SupervisedServer] = []
        self._settled_list: list[Json] | None = None
        self.refresh()

    def refresh(self) -> bool:
        """After any change in the servers. True if a client's list is out of date."""
        self._required = [m for m in self._servers.selected() if m.server.entry.required]
        before = self._settled_list
        if self._servers.has_settled:  # Until then, no client has a list.
            self._settled_list = self.listed()
        return before is not None and self._settled_list != before

    def listed(self, *, with_views: bool = True) -> list[Json]:
        """Every tool that is not excluded and can be called, under its public name."""
        return [
            tool
            for index in map(self._index, self._servers.selected())
            for name, tool in index.shown.items()
            if with_views or name not in index.for_views
        ]

    def mark_stale(self) -> None:
        """List again the servers that announce no changes. What differs is announced."""
        for member in self._servers.selected():
            if member.connection:
                member.connection.mark_tools_stale()

    def by_server(self) -> dict[str, list[Json]]:
        """By server name, the tools that a model may call, as their servers list them."""
        indexes = {member: self._index(member) for member in self._servers.selected()}
        return {
            member.server.name: [
                tool
                for tool in member.tools
                if tool["name"] in index.shown and tool["name"] not in index.for_views
            ]
            for member, index in indexes.items()
        }

    def input_schema(self, public: str) -> Json:
        """The schema of a tool by its public name. Empty for an unknown one."""
        if (member := self._servers.owner_of(public)) is None:
            return {}
        index = self._index(member)
        return table(index.shown.get(index.names.get(public, ""), {}), "inputSchema")

    async def call(self, request: Request, public: str, inner: Json | None = None) -> Json:
        """Answer a client's `tools/call`. What the gateway refuses is an error result.

        `inner` are the arguments when the call came wrapped in another, which no view can send.
        """
        params = request.params if inner is None else {**request.params, "arguments": inner}
        member = self._servers.owner_of(public)
        plain = public.partition("__")[2] if member and self._servers.prefixed else public
        member = member or self._owner_for_view(request, public)
        try:
            with self._servers.serving(member, request, request.params):
                await self._servers.supervisor.started(member)
                index = self._index(member)
                name = index.names.get(public, plain)
                tool = index.shown.get(name, {})
                if inner is not None and name in index.for_views:
                    raise self._refused(request, member, name, TOOL_FOR_VIEWS)
                if name in index.for_views:
                    self._check_view(request, member, name)
                elif index.has_views and views.mentions_views(tool):
                    request.client.opened_views.add(member.server.id)
                result = await self._call(request, member, name, params)
        except CallFailed as busy:
            name = self._index(member).names.get(public, plain)
            self._log_refusal(request, member, name, busy.diagnostic.code)
            return error_result(explain(busy.diagnostic))
        except Refusal as refusal:
            return error_result(explain(refusal.diagnostics[0]))
        return result if request.modern else eras.legacy_tool_result(tool, result)

    async def call_on(
        self,
        request: Request,
        server: str,
        tool: str,
        arguments: Json,
        *,
        seconds: float,
        asker: str,
    ) -> Json:
        """Call a tool by its own or its public name on behalf of a request, as a client would.

        Raises `RpcError` for an unknown tool or the server's own error, and `Refusal` for what
        the gateway refuses or fails. `seconds` can only shorten the server's timeout. A question
        to the user names the `asker`.
        """
        member = self._servers.supervisor.member(server)
        await self._servers.supervisor.started(member)
        if tool not in member.tools_by_name:
            tool = self._index(member).names.get(tool, tool)
        if tool in self._index(member).for_views:
            raise self._refused(request, member, tool, TOOL_FOR_VIEWS)
        return await self._call(request, member, tool, {"arguments": arguments}, seconds, asker)

    async def _call(
        self,
        request: Request,
        member: SupervisedServer,
        tool: str,
        params: Json,
        seconds: float = math.inf,
        asker: str | None = None,
    ) -> Json:
        supervisor = self._servers.supervisor
        if tool in self._index(member).need_tasks:
            raise self._refused(request, member, tool, TOOL_NEEDS_TASKS)

        async def prepare(_: Json) -> PreparedCall:
            self._check_required(member)
            approved = await gate.admit(supervisor, member, request, tool, params, asker)
            caller = await self._servers.caller(member, request)

            def last_check() -> None:
                self._check_required(member)
                gate.confirm(supervisor, member, tool, approved)

            return PreparedCall(params, caller, last_check)

        try:
            result = await call_tool(
                supervisor, member, tool, prepare, seconds, request.client_name
            )
        except UnknownTool:
            raise self._unknown(self._servers.public_name(member, tool)) from None
        self._uris.rename_in_content(member.server.id, result.get("content"))
        return self._uris.in_view_meta(member.server.id, result)

    def _check_required(self, member: SupervisedServer) -> None:
        for required in self._required:
            if required is not member and required.status.down:
                why = required.unavailable()
                message = f"no tool is called while a required server is down: {why.message}"
                raise Refusal(REQUIRED_SERVER_DOWN(message, why.help))

    def _check_view(self, request: Request, member: SupervisedServer, tool: str) -> None:
        is_own = views.may_be_own_view(request.client, member.server.id)
        if not is_own or not views.shows_views(request):
            raise self._refused(request, member, tool, TOOL_FOR_VIEWS)

    def _refused(
        self, request: Request, member: SupervisedServer, tool: str, code: Code
    ) -> RpcError:
        self._log_refusal(request, member, tool, code.name)
        public = self._servers.public_name(member, tool)
        return RpcError(jsonrpc.INVALID_PARAMS, f"{public} cannot be called: {_REASONS[code]}")

    def _log_refusal(
        self, request: Request, member: SupervisedServer | None, tool: str, code: str
    ) -> None:
        log_refusal(self._servers.supervisor, member, tool, request.client_name, code)

    def _owner_for_view(self, request: Request, name: str) -> SupervisedServer:
        """A view calls its server's tools by their own names, and nothing says whose view it is."""
        indexes = {member: self._index(member) for member in self._servers.selected()}
        owners = [m for m, index in indexes.items() if index.has_views and name in index.shown]
        # So that the refusal of a withheld one can say why.
        owners = owners or [
            m
            for m, index in indexes.items()
            if index.has_views and ("tool", name) in m.offering.withheld
        ]
        if len(owners) != 1:
            self._log_refusal(request, None, name, TOOL_NOT_FOUND.name)
        if len(owners) > 1:
            choices = ", ".join(self._servers.public_name(member, name) for member in owners)
            raise RpcError(jsonrpc.INVALID_PARAMS, f"Ambiguous tool: {name} may be {choices}")
        if not owners:
            raise self._unknown(name)
        return owners[0]

    def _unknown(self, public: str) -> RpcError:
        self.mark_stale()
        near = nearest(public, (tool["name"] for tool in self.listed(with_views=False)))
        hint = f" Did you mean {near}?" if near else ""
        return RpcError(jsonrpc.INVALID_PARAMS, f"Unknown tool: {public[:200]}.{hint}")

    def _index(self, member: SupervisedServer) -> ToolIndex:
        id, tool_filter = member.server.id, member.server.entry.tools
        index = self._indexes.get(id)
        withheld = member.offering.withheld
        if (
            index is None
            or index.source is not member.tools
            or index.filter != tool_filter
            or index.withheld is not withheld
        ):
            names, shown, need_tasks = {}, {}, set()
            for tool in member.tools:
                public = self._servers.public_name(member, tool["name"])
                if public in names:  # Only by imitating another's shortened name.
                    continue
                names[public] = tool["name"]
                if not tool_filter.admits(tool["name"]) or ("tool", tool["name"]) in withheld:
                    continue
                if table(tool, "execution").get("taskSupport") == "required":
                    need_tasks.add(tool["name"])
                else:
                    renamed = {**self._uris.in_view_meta(id, tool), "name": public}
                    renamed.pop("execution", None)  # Tasks are not offered.
                    shown[tool["name"]] = renamed
            for name in sorted(need_tasks.difference(index.need_tasks if index else ())):
                said = Secrets(member).in_data({"name": name[:200]})["name"]
                why = _REASONS[TOOL_NEEDS_TASKS]
                self._note(member.server.name, f"mcpglue: left out {said!r}: {why}")
            index = self._indexes[id] = ToolIndex(
                member.tools,
                tool_filter,
                withheld,
                names,
                shown,
                any(map(views.mentions_views, member.tools)),
                frozenset(name for name, tool in shown.items() if views.is_for_views_only(tool)),
                frozenset(need_tasks),
            )
        return index


def error_result(text: str) -> Json:
    """A tool result that reports a failure."""
    return {"content": [{"type": "text", "text": text}], "isError": True}
