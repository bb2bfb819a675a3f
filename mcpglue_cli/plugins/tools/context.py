"""What the `glue_*` tools share: the plugins, the sandbox, and their way to the gateway."""

from functools import partial

from mcpglue_cli.diagnostics.translation import _
from mcpglue_cli.gateway.frontend.client import Client
from mcpglue_cli.gateway.frontend.request import Request
from mcpglue_cli.gateway.router import Gateway
from mcpglue_cli.plugins.runtime import limits
from mcpglue_cli.plugins.runtime.excerpts import render
from mcpglue_cli.plugins.runtime.outline import Function
from mcpglue_cli.plugins.runtime.registry import Failure, Package, Plugin, Registry
from mcpglue_cli.plugins.runtime.running import Outcome, execute
from mcpglue_cli.plugins.runtime.sandbox import Sandbox
from mcpglue_cli.plugins.runtime.services import Services
from mcpglue_cli.plugins.tools.approvals import Approvals
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.protocol.jsonrpc import (
    RESOURCES_CHANGED,
    TOOLS_CHANGED,
    Json,
)


def owner(client: Client) -> Client | None:
    """Whom a client's plugins belong to: nobody, if it has no session."""
    return None if client.anonymous else client


class PluginContext:
    """The state that the `glue_*` tools work on."""

    def __init__(self, gateway: Gateway, sandbox: Sandbox) -> None:
        self.gateway, self.sandbox = gateway, sandbox
        self.registry = Registry()
        self.approvals = Approvals(self.switch)

    def plugin(self, request: Request, id: str) -> Plugin:
        """The requesting client's plugin. Raises `Refusal`."""
        return self.registry.find(owner(request.client), id)

    def server_ids(self) -> dict[str, str]:
        """Of the servers that the gateway mounts, by name."""
        return {m.server.name: m.server.id for m in self.gateway.servers.selected()}

    def switch(self, plugin: Plugin, package: Package | None) -> None:
        """Serve this package, or none, and tell the owner if that is a change."""
        before = plugin.serving
        plugin.serve(package)
        if before is not package and isinstance(plugin.owner, Client):
            plugin.owner.announce(TOOLS_CHANGED)
            if any(each and each.view for each in (before, package)):
                plugin.owner.announce(RESOURCES_CHANGED)

    def stop(self, plugin: Plugin) -> None:
        """Stop a plugin, and any start of it that is under way."""
        plugin.turn += 1
        self.approvals.withdraw(plugin)
        self.switch(plugin, None)

    def erase(self, plugin: Plugin) -> None:
        """Stop a plugin and forget it."""
        self.stop(plugin)
        self.registry.remove(plugin)

    async def execute(
        self,
        request: Request,
        plugin: Plugin,
        package: Package,
        function: Function | None = None,
        arguments: Json | None = None,
    ) -> Outcome:
        """Run a version's top-level code and then the function, if any. Record a failure."""
        asker = _("the plugin {name}").format(name=plugin.id)
        call_on = self.gateway.tools.call_on
        call_server = partial(call_on, request, seconds=limits.SERVICE_SECONDS, asker=asker)
        services = Services(package.injection, self._snapshot, call_server)
        outcome = await execute(self.sandbox, package.code, services, function, arguments)
        plugin.last_output = outcome.output
        if outcome.error:
            text = render([outcome.error], package.sources)
            plugin.record(Failure(package.id, "call" if function else "load", text))
        return outcome

    async def _snapshot(self) -> Snapshot:
        """An envFile that was declared a moment ago is already withheld."""
        await self.gateway.supervisor.reload(if_changed=True)
        return self.gateway.supervisor.snapshot
