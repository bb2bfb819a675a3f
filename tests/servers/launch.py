"""Start the scripted server from a test, and look at what it did."""

import asyncio
import http.client
import json
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

SCRIPT = str(Path(__file__).with_name("start_scripted.py"))
# Under Wine on a busy machine, merely starting Python can take half a minute.
PATIENCE = 120 if sys.platform == "win32" else 30
# server-everything would listen on every interface, and cannot say which port it was given.
ON_LOOPBACK = """
import { Server } from "node:net";
const listen = Server.prototype.listen;
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => console.log(`port ${this.address().port}`));
};
"""


def arguments(*options):
    """For `sys.executable`. Skipping `site` halves the start-up time."""
    return ["-S", SCRIPT, *map(str, options)]


def entry(*options, **fields):
    """A declaration of the scripted server, as `.mcp.json` holds it."""
    return {"command": sys.executable, "args": arguments(*options), **fields}


class Listening(NamedTuple):
    process: subprocess.Popen
    port: int

    def url(self, path="/mcp"):
        return f"http://127.0.0.1:{self.port}{path}"

    def order(self, path):
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        connection.request("PUT", path)
        assert connection.getresponse().status == 204
        connection.close()

    def stop(self):
        self.process.kill()
        self.process.wait()


@contextmanager
def listening(*options, port=0):
    command = [sys.executable, *arguments("--http", port, *options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield Listening(process, int(process.stdout.readline()))
        finally:
            process.kill()


def recorded(path, **wanted):
    """The events in a `--record` file that have these fields."""
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    events = map(json.loads, lines)
    return [event for event in events if all(event.get(k) == v for k, v in wanted.items())]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] not in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return False


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return value


async def eventually(condition):
    async with asyncio.timeout(PATIENCE):
        while not (value := condition()):
            await asyncio.sleep(0.01)
    return value


def text_of(result):
    return result["content"][0]["text"]
