"""Find the command, run it, and turn whatever happens into a message and an exit code."""

import importlib
import io
import os
import sys
from pathlib import Path
from typing import Any, TextIO

import typer

from mcpglue_cli import __version__
from mcpglue_cli.cli.help_pages import COMMANDS, SummarisingGroup
from mcpglue_cli.cli.invocation import CommandTakingServer, with_common
from mcpglue_cli.cli.options import Nearest
from mcpglue_cli.cli.parsing import CheckedCommand, MaskingGroup
from mcpglue_cli.cli.render import hints, output
from mcpglue_cli.diagnostics.codes import settings as codes
from mcpglue_cli.diagnostics.masking import mask_tokens
from mcpglue_cli.diagnostics.model import Place, Refusal
from mcpglue_cli.processes import platforms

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
        None, "-C", "--workspace", metavar="DIR", help="Work in this directory."
    ),
    nearest: Nearest = False,
) -> None:
    """Check, change and run the MCP servers that a repository declares.

    Start with `mcpglue scan` to see what is declared, or `mcpglue add` to add a server.
    Every command has its own --help.
    """


def build_app(only: str | None = None) -> typer.Typer:
    """The whole command tree, or just the command named `only` when there is one."""
    app = typer.Typer(
        cls=MaskingGroup,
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
            kind = getattr(module, "GROUP", SummarisingGroup)
            group = typer.Typer(cls=kind, no_args_is_help=True, help=module.HELP)
            for command in module.SUBCOMMANDS:
                group.command(command.__name__.rstrip("_"), cls=CheckedCommand)(
                    with_common(command)
                )
            app.add_typer(group, name=name)
        else:
            parser = getattr(module, "PARSER", CommandTakingServer)
            app.command(name, cls=parser)(with_common(module.run))
    return app


def main() -> None:
    """Run the program, even with a standard stream closed or narrowly encoded."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if (stream := getattr(sys, name)) is None:  # The caller closed it.
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode))
        elif mode == "w" and isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    platforms.output.prepare_streams()
    sys.exit(run(sys.argv[1:]))


def run(arguments: list[str]) -> int:
    """Run one command line, and give its exit code."""
    try:
        code = _outcome(arguments)
        sys.stdout.flush()
    except OSError as error:  # The output itself cannot be written.
        _discard(sys.stdout)
        try:
            if not platforms.output.is_reader_gone(error):
                _refuse(_system_error(error, "the output could not be written: "), {})
            sys.stderr.flush()
        except OSError:
            _discard(sys.stderr)
        return FAILED
    return code


def _outcome(arguments: list[str]) -> int:
    options: dict[str, Any] = {}
    hints.start_aiming(Path(), None)
    try:
        build_app(_command_in(arguments))(arguments, prog_name="mcpglue", obj=options)
    except SystemExit as exit_:
        return int(exit_.code or 0)
    except KeyboardInterrupt:
        return INTERRUPTED
    except Refusal as refusal:
        return _refuse(refusal, options)
    except OSError as error:
        if platforms.output.is_reader_gone(error):
            raise
        return _refuse(_system_error(error), options)
    except MemoryError:
        pass  # Nothing can be said until the error has let go of what filled the memory.
    except Exception as error:
        from mcpglue_cli.cli.crash import report_bug

        report_bug(error)
        return BUG
    else:
        return 0
    remedy = "Give it more, or make its largest file smaller."
    return _refuse(Refusal(codes.SYSTEM_ERROR("mcpglue ran out of memory", remedy)), options)


def _command_in(arguments: list[str]) -> str | None:
    """The command's name, after any -C and --nearest."""
    words = iter(arguments)
    for word in words:
        if word in ("-C", "--workspace"):
            next(words, None)
        elif not word.startswith(("-C", "--workspace=", "--nearest")):
            return word
    return None


def _discard(stream: TextIO) -> None:
    """Without this, Python complains and exits with 120 when it flushes the stream at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _system_error(error: OSError, what: str = "") -> Refusal:
    place = Place(mask_tokens(str(error.filename))) if error.filename else None
    remedy = "Check the permissions and the free space, and try again."
    return Refusal(
        codes.SYSTEM_ERROR(what + (error.strerror or type(error).__name__), remedy, place)
    )


def _refuse(refusal: Refusal, options: dict[str, Any]) -> int:
    from mcpglue_cli.cli.render.diagnostics import print_refusal

    wanted = "json" if options.get("as_json") else options.get("format")
    if wanted == "sarif":  # The step that uploads the log runs whatever the outcome.
        from mcpglue_cli.cli.render.sarif import print_sarif_log

        print_sarif_log(refusal.diagnostics, completed=False)
    print_refusal(refusal, as_json=wanted == "json")
    return FAILED
