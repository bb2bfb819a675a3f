"""The seam for tools and `ui://` resources that live in the gateway and belong to one client.

An implementation is given the `Gateway`. From there and from a `Request` it can:

- announce a change: `client.announce(TOOLS_CHANGED)`
- ask the user, in either era: `request.can_ask()`, `await request.ask("elicitation/create", form)`
- add to a client's next tool result: `client.add_notice(text)`
- see the servers' tools: `await gateway.servers.first_settled()`, `gateway.tools.by_server()`
- call one through the filters and the gate: `await gateway.tools.call_on(request, ...)`
"""

from typing import Protocol

from mcpglue_cli.gateway.frontend.client import Client
from mcpglue_cli.gateway.frontend.request import Request
from mcpglue_cli.protocol.jsonrpc import Json


class Extension(Protocol):
    """Tools and resources that the gateway serves beside those of its servers."""

    def tools(self, client: Client) -> list[Json]:
        """The tools that this client is shown."""

    async def call(self, request: Request, name: str, arguments: Json) -> Json | None:
        """The result, or None when the name is not its own. It is asked before any server."""

    def resources(self, client: Client) -> list[Json]:
        """The resources that this client is shown."""

    async def read(self, request: Request, uri: str) -> Json | None:
        """The result of `resources/read`, or None when the URI is not its own."""

    def client_gone(self, client: Client) -> None:
        """For an anonymous client, this follows each of its requests."""
