"""The servers' resources: listing, reading and subscriptions."""

from contextlib import suppress
from typing import NamedTuple

from mcpglue_cli.gateway.frontend.request import Request
from mcpglue_cli.gateway.joint_lists import JointLists
from mcpglue_cli.gateway.servers import Servers
from mcpglue_cli.gateway.uris import Uris
from mcpglue_cli.protocol import jsonrpc
from mcpglue_cli.protocol.jsonrpc import Json, RpcError
from mcpglue_cli.supervisor.supervised_server import SupervisedServer
from mcpglue_cli.upstream.contract import REQUEST_ERRORS, Listener


class Address(NamedTuple):
    """A resource, and the server that has it."""

    member: SupervisedServer
    # As the server knows it.
    uri: str


class Resources:
    """Lists all servers' resources, and routes requests for one to its server."""

    def __init__(self, servers: Servers, uris: Uris, lists: JointLists) -> None:
        self._servers, self._uris, self._lists = servers, uris, lists
        # For each resource, who listens, and by which URI they know it.
        self._subscribers: dict[Address, dict[Listener, str]] = {}

    async def listed(self) -> list[Json]:
        """Every server's resources, under their public URIs."""
        return [
            {**item, "uri": self._uris.public(member.server.id, item["uri"])}
            for member, item in await self._lists.items("resources/list")
        ]

    async def templates(self) -> list[Json]:
        """Every server's resource templates, under their public URIs."""
        rename = self._uris.public_template
        return [
            {**item, "uriTemplate": rename(member.server.id, item["uriTemplate"])}
            for member, item in await self._lists.items("resources/templates/list")
        ]

    async def locate(self, uri: str) -> Address:
        """The server behind a public URI. Raises `RpcError` if that cannot be told."""
        if not self._servers.prefixed and (member := self._servers.owner_of(uri)):
            return Address(member, uri)
        if self._uris.resolve(uri) is None:
            await self.listed()
            await self.templates()
        if found := self._uris.resolve(uri):
            candidates = [self._servers.with_id(found[0])]
        else:  # A server need not list all that it can read.
            candidates = [member for member in self._servers.selected() if _has_resources(member)]
        if len(candidates) != 1 or candidates[0] is None:
            hint = "For one that is not listed, read mcpglue://<server id>/<its URI>"
            raise RpcError(jsonrpc.RESOURCE_NOT_FOUND, f"Resource not found. {hint}", {"uri": uri})
        return Address(candidates[0], found[1] if found else uri)

    async def read(self, request: Request) -> Json:
        """Answer `resources/read`."""
        asked = request.text("uri")
        member, uri = await self.locate(asked)
        if uri.startswith("ui://"):
            request.client.opened_views.add(member.server.id)
        params = {**request.params, "uri": uri}
        try:
            result = await self._servers.forward(member, request, "resources/read", params)
        except RpcError as error:
            is_missing = error.code in (jsonrpc.RESOURCE_NOT_FOUND, jsonrpc.INVALID_PARAMS)
            if is_missing and isinstance(error.data, dict | None):
                error.data = {**(error.data or {}), "uri": asked}
            raise
        contents = result.get("contents")
        for part in contents if isinstance(contents, list) else ():
            if isinstance(part, dict) and isinstance(own := part.get("uri"), str):
                part["uri"] = asked if own == uri else self._uris.public(member.server.id, own)
        return result

    async def subscribe(self, request: Request, uri: str, listener: Listener) -> None:
        """Have a listener hear of a resource's updates. Its server does not go idle meanwhile."""
        address = await self.locate(uri)
        if address not in self._subscribers:
            address.member.begin_use()
        listeners = self._subscribers.setdefault(address, {})
        listeners[listener] = uri  # First, since an update may come with the answer.
        try:
            params = {"uri": address.uri}
            await self._servers.forward(address.member, request, "resources/subscribe", params)
        except REQUEST_ERRORS:
            listeners.pop(listener, None)
            if not listeners and self._subscribers.get(address) is listeners:
                self._forget(address)
            raise

    def unsubscribe(self, listener: Listener, uri: str | None = None) -> None:
        """From one URI, or from all. The server is told when the last listener has left."""
        for address, listeners in list(self._subscribers.items()):
            if listener in listeners and uri in (None, listeners[listener]):
                del listeners[listener]
                if not listeners:
                    self._forget(address)
                    self._servers.in_background(_tell(address, "resources/unsubscribe"))

    def _forget(self, address: Address) -> None:
        del self._subscribers[address]
        address.member.end_use()

    def renew(self, member: SupervisedServer) -> None:
        """A new connection knows nothing of the old one's subscriptions."""
        for address in self._subscribers:
            if address.member is member:
                self._servers.in_background(_tell(address, "resources/subscribe"))

    def updated(self, member: SupervisedServer, params: Json) -> None:
        """An update may be for a part of what was subscribed to."""
        uri = str(params.get("uri"))
        audience = {
            listener: known_as + uri.removeprefix(address.uri)
            for address, listeners in self._subscribers.items()
            if address.member is member and _covers(address.uri, uri)
            for listener, known_as in listeners.items()
        }
        for listener, public in audience.items():
            listener(jsonrpc.RESOURCE_UPDATED, {**params, "uri": public})


def _covers(whole: str, part: str) -> bool:
    return part == whole or part.startswith((whole.removesuffix("/") + "/", whole + "#"))


def _has_resources(member: SupervisedServer) -> bool:
    return not member.status.down and "resources" in member.offering.inventory.capabilities


async def _tell(address: Address, method: str) -> None:
    if connection := address.member.connection:
        with suppress(*REQUEST_ERRORS):
            seconds = address.member.startup_seconds
            await connection.request(method, {"uri": address.uri}, seconds=seconds)
