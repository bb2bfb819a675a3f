"""The options that commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import typer


def option(flag: str, metavar: str, help: str, default: object = None) -> Any:
    """Declare an option that takes a value. With a default of `...` it is required."""
    return typer.Option(default, flag, metavar=metavar, help=help)


def switch(flag: str, help: str) -> Any:
    """Declare an option that takes no value."""
    return typer.Option(False, flag, help=help)


def argument(metavar: str, help: str, default: object = None) -> Any:
    """Declare a positional argument. With a default of `...` it is required."""
    return typer.Argument(default, metavar=metavar, help=help)


Directory = Annotated[
    Path,
    typer.Option(
        "-C",
        "--workspace",
        metavar="DIR",
        help="The workspace. [default: the current directory]",
        show_default=False,
    ),
]
Nearest = Annotated[
    bool,
    typer.Option("--nearest", help="If nothing is declared here, use the workspace above."),
]
PresetsFile = Annotated[
    Path | None,
    typer.Option("--presets", metavar="FILE", help="Also use the [[presets]] of this TOML file."),
]
DRY_RUN = switch("--dry-run", "Print the diff and change nothing.")
DROP = option("--drop", "FIELD", "Agree to go without this field. Repeatable.")
WITH_SECRETS = switch("--with-secrets", "Carry inline credentials into other files too.")
RECURSIVE = switch("--recursive", "Take every workspace below, except what git ignores.")
HERE = Path()
ScopeChoice = Literal["project", "local", "user"]
SCOPE = typer.Option(
    "project",
    "--scope",
    help="The repository's files, or your own: local is yours for this project.",
)


class Common(NamedTuple):
    """The options that nearly every command takes. It gets them as its first parameter."""

    directory: Directory = HERE
    presets: PresetsFile = None
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False


def pairs(flag: str, given: list[str] | None) -> list[tuple[str, str]]:
    """Split each KEY=VALUE. The error does not quote it, since it may be a secret."""
    split = [each.partition("=") for each in given or ()]
    if not all(key and sign for key, sign, _ in split):
        raise typer.BadParameter("it takes the form KEY=VALUE", param_hint=flag)
    values = {key: value for key, _, value in split}
    if twice := [key for key, _, value in split if values[key] != value]:
        raise typer.BadParameter(f"'{twice[0]}' is given two values", param_hint=flag)
    return list(values.items())


@contextmanager
def usage_errors() -> Iterator[None]:
    """Report a field or a value that makes no sense as a mistake in the command line."""
    from mcpglue_cli.editing.assignments import BadField

    try:
        yield
    except BadField as error:
        raise typer.BadParameter(str(error)) from None
