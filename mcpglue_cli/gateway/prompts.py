"""The servers' prompts, and completion of their arguments and of resource templates'."""

from mcpglue_cli.gateway.frontend.request import Request
from mcpglue_cli.gateway.joint_lists import JointLists
from mcpglue_cli.gateway.resources import Resources
from mcpglue_cli.gateway.servers import Servers, explain
from mcpglue_cli.gateway.uris import Uris
from mcpglue_cli.protocol import jsonrpc
from mcpglue_cli.protocol.jsonrpc import Json, RpcError, table
from mcpglue_cli.supervisor.supervised_server import SupervisedServer
from mcpglue_cli.upstream.contract import ConnectionFailed


class Prompts:
    """Lists all servers' prompts, and routes requests for one to its server."""

    def __init__(
        self, servers: Servers, uris: Uris, resources: Resources, lists: JointLists
    ) -> None:
        self._lists = lists
        self._servers, self._uris, self._resources = servers, uris, resources

    async def listed(self) -> list[Json]:
        """Every server's prompts, under their public names."""
        return [
            {**item, "name": self._servers.public_name(member, item["name"])}
            for member, item in await self._lists.items("prompts/list")
        ]

    async def get(self, request: Request) -> Json:
        """Answer `prompts/get`."""
        member, name = await self._locate(request.text("name"), afresh=True)
        params = {**request.params, "name": name}
        result = await self._servers.forward(member, request, "prompts/get", params)
        messages = result.get("messages")
        for message in messages if isinstance(messages, list) else ():
            if isinstance(message, dict):
                self._uris.rename_in_content(member.server.id, message.get("content"))
        return result

    async def complete(self, request: Request) -> Json:
        """Answer `completion/complete`. A server without completions gives no values."""
        reference = table(request.params, "ref")
        key = "name" if reference.get("type") == "ref/prompt" else "uri"
        if not isinstance(public := reference.get(key), str):
            raise RpcError(jsonrpc.INVALID_PARAMS, "params.ref must name a prompt or a resource")
        member, own = await (self._locate if key == "name" else self._resources.locate)(public)
        params = {**request.params, "ref": {**reference, key: own}}
        try:
            return await self._servers.forward(member, request, "completion/complete", params)
        except RpcError as error:
            if error.code != jsonrpc.METHOD_NOT_FOUND:
                raise
            return {"completion": {"values": []}}

    async def _locate(self, public: str, afresh: bool = False) -> tuple[SupervisedServer, str]:
        """Under a lock, it must be as locked. `afresh` judges it as the server lists it now."""
        supervisor = self._servers.supervisor
        await supervisor.reload(if_changed=True)
        member, name = await self._find(public)
        if supervisor.lock:
            await supervisor.started(member)
            if afresh or self._own_name(member, public) is None:
                await member.relist("prompts/list")
            if why := member.offering.refusal("prompt", name):
                raise RpcError(jsonrpc.INVALID_PARAMS, explain(why))
            if self._own_name(member, public) is None:  # A server may answer to what it hides.
                raise RpcError(jsonrpc.INVALID_PARAMS, f"Unknown prompt: {public}")
        return member, name

    async def _find(self, public: str) -> tuple[SupervisedServer, str]:
        if member := self._servers.owner_of(public):
            if not self._servers.prefixed:
                return member, public
            await self._servers.supervisor.started(member)
            if self._own_name(member, public) is None:
                await self._servers.listing(member, "prompts/list")
            if name := self._own_name(member, public):
                return member, name
            if not member.status.up:
                raise ConnectionFailed(member.unavailable())
        raise RpcError(jsonrpc.INVALID_PARAMS, f"Unknown prompt: {public}")

    def _own_name(self, member: SupervisedServer, public: str) -> str | None:
        names = (item["name"] for item in member.offering.listed("prompts/list"))
        return next((n for n in names if self._servers.public_name(member, n) == public), None)
