"""The servers' tools: what is listed, and the way of a call from its name to its server."""

import math
from typing import NamedTuple

from mcpglue_cli.declarations.entry import ToolFilter
from mcpglue_cli.diagnostics.codes.gateway import REQUIRED_SERVER_DOWN
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.diagnostics.suggestions import nearest
from mcpglue_cli.gateway import gate
from mcpglue_cli.gateway.frontend import eras
from mcpglue_cli.gateway.frontend.request import Request
from mcpglue_cli.gateway.servers import Servers, explain
from mcpglue_cli.gateway.uris import Uris
from mcpglue_cli.protocol import jsonrpc
from mcpglue_cli.protocol.jsonrpc import Json, RpcError, table
from mcpglue_cli.supervisor.supervised_server import SupervisedServer
from mcpglue_cli.supervisor.tool_calls import PreparedCall, UnknownTool, call_tool

_VIEW_KEYS = {"ui", "ui/resourceUri", "openai/outputTemplate"}


class ToolIndex(NamedTuple):
    """One server's tools, worked out once for each list and filter."""

    source: list[Json]
    filter: ToolFilter
    # From public name to own name, excluded tools too.
    names: dict[str, str]
    # As clients see them, by own name.
    shown: dict[str, Json]
    has_views: bool


class Tools:
    """Lists all servers' tools, and routes a call to its server through the gate."""

    def __init__(self, servers: Servers, uris: Uris) -> None:
        self._servers, self._uris = servers, uris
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

    def listed(self) -> list[Json]:
        """Every tool that is not excluded, under its public name."""
        indexes = map(self._index, self._servers.selected())
        return [tool for index in indexes for tool in index.shown.values()]

    def mark_stale(self) -> None:
        """List again the servers that announce no changes. What differs is announced."""
        for member in self._servers.selected():
            if member.connection:
                member.connection.mark_tools_stale()

    def by_server(self) -> dict[str, list[Json]]:
        """By server name, the tools that are not excluded, as their servers list them."""
        return {
            member.server.name: [t for t in member.tools if t["name"] in self._index(member).shown]
            for member in self._servers.selected()
        }

    def input_schema(self, public: str) -> Json:
        """The schema of a tool by its public name. Empty for an unknown one."""
        if (member := self._servers.owner_of(public)) is None:
            return {}
        index = self._index(member)
        return table(index.shown.get(index.names.get(public, ""), {}), "inputSchema")

    async def call(self, request: Request, public: str) -> Json:
        """Answer a client's `tools/call`. What the gateway refuses is an error result."""
        if member := self._servers.owner_of(public):
            await self._servers.supervisor.started(member)
            plain = public.partition("__")[2] if self._servers.prefixed else public
            name = self._index(member).names.get(public, plain)
        else:
            member, name = self._owner_for_view(public), public
        tool = self._index(member).shown.get(name, {})
        result = await self._call(request, member, name, request.params)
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

        What the gateway refuses or fails is an error result. Raises `RpcError` for an unknown
        tool or the server's own error, and `Refusal` for an unknown server. `seconds` can only
        shorten the server's timeout. A question to the user names the `asker`.
        """
        member = self._servers.supervisor.member(server)
        await self._servers.supervisor.started(member)
        if tool not in member.tools_by_name:
            tool = self._index(member).names.get(tool, tool)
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

        async def prepare(_: Json) -> PreparedCall:
            self._check_required(member)
            approved = await gate.admit(supervisor, member, request, tool, params, asker)
            caller = await self._servers.caller(member, request)

            def last_check() -> None:
                self._check_required(member)
                gate.confirm(supervisor, member, tool, approved)

            return PreparedCall(params, caller, last_check)

        try:
            result = await call_tool(supervisor, member, tool, prepare, seconds)
        except UnknownTool:
            raise self._unknown(self._servers.public_name(member, tool)) from None
        except Refusal as refusal:
            return error_result(explain(refusal.diagnostics[0]))
        self._uris.rename_in_content(member.server.id, result.get("content"))
        return self._uris.in_view_meta(member.server.id, result)

    def _check_required(self, member: SupervisedServer) -> None:
        for required in self._required:
            if required is not member and required.status.down:
                why = required.unavailable()
                message = f"no tool is called while a required server is down: {why.message}"
                raise Refusal(REQUIRED_SERVER_DOWN(message, why.help))

    def _owner_for_view(self, name: str) -> SupervisedServer:
        """A view calls its server's tools by their own names, and nothing says whose view it is."""
        indexes = {member: self._index(member) for member in self._servers.selected()}
        owners = [m for m, index in indexes.items() if index.has_views and name in index.shown]
        if len(owners) > 1:
            choices = ", ".join(self._servers.public_name(member, name) for member in owners)
            raise RpcError(jsonrpc.INVALID_PARAMS, f"Ambiguous tool: {name} may be {choices}")
        if not owners:
            raise self._unknown(name)
        return owners[0]

    def _unknown(self, public: str) -> RpcError:
        self.mark_stale()
        near = nearest(public, (tool["name"] for tool in self.listed()))
        hint = f" Did you mean {near}?" if near else ""
        return RpcError(jsonrpc.INVALID_PARAMS, f"Unknown tool: {public[:200]}.{hint}")

    def _index(self, member: SupervisedServer) -> ToolIndex:
        id, tool_filter = member.server.id, member.server.entry.tools
        index = self._indexes.get(id)
        if index is None or index.source is not member.tools or index.filter != tool_filter:
            names, shown = {}, {}
            for tool in member.tools:
                public = self._servers.public_name(member, tool["name"])
                if public in names:  # Only by imitating another's shortened name.
                    continue
                names[public] = tool["name"]
                if tool_filter.admits(tool["name"]):
                    renamed = {**self._uris.in_view_meta(id, tool), "name": public}
                    renamed.pop("execution", None)  # Tasks are not offered.
                    shown[tool["name"]] = renamed
            has_views = any(table(tool, "_meta").keys() & _VIEW_KEYS for tool in member.tools)
            index = self._indexes[id] = ToolIndex(
                member.tools, tool_filter, names, shown, has_views
            )
        return index


def error_result(text: str) -> Json:
    """A tool result that reports a failure."""
    return {"content": [{"type": "text", "text": text}], "isError": True}
