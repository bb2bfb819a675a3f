"""Find and signal every process that descends from one launch of a server.

A process belongs if it has any of the launch's three marks. It loses the process group by
`setsid`, and the variable by clearing its environment or setting its title. The third, on Linux,
survives all of that: a random hard limit on file locks. The kernel hands that limit down through
fork and exec, and has not enforced it since 2.4.25.

A subreaper would need no mark, but it is one more process for each server, and it would stand
between mcpglue and the server's pid, exit status and failure to start.
"""

import os
import resource
import signal
import sys
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from typing import NamedTuple

VARIABLE_PREFIX = "MCPGLUE_LAUNCH_"

_RLIMIT_LOCKS = 10  # `resource` has no name for it.
# Below this, a random limit could equal someone else's.
_LOWEST_LIMIT = 2**24
# The system gives a process's start only roughly.
_CLOCK_SLACK = 5
_MOST_LISTINGS = 8


class Marks(NamedTuple):
    """What identifies the processes of one launch. As a string, the watchdog can read it."""

    variable: str
    # 0 until the leader is spawned.
    group: int
    # 0 where the system has no such limit.
    limit: int
    # In seconds of the epoch. No older process has its environment read.
    not_before: int

    def __str__(self) -> str:
        return ":".join(map(str, self))

    @classmethod
    def parse(cls, text: str) -> "Marks":
        """The reverse of `str`."""
        variable, *numbers = text.split(":")
        return cls(variable, *map(int, numbers))


def new_marks() -> Marks:
    """Marks that no process has yet. Set the variable to "1" for the leader."""
    variable = VARIABLE_PREFIX + os.urandom(8).hex().upper()
    return Marks(variable, 0, _new_limit(), int(time.time()) - _CLOCK_SLACK)


def limit_setter(marks: Marks) -> Callable[[], None] | None:
    """What the leader calls between fork and exec. It takes no lock, so threads do no harm."""
    both = (marks.limit, marks.limit)
    return partial(resource.setrlimit, _RLIMIT_LOCKS, both) if marks.limit else None


def survivors(trees: Collection[Marks]) -> dict[Marks, set[int]]:
    """Find what is left of each tree, as targets for `os.kill`. Zombies do not count."""
    import psutil  # Not before a tree ends, since it would delay the first start.

    found: dict[Marks, set[int]] = {}
    seen = {0}
    # A process may fork and exit between the listing and the look at it, as a daemon does.
    for _ in range(_MOST_LISTINGS):
        if not (fresh := set(psutil.pids()) - seen):
            break
        seen |= fresh
        for pid in fresh:
            with suppress(psutil.Error, ProcessLookupError, PermissionError):
                for marks, target in _memberships(pid, trees):
                    found.setdefault(marks, set()).add(target)
    return found


def send(targets: Collection[int], number: signal.Signals) -> None:
    """Signal each process, or each group if negative. One that is gone or not ours is skipped."""
    for target in targets:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(target, number)


def _memberships(pid: int, trees: Collection[Marks]) -> list[tuple[Marks, int]]:
    import psutil

    process, group, limit = psutil.Process(pid), os.getpgid(pid), _limit_of(pid)
    found = [(marks, -group) for marks in trees if group and marks.group == group]
    found = found or [(marks, pid) for marks in trees if limit and marks.limit == limit]
    if not found and any(process.create_time() >= marks.not_before for marks in trees):
        variables = process.environ()
        found = [(marks, pid) for marks in trees if marks.variable in variables]
    # A process whose first thread has ended shows as a zombie while its others run on.
    if found and process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1:
        return []
    return found


def _new_limit() -> int:
    """In the upper half of our own, which is itself a mark if a server started this process."""
    own = _limit_of(os.getpid())
    half = (sys.maxsize if own == resource.RLIM_INFINITY else own) // 2
    return half + int.from_bytes(os.urandom(8)) % half if half >= _LOWEST_LIMIT else 0


def _limit_of(pid: int) -> int:
    if sys.platform == "linux":
        with suppress(OSError):
            return resource.prlimit(pid, _RLIMIT_LOCKS)[1]
    return 0
