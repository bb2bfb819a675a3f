"""Answer `glue_search`, `glue_describe` and `glue_call`.

They see only what `Tools.listed` admits, and call only through `Tools.call`. So whatever judges a
listed tool judges the same tool here.
"""

import asyncio
import json
from collections.abc import Iterable, Iterator, Sequence

from mcpglue_cli.diagnostics.codes.gateway import SEARCH_ARGUMENTS
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.diagnostics.suggestions import choices, nearest
from mcpglue_cli.gateway.extension import Extension
from mcpglue_cli.gateway.frontend.client import Client
from mcpglue_cli.gateway.frontend.eras import legacy_tool
from mcpglue_cli.gateway.frontend.request import Request
from mcpglue_cli.gateway.router import Gateway
from mcpglue_cli.gateway.search.definitions import (
    CALL,
    DESCRIBE,
    MOST_RESULTS,
    SEARCH,
    USUAL_RESULTS,
    definitions,
)
from mcpglue_cli.gateway.search.ranking import SearchIndex
from mcpglue_cli.gateway.servers import explain
from mcpglue_cli.gateway.tools import error_result
from mcpglue_cli.protocol.arguments import conform, without_nulls
from mcpglue_cli.protocol.jsonrpc import Json, RpcError
from mcpglue_cli.protocol.numbers import write_exactly
from mcpglue_cli.supervisor.supervised_server import SupervisedServer

LONGEST_SUMMARY = 160

_FOR_A_CALL = ("name", "title", "description", "inputSchema", "annotations")
_SCHEMAS = {tool["name"]: tool["inputSchema"] for tool in definitions((), with_plugins=False)}


class SearchHost:
    """The gateway's `Extension` for `--search`. It wraps that of the plugins, if there is one."""

    def __init__(self, gateway: Gateway, plugins: Extension | None) -> None:
        self._servers, self._tools, self._plugins = gateway.servers, gateway.tools, plugins
        self._indexed: list[tuple[str, Json]] = []
        self._index = SearchIndex(())
        self._indexing = asyncio.Lock()

    def tools(self, client: Client) -> list[Json]:
        ids = [member.server.id for member in self._servers.selected()]
        others = self._plugins.tools(client) if self._plugins else []
        own = definitions(ids, with_plugins=bool(self._plugins))
        return [*own, *(tool for tool in others if tool["name"] != CALL)]

    async def call(self, request: Request, name: str, arguments: Json) -> Json | None:
        if name != CALL and (result := await self._ask_plugins(request, name, arguments)):
            return result
        answer = {SEARCH: self._search, DESCRIBE: self._describe, CALL: self._call}.get(name)
        if answer is None:
            return None
        try:
            given = conform(without_nulls(arguments), _SCHEMAS[name], name, SEARCH_ARGUMENTS)
            return await answer(request, given)
        except Refusal as refusal:
            return error_result(explain(refusal.diagnostics[0]))

    def resources(self, client: Client) -> list[Json]:
        return self._plugins.resources(client) if self._plugins else []

    async def read(self, request: Request, uri: str) -> Json | None:
        return await self._plugins.read(request, uri) if self._plugins else None

    def client_gone(self, client: Client) -> None:
        if self._plugins:
            self._plugins.client_gone(client)

    async def _ask_plugins(self, request: Request, name: str, arguments: Json) -> Json | None:
        return await self._plugins.call(request, name, arguments) if self._plugins else None

    async def _search(self, request: Request, arguments: Json) -> Json:
        limit = min(max(arguments.get("limit", USUAL_RESULTS), 1), MOST_RESULTS)
        async with self._indexing:
            tools = [(member.server.name, tool) for member, tool in await self._catalogue()]
            if tools != self._indexed:
                # In a thread, so that calls in flight are not held up.
                self._index, self._indexed = await asyncio.to_thread(SearchIndex, tools), tools
            found = [tools[each][1] for each in self._index.best(arguments["query"], limit)]
        missed = [] if found else [f"Nothing matches. Try other words, or {DESCRIBE}."]
        notes = [*missed, *_absences(self._servers.selected())]
        return _result((_only(tool, *_FOR_A_CALL) for tool in found), notes)

    async def _describe(self, request: Request, arguments: Json) -> Json:
        catalogue = await self._catalogue()
        if not (arguments.get("server") or arguments.get("tools")):
            names = (_only(tool, "name") for _, tool in catalogue)
            return _result(names, list(_absences(self._servers.selected())))
        found: dict[str, Json] = {}
        notes: list[str] = []
        if arguments.get("server"):
            member = self._member(arguments["server"])
            found = {tool["name"]: _summary(tool) for owner, tool in catalogue if owner is member}
            notes += _absences([member])
        by_name = {tool["name"]: tool for _, tool in catalogue}
        for name in dict.fromkeys(arguments.get("tools", ())):
            if tool := by_name.get(name):
                shown = tool if request.modern else legacy_tool(tool)
                found[name] = _only(shown, *_FOR_A_CALL, "outputSchema")
            else:
                near = nearest(name, by_name) if len(notes) < USUAL_RESULTS else None
                notes.append(f"There is no tool {name[:200]}.{f' Try {near}.' if near else ''}")
        result = _result(found.values(), notes)
        return {**result, "isError": True} if notes and not found else result

    async def _call(self, request: Request, arguments: Json) -> Json:
        name, inner = arguments["tool"], arguments.get("arguments", {})
        # A plugin's tools have this in their names, and the tools that define plugins do not.
        if "__" in name and (result := await self._ask_plugins(request, name, inner)):
            return result
        try:
            return await self._tools.call(request, name, inner)
        except RpcError as error:
            if any(tool["name"] == name for tool in self._tools.listed(with_views=False)):
                raise  # The server's own error.
            # The client knows the outer tool, so it would not pass a protocol error to its model.
            return error_result(f"{error.message} Find tools with {SEARCH}.")

    async def _catalogue(self) -> list[tuple[SupervisedServer, Json]]:
        await self._servers.first_settled()
        self._tools.mark_stale()
        listed = self._tools.listed(with_views=False)
        return [(owner, tool) for tool in listed if (owner := self._servers.owner_of(tool["name"]))]

    def _member(self, word: str) -> SupervisedServer:
        members = self._servers.selected()
        for member in members:
            if word in (member.server.id, member.server.name):
                return member
        remedy = choices(word, (member.server.id for member in members))
        raise Refusal(SEARCH_ARGUMENTS(f"there is no server '{word[:80]}'", remedy))


def _absences(members: Iterable[SupervisedServer]) -> Iterator[str]:
    """Why a server's tools are missing, so that the model does not conclude that there are none."""
    for member in (member for member in members if not member.tools):
        if member.status.starting:
            yield f"{member.server.id} is still starting, so its tools are not known yet."
        elif member.status.down:
            yield explain(member.unavailable())


def _only(tool: Json, *keys: str) -> Json:
    return {key: tool[key] for key in keys if key in tool}


def _summary(tool: Json) -> Json:
    text = " ".join(tool.get("description", "").strip().partition("\n\n")[0].split())
    short = text if len(text) <= LONGEST_SUMMARY else text[: LONGEST_SUMMARY - 1] + "…"
    return {"name": tool["name"], "description": short}


def _result(tools: Iterable[Json], notes: Sequence[str]) -> Json:
    """In both forms, since a client may show its model only one."""
    data = {"tools": list(tools), **({"notes": list(notes)} if notes else {})}
    text = write_exactly(data, json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode)
    return {"content": [{"type": "text", "text": text}], "structuredContent": data}
