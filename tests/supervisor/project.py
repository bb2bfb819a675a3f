"""A workspace with its own $MCPGLUE_HOME, and sessions of the installed command in it."""

import json
import os
import subprocess
import threading
from contextlib import ExitStack
from pathlib import Path

from tests import starts
from tests.servers.launch import PATIENCE, entry, recorded, wait_until
from tests.starts import COMMAND

EXAMPLE = Path(__file__).parents[2] / "examples/shop"


class Project(ExitStack):
    def __init__(self, base, command=COMMAND):
        super().__init__()
        self.base, self.command = base.resolve(), command
        self.root, self.home = self.base / "app", self.base / "home"
        self.root.mkdir(parents=True)
        self.variables = {"LANGUAGE": "en"}

    @property
    def environment(self):
        return {**os.environ, "MCPGLUE_HOME": str(self.home), **self.variables}

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")

    def declare(self, **servers):
        self.write(".mcp.json", json.dumps({"mcpServers": servers}, indent=2))

    def configure(self, text):
        self.home.mkdir(parents=True, exist_ok=True)
        (self.home / "config.toml").write_text(text)

    def trust_all(self):
        self.configure('trust_mode = "all"\n')

    def server(self, name, *options, **fields):
        """A declaration of the scripted server that records what it does."""
        return entry("--record", self.record(name), *options, **fields)

    def record(self, name):
        return self.base / f"{name}.jsonl"

    def starts(self, name):
        return recorded(self.record(name), event="start")

    def calls(self, name):
        return recorded(self.record(name), method="tools/call")

    def run(self, *args, status=0):
        done = starts.run(
            [self.command, *args],
            cwd=self.root,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            text=True,
            timeout=PATIENCE * 2,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def sessions(self):
        return json.loads(self.run("status", "--json").stdout)["sessions"]

    def spawn(self, *args, **options):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, **options}
        process = self.enter_context(
            starts.popen([self.command, *args], cwd=self.root, env=self.environment, **options)
        )
        self.callback(_end, process)
        return process

    def connect(self, *args):
        return Session(self.spawn("connect", "--json", *args, stderr=subprocess.PIPE))


class Session:
    def __init__(self, process):
        self.process, self.lines, self.messages, self._taken = process, [], [], {}
        for stream, into in ((process.stdout, self.lines), (process.stderr, self.messages)):
            threading.Thread(target=_collect, args=(stream, into), daemon=True).start()

    def events(self, server):
        return [event for event in map(json.loads, self.lines[:]) if event["server"] == server]

    def expect(self, server, state):
        """The server's next event in that state, after the one that was expected last."""

        def find():
            later = list(enumerate(self.events(server)))[self._taken.get(server, 0) :]
            return next((item for item in later if item[1]["state"] == state), None)

        index, event = wait_until(find)
        self._taken[server] = index + 1
        return event

    def expect_message(self, text):
        wait_until(lambda: text in "".join(self.messages))


def _collect(stream, into):
    for line in stream:
        into.append(line.decode())


def _end(process):
    process.terminate()
    try:
        process.wait(PATIENCE)
    finally:
        process.kill()
