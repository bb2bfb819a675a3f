"""Judge the tools of a session's servers by the clients' limits."""

from collections.abc import Iterable

from mcpglue_cli.client_view.tool_limits import ListedTools, too_many_tools, unusable_tools
from mcpglue_cli.declarations.tool_limits import tool_limits_of
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.supervisor.secrets import Secrets
from mcpglue_cli.supervisor.supervised_server import SupervisedServer


def listed_tools(member: SupervisedServer) -> ListedTools:
    """What a server that is up has listed, without the secrets that it was given."""
    secrets = Secrets(member)

    def masked(name: str) -> str:
        return str(secrets.in_tool({"name": name})["name"])

    tools = [{**tool, "name": masked(tool["name"])} for tool in member.tools]
    repairs = member.connection.tool_repairs if member.connection else ()
    repairs = [each._replace(name=masked(each.name)) for each in repairs]
    return ListedTools(member.server.name, tools, repairs, member.server.entry.tools)


def limit_diagnostics(
    workspace: Workspace, members: Iterable[SupervisedServer]
) -> list[Diagnostic]:
    """What any client would make of these servers, if it connected to them directly."""
    used = {file.preset.id for file in workspace.files}
    presets = [
        preset
        for preset in workspace.options.presets
        if preset.id in used or not tool_limits_of(preset).only_where_used
    ]
    servers = [listed_tools(member) for member in members if member.status.up]
    found = [each for listed in servers for each in unusable_tools(listed, presets)]
    return [*found, *too_many_tools(servers, presets)]
