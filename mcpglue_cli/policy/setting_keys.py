"""The settings as `config` names them: dotted keys, with values that are typed and shown."""

from collections.abc import Collection, Sequence
from typing import Any

from mcpglue_cli.declarations import shapes
from mcpglue_cli.declarations.templates import Ref
from mcpglue_cli.diagnostics.codes import settings as codes
from mcpglue_cli.diagnostics.masking import MASK, mask
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.diagnostics.suggestions import choices
from mcpglue_cli.documents.parse import parse
from mcpglue_cli.documents.tree import DocumentError
from mcpglue_cli.policy.guesses import way_instead
from mcpglue_cli.policy.settings import LIMIT_SHAPES, SHAPES, TABLE_KEYS, Settings

_SHAPES = {
    **{key: shape for key, shape in SHAPES.items() if key not in TABLE_KEYS},
    **{f"limits.{name}": shape for name, shape in LIMIT_SHAPES.items()},
}
# Every key but those of the inputs, which the user names.
KEYS = tuple(_SHAPES)


def key_path(key: str) -> tuple[str, ...]:
    """Split a dotted key. An input's id may hold dots of its own, with or without quotes."""
    return tuple(part.strip('"') for part in key.split(".", 1))


def is_input(key: str) -> bool:
    """Whether the key has the form `inputs.ID`."""
    return key.startswith("inputs.") and key != "inputs."


def takes_list(key: str) -> bool:
    """Whether the setting's value is a list of strings."""
    return _SHAPES.get(key) is shapes.TEXTS


def shown_values(settings: Settings) -> dict[str, Any]:
    """Each key with the value in force. An input shows only where its value comes from."""
    values = settings._asdict()
    values |= {f"limits.{name}": value for name, value in settings.limits._asdict().items()}
    shown = {key: list(values[key]) if takes_list(key) else values[key] for key in KEYS}
    for name, value in settings.inputs.items():
        shown[f"inputs.{name}"] = {"env": mask(value.name)} if isinstance(value, Ref) else MASK
    return shown


def typed_value(key: str, words: Sequence[str]) -> Any:
    """What the words mean for this key. Whether it can take that is for the loader to say."""
    text = words[0]
    if any("\ud800" <= character <= "\udfff" for word in words for character in word):
        raise Refusal(codes.INVALID_SETTINGS("the value is not UTF-8", "Give it as UTF-8 text."))
    if is_input(key):
        table = _toml_value(text)
        return table if isinstance(table, dict) and "env" in table else text
    if takes_list(key) and not text.lstrip().startswith("["):
        return [item.strip() for word in words for item in word.split(",") if item.strip()]
    return _toml_value(" ".join(words))


def unknown_key(key: str, known: Collection[str]) -> Refusal:
    """Refuse a key, and point to the nearest one or to the command that does its job."""
    # KEY=VALUE is an easy slip, and the value may be a secret.
    key, sign, _ = key.partition("=")
    if sign:
        remedy = "Put a space, not '=', between the key and the value."
    elif key_path(key)[0] == "presets":
        remedy = "Use `mcpglue presets` for those."
    elif key_path(key)[0] == "variable_commands":
        remedy = "Use `mcpglue env` for those."
    elif key_path(key)[0] == "inputs":
        remedy = f"Set one with: mcpglue config set {key if is_input(key) else 'inputs.ID'} VALUE"
    elif key not in LIMIT_SHAPES and (way := way_instead(key_path(key)[0])):
        remedy = way
    else:
        remedy = choices(f"limits.{key}" if key in LIMIT_SHAPES else key, known)
    return Refusal(codes.SETTING_NOT_FOUND(f"there is no setting '{key}{sign}'", remedy))


def _toml_value(text: str) -> Any:
    """A word that is not TOML is a string."""
    try:
        table = parse(f"value = {text}".encode(), "toml").root.data()
    except DocumentError:
        return text
    return table["value"] if len(table) == 1 else text
