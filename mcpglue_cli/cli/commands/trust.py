"""`mcpglue trust`."""

from typing import Annotated

import typer

from mcpglue_cli.cli import output
from mcpglue_cli.cli.consent import consent_lines
from mcpglue_cli.cli.options import HERE, Directory, Json, PresetsFile, hint
from mcpglue_cli.cli.output import say, tell
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.policy.grants import load_grants, set_trust
from mcpglue_cli.policy.settings import load_settings
from mcpglue_cli.policy.snapshot import load_snapshot
from mcpglue_cli.storage.fence import real_path


def run(
    revoke: Annotated[bool, typer.Option("--revoke", help="Stop trusting it.")] = False,
    listing: Annotated[bool, typer.Option("--list", help="List the trusted directories.")] = False,
    directory: Directory = HERE,
    presets: PresetsFile = None,
    as_json: Json = False,
) -> None:
    """Trust this exact directory, whatever it declares.

    Trust also covers whatever a later pull or checkout brings, and every tool. To grant only what
    is declared now, use `mcpglue allow --all`.

    Example: mcpglue trust -C ~/src/my-project
    """
    if revoke and listing:
        raise typer.BadParameter("give either --revoke or --list")
    if listing:
        _list(as_json)
    elif revoke:
        # The directory may be gone by now.
        root = real_path(directory)
        was_trusted = load_grants().of(root).trusted
        set_trust(root, trusted=False)
        if as_json:
            output.say_json({"workspace": str(root), "trusted": False})
        else:
            say(f"No longer trusted: {root}" if was_trusted else f"It was not trusted: {root}")
        if load_grants().of(root).servers:
            tell(
                f"Allowed servers stay allowed: {hint(directory, presets, 'allow', '--all', '--revoke')}"
            )
    else:
        snapshot = load_snapshot(directory, presets)
        for server in () if as_json else snapshot.workspace.servers.values():
            for line in consent_lines(snapshot, server):
                say(*line)
        set_trust(snapshot.root, trusted=True)
        if as_json:
            output.say_json({"workspace": str(snapshot.root), "trusted": True})
        else:
            say(("Trusted", "good"), f" {snapshot.root}")
        tell("This covers every tool, and whatever a later pull or checkout declares here.")
        tell("To grant only what is declared now, use `mcpglue allow --all` instead.")
    if (listing or revoke) and load_settings(presets).trust_mode == "all":
        tell(("warning", "warning"), ': trust_mode is "all", so every directory is trusted.')


def _list(as_json: bool) -> None:
    grants = load_grants()
    if grants.fault:
        raise Refusal(grants.fault)
    trusted = sorted(path for path, each in grants.workspaces.items() if each.trusted)
    if as_json:
        output.say_json({"trusted": trusted})
        return
    for path in trusted:
        say(path)
    if not trusted:
        tell("No directory is trusted.")
