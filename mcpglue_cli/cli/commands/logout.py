"""`mcpglue logout`."""

from dataclasses import replace
from typing import Annotated

import typer

from mcpglue_cli.cli.options import HERE, Directory, JsonFlag, PresetsFile
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.text import (
    counted,
)
from mcpglue_cli.declarations.resolving import Resolver
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.policy.decisions import may_start
from mcpglue_cli.policy.snapshot import Snapshot, load_snapshot
from mcpglue_cli.upstream.http.oauth.files import delete_all_logins, login_path


def run(
    name: Annotated[
        str | None, typer.Option("--server", metavar="NAME", help="The server.")
    ] = None,
    everything: Annotated[
        bool,
        typer.Option("--all", help="Delete every login, of any workspace, without revoking."),
    ] = False,
    directory: Directory = HERE,
    presets: PresetsFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Delete a server's stored tokens, and ask their issuer to revoke them.

    Example: mcpglue logout --server linear
    """
    if everything == (name is not None):
        raise typer.BadParameter("give either --server NAME or --all")
    if name is None:
        deleted, revoked = delete_all_logins(), False
        text = f"Deleted {counted(deleted, 'login')}"
    else:
        snapshot = load_snapshot(directory, presets)
        server = snapshot.workspace.find(name)
        name, spec = server.name, _spec(snapshot, server)
        if spec and login_path(spec).exists():
            deleted, revoked = 1, _log_out(spec)
            outcome = "and revoked" if revoked else "but their issuer did not revoke them"
            text = f"Logged out of {name}: the tokens are deleted, {outcome}"
        else:
            deleted, revoked, text = 0, False, f"Not logged in to {name}"
    if as_json:
        output.print_json({"server": name, "deleted": deleted, "revoked": revoked})
    else:
        output.print_out(text)


def _spec(snapshot: Snapshot, server: Server) -> ServerSpec | None:
    """Logging out needs only the URL, so it works for a disabled or changed server too."""
    spec, options = server.spec, snapshot.workspace.options
    if not spec and server.source.valid and server.entry.transport:
        resolver = Resolver(snapshot.root, options.surroundings, options.file_bytes)
        spec = resolver.resolve(server.source).spec
    if not spec and (obstacle := server.obstacle):
        remedy = f"{obstacle.help} Or delete every login: mcpglue logout --all"
        raise Refusal(obstacle._replace(severity="error").reworded(help=remedy))
    if spec and may_start(snapshot, server, by_hand=True).verdict != "allow":
        return replace(spec, oauth=None)  # What it now names as its secret is not sent.
    return spec


def _log_out(spec: ServerSpec) -> bool:
    import anyio

    from mcpglue_cli.upstream.http.oauth.login import log_out

    return anyio.run(log_out, spec)
