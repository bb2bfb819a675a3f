"""`mcpglue config`."""

import json
import re
import sys
from typing import Any

import typer

from mcpglue_cli.cli.options import Common, argument, switch
from mcpglue_cli.cli.prompts import ask
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.output import print_out, warn
from mcpglue_cli.editing.settings import set_value, unset_value
from mcpglue_cli.policy.grants import grants_path
from mcpglue_cli.policy.setting_keys import (
    KEYS,
    is_input,
    key_path,
    shown_values,
    takes_list,
    typed_value,
    unknown_key,
)
from mcpglue_cli.policy.settings import default_settings, load_settings, settings_path
from mcpglue_cli.storage.platforms import access

HELP = """Read and change your settings.

They apply to every workspace, and no repository can supply them.

Example: mcpglue config set conflict_policy first-wins
"""

_KEY = argument("KEY", "Such as trust_mode, limits.servers or inputs.ID.", ...)

_WARNINGS = {
    ("trust_mode", "all"): (
        "every directory is now trusted. `connect` and `serve` will run whatever any repository "
        "declares, with your rights and without asking. Undo: mcpglue config unset trust_mode"
    ),
    ("unattended_tools", "allow"): (
        "when nobody can be asked, every tool of an allowed server may now be called. "
        "Undo: mcpglue config unset unattended_tools"
    ),
}


def list_(common: Common) -> None:
    """List every setting with the value in force. Inputs are masked.

    Example: mcpglue config list --json
    """
    values = shown_values(load_settings(common.presets))
    if common.as_json:
        output.print_json({"path": str(settings_path()), "settings": values})
    else:
        _print_values(values)


def get(common: Common, key: str = _KEY) -> None:
    """Print one setting, or all of `limits` or `inputs`.

    Example: mcpglue config get limits.servers
    """
    values, key = shown_values(load_settings(common.presets)), ".".join(key_path(key))
    below = {each: value for each, value in values.items() if each.startswith(f"{key}.")}
    if key not in (*values, "limits", "inputs"):
        raise unknown_key(key, values)
    if common.as_json:
        table = {each.removeprefix(f"{key}."): value for each, value in below.items()}
        output.print_json({"key": key, "value": values.get(key, table)})
    elif key in values:
        output.print_verbatim(values[key] if isinstance(values[key], str) else _spelt(values[key]))
    else:
        _print_values(below)


def set_(
    common: Common,
    key: str = _KEY,
    words: list[str] = argument(
        "VALUE",
        "A list takes a,b or several words. '-' reads a hidden value from stdin.",
        default=...,
    ),
    from_variable: bool = switch("--env", "VALUE names the variable that holds this input."),
) -> None:
    """Change one setting. Your comments in the file stay.

    Example: mcpglue config set inputs.wiki-key --env WIKI_KEY
    """
    if key not in KEYS and not is_input(key):
        raise unknown_key(key, KEYS)
    if len(words) > 1 and not takes_list(key):
        raise typer.BadParameter("this key takes one value; quote it if it has spaces")
    if from_variable and not is_input(key):
        raise typer.BadParameter("--env is for a key of the form inputs.ID")
    words = [_read_hidden(key)] if words == ["-"] else words
    value = {"env": words[0]} if from_variable else typed_value(key, words)
    _report(key, "Set", common.as_json, changed=set_value(key, value))
    if isinstance(value, str) and (warning := _WARNINGS.get((key, value))):
        warn(warning)
    if is_input(key) and isinstance(value, str) and not access.is_private(settings_path()):
        warn(f"other users may read {settings_path()}. Give it mode 600.")


def unset(common: Common, key: str = _KEY) -> None:
    """Put a setting back to its default, or remove an input.

    Example: mcpglue config unset trust_mode
    """
    _report(key, "Unset", common.as_json, changed=unset_value(key))


def path(common: Common) -> None:
    """Print where the settings file is, whether or not it exists.

    Example: $EDITOR "$(mcpglue config path)"
    """
    if common.as_json:
        output.print_json({"path": str(settings_path()), "grants": str(grants_path())})
    else:
        output.print_verbatim(str(settings_path()))


SUBCOMMANDS = (list_, get, set_, unset, path)


def _read_hidden(key: str) -> str:
    text = ask(key, hidden=True) if sys.stdin.isatty() else sys.stdin.read().rstrip("\r\n")
    if not text:
        raise typer.BadParameter("no value was given on stdin")
    return text


def _spelt(value: Any) -> str:
    """As TOML."""
    if isinstance(value, dict):
        return f"{{ env = {_spelt(value['env'])} }}"
    return json.dumps(value, ensure_ascii=False)


def _print_values(values: dict[str, Any]) -> None:
    defaults = shown_values(default_settings())
    for key, value in values.items():
        dotted = ".".join(
            k if re.fullmatch(r"[\w-]+", k, re.A) else _spelt(k) for k in key_path(key)
        )
        print_out(
            (dotted, "plain" if defaults.get(key) == value else "strong"), f" = {_spelt(value)}"
        )


def _report(key: str, done: str, as_json: bool, *, changed: bool) -> None:
    value = shown_values(load_settings()).get(".".join(key_path(key)))
    if as_json:
        output.print_json(
            {"path": str(settings_path()), "key": key, "value": value, "written": changed}
        )
        return
    now = f"{key} is not set" if value is None else f"{key} = {_spelt(value)}"
    if not changed:
        print_out(f"Nothing to change: {now}")
    elif done == "Set":
        print_out(("Set", "good"), f" {now} in {settings_path()}")
    else:
        default = "" if value is None else f"; the default is {_spelt(value)}"
        print_out(("Unset", "good"), f" {key} in {settings_path()}{default}")
