"""The options that commands share."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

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
PresetsFile = Annotated[
    Path | None,
    typer.Option("--presets", metavar="FILE", help="Also use the [[presets]] of this TOML file."),
]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print the diff and change nothing.")]
Drop = Annotated[
    list[str] | None,
    typer.Option("--drop", metavar="FIELD", help="Agree to go without this field. Repeatable."),
]
WithSecrets = Annotated[
    bool, typer.Option("--with-secrets", help="Carry inline credentials into other files too.")
]

HERE = Path()


def hint(directory: Path, presets_file: Path | None, *words: str) -> str:
    """A command to suggest, aimed at the workspace that this one was."""
    where = [] if directory == HERE else ["-C", str(directory)]
    presets = ["--presets", str(presets_file)] if presets_file else []
    return shlex.join(["mcpglue", *words, *where, *presets])


def pairs(option: str, given: list[str] | None) -> list[tuple[str, str]]:
    """Split each KEY=VALUE. The error does not quote it, since it may be a secret."""
    split = [each.partition("=") for each in given or ()]
    if not all(key and sign for key, sign, _ in split):
        raise typer.BadParameter("it takes the form KEY=VALUE", param_hint=option)
    return [(key, value) for key, _, value in split]


@contextmanager
def usage_errors() -> Iterator[None]:
    """Report a field or a value that makes no sense as a mistake in the command line."""
    from mcpglue_cli.editing.assignments import BadField

    try:
        yield
    except BadField as error:
        raise typer.BadParameter(str(error)) from None
