"""`mcpglue edit`."""

import typer

from mcpglue_cli.cli.options import (
    DRY_RUN,
    SCOPE,
    Common,
    ScopeChoice,
    option,
    pairs,
    switch,
    usage_errors,
)
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.changes import print_changes
from mcpglue_cli.declarations.entry import Part
from mcpglue_cli.editing.assignments import Assignment, assignments, check_consistent, typed
from mcpglue_cli.editing.edits import EntryChange
from mcpglue_cli.operations.edit import EditRequest, edit


def run(
    common: Common,
    server: str = option("--server", "NAME", "The server.", default=...),
    preset: list[str] | None = option("--preset", "ID", "Only this preset's file. Repeatable."),
    scope: ScopeChoice = SCOPE,
    create: bool = switch("--create", "Add the server."),
    remove: bool = switch("--remove", "Take the server out."),
    rename: str | None = option("--rename", "NEW", "Give it this name."),
    enable: bool = switch("--enable", "Switch it on."),
    disable: bool = switch("--disable", "Switch it off."),
    transport: str | None = option("--transport", "T", "stdio, http or sse."),
    command: str | None = option("--command", "C", "The program to run."),
    args: list[str] | None = option("--arg", "A", "An argument. Together they replace the list."),
    cwd: str | None = option("--cwd", "D", "The directory to run in."),
    env: list[str] | None = option("--env", "K=V", "Set a variable. Repeatable."),
    url: str | None = option("--url", "U", "The server's URL."),
    headers: list[str] | None = option("--header", "K=V", "Set a header. Repeatable."),
    fields: list[str] | None = option(
        "--set", "FIELD=VALUE", "Set a field, or a part such as args.0."
    ),
    unset: list[str] | None = option(
        "--unset", "FIELD", "Remove a field, or a part such as env.TOKEN."
    ),
    dry_run: bool = DRY_RUN,
    if_version: list[str] | None = option(
        "--if-version", "V", "Refuse unless the file is at this version. One for each file."
    ),
    connect: bool = switch("--connect", "Then connect it. An allowed server stays allowed."),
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
        (connect and scope != "project", "--connect starts only a project's servers"),
    ):
        if wrong:
            raise typer.BadParameter(message)
    request = EditRequest(
        common.directory,
        common.presets,
        server,
        preset or [],
        create,
        remove,
        if_version or [],
        scope,
        regrant=connect,
    )
    if changing or remove:
        with usage_errors():
            plan = edit(request, change, dry_run=dry_run)
        print_changes(plan.changes, written=not dry_run, as_json=common.as_json)
        if connect and plan.new_names:
            from mcpglue_cli.operations.regranting import check_renamed

            check_renamed(plan, common.presets)
    elif output.is_interactive() and not common.as_json:
        from mcpglue_cli.cli.edit_form import run_form

        if not run_form(request, dry_run=dry_run):
            return
    else:
        raise typer.BadParameter("say what to change, as with --command, --url or --set")
    if connect:
        from mcpglue_cli.cli.commands.connect import run as run_connect

        run_connect(common, [rename or server], once=False)


def _assignments(args: list[str] | None, named: list[tuple[str, str]]) -> list[Assignment]:
    whole = [Assignment(Part("args"), tuple(map(typed, args)))] if args else []
    with usage_errors():
        given = whole + [each for field, text in named for each in assignments(field, text)]
        check_consistent(given)
    return given
