"""`mcpglue presets`."""

import typer

from mcpglue_cli.cli.options import Common, argument, option, pairs, switch
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.output import print_out, warn
from mcpglue_cli.cli.render.tables import print_facts, print_table
from mcpglue_cli.cli.render.text import Piece
from mcpglue_cli.editing import settings as editor
from mcpglue_cli.operations.presets import (
    describe_presets,
    preset_id_of,
    remove_preset,
    switch_preset,
)
from mcpglue_cli.policy.settings import load_settings, settings_path

HELP = """Choose which files are read, and describe new ones.

A preset says where one kind of file lives and how its entries are spelt.

Example: mcpglue presets disable cursor
"""

_ID = argument("ID", "A preset's id, such as claude or codex.", ...)


def list_(common: Common) -> None:
    """List the presets in the order that they are read.

    Example: mcpglue presets list
    """
    described = list(describe_presets(common.directory, common.presets).values())
    if common.as_json:
        output.print_json({"presets": described})
        return
    rows: list[list[Piece]] = [
        [
            (each["client_id"], "strong"),
            ("enabled", "good") if each["enabled"] else ("disabled", "faint"),
            each["source"],
            each["format"],
            "yes" if each["found"] else ("-", "faint"),
            ", ".join(each["files"]) or "(personal files only)",
        ]
        for each in described
    ]
    print_table(("PRESET", "STATE", "SOURCE", "FORMAT", "FOUND", "FILES"), rows, elastic=(0, 5))


def show(common: Common, preset_id: str = _ID) -> None:
    """Show one preset, with all that it inherits.

    Example: mcpglue presets show codex
    """
    described = describe_presets(common.directory, common.presets)
    preset_id = preset_id_of(preset_id, common.presets)
    if (preset := described.get(preset_id)) is None:
        raise editor.preset_not_found(preset_id, [each["client_id"] for each in described.values()])
    if common.as_json:
        output.print_json({"preset": preset})
        return
    state = "enabled" if preset["enabled"] else "disabled"
    print_out((preset["client_id"], "strong"), "  ", (f"{preset['source']}, {state}", "faint"))
    print_facts(
        {
            "id in JSON": "" if preset["client_id"] == preset_id else preset_id,
            "files": ", ".join(preset["files"]),
            "scopes": ", ".join(preset["scopes"]),
            "found here": ", ".join(preset["found"]),
            "read by": ", ".join(preset["clients"]),
            "format": preset["format"],
            "servers under": ", ".join(path or "(the top)" for path in preset["servers_paths"]),
            "dialect": preset["dialect"],
            "variables": " ".join(preset["variables"]) or "(none)",
        }
    )
    print_out()
    rows = [[field, ", ".join(paths)] for field, paths in preset["fields"].items()]
    print_table(("FIELD", "KEY IN AN ENTRY"), rows)


def enable(common: Common, preset_id: str = _ID) -> None:
    """Read a preset's files again.

    Example: mcpglue presets enable cursor
    """
    _switch(preset_id, common, enabled=True)


def disable(common: Common, preset_id: str = _ID) -> None:
    """Stop reading a preset's files, in every workspace.

    Example: mcpglue presets disable cursor
    """
    _switch(preset_id, common, enabled=False)


def add(
    common: Common,
    preset_id: str = _ID,
    files: list[str] | None = option("--file", "PATH", "Relative to a workspace. Repeatable."),
    file_format: str | None = option(
        "--format",
        "FORMAT",
        "json, jsonc, json5, toml or yaml. [default: by the first file's name]",
    ),
    servers_paths: list[str] | None = option(
        "--servers-path", "PATH", "Where the servers are: a.b, /a/b, or '' for the top. Repeatable."
    ),
    fields: list[str] | None = option(
        "--field", "FIELD=PATH", "Where an entry keeps a field. Repeatable."
    ),
    extends: str | None = option("--extends", "ID", "Start from this preset."),
    dialect: str | None = option("--dialect", "NAME", "standard, codex or gemini."),
    interpolation: str | None = option("--interpolation", "NAME", "standard, shell or none."),
    overwrite: bool = switch("--overwrite", "Replace your preset, or adjust a built-in one."),
) -> None:
    """Add a preset to your settings.

    Example: mcpglue presets add team --file .team/mcp.yaml --field command=executable
    """
    if not files and not overwrite:
        raise typer.BadParameter("name the file that it reads, with --file PATH")
    if pattern := next((path for path in files or () if "*" in path or "?" in path), None):
        message = f"'{pattern}' is a pattern. Name each file, with its own --file"
        raise typer.BadParameter(message, param_hint="--file")
    meant = preset_id_of(preset_id, None)
    if overwrite:  # Without it, a client's id names a new preset.
        preset_id = meant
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
    changed = editor.add_preset(table, overwrite=overwrite)
    _report(preset_id, "Added", common.as_json, changed=changed)
    if meant != preset_id:
        warn(
            f"'{preset_id}' now means your new preset, and the client's own is called '{meant}'. "
            f"To adjust the client's instead, run `mcpglue presets remove {preset_id}` and add it "
            "again with --overwrite."
        )


def remove(common: Common, preset_id: str = _ID) -> None:
    """Remove your preset, or your changes to a built-in one.

    Example: mcpglue presets remove team
    """
    preset_id = preset_id_of(preset_id, common.presets)
    changed, is_builtin = remove_preset(preset_id, common.presets)
    _report(preset_id, "Reset" if is_builtin else "Removed", common.as_json, changed=changed)


SUBCOMMANDS = (list_, show, enable, disable, add, remove)


def _switch(preset_id: str, common: Common, *, enabled: bool) -> None:
    preset_id = preset_id_of(preset_id, common.presets)
    changed, overridden = switch_preset(preset_id, common.presets, enabled=enabled)
    _report(preset_id, "Enabled" if enabled else "Disabled", common.as_json, changed=changed)
    if overridden:
        warn(f"{common.presets} says otherwise, and holds wherever it is given to --presets.")


def _report(preset_id: str, done: str, as_json: bool, *, changed: bool) -> None:
    path = str(settings_path())
    if as_json:
        output.print_json(
            {"path": path, "id": preset_id, "action": done.lower(), "written": changed}
        )
        return
    name = next((p.shown_id for p in load_settings().presets if p.id == preset_id), preset_id)
    if changed:
        print_out((done, "good"), f" the preset {name} in {path}")
    else:
        print_out(f"Nothing to change: {name} is already {done.lower()}")
