"""`mcpglue setup`."""

import sys

import typer

from mcpglue_cli.cli.options import DRY_RUN, Common, switch
from mcpglue_cli.cli.render.changes import print_changes, write_diff
from mcpglue_cli.editing.changes import ChangeSet
from mcpglue_cli.operations.setup.apply import set_up
from mcpglue_cli.operations.setup.undo import undo_setup
from mcpglue_cli.policy.snapshot import load_snapshot


def run(
    common: Common,
    client: str = typer.Argument(metavar="CLIENT", help="A client's id, such as claude or codex."),
    search: bool = switch("--search", "Have the gateway list three tools that find the others."),
    undo: bool = switch("--undo", "Take out what this command added."),
    dry_run: bool = DRY_RUN,
) -> None:
    """Make a client get its servers through `mcpglue serve`.

    It adds the gateway to your own configuration of that client. It switches off the client's
    direct copies where it can, and says what remains to do. It changes no file of the project, and
    allows no server.

    Example: mcpglue setup claude
    """
    if undo and search:
        raise typer.BadParameter("--undo takes the whole entry out, so leave out --search")

    def preview(changes: ChangeSet) -> None:
        if not common.as_json:
            write_diff(sys.stdout, changes.files)

    snapshot = load_snapshot(common.directory, common.presets)
    if undo:
        changes = undo_setup(snapshot, client, preview, dry_run=dry_run)
    else:
        changes = set_up(snapshot, client, preview, search=search, dry_run=dry_run)
    print_changes(changes, written=not dry_run, as_json=common.as_json)
