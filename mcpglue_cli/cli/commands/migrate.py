"""`mcpglue migrate`."""

from typing import Annotated

import typer

from mcpglue_cli.cli.options import (
    Common,
    Drop,
    DryRun,
    WithSecrets,
    option,
    pairs,
    switch,
    usage_errors,
)
from mcpglue_cli.cli.render.changes import print_changes
from mcpglue_cli.editing.assignments import variable
from mcpglue_cli.editing.carrying import Terms
from mcpglue_cli.operations.migrate import migrate


def run(
    common: Common,
    to: Annotated[str, option("--to", "ID", "The preset to write to.")],
    server: Annotated[str | None, option("--server", "NAME", "The server.")] = None,
    everything: Annotated[bool, switch("--all", "Every server.")] = False,
    origin: Annotated[str | None, option("--from", "ID", "The preset whose copy is taken.")] = None,
    copy: Annotated[bool, switch("--copy", "Keep the source.")] = False,
    new_name: Annotated[str | None, option("--as", "NEW", "Its name in the target.")] = None,
    overwrite: Annotated[
        bool, switch("--overwrite", "Replace an entry of that name in the target.")
    ] = False,
    drop: Drop = None,
    inputs: Annotated[
        list[str] | None,
        option("--input", "ID=VARIABLE", "Take ${input:ID} from a variable. Repeatable."),
    ] = None,
    with_secrets: WithSecrets = False,
    dry_run: DryRun = False,
) -> None:
    """Move or copy servers to another client's file.

    Meaning is translated. Whatever the target cannot express is refused, with the way out.

    Example: mcpglue migrate --server github --to codex --copy
    """
    if (server is not None) == everything:
        raise typer.BadParameter("give either --server NAME or --all")
    if new_name is not None and (everything or not new_name.strip()):
        raise typer.BadParameter("--as takes a name, for one --server")
    with usage_errors():
        variables = {key: variable(name).name for key, name in pairs("--input", inputs)}
        changes = migrate(
            common.directory,
            common.presets,
            server,
            Terms(drop or (), variables, with_secrets),
            to=to,
            origin=origin,
            new_name=new_name,
            copy=copy,
            overwrite=overwrite,
            dry_run=dry_run,
        )
    print_changes(changes, written=not dry_run, as_json=common.as_json)
