"""Make sure that every tree ends: on request, or through a watchdog when mcpglue is killed."""

import asyncio
import atexit
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from mcpglue_cli.processes.posix.members import VARIABLE_PREFIX, Marks, send, survivors

TERM_SECONDS = 2.0
KILL_SECONDS = 2.0

# The watchdog hands each tree to `sweep` in a variable whose name starts so.
_WATCHED_PREFIX = "WATCHED_"
_SWEEP = f"import sys; sys.path += sys.argv[1:]; from {__name__} import sweep; sweep()"

# A line names a variable, with a tree to watch or alone to forget it. A shell does the waiting
# because it needs a tenth of Python's memory. The pipe ends when mcpglue does, however it does.
_WATCHDOG = """trap '' HUP INT TERM
while read -r name tree; do
    if [ -n "$tree" ]; then export "$name=$tree"; else unset "$name"; fi
done
exec "$@"
"""


class Reaper:
    """Owns the trees that this process started, and the watchdog that ends them if it dies."""

    def __init__(self) -> None:
        self._trees: dict[str, Marks] = {}
        self._watchdog: subprocess.Popen[bytes] | None = None
        self._next_survey: asyncio.Task[dict[Marks, set[int]]] | None = None

    def watch(self, tree: Marks) -> None:
        """Guard a tree. Call it before spawning, to leave no gap, and again with the group."""
        self._trees[tree.variable] = tree
        self._tell_watchdog(tree.variable)

    async def end(self, tree: Marks) -> bool:
        """End a tree with SIGTERM, then SIGKILL. True once nothing of it is left."""
        if tree.variable not in self._trees:
            return True
        for number, seconds in ((signal.SIGTERM, TERM_SECONDS), (signal.SIGKILL, KILL_SECONDS)):
            deadline, pause = time.monotonic() + seconds, 0.005
            signalled: set[int] = set()
            while left := await self._survivors(tree):
                send(left - signalled, number)
                signalled.update(left if number == signal.SIGTERM else ())
                if time.monotonic() >= deadline:
                    break
                await asyncio.sleep(pause := min(2 * pause, 0.1))
            else:
                self._trees.pop(tree.variable, None)
                self._tell_watchdog(tree.variable)
                return True
        return False

    def dismiss_watchdog(self) -> None:
        """Stop the watchdog and wait for it. It first ends any tree that is still guarded."""
        if self._watchdog:
            if not self._trees:  # Spare the wait for a sweep of nothing.
                self._watchdog.kill()
            self._watchdog.communicate()
            self._watchdog = None

    async def _survivors(self, tree: Marks) -> set[int]:
        """Servers that close together share one pass over the process table."""
        if self._next_survey is None or self._next_survey.done():
            self._next_survey = asyncio.create_task(self._survey())
        return (await asyncio.shield(self._next_survey)).get(tree, set())

    async def _survey(self) -> dict[Marks, set[int]]:
        await asyncio.sleep(0.002)
        self._next_survey = None
        trees = list(self._trees.values())
        try:
            return await asyncio.to_thread(survivors, trees)
        except (OSError, ImportError):  # Out of descriptors, say. Nothing is confirmed gone.
            return {tree: {-tree.group} for tree in trees if tree.group}

    def _tell_watchdog(self, variable: str) -> None:
        variables = [variable]
        if self._trees and (self._watchdog is None or self._watchdog.poll() is not None):
            self.dismiss_watchdog()
            self._watchdog, variables = _start_watchdog(), list(self._trees)
        if self._watchdog and self._watchdog.stdin:
            with suppress(BrokenPipeError):
                for each in variables:
                    line = f"{_WATCHED_PREFIX}{each} {self._trees.get(each, '')}\n"
                    self._watchdog.stdin.write(line.encode())


def sweep() -> None:
    """The watchdog's last act: SIGTERM for every guarded tree, and SIGKILL after half a second."""
    prefix = _WATCHED_PREFIX + VARIABLE_PREFIX
    trees = [Marks.parse(text) for name, text in os.environ.items() if name.startswith(prefix)]
    for attempt in range(40):
        left = [target for targets in survivors(trees).values() for target in targets]
        if not left:
            return
        if attempt == 0 or attempt >= 10:
            send(left, signal.SIGKILL if attempt else signal.SIGTERM)
        time.sleep(0.05)


def _start_watchdog() -> subprocess.Popen[bytes]:
    # It imports from where this process does, however mcpglue and psutil were installed.
    folders = (str(Path(__file__).parents[3]), *filter(os.path.isabs, sys.path))
    command = (sys.executable, "-IS", "-c", _SWEEP, *folders)
    return subprocess.Popen(
        ("/bin/sh", "-c", _WATCHDOG, "mcpglue-watchdog", *command),
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        start_new_session=True,
    )


reaper = Reaper()
atexit.register(reaper.dismiss_watchdog)
