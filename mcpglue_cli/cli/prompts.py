"""Questions for the person at the terminal."""

import sys
from contextlib import suppress
from functools import cache

import typer

from mcpglue_cli.diagnostics.masking import printable
from mcpglue_cli.diagnostics.translation import _

# Linux drops what is typed past this many bytes.
_LONGEST_LINE = 4095


def confirm(question: str, *, default: bool = False) -> bool:
    """Ask for yes or no, until one is given. Enter gives the default."""
    answers = {"y": True, "yes": True, "n": False, "no": False, "": default}
    choices = "[Y/n]" if default else "[y/N]"
    while (answer := ask(f"{question} {choices}").strip().lower()) not in answers:
        sys.stdout.write(_("Answer y or n.") + "\n")
    return answers[answer]


def ask(question: str, *, hidden: bool = False) -> str:
    """Ask for text, with line editing unless it is hidden. Ctrl-D interrupts, as Ctrl-C does."""
    prompt = f"{printable(question)}: "
    try:
        if hidden:
            from getpass import getpass

            answer = getpass(prompt)
        else:
            _load_line_editing()
            answer = input(prompt)
        size = len(answer.encode())
    except (EOFError, KeyboardInterrupt):
        sys.stderr.write("\n")  # The cursor still stands after the question.
        raise KeyboardInterrupt from None
    except UnicodeError:
        raise typer.BadParameter("what was typed is not in the terminal's encoding") from None
    if hidden and size >= _LONGEST_LINE:
        raise typer.BadParameter("a terminal cuts a line of this length short: pipe the value in")
    return answer


def ask_secret(question: str) -> bytes:
    """Ask on the terminal itself, whatever stdout is, with echo off before the question shows."""
    return ask(question, hidden=True).encode()


@cache
def _load_line_editing() -> None:
    if sys.platform != "win32":  # Its console edits lines itself.
        with suppress(ImportError):  # Python can be built without it.
            import readline

            # A paste of several lines is then one answer, and not the next questions' too.
            readline.parse_and_bind("set enable-bracketed-paste on")
