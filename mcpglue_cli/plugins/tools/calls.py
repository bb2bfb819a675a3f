"""Calls to a plugin's tools, by the model or by the plugin's view, and that view's errors."""

import json

from mcpglue_cli.diagnostics.codes import plugins as codes
from mcpglue_cli.diagnostics.model import Place, Refusal
from mcpglue_cli.diagnostics.suggestions import choices
from mcpglue_cli.gateway.frontend.request import Request
from mcpglue_cli.plugins.runtime import views
from mcpglue_cli.plugins.runtime.excerpts import render
from mcpglue_cli.plugins.runtime.outline import Function
from mcpglue_cli.plugins.runtime.registry import Failure, Package, Plugin
from mcpglue_cli.plugins.tools.context import PluginContext
from mcpglue_cli.plugins.tools.results import failure, status_line, text_result
from mcpglue_cli.protocol.arguments import conform
from mcpglue_cli.protocol.jsonrpc import Json


async def glue_call(context: PluginContext, request: Request, arguments: Json) -> Json:
    """Answer `glue_call`, which reaches a plugin's tool that a client does not list."""
    id, separator, _ = arguments["tool"].partition("__")
    if not separator:
        message = f"'{id[:80]}' is not of the form <plugin>__<function>"
        raise Refusal(codes.PLUGIN_NOT_FOUND(message, "Use a name that glue_run returned."))
    plugin = context.plugin(request, id)
    return await call(context, request, plugin, arguments["tool"], arguments.get("arguments", {}))


async def call(
    context: PluginContext, request: Request, plugin: Plugin, tool: str, arguments: Json
) -> Json:
    """Run one of a plugin's tools, and give its result or its failure."""
    if (package := plugin.serving) is None:
        state = plugin.states[plugin.latest.id]
        remedy = "Wait for the user." if state == "awaiting-approval" else "Start it with glue_run."
        message = f"{plugin.id} is not running; its {plugin.latest.id} is {state}"
        return failure([codes.PLUGIN_NOT_FOUND(message, remedy)], plugin)
    try:
        function = _function(plugin, package, tool)
        arguments = conform(arguments, function.schema, tool, codes.PLUGIN_ARGUMENTS)
    except Refusal as refusal:
        return failure(refusal.diagnostics, plugin, package)
    outcome = await context.execute(request, plugin, package, function, arguments)
    if outcome.error:
        return failure([outcome.error], plugin, package, output=outcome.output)
    value = outcome.value
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    data = value if isinstance(value, dict) else {"result": value}
    return {
        **text_result(text, *filter(None, [outcome.log]), data=data),
        **view_of(plugin, package),
    }


async def from_view(context: PluginContext, request: Request, arguments: Json) -> Json:
    """Answer a view, which calls its plugin's function or reports an error."""
    plugin = context.plugin(request, arguments["plugin"])
    if "function" in arguments:
        tool = f"{plugin.id}__{arguments['function']}"
        return await call(context, request, plugin, tool, arguments.get("arguments", {}))
    package = plugin.package(arguments["package"])
    if not package.view or package.id not in plugin.started:
        message = f"{plugin.id} {package.id} has shown no view"
        raise Refusal(codes.PLUGIN_NOT_FOUND(message, "Only views call this tool."))
    diagnostic = codes.PLUGIN_VIEW_FAILED(
        f"the view of {plugin.id} {package.id} failed: {arguments.get('error', 'no reason given')}",
        "Correct the view, define it as a new version, and run that with mode 'update'.",
        Place("view", arguments.get("line"), arguments.get("column")),
    )
    text = render([diagnostic], package.sources)
    plugin.report(Failure(package.id, "view", text), f"{text}\n{status_line(plugin, package)}")
    return text_result("Reported.")


def view_of(plugin: Plugin, package: Package) -> Json:
    """What a tool or its result needs to name the view, in the present form and the older one."""
    uri = views.uri(plugin.id, package.id)
    return {"_meta": {"ui": {"resourceUri": uri}, "ui/resourceUri": uri}} if package.view else {}


def _function(plugin: Plugin, package: Package, tool: str) -> Function:
    """By its listed name, or by its full name where that had to be shortened."""
    tools = plugin.tools(package)
    for name, function in tools.items():
        if tool in (name, f"{plugin.id}__{function.name}"):
            return function
    message = f"{plugin.id} {package.id} has no tool '{tool[:120]}'"
    raise Refusal(codes.PLUGIN_NOT_FOUND(message, choices(tool, tools)))
