"""Find a client's user, local and system files on this machine."""

import os
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path, PureWindowsPath

from mcpglue_cli.declarations.fields import split_path
from mcpglue_cli.declarations.personal_files import PROJECT_KEY, PathPattern, PersonalFile, Scope
from mcpglue_cli.declarations.presets import Keys, Preset
from mcpglue_cli.declarations.sources import Source, project_sources
from mcpglue_cli.storage.fence import real_path
from mcpglue_cli.storage.git import main_checkout

SYSTEM_ROOT_VARIABLE = "MCPGLUE_SYSTEM_ROOT"
PLATFORM = {"darwin": "macos", "win32": "windows"}.get(sys.platform, "linux")

_APP_CONFIG = {
    "linux": "${XDG_CONFIG_HOME:-~/.config}",
    "macos": "~/Library/Application Support",
    "windows": "${APPDATA:-~/AppData/Roaming}",
}
_SYSTEM_VARIABLES = ("ProgramData", "ProgramFiles")
# A variable stands only at the start, so the last brace closes the outermost.
_VARIABLE = re.compile(r"\$\{(\w+)(?::-(.*))?\}(.*)", re.DOTALL)


def scope_sources(directory: Path, presets: Iterable[Preset], scope: Scope) -> tuple[Source, ...]:
    """The sources that `--scope` means, for a client started in the canonical `directory`."""
    if scope == "project":
        return project_sources(directory, presets)
    found = {
        # A variable may name a file that is among the others anyway.
        (preset.id, source.location): source
        for preset in presets
        for file in preset.personal
        if file.scope == scope and not file.installed
        for source in _sources_of(preset, file, directory, os.environ, PLATFORM)
    }
    return tuple(found.values())


def personal_sources(
    preset: Preset,
    directory: Path,
    environment: Mapping[str, str] = os.environ,
    platform: str = PLATFORM,
) -> tuple[Source, ...]:
    """Every source outside the repository for a client started in the canonical `directory`.

    They come in the preset's order, and their files need not exist.
    """
    return tuple(
        source
        for file in preset.personal
        for source in _sources_of(preset, file, directory, environment, platform)
    )


def expand_path(
    pattern: PathPattern,
    directory: Path,
    environment: Mapping[str, str] = os.environ,
    platform: str = PLATFORM,
) -> list[Path]:
    """The absolute paths that a pattern names. Only one with `*` looks at the disk.

    A pattern may start with `~`, `${NAME}`, `${NAME:-PATTERN}` or `${appConfig}`, the platform's
    directory for applications' settings. One that is absolute is system-wide, and goes under
    `$MCPGLUE_SYSTEM_ROOT`; a relative one starts at `directory`. There is no path when a variable
    without a default is unset, or when the pattern has none for this platform.
    """
    text = pattern if isinstance(pattern, str) else pattern.get(platform, pattern.get("other"))
    if not text or (found := _split(text, environment, platform)) is None:
        return []
    start, rest = directory / found[0], found[1].lstrip("/")
    return sorted(start.glob(rest)) if "*" in rest else [start / rest]


def project_key(directory: Path) -> str:
    """The key under which a client files a project: its main checkout, or else the directory."""
    return (main_checkout(directory) or real_path(directory)).as_posix()


def expand_keys(path: str, directory: Path) -> Keys:
    """The keys of a path within a file, with the project's key in place of `${project}`."""
    return tuple(project_key(directory) if key == PROJECT_KEY else key for key in split_path(path))


def _split(text: str, environment: Mapping[str, str], platform: str) -> tuple[str, str] | None:
    """A pattern's starting point, which is taken literally, and the rest of it."""
    if variable := _VARIABLE.fullmatch(text):
        name, default, rest = variable.groups()
        if name == "appConfig":
            return _split(_APP_CONFIG[platform] + rest, environment, platform)
        if value := environment.get(name):
            return (_under_root(value, environment) if name in _SYSTEM_VARIABLES else value), rest
        return _split(default + rest, environment, platform) if default else None
    if text == "~" or text.startswith("~/"):
        home = environment.get("USERPROFILE" if platform == "windows" else "HOME")
        return home or os.path.expanduser("~"), text[1:]  # noqa: PTH111 - pathlib may raise
    anchor = text[: len(PureWindowsPath(text).anchor)]
    return anchor and _under_root(anchor, environment), text[len(anchor) :]


def _under_root(path: str, environment: Mapping[str, str]) -> str:
    root = environment.get(SYSTEM_ROOT_VARIABLE)
    return str(Path(root, *PureWindowsPath(path).parts[1:])) if root else path


def _sources_of(
    preset: Preset,
    file: PersonalFile,
    directory: Path,
    environment: Mapping[str, str],
    platform: str,
) -> list[Source]:
    def paths(pattern: PathPattern) -> list[Path]:
        return expand_path(pattern, directory, environment, platform)

    # pathlib raises without permission.
    instead = [path for each in file.instead for path in paths(each) if os.path.exists(path)]  # noqa: PTH110
    locations = instead[:1] or paths(file.path)
    own, kept = _preset_for(preset, file, directory), _kept(preset, file, directory)
    return [
        Source(
            scope=file.scope,
            preset=own._replace(files=(str(path),)),
            root=directory,
            path=str(path),
            location=path,
            real_path=real_path(path),
            base=directory,
            servers_paths=own.servers_paths,
            personal=file,
            kept=kept,
        )
        for path in locations
    ]


def _preset_for(preset: Preset, file: PersonalFile, directory: Path) -> Preset:
    """The preset as it applies to one of its personal files."""
    tables = tuple(expand_keys(path, directory) for path in file.servers_paths)
    # Only the main client reads this file, and it does not mind the lack of a table.
    client = preset.client._replace(reads=None, tables=None, needs_table=False)
    return preset._replace(
        servers_paths=tables or preset.servers_paths,
        allowed_path=expand_keys(file.allowed_path, directory) or preset.allowed_path,
        excluded_path=expand_keys(file.excluded_path, directory) or preset.excluded_path,
        bare_map=False,
        forms=tuple((when, _preset_for(form, file, directory)) for when, form in preset.forms),
        clients=(client._replace(**file.client),),
    )


def _kept(preset: Preset, file: PersonalFile, directory: Path) -> tuple[Keys, ...]:
    """The server tables and their switches. Scopes that share a file share one parse of it."""
    paths: list[Keys | None] = [split_path(preset.client.inputs_path) or None]
    paths += [(key,) for key in preset.tool_rules]
    paths += [key.path for key in preset.unsupported if key.whole_file]
    # A table under another client's name is kept, so that `validate` can point it out.
    paths += map(split_path, preset.foreign_tables)
    for each in preset.personal:
        if each.path == file.path:
            own = _preset_for(preset, each, directory)
            paths += [*own.servers_paths, own.allowed_path, own.excluded_path]
            paths += [expand_keys(path, directory) for path in each.switches]
    return tuple(dict.fromkeys(path for path in paths if path is not None))
