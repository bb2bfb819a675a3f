"""One MCP server over many: answer each method, and pass on what the servers announce."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from mcpglue_cli.gateway.era_choice import EraChoice
from mcpglue_cli.gateway.extension import Extension
from mcpglue_cli.gateway.frontend.client import LOG_LEVELS, Client
from mcpglue_cli.gateway.frontend.eras import legacy_tool
from mcpglue_cli.gateway.frontend.request import Request
from mcpglue_cli.gateway.joint_lists import JointLists
from mcpglue_cli.gateway.prompts import Prompts
from mcpglue_cli.gateway.resources import Resources
from mcpglue_cli.gateway.servers import Servers, explain
from mcpglue_cli.gateway.tools import Tools
from mcpglue_cli.gateway.uris import Uris
from mcpglue_cli.gateway.views import shows_views
from mcpglue_cli.protocol import jsonrpc
from mcpglue_cli.protocol.jsonrpc import (
    PROMPTS_CHANGED,
    RESOURCES_CHANGED,
    TOOLS_CHANGED,
    VIEWS_EXTENSION,
    Json,
    RpcError,
    table,
)
from mcpglue_cli.protocol.listing import SHAPES
from mcpglue_cli.supervisor.driver import Supervisor
from mcpglue_cli.upstream.connection import Connection
from mcpglue_cli.upstream.contract import REQUEST_ERRORS, CallFailed, ConnectionFailed

# A handshake cannot be amended later, so it waits this long for the servers' instructions.
INSTRUCTIONS_SECONDS = 5.0
# All of them, since any server may be granted later.
CAPABILITIES: Json = {
    "tools": {"listChanged": True},
    "prompts": {"listChanged": True},
    "resources": {"listChanged": True, "subscribe": True},
    "completions": {},
    "logging": {},
    "extensions": {VIEWS_EXTENSION: {}},
}
_STREAM_FLAGS = {
    TOOLS_CHANGED: "toolsListChanged",
    PROMPTS_CHANGED: "promptsListChanged",
    RESOURCES_CHANGED: "resourcesListChanged",
}


class Gateway:
    """Routes each client's requests to the servers, and their announcements back."""

    def __init__(
        self, supervisor: Supervisor, note: Callable[[str, str], None], *, prefixed: bool
    ) -> None:
        self.supervisor = supervisor
        self.servers = Servers(supervisor, prefixed=prefixed)
        self.eras = EraChoice()
        self.clients: set[Client] = set()
        self.extension: Extension | None = None
        # Off when the extension offers a search in place of the servers' tools.
        self.lists_servers = True
        uris = Uris(renaming=prefixed)
        self.tools = Tools(self.servers, uris, note)
        lists = JointLists(self.servers, self._announce)
        self._resources = Resources(self.servers, uris, lists)
        self._prompts = Prompts(self.servers, uris, self._resources, lists)
        self._connections: dict[str, Connection] = {}
        self._sources = self._list_sources()
        self._instructions_due = asyncio.get_running_loop().time() + INSTRUCTIONS_SECONDS
        self._methods: dict[str, Callable[[Request], Awaitable[Json]]] = {
            "initialize": self._initialize,
            "server/discover": self._discover,
            "ping": self._ping,
            "tools/list": self._list_tools,
            "tools/call": self._call_tool,
            "prompts/list": self._list_prompts,
            "prompts/get": self._prompts.get,
            "completion/complete": self._prompts.complete,
            "resources/list": self._list_resources,
            "resources/templates/list": self._list_templates,
            "resources/read": self._read,
            "resources/subscribe": self._subscribe,
            "resources/unsubscribe": self._unsubscribe,
            jsonrpc.LISTEN: self._listen,
            "logging/setLevel": self._set_level,
        }
        supervisor.watch(self._servers_changed)

    async def answer(self, request: Request) -> Json:
        """The result of a request. Raises `RpcError`."""
        if request.method not in self._methods:
            raise jsonrpc.method_not_found(request.method)
        if request.method in SHAPES and request.params.get("cursor"):
            raise RpcError(jsonrpc.INVALID_PARAMS, "Invalid cursor: each list is one page")
        changed = request.method != "ping" and self.eras.meet(modern=request.modern)
        if changed or self.eras.is_put_off:
            self.eras.align(self.servers.selected())
        if changed and request.modern:  # The first client's first list waits for the servers.
            self.servers.settle_anew()
        try:
            return await self._methods[request.method](request)
        except (ConnectionFailed, CallFailed) as error:
            raise RpcError(jsonrpc.INTERNAL_ERROR, explain(error.diagnostic)) from None

    def leave(self, client: Client) -> None:
        """Forget a client, and cancel what it had open."""
        self.clients.discard(client)
        client.stop_asking()
        for cancel in list(client.open_requests.values()):
            cancel({"reason": "the client has gone"})
        self._resources.unsubscribe(client.notify)
        if self.extension:
            self.extension.client_gone(client)

    def hear(self, server: str, method: str, params: Json) -> None:
        """A server's notification that belongs to no call."""
        member = next((m for m in self.servers.selected() if m.server.name == server), None)
        if member is None or method == TOOLS_CHANGED:  # Announced once they are listed again.
            return
        if method == jsonrpc.RESOURCE_UPDATED:
            self._resources.updated(member, params)
        elif method in _STREAM_FLAGS:
            self._announce(method)
        elif method == jsonrpc.ELICITED:
            for client in self.clients:
                if client.was_sent_to_page(member.server.id, params.get("elicitationId")):
                    client.notify(method, params)
        elif not method.startswith("notifications/tasks/"):
            for client in self.clients:
                client.notify(method, self.servers.attributed(member, method, params))

    def _servers_changed(self) -> None:
        self.eras.align(self.servers.selected())
        had_settled = self.servers.has_settled
        self.servers.refresh()
        if self.tools.refresh():
            self._announce(TOOLS_CHANGED)
        before, self._connections = self._connections, {}
        kinds: set[str] = set()
        for member in self.servers.selected():
            old = before.pop(member.server.id, None)
            if connection := member.connection or old:
                self._connections[member.server.id] = connection
            if connection and connection is not old:
                kinds.update(connection.handshake.capabilities)
                self._resources.renew(member)
                self.servers.survey(member)
                self.servers.in_background(self.servers.log_levels.tell(connection))
        kinds.update(kind for gone in before.values() for kind in gone.handshake.capabilities)
        earlier, self._sources = self._sources, self._list_sources()
        kinds.update(kind for _, kind, _ in earlier ^ self._sources)
        for kind, method in (("prompts", PROMPTS_CHANGED), ("resources", RESOURCES_CHANGED)):
            if kind in kinds and had_settled:
                self._announce(method)

    def _list_sources(self) -> set[tuple[str, str, str | None]]:
        """What shapes the lists apart from a connection: each record in use, and the lock."""
        found: set[tuple[str, str, str | None]] = set()
        for member in self.servers.selected():
            id, offering = member.server.id, member.offering
            if offering.is_recalled:
                kinds = offering.inventory.capabilities
                found.update((id, kind, member.server.fingerprint) for kind in kinds)
            found.update(
                (id, "prompts", name) for kind, name in offering.withheld if kind == "prompt"
            )
        return found

    def _announce(self, method: str) -> None:
        for client in self.clients:
            client.announce(method)

    async def _introduction(self) -> Json:
        with suppress(TimeoutError):
            async with asyncio.timeout_at(self._instructions_due):
                await self.servers.first_settled()
        texts = {
            member.server.id: text
            for member in self.servers.selected()
            if (text := member.offering.instructions)
        }
        sections = [
            f"# {id} (its tools are named {id}__*)\n\n{text}" if self.servers.prefixed else text
            for id, text in texts.items()
        ]
        instructions = {"instructions": "\n\n".join(sections)} if sections else {}
        return {"capabilities": CAPABILITIES, **instructions}

    async def _initialize(self, request: Request) -> Json:
        introduction = await self._introduction()
        self.clients.add(request.client)  # Only now may it be sent anything.
        revision = request.client.revision
        return {"protocolVersion": revision, "serverInfo": jsonrpc.IDENTITY, **introduction}

    async def _discover(self, request: Request) -> Json:
        return {"supportedVersions": [jsonrpc.MODERN_REVISION], **await self._introduction()}

    async def _ping(self, request: Request) -> Json:
        return {}

    async def _list_tools(self, request: Request) -> Json:
        await self.servers.first_settled()
        self.tools.mark_stale()
        extension = self.extension.tools(request.client) if self.extension else []
        served = self.tools.listed(with_views=shows_views(request)) if self.lists_servers else []
        listed = [*served, *extension]
        # Without a prefix, a local tool can have the name of a server's, and is the one called.
        tools = {tool["name"]: tool for tool in listed}.values()
        return {"tools": list(tools if request.modern else map(legacy_tool, tools))}

    async def _call_tool(self, request: Request) -> Json:
        name = request.text("name")
        if not isinstance(request.params.get("arguments"), dict | None):
            raise RpcError(jsonrpc.INVALID_PARAMS, "params.arguments must be an object")
        arguments = table(request.params, "arguments")
        result = await self.extension.call(request, name, arguments) if self.extension else None
        if result is None:
            result = await self.tools.call(request, name)
        return request.client.with_notices(result)

    async def _list_prompts(self, request: Request) -> Json:
        return {"prompts": await self._prompts.listed()}

    async def _list_resources(self, request: Request) -> Json:
        listed = await self._resources.listed()
        return {
            "resources": listed
            + (self.extension.resources(request.client) if self.extension else [])
        }

    async def _list_templates(self, request: Request) -> Json:
        return {"resourceTemplates": await self._resources.templates()}

    async def _read(self, request: Request) -> Json:
        result = await self.extension.read(request, request.text("uri")) if self.extension else None
        return await self._resources.read(request) if result is None else result

    async def _subscribe(self, request: Request) -> Json:
        await self._resources.subscribe(request, request.text("uri"), request.client.notify)
        return {}

    async def _unsubscribe(self, request: Request) -> Json:
        self._resources.unsubscribe(request.client.notify, request.text("uri"))
        return {}

    async def _set_level(self, request: Request) -> Json:
        if request.text("level") not in LOG_LEVELS:
            raise RpcError(jsonrpc.INVALID_PARAMS, f"The levels are {', '.join(LOG_LEVELS)}")
        request.client.log_level = request.text("level")
        levels = self.servers.log_levels
        levels.want(client.log_level for client in {*self.clients, request.client})
        connections = (member.connection for member in self.servers.selected())
        await asyncio.gather(*map(levels.tell, filter(None, connections)))
        return {}

    async def _listen(self, request: Request) -> Json:
        """Lasts until the client cancels it."""
        wanted = table(request.params, "notifications")
        honoured: Json = {flag: True for flag in _STREAM_FLAGS.values() if wanted.get(flag)}
        acknowledged = False

        def send(method: str, params: Json) -> None:
            if acknowledged and (method not in _STREAM_FLAGS or _STREAM_FLAGS[method] in honoured):
                stamp = {jsonrpc.SUBSCRIPTION_KEY: request.id}
                request.notify(method, jsonrpc.with_meta(params, stamp))

        self.clients.add(request.client)
        request.client.streams.append(send)
        try:
            uris = wanted.get("resourceSubscriptions")
            for uri in uris if isinstance(uris, list) else ():
                with suppress(*REQUEST_ERRORS):
                    await self._resources.subscribe(request, str(uri), send)
                    honoured.setdefault("resourceSubscriptions", []).append(uri)
            acknowledged = True
            send(jsonrpc.ACKNOWLEDGED, {"notifications": honoured})
            never: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
            return await never
        finally:
            request.client.streams.remove(send)
            self._resources.unsubscribe(send)
