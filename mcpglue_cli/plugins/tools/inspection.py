"""`glue_inspect_list`, `glue_inspect_query` and `glue_inspect_self`."""

import json

from mcpglue_cli.diagnostics.codes import plugins as codes
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.diagnostics.suggestions import choices
from mcpglue_cli.gateway.frontend.request import Request
from mcpglue_cli.plugins.runtime import guide
from mcpglue_cli.plugins.runtime.registry import Package, Plugin
from mcpglue_cli.plugins.runtime.services import MCP
from mcpglue_cli.plugins.tools.context import PluginContext, owner
from mcpglue_cli.plugins.tools.results import text_result
from mcpglue_cli.protocol.jsonrpc import Json

_TOPICS = {
    "fs": guide.FS,
    "log": guide.LOG,
    "mcp": guide.MCP,
    "language": guide.LANGUAGE,
    "view": guide.VIEW,
    "limits": guide.LIMITS,
}
_TOOL_KEYS = ("name", "description", "inputSchema", "outputSchema")
_NEXT = (
    'glue_inspect_query gives the topics "view" and "limits", and for "mcp:<server>" the schemas '
    "of its tools. Then call glue_define, and then glue_run."
)


async def overview(context: PluginContext, request: Request, arguments: Json) -> Json:
    """Answer `glue_inspect_list` with the services and the language."""
    servers = [
        f"- {MCP}{name}: {', '.join(tool['name'] for tool in tools) or 'no tools now'}"
        for name, tools in (await _mounted(context)).items()
    ]
    mcp = "\n".join([guide.MCP, "The servers, and their tools:", *servers])
    sections = {
        'Service "fs"': guide.FS,
        'Service "log"': guide.LOG,
        'Services "mcp:<server>"': mcp if servers else f"{guide.MCP}\nNo server is mounted now.",
        "Language": guide.LANGUAGE,
        "Next": _NEXT,
    }
    return text_result(_document(sections))


async def query(context: PluginContext, request: Request, arguments: Json) -> Json:
    """Answer `glue_inspect_query` with one topic, or with all."""
    topic = arguments.get("topic")
    if topic in _TOPICS:
        return text_result(_TOPICS[topic])
    ids, mounted = context.server_ids(), await _mounted(context)
    if topic is None:
        servers = {MCP + name: _schemas(tools) for name, tools in mounted.items()}
        return text_result(_document(_TOPICS | servers))
    for name, tools in mounted.items():
        if topic.removeprefix(MCP) in (name, ids.get(name)):
            schemas = _schemas(tools, arguments.get("tool"))
            return text_result(_document({"mcp": guide.MCP, MCP + name: schemas}))
    remedy = choices(topic, [*_TOPICS, *(MCP + name for name in mounted)])
    raise Refusal(codes.PLUGIN_ARGUMENTS(f"there is no topic '{topic[:80]}'", remedy))


async def own_plugins(context: PluginContext, request: Request, arguments: Json) -> Json:
    """Answer `glue_inspect_self` with the client's plugins, or one with its source."""
    if "plugin" in arguments:
        plugin = context.plugin(request, arguments["plugin"])
        package = plugin.package(arguments.get("package"))
        source = {"package": package.id, "code": package.code, "view": package.view}
        data: Json = {"plugins": [{**_summary(plugin), **source, "output": plugin.last_output}]}
    else:
        data = {"plugins": list(map(_summary, context.registry.owned_by(owner(request.client))))}
        if request.client.anonymous:
            data["note"] = "This connection has no session, so name the plugin by its id."
    return text_result(json.dumps(data, ensure_ascii=False), data=data)


async def _mounted(context: PluginContext) -> dict[str, list[Json]]:
    await context.gateway.servers.first_settled()
    return context.gateway.tools.by_server()


def _document(sections: dict[str, str]) -> str:
    return "\n\n".join(f"## {title}\n{text}" for title, text in sections.items())


def _schemas(tools: list[Json], only: str | None = None) -> str:
    chosen = [tool for tool in tools if only in (None, tool["name"])]
    if only is not None and not chosen:
        remedy = choices(only, (tool["name"] for tool in tools))
        raise Refusal(codes.PLUGIN_ARGUMENTS(f"that server has no tool '{only[:80]}'", remedy))
    shown = ({key: tool[key] for key in _TOOL_KEYS if key in tool} for tool in chosen)
    return "\n".join(json.dumps(tool, ensure_ascii=False) for tool in shown) or "No tools now."


def _summary(plugin: Plugin) -> Json:
    return {
        "plugin": plugin.id,
        "state": plugin.states[(plugin.serving or plugin.latest).id],
        "current": plugin.current and plugin.current.id,
        "later_versions_approved": plugin.future_approved,
        "packages": [_version(plugin, package) for package in plugin.packages.values()],
        "failures": [{**each._asdict(), "times": n} for each, n in plugin.failures.items()],
    }


def _version(plugin: Plugin, package: Package) -> Json:
    return {
        "package": package.id,
        "state": plugin.states[package.id],
        "name": package.name,
        "purpose": package.purpose,
        "inject": list(package.injection.names),
        "tools": list(plugin.tools(package)),
        "has_view": bool(package.view),
    }
