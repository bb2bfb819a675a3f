"""Find and signal every process that descends from one launch of a server.

A tree is a process group, plus whatever left the group (as a browser does) but still has the
launch's marker variable. The watchdog runs this file as a script, so it imports only the
standard library.
"""

import os
import signal
import time
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

MARKER_PREFIX = "MCPGLUE_LAUNCH_"
# The watchdog hands each tree to this script in a variable whose name starts so.
WATCHED_PREFIX = "WATCHED_"


class ProcessTree(NamedTuple):
    """What identifies the processes of one launch. As a string, the watchdog can read it."""

    marker: str
    # 0 until the leader is spawned.
    group: int
    # In the kernel's ticks. No older process can belong, so none is looked into.
    not_before: int

    def __str__(self) -> str:
        return ":".join(map(str, self))


def new_tree() -> ProcessTree:
    """A tree with a fresh marker and no process yet. Set the marker to "1" for its leader."""
    own = _status("self")
    return ProcessTree(MARKER_PREFIX + os.urandom(8).hex().upper(), 0, own.started if own else 0)


def survivors(trees: Collection[ProcessTree]) -> dict[ProcessTree, list[int]]:
    """Find what is left of each tree, as targets for `os.kill`. Zombies do not count."""
    if _status("self") is None:  # Without /proc, only the group can be seen.
        return {tree: [-tree.group] for tree in trees if _group_exists(tree.group)}
    by_group = {tree.group: tree for tree in trees if tree.group}
    by_marker = {f"{tree.marker}=1".encode(): tree for tree in trees}
    oldest = min((tree.not_before for tree in trees), default=0)
    found: dict[ProcessTree, list[int]] = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        status = _status(pid)
        if status is None or status.dead or status.started < oldest:
            continue
        if tree := by_group.get(status.group):
            if -tree.group not in found.setdefault(tree, []):
                found[tree].append(-tree.group)
        else:
            for marker in by_marker.keys() & _read(pid, "environ").split(b"\0"):
                found.setdefault(by_marker[marker], []).append(int(pid))
    return found


def send(targets: Collection[int], number: signal.Signals) -> None:
    """Signal each process, or each group if negative. One that is gone or not ours is skipped."""
    for target in targets:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(target, number)


class _Status(NamedTuple):
    dead: bool
    group: int
    started: int


def _status(pid: str) -> _Status | None:
    fields = _read(pid, "stat").rpartition(b")")[2].split()
    if not fields:
        return None
    # A process whose first thread has ended shows as a zombie while its others run on.
    dead = fields[0] in b"ZX" and int(fields[17]) <= 1
    return _Status(dead, int(fields[2]), int(fields[19]))


def _read(pid: str, name: str) -> bytes:
    try:
        # No `Path`: it interns each pid, which some versions of Python then keep for ever.
        with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:  # noqa: PTH123
            return file.read()
    except (FileNotFoundError, ProcessLookupError, PermissionError):
        return b""


def _group_exists(group: int) -> bool:
    try:
        os.killpg(group, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return group > 0


def _sweep(trees: list[ProcessTree]) -> None:
    """Ask once, wait half a second, then insist."""
    for attempt in range(40):
        left = [target for targets in survivors(trees).values() for target in targets]
        if not left:
            return
        if attempt == 0 or attempt >= 10:
            send(left, signal.SIGKILL if attempt else signal.SIGTERM)
        time.sleep(0.05)


if __name__ == "__main__":
    _names = (name for name in os.environ if name.startswith(WATCHED_PREFIX + MARKER_PREFIX))
    _words = (os.environ[name].split(":") for name in _names)
    _sweep([ProcessTree(marker, int(group), int(ticks)) for marker, group, ticks in _words])
