"""One server in full, for `scan --server`."""

import sys

from mcpglue_cli.cli.render import output, overview
from mcpglue_cli.cli.render.consent import consent_lines
from mcpglue_cli.cli.render.diagnostics import write_diagnostic
from mcpglue_cli.cli.render.excerpts import Excerpts
from mcpglue_cli.cli.render.output import print_out
from mcpglue_cli.cli.render.tables import print_facts
from mcpglue_cli.cli.render.text import shown_state
from mcpglue_cli.declarations.copies import counted
from mcpglue_cli.declarations.entry import ToolFilter
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.diagnostics.codes import reading as codes
from mcpglue_cli.diagnostics.masking import mask_tokens
from mcpglue_cli.policy.snapshot import Snapshot


def print_server(snapshot: Snapshot, server: Server) -> None:
    """Print what it runs, its filters, timeouts and grant, and what is wrong with it."""

    for line in consent_lines(snapshot, server):
        output.write_wrapped(sys.stdout, line, 6)
    entry, tools = server.entry, snapshot.allowed_tools(server)
    include = entry.tools.include
    only, never = ", ".join(include or ()) or "(none)", ", ".join(entry.tools.exclude)
    print_facts(
        {
            "transport": entry.transport or "",
            "only the tools": "" if include is None else only + _enforcers(server, "include_tools"),
            "never the tools": never and never + _enforcers(server, "exclude_tools"),
            "start-up timeout": f"{entry.startup_timeout:g} s" if entry.startup_timeout else "",
            "call timeout": f"{entry.call_timeout:g} s" if entry.call_timeout else "",
            "required": "yes" if entry.required else "",
            "disabled in": ", ".join(c.file.path for c in server.copies if not c.entry.enabled),
            "state": server.state,
            "access": ""
            if snapshot.workspace.is_personal
            else shown_state(snapshot.access(server)),
            "allowed tools": "all" if tools is None else ", ".join(tools),
            "id": "" if server.id == server.name else mask_tokens(server.id),
            "fingerprint": server.fingerprint or "",
        }
    )
    if server.differences:
        print_out()
        overview.print_differences(server)
    own = [
        each
        for each in snapshot.diagnostics
        if each.server in (None, server.shown_name) and each.code != codes.DUPLICATE_SERVER.name
    ]
    excerpts = Excerpts(snapshot.workspace, own)
    for diagnostic in own:
        print_out()
        write_diagnostic(sys.stdout, diagnostic, excerpts)


def _enforcers(server: Server, field: str) -> str:
    """Who applies a tool filter, when some client that has the server does not."""
    whole = server.entry.tools
    wanted = (
        ToolFilter(whole.include) if field == "include_tools" else ToolFilter(None, whole.exclude)
    )
    enforcing: dict[str, bool] = {}
    for copy in counted(server.copies):
        client = copy.preset.client
        enforcing[client.name] = field in client.fields and copy.entry.tools.within(wanted)
    if all(enforcing.values()):
        return ""
    by = ", ".join(["mcpglue", *(name for name, does in enforcing.items() if does)])
    return (
        f" (enforced by {by}; not by {', '.join(n for n, does in enforcing.items() if not does)})"
    )
