"""Make sure that every tree ends: on request, or through a watchdog when mcpglue is killed."""

import asyncio
import atexit
import signal
import subprocess
import sys
import time
from contextlib import suppress

from mcpglue_cli.processes import process_tree
from mcpglue_cli.processes.process_tree import WATCHED_PREFIX, ProcessTree, send, survivors

TERM_SECONDS = 2.0
KILL_SECONDS = 2.0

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
        self._trees: dict[str, ProcessTree] = {}
        self._watchdog: subprocess.Popen[bytes] | None = None
        self._next_survey: asyncio.Task[dict[ProcessTree, list[int]]] | None = None

    def watch(self, tree: ProcessTree) -> None:
        """Guard a tree. Call it before spawning, to leave no gap, and again with the group."""
        self._trees[tree.marker] = tree
        self._tell_watchdog(tree.marker)

    async def end(self, tree: ProcessTree) -> bool:
        """End a tree with SIGTERM, then SIGKILL. True once nothing of it is left."""
        for number, seconds in ((signal.SIGTERM, TERM_SECONDS), (signal.SIGKILL, KILL_SECONDS)):
            deadline, pause = time.monotonic() + seconds, 0.005
            signalled: set[int] = set()
            while left := await self._survivors(tree):
                send(set(left) - signalled, number)
                signalled.update(left if number == signal.SIGTERM else ())
                if time.monotonic() >= deadline:
                    break
                await asyncio.sleep(pause := min(2 * pause, 0.1))
            else:
                del self._trees[tree.marker]
                self._tell_watchdog(tree.marker)
                return True
        return False

    def dismiss_watchdog(self) -> None:
        """Stop the watchdog and wait for it. It first ends any tree that is still guarded."""
        if self._watchdog:
            if not self._trees:  # Spare the wait for a sweep of nothing.
                self._watchdog.kill()
            self._watchdog.communicate()
            self._watchdog = None

    async def _survivors(self, tree: ProcessTree) -> list[int]:
        """Servers that close together share one pass over the process table."""
        if self._next_survey is None or self._next_survey.done():
            self._next_survey = asyncio.create_task(self._survey())
        return (await self._next_survey).get(tree, [])

    async def _survey(self) -> dict[ProcessTree, list[int]]:
        await asyncio.sleep(0.002)
        self._next_survey = None
        trees = list(self._trees.values())
        try:
            return await asyncio.to_thread(survivors, trees)
        except OSError:  # Out of descriptors, say. Nothing is confirmed gone.
            return {tree: [-tree.group] for tree in trees if tree.group}

    def _tell_watchdog(self, marker: str) -> None:
        markers = [marker]
        if self._trees and (self._watchdog is None or self._watchdog.poll() is not None):
            self.dismiss_watchdog()
            self._watchdog, markers = _start_watchdog(), list(self._trees)
        if self._watchdog and self._watchdog.stdin:
            with suppress(BrokenPipeError):
                for each in markers:
                    line = f"{WATCHED_PREFIX}{each} {self._trees.get(each, '')}\n"
                    self._watchdog.stdin.write(line.encode())


def _start_watchdog() -> subprocess.Popen[bytes]:
    sweep = (sys.executable, "-IS", process_tree.__file__)
    return subprocess.Popen(
        ("/bin/sh", "-c", _WATCHDOG, "mcpglue-watchdog", *sweep),
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        start_new_session=True,
    )


reaper = Reaper()
atexit.register(reaper.dismiss_watchdog)
