"""Questions for the person at the terminal."""

import typer

from mcpglue_cli.diagnostics.masking import printable


def confirm(question: str, *, default: bool = False) -> bool:
    """Ask for yes or no."""
    try:
        return typer.confirm(printable(question), default=default)
    except typer.Abort:
        # The library would exit 1 for Ctrl-C, where every other interruption exits 130.
        raise KeyboardInterrupt from None


def ask(question: str, default: str = "", *, hidden: bool = False, err: bool = False) -> str:
    """Ask for a line of text. With `err`, on stderr."""
    try:
        answer = typer.prompt(
            printable(question), default=default, hide_input=hidden, show_default=False, err=err
        )
    except typer.Abort:
        raise KeyboardInterrupt from None
    return str(answer)
