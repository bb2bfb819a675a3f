"""Show on a terminal what a command is waiting for."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mcpglue_cli.diagnostics.masking import printable


@contextmanager
def spinner() -> Iterator[Callable[[str], None]]:
    """Yield a function that replaces the spinner's text. Off a terminal it does nothing."""
    if not sys.stderr.isatty():
        yield lambda text: None
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("") as status:
        yield lambda text: status.update(Text(printable(text[:200])))
