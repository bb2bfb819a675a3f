"""`mcpglue trust`."""

from contextlib import suppress
from pathlib import Path

import typer

from mcpglue_cli.cli.options import Common, switch
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.consent import print_consent
from mcpglue_cli.cli.render.hints import hint
from mcpglue_cli.cli.render.output import print_err, print_out, warn
from mcpglue_cli.cli.render.workspace_json import workspace_json
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.policy.grants import Grants, load_grants, set_trust
from mcpglue_cli.policy.settings import load_settings
from mcpglue_cli.policy.snapshot import load_snapshot
from mcpglue_cli.storage.fence import real_path


def run(
    common: Common,
    revoke: bool = switch("--revoke", "Stop trusting it."),
    listing: bool = switch("--list", "List the trusted directories."),
) -> None:
    """Let every server in this directory run, now and in future.

    Trust also covers whatever a later pull or checkout brings, and every tool. To allow only what
    is declared now, use `mcpglue allow --all`.

    Example: mcpglue trust -C ~/src/my-project
    """
    if revoke and listing:
        raise typer.BadParameter("give either --revoke or --list")
    grants = load_grants()
    if grants.error:
        raise Refusal(grants.error)
    if not (listing or revoke):
        _trust(common)
        return
    if listing:
        _list(grants, common.as_json)
    else:
        _revoke(grants, common.directory, common.as_json)
    with suppress(Refusal):  # Broken settings must not stand in the way of revoking.
        if load_settings().trust_mode == "all":
            warn('trust_mode is "all", so every directory is trusted.')


def _trust(common: Common) -> None:
    directory, presets, as_json = common
    snapshot = load_snapshot(directory, presets)
    for server in () if as_json else snapshot.workspace.servers.values():
        print_consent(snapshot, server)
    set_trust(snapshot.root, trusted=True)
    if as_json:
        output.print_json(
            {**workspace_json(snapshot._replace(grants=load_grants())), "trusted": True}
        )
    else:
        print_out(("Trusted", "good"), f" {snapshot.root}")
    print_err("This covers every tool, and whatever a later pull or checkout declares here.")
    print_err(f"To allow only what is declared now, revoke it and use `{hint('allow', '--all')}`.")


def _revoke(grants: Grants, directory: Path, as_json: bool) -> None:
    root = real_path(directory)  # It may be gone by now.
    set_trust(root, trusted=False)
    if as_json:
        output.print_json({"workspace": str(root), "trusted": False})
    else:
        print_out(
            f"{'No longer trusted' if grants.of(root).trusted else 'It was not trusted'}: {root}"
        )
    if grants.of(root).servers:
        command = hint("allow", "--all", "--revoke")
        print_err(f"Allowed servers stay allowed. To revoke those too: {command}")


def _list(grants: Grants, as_json: bool) -> None:
    trusted = sorted(path for path, each in grants.workspaces.items() if each.trusted)
    if as_json:
        output.print_json({"trusted": trusted})
        return
    for path in trusted:
        output.print_verbatim(path)
    if not trusted:
        print_err("No directory is trusted.")
