"""Describe the presets, and change those of the user's settings."""

import os
from pathlib import Path
from typing import Any

from mcpglue_cli.declarations.presets import Keys, Preset, canonical_id
from mcpglue_cli.declarations.sources import project_sources
from mcpglue_cli.diagnostics.codes import settings as codes
from mcpglue_cli.diagnostics.model import Place, Refusal
from mcpglue_cli.editing import settings as editor
from mcpglue_cli.policy.settings import default_settings, load_settings
from mcpglue_cli.storage.fence import workspace_root


def describe_presets(directory: Path, presets_file: Path | None) -> dict[str, dict[str, Any]]:
    """Each preset as plain data, by its id, with where it comes from and which files exist."""
    root = workspace_root(directory)
    shipped, own = _by_id(default_settings().presets), _by_id(load_settings().presets)
    described = {}
    for preset in load_settings(presets_file).presets:
        facts = _facts(preset)
        if preset.id in shipped:
            source = "built-in" if facts == _facts(shipped[preset.id]) else "adjusted"
        else:
            source = "settings" if preset.id in own else "--presets"
        sources = project_sources(root, [preset])
        found = [each.path for each in sources if os.path.lexists(each.location)]
        names = {"id": preset.id, "client_id": preset.shown_id}
        state = {"enabled": preset.enabled, "source": source, "found": found}
        described[preset.id] = names | state | facts
    return described


def preset_id_of(name: str, presets_file: Path | None) -> str:
    """The preset's id for a name that may be its client's."""
    return canonical_id(load_settings(presets_file).presets, name)


def switch_preset(preset_id: str, presets_file: Path | None, *, enabled: bool) -> tuple[bool, bool]:
    """Enable or disable. Gives whether the settings changed, and whether the file disagrees."""
    _require_own(preset_id, presets_file)
    changed = editor.switch_preset(preset_id, enabled=enabled)
    if not presets_file:
        return changed, False
    return changed, _by_id(load_settings(presets_file).presets)[preset_id].enabled != enabled


def remove_preset(preset_id: str, presets_file: Path | None) -> tuple[bool, bool]:
    """Remove a preset. Gives whether that changed anything, and whether a built-in one remains."""
    _require_own(preset_id, presets_file)
    return editor.remove_preset(preset_id), preset_id in _by_id(default_settings().presets)


def _by_id(presets: tuple[Preset, ...]) -> dict[str, Preset]:
    return {preset.id: preset for preset in presets}


def _facts(preset: Preset) -> dict[str, Any]:
    return {
        "files": preset.files,
        "scopes": preset.scopes,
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
