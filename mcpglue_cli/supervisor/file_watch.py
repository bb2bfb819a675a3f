"""Notice that declarations, envFiles, settings or grants changed, and read them again.

The few files are polled. Unlike the kernel's notifications, that also sees files in directories
that do not exist yet, behind links that are moved, and on network and container mounts.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from itertools import compress, repeat

import anyio

from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.policy.snapshot import Snapshot, load_snapshot
from mcpglue_cli.supervisor.timing import Timing

# A file that never rests is read all the same.
_MOST_RESTS = 4
# One that was emptied or removed gets longer, though an edit must still apply within 2 s.
_MOST_RESTS_EMPTIED = 7

# Size, inode, and the times of change and of writing. On Windows the first is that of creation.
Stamp = tuple[int, int, int, int]
Signature = dict[bytes, Stamp | None]


class FileWatcher:
    """Polls a workspace's files, and hands each new reading to `apply`."""

    def __init__(
        self, first: Snapshot, apply: Callable[[Snapshot | Refusal], None], timing: Timing
    ) -> None:
        self._source = first.root, first.presets_file
        self._apply, self._timing = apply, timing
        self._paths = _paths_of(first)
        # Empty at first: the files may have changed since the session's first reading.
        self._seen: Signature = {}
        self._full = _full(self._signature())
        self._asked = anyio.Event()
        self._reading = anyio.Lock()

    def ask(self) -> None:
        """Have the files read soon, changed or not."""
        self._asked.set()

    async def run(self) -> None:
        """Poll until cancelled."""
        while True:
            with anyio.move_on_after(self._timing.file_poll):
                await self._asked.wait()
            asked = self._asked.is_set()
            self._asked = anyio.Event()
            await self.read(if_changed=not asked)

    async def read(self, *, if_changed: bool) -> None:
        """Read the files once they have stopped changing, and apply the result."""
        if if_changed and self._signature() == self._seen:
            return
        async with self._reading:
            if if_changed and self._signature() == self._seen:  # Another caller has just read them.
                return
            seen = await self._rested()
            reading = await self._load()
            if _full(seen) - _full(self._signature()):  # A save began during the reading.
                seen = await self._rested()
                reading = await self._load()
            if isinstance(reading, Snapshot):
                self._paths = _paths_of(reading)
            self._apply(reading)
            self._seen, self._full = seen, _full(self._signature() | seen) & set(self._paths)

    async def _load(self) -> Snapshot | Refusal:
        try:
            return await anyio.to_thread.run_sync(load_snapshot, *self._source)
        except Refusal as refusal:
            return refusal

    async def _rested(self) -> Signature:
        """An editor may empty or remove a file while it saves, so that takes the longest."""
        previous, current = self._seen, self._signature()
        for rests in range(_MOST_RESTS_EMPTIED):
            if self._full <= _full(current) and (current == previous or rests >= _MOST_RESTS):
                break
            await anyio.sleep(self._timing.file_rest)
            previous, current = current, self._signature()
        return current

    def _signature(self) -> Signature:
        # This runs before each call. Most files are absent, and `access` says so without raising.
        signature: Signature = dict.fromkeys(self._paths)
        for path in compress(self._paths, map(os.access, self._paths, repeat(os.F_OK))):
            signature[path] = _stamp(path)
        return signature


def _paths_of(snapshot: Snapshot) -> list[bytes]:
    paths = []
    for path in snapshot.watched_paths():
        with suppress(ValueError):  # No file can have this name.
            os.access(path, os.F_OK)
            paths.append(os.fsencode(path))
    return paths


def _stamp(path: bytes) -> Stamp | None:
    try:
        found = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return found.st_size, found.st_ino, found.st_ctime_ns, found.st_mtime_ns


def _full(signature: Signature) -> set[bytes]:
    return {path for path, stamp in signature.items() if stamp and stamp[0]}
