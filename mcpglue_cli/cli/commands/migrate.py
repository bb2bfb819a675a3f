"""`mcpglue migrate`."""

from typing import Annotated

import typer

from mcpglue_cli.cli.options import (
    HERE,
    Directory,
    Drop,
    DryRun,
    JsonFlag,
    PresetsFile,
    WithSecrets,
    pairs,
    usage_errors,
)
from mcpglue_cli.cli.render.changes import print_changes
from mcpglue_cli.editing.assignments import variable
from mcpglue_cli.editing.carrying import Terms
from mcpglue_cli.editing.migration import Migration, plan_migration, servers_to_migrate
from mcpglue_cli.operations.transaction import transaction


def run(
    to: Annotated[str, typer.Option("--to", metavar="ID", help="The preset to write to.")],
    server: Annotated[
        str | None, typer.Option("--server", metavar="NAME", help="The server.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every server.")] = False,
    origin: Annotated[
        str | None, typer.Option("--from", metavar="ID", help="The preset whose copy is taken.")
    ] = None,
    copy: Annotated[bool, typer.Option("--copy", help="Keep the source.")] = False,
    new_name: Annotated[
        str | None, typer.Option("--as", metavar="NEW", help="Its name in the target.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an entry of that name in the target.")
    ] = False,
    drop: Drop = None,
    inputs: Annotated[
        list[str] | None,
        typer.Option(
            "--input", metavar="ID=VARIABLE", help="Take ${input:ID} from a variable. Repeatable."
        ),
    ] = None,
    with_secrets: WithSecrets = False,
    dry_run: DryRun = False,
    directory: Directory = HERE,
    presets: PresetsFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Move or copy servers to another client's file.

    Meaning is translated. Whatever the target cannot express is refused, with the way out.

    Example: mcpglue migrate --server github --to codex --copy
    """
    if (server is not None) == everything:
        raise typer.BadParameter("give either --server NAME or --all")
    if new_name is not None and (everything or not new_name.strip()):
        raise typer.BadParameter("--as takes a name, for one --server")
    with usage_errors(), transaction(directory, presets, dry_run=dry_run) as work:
        variables = {key: variable(name).name for key, name in pairs("--input", inputs)}
        migration = Migration(
            work.preset(to),
            None if origin is None else work.preset(origin),
            copy,
            new_name,
            overwrite,
            Terms(drop or (), variables, with_secrets),
        )
        workspace = work.workspace
        servers = (
            servers_to_migrate(workspace, migration) if server is None else [workspace.find(server)]
        )
        plan = plan_migration(workspace, servers, migration, work.history.made_tables)
        plan = work.save(plan.with_unread_noted(), migration.to)
    print_changes(plan.changes, written=not dry_run, as_json=as_json)
