"""The user's settings. A repository has no way to supply or change them."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

from mcpglue_cli.declarations import shapes
from mcpglue_cli.declarations.declaration import place_in
from mcpglue_cli.declarations.preset_loading import add_presets, builtin_presets
from mcpglue_cli.declarations.presets import Preset, canonical_id
from mcpglue_cli.declarations.resolving import Surroundings
from mcpglue_cli.declarations.servers import ConflictPolicy
from mcpglue_cli.declarations.shapes import ShapeError, check_table
from mcpglue_cli.declarations.templates import Ref
from mcpglue_cli.declarations.values import is_variable_name, text_problem
from mcpglue_cli.declarations.workspace import ReadOptions
from mcpglue_cli.diagnostics.codes import settings as codes
from mcpglue_cli.diagnostics.model import Diagnostic, Place, Refusal
from mcpglue_cli.diagnostics.suggestions import choices
from mcpglue_cli.documents.parse import parse
from mcpglue_cli.documents.tree import Document, DocumentError, KeyPath, Node
from mcpglue_cli.processes.platforms import conventions
from mcpglue_cli.storage.fence import read_regular
from mcpglue_cli.storage.homes import config_home

if TYPE_CHECKING:
    from mcpglue_cli.declarations.spec import StoredValue
    from mcpglue_cli.policy.stored_values import Commands

LARGEST_FILE = 1024 * 1024


class Limits(NamedTuple):
    """The `[limits]` table, with its defaults."""

    file_bytes: int = 1024 * 1024
    servers: int = 256
    startup_seconds: float = 15
    call_seconds: float = 600
    concurrent_starts: int = 6
    personal_file_bytes: int = 32 * 1024 * 1024
    idle_seconds: float = 600
    log_bytes: int = 8 * 1024 * 1024


class BadSetting(Refusal):
    """A refusal of the settings. `culprit` is the key at fault, with its value."""

    def __init__(self, diagnostic: Diagnostic, key: KeyPath, node: Node) -> None:
        super().__init__(diagnostic)
        self.culprit = key, node.data()


class Settings(NamedTuple):
    """The settings in force, with their defaults."""

    # Every preset in order, the disabled ones too.
    presets: tuple[Preset, ...]
    inputs: Mapping[str, str | Ref]
    builtin_presets: tuple[str, ...] = ()
    trust_mode: Literal["manual", "all"] = "manual"
    conflict_policy: ConflictPolicy = "error"
    pass_env: tuple[str, ...] = ()
    unattended_tools: Literal["deny", "allow"] = "deny"
    limits: Limits = Limits()
    log: Literal["on", "off"] = "on"
    registry_url: str = "https://registry.modelcontextprotocol.io"
    variable_commands: "Commands" = MappingProxyType({})
    read_only: bool = False

    def __repr__(self) -> str:
        return "Settings(...)"  # Inputs may be secrets.

    def read_options(self, *, with_stored: bool = True) -> ReadOptions:
        """What reading a workspace needs of these settings and of the environment."""

        def stored(root: Path) -> "Mapping[str, StoredValue]":
            from mcpglue_cli.policy.stored_values import stored_values

            return stored_values(self.variable_commands, root)

        environ = conventions.variables(os.environ)
        return ReadOptions(
            tuple(preset for preset in self.presets if preset.enabled),
            Surroundings(environ, self.inputs, self.pass_env, stored if with_stored else None),
            self.conflict_policy,
            self.limits.file_bytes,
            self.limits.servers,
            personal_file_bytes=self.limits.personal_file_bytes,
        )


SHAPES = {
    "builtin_presets": shapes.TEXTS,
    "trust_mode": shapes.one_of(("manual", "all")),
    "conflict_policy": shapes.one_of(get_args(ConflictPolicy)),
    "pass_env": shapes.TEXTS,
    "unattended_tools": shapes.one_of(("deny", "allow")),
    "log": shapes.one_of(("on", "off")),
    "read_only": shapes.FLAG,
    "registry_url": shapes.Shape(
        "an http or https URL, without a user name",
        (str,),
        lambda value: text_problem("url", value, whole=True) is None,
    ),
    "limits": shapes.TABLE,
    "inputs": shapes.TABLE,
    "presets": shapes.TABLES,
    "variable_commands": shapes.table_of(shapes.table_of(shapes.TEXT)),
}
# At the top of a presets file, these show that its author meant to describe a preset.
_PRESET_KEYS = ("preset", "id", "files", "extends")
TABLE_KEYS = ("limits", "inputs", "presets", "variable_commands")
LIMIT_SHAPES = {
    name: shapes.SECONDS if name.endswith("_seconds") else shapes.COUNT for name in Limits._fields
}
_INPUT = shapes.Shape(
    'a string, or { env = "VARIABLE" }',
    (str, dict),
    lambda value: type(value) is str or (list(value) == ["env"] and is_variable_name(value["env"])),
)


def settings_path() -> Path:
    """Where the settings file is, whether or not it exists."""
    return config_home() / "config.toml"


def default_settings() -> Settings:
    """The settings of a user who has no settings file."""
    presets = builtin_presets()
    return Settings(presets, {}, tuple(preset.id for preset in presets if preset.enabled))


def load_settings(presets_file: Path | None = None) -> Settings:
    """Read the user's settings, and add the presets of `presets_file`. Refuses a faulty file."""
    path = settings_path()
    document = read_toml(path)
    settings = settings_from(document, path) if document else default_settings()
    if presets_file is None:
        return settings
    if (document := read_toml(presets_file, is_presets=True)) is None:
        message, remedy = "the presets file does not exist", "Check the path given to --presets."
        raise Refusal(codes.INVALID_SETTINGS(message, remedy, Place(str(presets_file))))
    with _placed(document, presets_file):
        # A team's file may come from the repository, so nothing but its presets is read.
        whole = document.root.data()
        if "presets" not in whole and (keys := [k for k in whole if k in _PRESET_KEYS]):
            from mcpglue_cli.policy.guesses import PRESETS_FORM

            raise ShapeError((keys[0],), "the file has no [[presets]] table", PRESETS_FORM)
        table = {"presets": whole.get("presets", [])}
        check_table(table, SHAPES, ())
        return settings._replace(
            presets=add_presets(settings.presets, table["presets"], ("presets",))
        )


def read_toml(path: Path, *, is_presets: bool = False) -> Document | None:
    """Parse the settings or a presets file. None if it does not exist."""
    data = read_regular(path, str(path), LARGEST_FILE, "Make it smaller.")
    try:
        return None if data is None else parse(data, "toml")
    except DocumentError as error:
        from mcpglue_cli.policy.guesses import PRESETS_FORM, other_format

        reason, remedy = error.reason, error.remedy
        if found := other_format(path, (data or b"").decode("utf-8-sig", errors="replace")):
            reason = f"this file must be TOML, and it looks like {found}"
            remedy = PRESETS_FORM if is_presets else 'Write lines such as log = "off".'
        place = place_in(str(path), error.source, error.span)
        raise Refusal(codes.INVALID_SETTINGS(reason, remedy, place)) from None


def settings_from(document: Document, path: Path) -> Settings:
    """Check a parsed settings file, and build the settings from it."""
    table = document.root.data()
    with _placed(document, path):
        _check_guesses(table)
        check_table(table, SHAPES, ())
        limits, inputs = table.pop("limits", {}), table.pop("inputs", {})
        _check_placement(document)
        check_table(limits, LIMIT_SHAPES, ("limits",))
        check_table(inputs, dict.fromkeys(inputs, _INPUT), ("inputs",))
        builtins = _selected(table.pop("builtin_presets", None))
        return Settings(
            presets=add_presets(builtins, table.pop("presets", []), ("presets",)),
            inputs={name: _input(value) for name, value in inputs.items()},
            builtin_presets=tuple(preset.id for preset in builtins if preset.enabled),
            limits=Limits(**limits),
            pass_env=tuple(table.pop("pass_env", ())),
            **table,
        )


def _check_guesses(table: Mapping[str, Any]) -> None:
    for key in (each for each in table if each not in SHAPES):
        from mcpglue_cli.policy.guesses import way_instead

        if key in LIMIT_SHAPES and LIMIT_SHAPES[key].admits(table[key]):
            raise ShapeError((key,), f"'{key}' is not a known key here", "Move it under [limits].")
        if way := way_instead(key):
            remedy = f"Take it out with `mcpglue config unset {key}`. {way}"
            raise ShapeError((key,), f"there is no setting '{key}'", remedy)


def _check_placement(document: Document) -> None:
    """A line added at the end of a TOML file belongs to its last table, and would do nothing."""
    top_level = {key for key, shape in SHAPES.items() if key not in TABLE_KEYS}
    for path, _node in document.root.walk():
        if len(path) > 1 and path[-1] in top_level:
            reason = f"'{path[-1]}' is a setting of its own, and stands inside '{path[0]}'"
            raise ShapeError(path, reason, "Move it above the first [table] of the file.")


def _input(value: Any) -> str | Ref:
    return value if isinstance(value, str) else Ref("env", value["env"])


def _selected(ids: list[str] | None) -> list[Preset]:
    """The chosen built-in presets in the chosen order, then the others, disabled."""
    rest = {preset.id: preset for preset in builtin_presets()}
    if ids is None:
        return list(rest.values())
    ids = [canonical_id(rest.values(), each) for each in ids]
    for index, preset_id in enumerate(ids):
        if preset_id not in rest:
            reason = f"'{preset_id}' is not a built-in preset"
            known = (each.shown_id for each in rest.values())
            raise ShapeError(("builtin_presets", index), reason, choices(preset_id, known))
    chosen = [rest.pop(preset_id) for preset_id in dict.fromkeys(ids)]
    return [*chosen, *(preset._replace(enabled=False) for preset in rest.values())]


@contextmanager
def _placed(document: Document, path: Path) -> Iterator[None]:
    try:
        yield
    except ShapeError as error:
        node = document.root.nearest(error.path)
        place = place_in(str(path), document.source, node.key or node.span)
        diagnostic = codes.INVALID_SETTINGS(error.reason, error.remedy, place)
        raise BadSetting(diagnostic, error.path, node) from None
