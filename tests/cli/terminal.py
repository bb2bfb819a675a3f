"""A command on a pseudo-terminal, and the screen that a person would see."""

import os
import select
import termios
from contextlib import suppress
from typing import NamedTuple

import psutil
import pyte

from tests import starts
from tests.servers.launch import wait_until

COLUMNS, LINES = 80, 200


class Seen(NamedTuple):
    code: int
    raw: bytes
    lines: list[str]

    @property
    def text(self):
        return "\n".join(self.lines)


def ready_for(keys, pid):
    """Python misses a Ctrl-C that comes after it has shown a prompt, and before it waits."""

    def is_waiting():
        with suppress(psutil.NoSuchProcess):
            processes = [psutil.Process(pid), *psutil.Process(pid).children()]
            return all(each.status() != psutil.STATUS_RUNNING for each in processes)

    if "\x03" in keys:
        wait_until(is_waiting)
    return keys


def on_terminal(*arguments, answers=(), columns=COLUMNS, **variables):
    """Each answer is a pair: the text to wait for, and the keys to press then."""
    master, slave = os.openpty()
    termios.tcsetwinsize(master, (LINES, columns))
    settings = {"TERM": "xterm", "NO_COLOR": "", "COLUMNS": "", "LC_ALL": "C.UTF-8"}
    process = starts.popen(
        [*starts.MCPGLUE, *arguments],
        env={**os.environ, **settings, **variables},
        **starts.at_terminal(slave),
    )
    os.close(slave)
    raw, answered, waiting = b"", 0, list(answers)
    # Reading fails once the command has closed its end.
    with process, os.fdopen(master, "r+b", buffering=0) as terminal, suppress(OSError):
        while select.select([terminal], [], [], 60)[0] and (data := terminal.read(65536)):
            raw += data
            if waiting and waiting[0][0].encode() in raw[answered:]:
                answered = len(raw)
                terminal.write(ready_for(waiting.pop(0)[1], process.pid).encode())
    assert not waiting, raw.decode()
    screen = pyte.Screen(columns, LINES)
    pyte.ByteStream(screen).feed(raw)
    rows = ("".join(screen.buffer[y][x].data for x in range(columns)) for y in range(LINES))
    return Seen(process.returncode, raw, "\n".join(map(str.rstrip, rows)).rstrip().split("\n"))
