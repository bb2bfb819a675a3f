"""The process around a command. Starting and ending Python is most of a short command's time."""

import atexit
import gc
import os
import sys

# typer and platformdirs load these, or the standard library does for them, to open a browser, show
# source and such. They would add a fifth to a short command.
_SELDOM_USED = (
    *("subprocess", "shellingham", "textwrap", "tokenize", "linecache", "ipaddress"),
    *("platform", "uuid:UUID", "difflib:get_close_matches", "shutil:get_terminal_size"),
    *("traceback:FrameSummary", "traceback:StackSummary"),
    *("tempfile:TemporaryFile", "tempfile:gettempdir"),
    *("typer.completion:get_completion_inspect_parameters", "gettext:gettext"),
)


def main() -> None:
    """Run the command line, and end the process with its exit code."""
    # Imports and parsed files make many objects and no garbage, so few searches for it pay.
    gc.set_threshold(30_000)
    exit_code: list[int] = []
    # Registered first, it runs last: after the threads have ended, and every other handler.
    atexit.register(_leave, exit_code)
    from mcpglue_cli.cli.deferring import deferred

    with deferred(*_SELDOM_USED):
        import platformdirs  # noqa: F401
        import typer  # noqa: F401
    from mcpglue_cli.cli import main as command_line

    gc.freeze()
    try:
        command_line.main()
    except SystemExit as leaving:
        exit_code.append(int(leaving.code or 0))
        raise


def _leave(exit_code: list[int]) -> None:
    """Spare Python the freeing of each object. A crash has no code, and takes the usual way."""
    if exit_code:
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        finally:
            os._exit(exit_code[0])


if __name__ == "__main__":
    main()
