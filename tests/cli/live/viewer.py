"""A command on a pseudo-terminal, and the screen that a person would see."""

import os
import re
import select
import termios

import pyte
import pytest

from tests.cli.terminal import ready_for
from tests.servers.launch import wait_until
from tests.starts import at_terminal


class Viewer:
    def __init__(self, project, *args):
        self.master, self.slave = os.openpty()
        project.callback(os.close, self.slave)
        self.modes = termios.tcgetattr(self.slave)
        self.screen, self.raw = pyte.Screen(80, 24), b""
        self.pressed_at = 0
        self.stream = pyte.ByteStream(self.screen)
        termios.tcsetwinsize(self.master, (24, 80))
        project.variables = {
            "TERM": "xterm",
            "NO_COLOR": "",
            "LC_ALL": "C.UTF-8",
        } | project.variables
        self.process = project.spawn(*args, **at_terminal(self.slave))
        self.file = project.enter_context(os.fdopen(self.master, "r+b", buffering=0))

    def text(self):
        while select.select([self.master], [], [], 0)[0]:
            data = self.file.read(65536)
            self.raw += data
            self.stream.feed(data)
        return "\n".join(map(self.row, range(self.screen.lines)))

    def row(self, y):
        return "".join(self.screen.buffer[y][x].data for x in range(self.screen.columns))

    def sees(self, *words):
        """Wait for a line that holds them all, and return its number."""

        def find():
            rows = enumerate(self.text().split("\n"))
            return [y for y, row in rows if all(word in row for word in words)]

        try:
            return wait_until(find)[0]
        except AssertionError:
            pytest.fail(f"{words} is not in:\n{self.text()}")

    def colour(self, y, word):
        return self.screen.buffer[y][self.row(y).index(word)].fg

    def press(self, keys):
        self.pressed_at = len(self.raw)
        self.file.write(keys.encode())

    def answer(self, *pairs):
        """Type each answer once its question is asked anew."""
        for question, keys in pairs:
            try:
                wait_until(lambda question=question: question in self._since_pressed())
            except AssertionError:
                pytest.fail(f"{question!r} was not asked in:\n{self.text()}")
            self.press(ready_for(keys, self.process.pid))

    def _since_pressed(self):
        self.text()
        return re.sub(r"\x1b\[[0-9;]*m", "", self.raw[self.pressed_at :].decode(errors="replace"))

    def resize(self, lines, columns):
        self.screen.resize(lines, columns)
        self.screen.erase_in_display(2)
        termios.tcsetwinsize(self.master, (lines, columns))

    def restored(self):
        self.text()
        modes = termios.tcgetattr(self.slave)
        since_taken = self.raw.rpartition(b"\x1b[?1049h")[2]
        return modes == self.modes and b"\x1b[?25h\x1b[?1049l" in since_taken
