"""Find the command, run it, and turn whatever happens into a message and an exit code."""

import importlib
import io
import os
import sys
from itertools import pairwise
from pathlib import Path

import typer

from mcpglue_cli import __version__
from mcpglue_cli.cli.invocation import CommandTakingServer, with_common
from mcpglue_cli.cli.options import Nearest
from mcpglue_cli.cli.render import output
from mcpglue_cli.diagnostics.codes import settings as codes
from mcpglue_cli.diagnostics.model import Place, Refusal

# Each is a module of `commands`, imported only when it is run. It has a function `run`, or else
# `HELP` and `SUBCOMMANDS`.
COMMANDS = (
    *("scan", "validate", "explain", "allow", "trust", "connect", "status", "control"),
    *("edit", "migrate", "sync", "pin", "presets", "config"),
    *("tools", "call", "login", "logout", "serve", "approve", "completions"),
)
FAILED, BUG, INTERRUPTED = 1, 3, 130


def _print_version(wanted: bool) -> None:
    if wanted:
        output.print_out(f"mcpglue {__version__}")
        raise typer.Exit


def _top(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
    directory: Path | None = typer.Option(
        None, "-C", "--workspace", metavar="DIR", help="The workspace, as after the command."
    ),
    nearest: Nearest = False,
) -> None:
    """Read, validate, edit and supervise the MCP servers that a repository declares.

    Example: mcpglue scan
    """


def build_app(only: str | None = None) -> typer.Typer:
    """The whole command tree, or just the command named `only` when there is one."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_top)
    for name in [only] if only in COMMANDS else COMMANDS:
        module = importlib.import_module(f"mcpglue_cli.cli.commands.{name}")
        if hasattr(module, "SUBCOMMANDS"):
            group = typer.Typer(no_args_is_help=True, help=module.HELP)
            for command in module.SUBCOMMANDS:
                group.command(command.__name__.rstrip("_"))(with_common(command))
            app.add_typer(group, name=name)
        else:
            app.command(name, cls=CommandTakingServer)(with_common(module.run))
    return app


def main() -> None:
    """Run the program, even with a standard stream closed or narrowly encoded."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if (stream := getattr(sys, name)) is None:  # The caller closed it.
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode))
        elif mode == "w" and isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    sys.exit(run(sys.argv[1:]))


def run(arguments: list[str]) -> int:
    """Run one command line, and give its exit code."""
    try:
        try:
            build_app(_command_in(arguments))(arguments, prog_name="mcpglue")
        finally:
            sys.stdout.flush()
    except SystemExit as exit_:
        return int(exit_.code or 0)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Nobody is reading any more. Without this, Python complains when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except Refusal as refusal:
        return _refuse(refusal, arguments)
    except OSError as error:
        place = Place(str(error.filename)) if error.filename else None
        remedy = "Check the permissions and the free space, and try again."
        return _refuse(Refusal(codes.SYSTEM_ERROR(error.strerror or "", remedy, place)), arguments)
    except Exception as error:
        from mcpglue_cli.cli.crash import report_bug

        report_bug(error)
        return BUG
    return 0


def _command_in(arguments: list[str]) -> str | None:
    """The command's name, after any -C and --nearest."""
    words = iter(arguments)
    for word in words:
        if word in ("-C", "--workspace"):
            next(words, None)
        elif not word.startswith(("-C", "--workspace=", "--nearest")):
            return word
    return None


def _refuse(refusal: Refusal, arguments: list[str]) -> int:
    from mcpglue_cli.cli.render.diagnostics import print_refusal

    pairs = {f"{flag}={value}" for flag, value in pairwise(arguments)}
    print_refusal(refusal, as_json=bool({"--json", "--format=json"} & {*arguments, *pairs}))
    return FAILED
