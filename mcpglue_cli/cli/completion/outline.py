"""The command tree, reduced to what a shell needs to know of it."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import typer

from mcpglue_cli.cli.completion.offers import OfferKind
from mcpglue_cli.cli.help_pages import summary
from mcpglue_cli.cli.main import build_app
from mcpglue_cli.cli.parsing import ListingGroup

# By a flag, or else by the placeholder in the help.
_KINDS: dict[str, OfferKind] = {
    "--server": "servers",
    "--session": "sessions",
    "SERVER": "servers",
    "ID": "presets",
    "CLIENT": "presets",
    "CODE": "codes",
    "KEY": "settings",
    "FIELD": "fields",
}
_PATHS = {"DIR": "directories", "--cwd": "directories", "FILE": "files", "PATH": "files"}
# The arguments that their placeholder says too little about.
_ARGUMENTS = {"mcpglue env set": "variables", "mcpglue env unset": "stored", "mcpglue add": "files"}
_LISTED_IN_HELP = re.compile(r"((?:\w+, )+\w+) or (\w+)\.")


class Values(NamedTuple):
    """What may be typed in one place. With neither field, nothing is offered."""

    words: tuple[str, ...] = ()
    # "files", "directories", or an `OfferKind` to ask mcpglue for.
    source: str = ""


class Option(NamedTuple):
    """A flag, under each of its spellings."""

    flags: tuple[str, ...]
    about: str
    # None for a switch.
    values: Values | None = None
    repeats: bool = False


class Argument(NamedTuple):
    """A positional argument."""

    values: Values
    repeats: bool


class CommandOutline(NamedTuple):
    """A command or a group of commands."""

    # From the program on, as in "mcpglue presets add".
    path: str
    about: str
    options: list[Option]
    arguments: list[Argument]
    children: list["CommandOutline"]

    @property
    def name(self) -> str:
        """The last word of its path."""
        return self.path.rpartition(" ")[2]

    def walk(self) -> Iterator["CommandOutline"]:
        """This command, and then every one below it."""
        yield self
        for child in self.children:
            yield from child.walk()


def outline() -> CommandOutline:
    """The whole tree, from `mcpglue` down."""
    return _command("mcpglue", typer.main.get_command(build_app()))


def _command(path: str, command: Any) -> CommandOutline:
    options, arguments = [], []
    for each in (each for each in command.params if not each.hidden):
        if each.param_type_name == "argument":
            arguments.append(Argument(_values(path, each), each.nargs < 0))
        else:
            values = None if each.is_flag else _values(path, each)
            flags = (*each.opts, *each.secondary_opts)
            options.append(Option(flags, summary(each.help), values, each.multiple))
    options.append(Option(("-h", "--help"), "Show the help"))
    children = [
        _command(f"{path} {name}", child)
        for name, child in getattr(command, "commands", {}).items()
        if not child.hidden
    ]
    if isinstance(command, ListingGroup):  # Without a command, it takes the options of `list`.
        options = next(child.options for child in children if child.name == "list")
    return CommandOutline(path, summary(command.help), options, arguments, children)


def _values(path: str, parameter: Any) -> Values:
    flag, placeholder = parameter.opts[-1], (parameter.metavar or "").strip("[].")
    if choices := getattr(parameter.type, "choices", None):
        return Values(tuple(choices))
    if listed := _LISTED_IN_HELP.match(parameter.help or ""):
        return Values((*listed[1].split(", "), listed[2]))
    if flag == "preset_id":  # The `presets` commands reach the disabled ones too.
        return Values(source="" if path.endswith(" add") else "all-presets")
    if flag == "words" and path in _ARGUMENTS:
        return Values(source=_ARGUMENTS[path])
    if flag == "--servers-path":  # A path of keys, not of files.
        return Values()
    sources = {**_KINDS, **_PATHS}
    return Values(source=sources.get(flag) or sources.get(placeholder, ""))
