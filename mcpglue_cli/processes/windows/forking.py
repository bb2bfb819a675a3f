"""Windows cannot copy a process, so one does all the work."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import IO


def spare_cores() -> int:
    """How many copies can run beside this process."""
    return 0


def forked(job: Callable[[IO[bytes]], None]) -> AbstractContextManager[Callable[[], bytes]]:
    """Raises `OSError`."""
    raise OSError("Windows cannot copy a process")
