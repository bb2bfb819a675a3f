"""`mcpglue migrate`."""

import typer

from mcpglue_cli.cli.options import (
    DROP,
    DRY_RUN,
    WITH_SECRETS,
    Common,
    ScopeChoice,
    option,
    pairs,
    switch,
    usage_errors,
)
from mcpglue_cli.cli.render.changes import print_changes
from mcpglue_cli.cli.render.empty import report_if_empty
from mcpglue_cli.editing.assignments import variable
from mcpglue_cli.editing.carrying import Terms
from mcpglue_cli.operations.migrate import migrate
from mcpglue_cli.policy.snapshot import load_snapshot


def run(
    common: Common,
    to: str = option("--to", "ID", "The client to write to.", default=...),
    server: str | None = option("--server", "NAME", "The server."),
    everything: bool = switch("--all", "Every server."),
    origin: str | None = option("--from", "ID", "The client whose copy is taken."),
    from_scope: ScopeChoice = typer.Option("project", "--from-scope", help="Where it is now."),
    to_scope: ScopeChoice = typer.Option("project", "--to-scope", help="Where it goes."),
    copy: bool = switch("--copy", "Keep the source."),
    new_name: str | None = option("--as", "NEW", "Its name in the target."),
    overwrite: bool = switch("--overwrite", "Replace an entry of that name in the target."),
    drop: list[str] | None = DROP,
    inputs: list[str] | None = option(
        "--input", "ID=VARIABLE", "Take ${input:ID} from a variable. Repeatable."
    ),
    with_secrets: bool = WITH_SECRETS,
    dry_run: bool = DRY_RUN,
) -> None:
    """Move or copy servers to another client's file.

    Keys and variables are rewritten in the target's spelling. If the target cannot express
    something, nothing is written, and the error says what you can do.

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
            from_scope=from_scope,
            to_scope=to_scope,
        )
    print_changes(changes, written=not dry_run, as_json=common.as_json)
    if not changes.files:
        report_if_empty(load_snapshot(common.directory, common.presets, from_scope).workspace)
