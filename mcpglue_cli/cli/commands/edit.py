"""`mcpglue edit`."""

from pathlib import Path
from typing import Annotated

import typer

from mcpglue_cli.cli.options import (
    HERE,
    Directory,
    DryRun,
    JsonFlag,
    PresetsFile,
    pairs,
    usage_errors,
)
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.changes import print_changes
from mcpglue_cli.declarations.entry import Part
from mcpglue_cli.editing.assignments import Assignment, BadField, assignments, typed
from mcpglue_cli.editing.edits import EntryChange
from mcpglue_cli.operations.edit import EditRequest
from mcpglue_cli.operations.transaction import transaction


def _text(flag: str, metavar: str, help: str) -> object:
    return typer.Option(flag, metavar=metavar, help=help)


def run(
    server: Annotated[str, _text("--server", "NAME", "The server.")],
    preset: Annotated[str | None, _text("--preset", "ID", "Only this preset's file.")] = None,
    create: Annotated[bool, typer.Option("--create", help="Add the server.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Take the server out.")] = False,
    rename: Annotated[str | None, _text("--rename", "NEW", "Give it this name.")] = None,
    enable: Annotated[bool, typer.Option("--enable", help="Switch it on.")] = False,
    disable: Annotated[bool, typer.Option("--disable", help="Switch it off.")] = False,
    transport: Annotated[str | None, _text("--transport", "T", "stdio, http or sse.")] = None,
    command: Annotated[str | None, _text("--command", "C", "The program to run.")] = None,
    args: Annotated[
        list[str] | None, _text("--arg", "A", "An argument. Together they replace the list.")
    ] = None,
    cwd: Annotated[str | None, _text("--cwd", "D", "The directory to run in.")] = None,
    env: Annotated[list[str] | None, _text("--env", "K=V", "Set a variable. Repeatable.")] = None,
    url: Annotated[str | None, _text("--url", "U", "The server's URL.")] = None,
    headers: Annotated[
        list[str] | None, _text("--header", "K=V", "Set a header. Repeatable.")
    ] = None,
    fields: Annotated[
        list[str] | None, _text("--set", "FIELD=VALUE", "Set a field, or a part such as args.0.")
    ] = None,
    unset: Annotated[
        list[str] | None, _text("--unset", "FIELD", "Remove a field, or a part such as env.TOKEN.")
    ] = None,
    dry_run: DryRun = False,
    if_version: Annotated[
        list[str] | None,
        _text("--if-version", "V", "Refuse unless the file is at this version. One for each file."),
    ] = None,
    connect: Annotated[
        bool, typer.Option("--connect", help="Connect it once it is saved.")
    ] = False,
    directory: Directory = HERE,
    presets: PresetsFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Change, create, remove or rename a server.

    No other byte of the file changes. Write variables as ${NAME}; each file gets its own client's
    spelling. Copies that agree are changed together. With nothing to change, on a terminal, a
    short form asks.

    Example: mcpglue edit --server db --env 'TOKEN=${DB_TOKEN}' --dry-run
    """
    texts = {"transport": transport, "command": command, "cwd": cwd, "url": url}
    named = [
        *((field, text) for field, text in texts.items() if text is not None),
        *((f"env.{key}", value) for key, value in pairs("--env", env)),
        *((f"headers.{key}", value) for key, value in pairs("--header", headers)),
        *([("enabled", str(enable))] if enable or disable else []),
        *pairs("--set", fields),
    ]
    change = EntryChange(unset or (), _assignments(args, named), rename)
    changing = bool(change.unset or change.assignments or rename is not None)
    for wrong, message in (
        (create + remove + (rename is not None) > 1, "give one of --create, --remove and --rename"),
        (enable and disable, "give either --enable or --disable"),
        (remove and changing, "--remove takes no other change"),
        (connect and (remove or dry_run), "--connect needs a server that is saved"),
    ):
        if wrong:
            raise typer.BadParameter(message)
    request = EditRequest(server, preset, create, remove, if_version or [])
    if changing or remove:
        with usage_errors(), transaction(directory, presets, dry_run=dry_run) as work:
            plan = request.carry_out(work, change)
        print_changes(plan.changes, written=not dry_run, as_json=as_json)
    elif output.is_interactive() and not as_json:
        from mcpglue_cli.cli.edit_form import run_form

        if not run_form(request, directory, presets, dry_run=dry_run):
            return
    else:
        raise typer.BadParameter("say what to change, as with --command, --url or --set")
    if connect:
        _connect(rename or server, directory, presets, as_json)


def _assignments(args: list[str] | None, named: list[tuple[str, str]]) -> list[Assignment]:
    whole = [Assignment(Part("args"), tuple(map(typed, args)))] if args else []
    try:
        return whole + [each for field, text in named for each in assignments(field, text)]
    except BadField as error:
        raise typer.BadParameter(str(error)) from None


def _connect(server: str, directory: Path, presets: Path | None, as_json: bool) -> None:
    from mcpglue_cli.cli.commands import connect

    connect.run([server], directory=directory, presets=presets, as_json=as_json)
