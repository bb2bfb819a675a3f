"""What is wrong between the copies of one server."""

from collections.abc import Iterator

from mcpglue_cli.checks.finding import Finding, found_in, quoted
from mcpglue_cli.declarations.agreement import cannot_say
from mcpglue_cli.declarations.copies import counted
from mcpglue_cli.declarations.hints import edit_command
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.codes.launching import INCOMPLETE_COPY


def check_copies(workspace: Workspace) -> Iterator[Finding]:
    """Find copies that go without a value, and give each conflict a remedy that works."""
    for server in workspace.servers.values():
        if server.conflict:
            from mcpglue_cli.editing.settling import conflict_of

            if (conflict := conflict_of(server, workspace)) and conflict != server.conflict:
                yield Finding(conflict, replaces=(server.conflict,))
        elif len(server.copies) > 1:
            yield from _incomplete(server)


def _incomplete(server: Server) -> Iterator[Finding]:
    copies = counted(server.copies)
    for copy in (each for each in copies if not each.preset.client.variables):
        client, own = copy.preset.client, {part.folded for part in copy.parts}
        lacking = {
            part.folded: part.key
            for other in copies
            for part, text in other.entry.texts()
            if part.folded not in own and cannot_say(client, part, text)
        }
        if lacking:
            keys = ", ".join(quoted((key,)) for key in list(lacking.values())[:8])
            yield found_in(
                copy,
                None,
                INCOMPLETE_COPY,
                f"{client.name} has no variables, so its copy goes without {keys}",
                f"If the server needs that, declare it in your own settings of {client.name}, and "
                f"remove this copy: {edit_command(copy, '--remove', only_this=True)}",
            )
