"""`mcpglue completions`."""

import sys
from pathlib import Path
from typing import Literal

import typer

from mcpglue_cli.cli.completion.offers import OfferKind, offers
from mcpglue_cli.cli.options import HERE, Directory, PresetsFile
from mcpglue_cli.cli.render import output


def run(
    shell: Literal["bash", "zsh", "fish"] | None = typer.Argument(None, metavar="[bash|zsh|fish]"),
    into: Path | None = typer.Option(
        None, metavar="DIR", help="Write all three scripts there instead."
    ),
    # For the scripts, which send the words typed so far on stdin, one a line.
    offer: OfferKind | None = typer.Option(None, hidden=True),
    directory: Directory = HERE,
    presets: PresetsFile = None,
) -> None:
    """Print the completion script for a shell.

    It completes commands, flags, and the names of servers, clients and variables. It starts no
    server.

    Example: source <(mcpglue completions bash)
    """
    if offer:
        typed = sys.stdin.buffer.read().decode(errors="surrogateescape").split("\n")
        for word in offers(offer, typed, directory, presets):
            output.print_verbatim(word)
        return
    if (shell is None) == (into is None):
        raise typer.BadParameter("give either a shell or --into DIR")

    from mcpglue_cli.cli.completion.scripts import FILE_NAMES, script

    if shell:
        sys.stdout.write(script(shell))
    elif into:
        into.mkdir(parents=True, exist_ok=True)
        for each, name in FILE_NAMES.items():
            (into / name).write_bytes(script(each).encode())
            output.print_out(f"Wrote {into / name}")
