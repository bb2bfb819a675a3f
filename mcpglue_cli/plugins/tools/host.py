"""Serve the `glue_*` tools, and each client's plugins with their views."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from pathlib import Path

from mcpglue_cli.diagnostics.codes.plugins import PLUGIN_ARGUMENTS
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.gateway.frontend.client import Client
from mcpglue_cli.gateway.frontend.request import Request
from mcpglue_cli.gateway.router import Gateway
from mcpglue_cli.plugins.runtime import views
from mcpglue_cli.plugins.runtime.registry import Package, Plugin
from mcpglue_cli.plugins.runtime.sandbox import open_sandbox
from mcpglue_cli.plugins.tools import calls, inspection, lifecycle
from mcpglue_cli.plugins.tools.approvals import TOPIC
from mcpglue_cli.plugins.tools.catalogue import FOR_VIEWS, MODEL_TOOLS, SCHEMAS
from mcpglue_cli.plugins.tools.context import PluginContext, owner
from mcpglue_cli.plugins.tools.results import failure
from mcpglue_cli.protocol import jsonrpc
from mcpglue_cli.protocol.arguments import conform, without_nulls
from mcpglue_cli.protocol.jsonrpc import Json, RpcError

_HANDLERS = {
    "glue_inspect_list": inspection.overview,
    "glue_inspect_query": inspection.query,
    "glue_inspect_self": inspection.own_plugins,
    "glue_define": lifecycle.define,
    "glue_run": lifecycle.run,
    "glue_stop": lifecycle.stop,
    "glue_undefine": lifecycle.undefine,
    "glue_call": calls.glue_call,
    views.VIEW_TOOL: calls.from_view,
}


@asynccontextmanager
async def open_plugin_host(program: Path, gateway: Gateway) -> AsyncIterator["PluginHost"]:
    """Give a gateway its plugin host and sandbox for the length of the block."""
    async with open_sandbox(program) as sandbox:
        context = PluginContext(gateway, sandbox)
        gateway.supervisor.topics[TOPIC] = context.approvals.answer_terminal
        yield PluginHost(context)


class PluginHost:
    """The gateway's `Extension` for plugins."""

    def __init__(self, context: PluginContext) -> None:
        self._context, self._registry = context, context.registry

    def tools(self, client: Client) -> list[Json]:
        serving = list(self._serving(client))
        own = [
            {
                "name": name,
                "description": function.description or package.purpose,
                "inputSchema": function.schema,
                **calls.view_of(plugin, package),
            }
            for plugin, package in serving
            for name, function in plugin.tools(package).items()
        ]
        return [*MODEL_TOOLS, *([FOR_VIEWS] if any(p.view for _, p in serving) else []), *own]

    async def call(self, request: Request, name: str, arguments: Json) -> Json | None:
        named = self._registry.get(owner(request.client), _id_in(name, arguments))
        # A client without a session hears only of the plugin whose id it has shown.
        concerned = self._registry.owned_by(owner(request.client)) or [*filter(None, [named])]
        result = None
        if name in _HANDLERS:
            result = await self._handle(request, name, arguments)
        elif named:
            result = await calls.call(self._context, request, named, name, arguments)
        if name != views.VIEW_TOOL:  # Its result goes to a page, where the model would miss them.
            for plugin in concerned:
                for notice in plugin.notices.elements():
                    request.client.add_notice(notice)
                plugin.notices.clear()
        return result

    def resources(self, client: Client) -> list[Json]:
        return [
            {**views.resource(plugin.id, package.id), "name": package.name}
            for plugin, package in self._serving(client)
            if package.view
        ]

    async def read(self, request: Request, uri: str) -> Json | None:
        """An earlier version's view stays readable, since a conversation may still show it."""
        if (ids := views.ids_in(uri)) is None:
            return None
        plugin_id, package_id = ids
        plugin = self._registry.get(owner(request.client), plugin_id)
        is_open = plugin and plugin.serving and package_id in plugin.started
        if not (plugin and is_open and (view := plugin.packages[package_id].view)):
            raise RpcError(jsonrpc.RESOURCE_NOT_FOUND, "Resource not found", {"uri": uri})
        return {"contents": [{**views.resource(*ids), "text": views.page(*ids, view)}]}

    def client_gone(self, client: Client) -> None:
        for plugin in self._registry.forget(client):
            self._context.approvals.withdraw(plugin)

    async def _handle(self, request: Request, name: str, arguments: Json) -> Json:
        try:
            conformed = conform(without_nulls(arguments), SCHEMAS[name], name, PLUGIN_ARGUMENTS)
            return await _HANDLERS[name](self._context, request, conformed)
        except Refusal as refusal:
            return failure(refusal.diagnostics)

    def _serving(self, client: Client) -> Iterator[tuple[Plugin, Package]]:
        for plugin in self._registry.owned_by(owner(client)):
            if plugin.serving:
                yield plugin, plugin.serving


def _id_in(name: str, arguments: Json) -> str:
    """The id of the plugin that a call is about, if it is about one."""
    if name in _HANDLERS:
        name = str(arguments.get("tool" if name == "glue_call" else "plugin"))
    return name.partition("__")[0]
