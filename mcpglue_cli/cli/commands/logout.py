"""`mcpglue logout`."""

import typer

from mcpglue_cli.cli.options import Common, option, switch
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.text import counted
from mcpglue_cli.operations.logins import sign_out
from mcpglue_cli.policy.snapshot import load_snapshot
from mcpglue_cli.upstream.http.oauth.files import delete_all_logins


def run(
    common: Common,
    name: str | None = option("--server", "NAME", "The server."),
    everything: bool = switch("--all", "Delete every login, of any workspace, without revoking."),
) -> None:
    """Sign out of a remote server.

    It deletes the stored tokens, and asks their issuer to revoke them.

    Example: mcpglue logout --server linear
    """
    if everything == (name is not None):
        raise typer.BadParameter("give either --server NAME or --all")
    if name is None:
        deleted, revoked = delete_all_logins(), False
        text = f"Deleted {counted(deleted, 'login')}"
    else:
        snapshot = load_snapshot(common.directory, common.presets)
        server = snapshot.workspace.find(name)
        name, answer = server.shown_name, sign_out(snapshot, server)
        deleted, revoked, text = int(answer is not None), bool(answer), f"Not logged in to {name}"
        if deleted:
            outcome = "and revoked" if revoked else "but their issuer did not revoke them"
            text = f"Logged out of {name}: the tokens are deleted, {outcome}"
    if common.as_json:
        output.print_json({"server": name, "deleted": deleted, "revoked": revoked})
    else:
        output.print_out(text)
