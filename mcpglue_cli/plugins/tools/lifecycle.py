"""`glue_define`, `glue_run`, `glue_stop` and `glue_undefine`."""

import json

from mcpglue_cli.diagnostics.codes import plugins as codes
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.gateway.frontend.request import Request
from mcpglue_cli.plugins.runtime.packaging import build_package
from mcpglue_cli.plugins.runtime.registry import Package, Plugin
from mcpglue_cli.plugins.tools.context import PluginContext, owner
from mcpglue_cli.plugins.tools.results import failure, receipt, status_line
from mcpglue_cli.protocol.jsonrpc import Json

_NO_SESSION = (
    " This connection has no session, so the plugin is not listed anywhere: keep its id, and do "
    "not share it."
)


async def define(context: PluginContext, request: Request, arguments: Json) -> Json:
    """Check and store a new plugin or version. Nothing runs."""
    if ("prefix" in arguments) == ("plugin" in arguments):
        remedy = "Give `prefix` for a new plugin, or `plugin` for a new version of one."
        raise Refusal(codes.PLUGIN_ARGUMENTS("glue_define needs either prefix or plugin", remedy))
    plugin = context.plugin(request, arguments["plugin"]) if "plugin" in arguments else None
    for abandoned in context.registry.abandoned():
        context.erase(abandoned)
    servers = context.server_ids()
    try:
        package = await build_package(context.sandbox, arguments, servers)
        if plugin:  # It may have been undefined during the check.
            context.registry.add(context.plugin(request, plugin.id), package)
        else:
            client, prefix = owner(request.client), arguments["prefix"]
            plugin = context.registry.create(client, prefix, package, servers.values())
    except Refusal as refusal:
        outcome = "Nothing was defined, and nothing ran."
        return failure(refusal.diagnostics, plugin, code=arguments["code"], output=outcome)
    package = plugin.latest
    message = (
        f"Defined {plugin.id} {package.id}. It is not running yet. Start it with "
        f"{_run_call(plugin, package)}.{'' if plugin.owner else _NO_SESSION}"
    )
    return receipt(plugin, package, message, tools=list(plugin.tools(package)))


async def run(context: PluginContext, request: Request, arguments: Json) -> Json:
    """Load a version and serve it, once the user has approved its view if it has one."""
    plugin = context.plugin(request, arguments["plugin"])
    package = plugin.package(arguments.get("package"))
    if (mode := arguments.get("mode", "run")) != (right := plugin.mode_for(package)):
        why = "has never run" if plugin.current is None else f"is at {plugin.current.id}"
        message = f"{plugin.id} {why}, so the mode for {package.id} is '{right}' and not '{mode}'"
        diagnostic = codes.PLUGIN_WRONG_MODE(message, f"Call {_run_call(plugin, package)}.")
        return failure([diagnostic], plugin, package)
    turn = plugin.turn = plugin.turn + 1
    # Loaded first, so that the user is never asked about a version that cannot start.
    outcome = await context.execute(request, plugin, package)
    if plugin.turn != turn:
        return _report(plugin, package)
    if outcome.error:
        context.approvals.withdraw(plugin)
        plugin.mark(package, "failed")
        return failure([outcome.error], plugin, package, output=outcome.output)
    if plugin.needs_approval(package):
        return await _seek_approval(context, request, plugin, package)
    context.approvals.withdraw(plugin)
    context.switch(plugin, package)
    return _report(plugin, package)


async def stop(context: PluginContext, request: Request, arguments: Json) -> Json:
    """Stop serving a plugin, and keep its versions."""
    plugin = context.plugin(request, arguments["plugin"])
    context.stop(plugin)
    package = plugin.current or plugin.latest
    message = f"{plugin.id} is stopped. To start it: {_run_call(plugin, package)}."
    return receipt(plugin, package, message, state="stopped")


async def undefine(context: PluginContext, request: Request, arguments: Json) -> Json:
    """Erase a plugin and its versions."""
    plugin = context.plugin(request, arguments["plugin"])
    context.erase(plugin)
    message = f"{plugin.id} and all its packages are erased."
    return receipt(plugin, plugin.current or plugin.latest, message, state="undefined")


async def _seek_approval(
    context: PluginContext, request: Request, plugin: Plugin, package: Package
) -> Json:
    approval = context.approvals.open(plugin, package)
    root = context.gateway.supervisor.snapshot.root
    if request.can_ask():
        await context.approvals.ask(request, approval, root)
    if approval.ended.done():
        return _report(plugin, package)
    message = (
        f"{plugin.id} {package.id} has a view, so it is awaiting-approval and not running yet. "
        f"Ask the user to run this, and do not run it yourself:\n{approval.command(root)}\n"
        "It starts once approved, and the outcome is added to one of your later tool results. "
        f"{status_line(plugin)}"
    )
    return receipt(plugin, package, message, request=approval.id)


def _report(plugin: Plugin, package: Package) -> Json:
    """How a start has ended."""
    if plugin.serving is package:
        tools = plugin.tools(package)
        lines = [
            f"- {name} {json.dumps(tool.schema['properties'])}" for name, tool in tools.items()
        ]
        hint = 'If they are not among your tools, use glue_call {"tool": ..., "arguments": ...}.'
        message = "\n".join([f"{plugin.id} {package.id} is running. Its tools:", *lines, hint])
        return receipt(plugin, package, message, tools=list(tools))
    if plugin.states[package.id] == "rejected":
        message = f"the user refused {package.id}"
        remedy = "Do not ask again unless the user wants that."
    else:
        message = f"the start of {package.id} was overtaken by a later run, stop or undefine"
        remedy = "See glue_inspect_self for how things stand."
    return failure([codes.PLUGIN_NOT_STARTED(message, remedy)], plugin, package)


def _run_call(plugin: Plugin, package: Package) -> str:
    arguments = {"plugin": plugin.id, "package": package.id, "mode": plugin.mode_for(package)}
    return f"glue_run {json.dumps(arguments)}"
