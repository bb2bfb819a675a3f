"""What is said, and kept, when mcpglue itself is at fault."""

import traceback
from collections.abc import Iterator
from contextlib import suppress

from mcpglue_cli import __version__
from mcpglue_cli.cli.render import output
from mcpglue_cli.storage.homes import make_private, state_home


def report_bug(error: BaseException) -> None:
    """Say that mcpglue is at fault, and keep a log that holds none of the user's data."""
    output.print_err(("error", "error"), f": this is a bug in mcpglue ({type(error).__name__}).")
    with suppress(OSError):
        log = make_private(state_home()) / "crash.log"
        log.write_text(f"mcpglue {__version__}\n" + "".join(_frames(error)), encoding="utf-8")
        output.print_err(f"Please report it with {log}, which holds none of your data.")


def _frames(error: BaseException) -> Iterator[str]:
    """Types and lines of code only. An exception's own text can quote a secret."""
    inner = error.exceptions if isinstance(error, BaseExceptionGroup) else [error.__cause__]
    for cause in filter(None, inner):
        yield from _frames(cause)
    yield from traceback.format_tb(error.__traceback__)
    yield f"{type(error).__qualname__}\n\n"
