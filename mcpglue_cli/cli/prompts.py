"""Questions for the person at the terminal."""

import typer

from mcpglue_cli.diagnostics.masking import printable

# Linux drops what is typed past this many bytes.
_LONGEST_LINE = 4095


def confirm(question: str, *, default: bool = False) -> bool:
    """Ask for yes or no."""
    try:
        return typer.confirm(printable(question), default=default)
    except typer.Abort:
        # The library would exit 1 for Ctrl-C, where every other interruption exits 130.
        raise KeyboardInterrupt from None


def ask(question: str, default: str = "", *, hidden: bool = False) -> str:
    """Ask for a line of text."""
    try:
        answer = typer.prompt(
            printable(question), default=default, hide_input=hidden, show_default=False
        )
    except typer.Abort:
        raise KeyboardInterrupt from None
    return str(answer)


def ask_secret(question: str) -> bytes:
    """Ask on the terminal itself, whatever stdout is, with echo off before the question shows."""
    from getpass import getpass

    try:
        answer = getpass(f"{printable(question)}: ").encode(errors="surrogateescape")
    except EOFError:
        raise KeyboardInterrupt from None
    except UnicodeDecodeError:
        raise typer.BadParameter("what was typed is not in the terminal's encoding") from None
    if len(answer) >= _LONGEST_LINE:
        raise typer.BadParameter("a terminal cuts a line of this length short: pipe the value in")
    return answer
