"""`mcpglue presets`."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from mcpglue_cli.cli.options import HERE, Directory, JsonFlag, PresetsFile, pairs
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.output import print_out, warn
from mcpglue_cli.cli.render.tables import print_facts, print_table
from mcpglue_cli.cli.render.text import (
    Piece,
)
from mcpglue_cli.declarations.presets import Keys, Preset
from mcpglue_cli.diagnostics.codes import settings as codes
from mcpglue_cli.diagnostics.model import Place, Refusal
from mcpglue_cli.editing import settings as editor
from mcpglue_cli.policy.settings import default_settings, load_settings, settings_path
from mcpglue_cli.storage.fence import workspace_root

app = typer.Typer(
    no_args_is_help=True,
    help="""Choose which files are read, and describe new ones.

    A preset says where one kind of file lives and how its entries are spelt.

    Example: mcpglue presets disable cursor
    """,
)

Id = Annotated[str, typer.Argument(metavar="ID", help="A preset's id.")]


@app.command("list")
def list_(
    directory: Directory = HERE, presets: PresetsFile = None, as_json: JsonFlag = False
) -> None:
    """List the presets in the order that they are read.

    Example: mcpglue presets list
    """
    described = list(_described(directory, presets).values())
    if as_json:
        output.print_json({"presets": described})
        return
    rows: list[list[Piece]] = [
        [
            (each["id"], "strong"),
            ("enabled", "good") if each["enabled"] else ("disabled", "faint"),
            each["source"],
            each["format"],
            "yes" if each["found"] else ("-", "faint"),
            ", ".join(each["files"]),
        ]
        for each in described
    ]
    print_table(("PRESET", "STATE", "SOURCE", "FORMAT", "FOUND", "FILES"), rows, elastic=(0, 5))


@app.command()
def show(
    preset_id: Id,
    directory: Directory = HERE,
    presets: PresetsFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Show one preset, with all that it inherits.

    Example: mcpglue presets show codex
    """
    described = _described(directory, presets)
    if (preset := described.get(preset_id)) is None:
        raise editor.preset_not_found(preset_id, list(described))
    if as_json:
        output.print_json({"preset": preset})
        return
    state = "enabled" if preset["enabled"] else "disabled"
    print_out((preset_id, "strong"), "  ", (f"{preset['source']}, {state}", "faint"))
    print_facts(
        {
            "files": ", ".join(preset["files"]),
            "found here": ", ".join(preset["found"]),
            "read by": ", ".join(preset["clients"]),
            "format": preset["format"],
            "servers under": ", ".join(path or "(the top)" for path in preset["servers_paths"]),
            "dialect": preset["dialect"],
            "variables": " ".join(preset["variables"]) or "(none)",
        }.items()
    )
    print_out()
    rows = [[field, ", ".join(paths)] for field, paths in preset["fields"].items()]
    print_table(("FIELD", "KEY IN AN ENTRY"), rows)


@app.command()
def enable(
    preset_id: Id,
    directory: Directory = HERE,
    presets: PresetsFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Read a preset's files again.

    Example: mcpglue presets enable cursor
    """
    _switch(preset_id, presets, as_json, enabled=True)


@app.command()
def disable(
    preset_id: Id,
    directory: Directory = HERE,
    presets: PresetsFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Stop reading a preset's files, in every workspace.

    Example: mcpglue presets disable cursor
    """
    _switch(preset_id, presets, as_json, enabled=False)


@app.command()
def add(
    preset_id: Id,
    files: Annotated[
        list[str] | None,
        typer.Option("--file", metavar="PATH", help="Relative to a workspace. Repeatable."),
    ] = None,
    file_format: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="FORMAT",
            help="json, jsonc, json5, toml or yaml. [default: by the first file's name]",
        ),
    ] = None,
    servers_paths: Annotated[
        list[str] | None,
        typer.Option(
            "--servers-path",
            metavar="PATH",
            help="Where the servers are: a.b, /a/b, or '' for the top. Repeatable.",
        ),
    ] = None,
    fields: Annotated[
        list[str] | None,
        typer.Option(
            "--field", metavar="FIELD=PATH", help="Where an entry keeps a field. Repeatable."
        ),
    ] = None,
    extends: Annotated[
        str | None, typer.Option("--extends", metavar="ID", help="Start from this preset.")
    ] = None,
    dialect: Annotated[
        str | None, typer.Option("--dialect", metavar="NAME", help="standard, codex or gemini.")
    ] = None,
    interpolation: Annotated[
        str | None,
        typer.Option("--interpolation", metavar="NAME", help="standard, shell or none."),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace your preset, or adjust a built-in one.")
    ] = False,
    directory: Directory = HERE,
    presets: PresetsFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Add a preset to your settings.

    Example: mcpglue presets add team --file .team/mcp.yaml --field command=executable
    """
    if not files and not overwrite:
        raise typer.BadParameter("name the file that it reads, with --file PATH")
    given = {
        "id": preset_id,
        "extends": extends,
        "files": files or None,
        "format": file_format,
        "servers_paths": servers_paths or None,
        "dialect": dialect,
        "interpolation": interpolation,
        "fields": dict(pairs("--field", fields)) or None,
    }
    table = {key: value for key, value in given.items() if value is not None}
    _report(preset_id, "Added", as_json, changed=editor.add_preset(table, overwrite=overwrite))


@app.command()
def remove(
    preset_id: Id,
    directory: Directory = HERE,
    presets: PresetsFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Remove your preset, or your changes to a built-in one.

    Example: mcpglue presets remove team
    """
    _require_own(preset_id, presets)
    done = "Reset" if preset_id in _by_id(default_settings().presets) else "Removed"
    _report(preset_id, done, as_json, changed=editor.remove_preset(preset_id))


def _by_id(presets: tuple[Preset, ...]) -> dict[str, Preset]:
    return {preset.id: preset for preset in presets}


def _described(directory: Path, presets_file: Path | None) -> dict[str, dict[str, Any]]:
    root = workspace_root(directory)
    shipped, own = _by_id(default_settings().presets), _by_id(load_settings().presets)
    described = {}
    for preset in load_settings(presets_file).presets:
        facts = _facts(preset)
        if preset.id in shipped:
            source = "built-in" if facts == _facts(shipped[preset.id]) else "adjusted"
        else:
            source = "settings" if preset.id in own else "--presets"
        found = [path for path in preset.files if os.path.lexists(root / path)]
        state = {"id": preset.id, "enabled": preset.enabled, "source": source, "found": found}
        described[preset.id] = state | facts
    return described


def _facts(preset: Preset) -> dict[str, Any]:
    return {
        "files": preset.files,
        "format": preset.format,
        "servers_paths": [*map(_written, preset.servers_paths)],
        "dialect": preset.table["dialect"],
        "variables": [syntax for syntax in preset.syntaxes if syntax != "${OTHER}"],
        "fields": {field: [*map(_written, paths)] for field, paths in preset.fields.items()},
        "clients": [client["name"] for client in preset.table.get("clients", ())],
    }


def _written(path: Keys) -> str:
    """Dotted, or as a pointer where dots would be misread."""
    if not any("." in key or "/" in key or not key for key in path):
        return ".".join(path)
    return "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path)


def _require_own(preset_id: str, presets_file: Path | None) -> None:
    if presets_file and preset_id in (
        _by_id(load_settings(presets_file).presets).keys() - _by_id(load_settings().presets)
    ):
        message = f"'{preset_id}' comes from this file, which mcpglue only reads"
        remedy = "Edit the file by hand."
        raise Refusal(codes.PRESET_NOT_EDITABLE(message, remedy, Place(str(presets_file))))


def _switch(preset_id: str, presets_file: Path | None, as_json: bool, *, enabled: bool) -> None:
    _require_own(preset_id, presets_file)
    changed = editor.switch_preset(preset_id, enabled=enabled)
    _report(preset_id, "Enabled" if enabled else "Disabled", as_json, changed=changed)
    if presets_file and _by_id(load_settings(presets_file).presets)[preset_id].enabled != enabled:
        warn(f"{presets_file} says otherwise, and holds wherever it is given to --presets.")


def _report(preset_id: str, done: str, as_json: bool, *, changed: bool) -> None:
    path = str(settings_path())
    if as_json:
        output.print_json(
            {"path": path, "id": preset_id, "action": done.lower(), "written": changed}
        )
    elif changed:
        print_out((done, "good"), f" the preset {preset_id} in {path}")
    else:
        print_out(f"Nothing to change: {preset_id} is already {done.lower()}")
