"""The soak's servers. Each tells what reached it, and can be cut off and restarted."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from tests.benchmarks.soak.proxy import Proxy
from tests.servers.launch import ON_LOOPBACK

DOWN_SECONDS = 0.5
EVERYTHING = "@modelcontextprotocol/server-everything/dist/index.js"
SDK_SERVER = [sys.executable, str(Path(__file__).with_name("sdk_server.py"))]


class ChildServer:
    """mcpglue starts it, behind a `tee` that keeps its input."""

    def __init__(self, command, record):
        self._record, self._pid_file = record, record.with_suffix(".pid")
        script = 'record=$1; echo $$ > "$2"; shift 2; tee -a "$record" | "$@"'
        files = [str(record), str(self._pid_file)]
        self.declaration = {"command": "sh", "args": ["-c", script, "sh", *files, *command]}

    def received(self):
        return self._record.read_bytes()

    def reset(self):
        """A pipe cannot be reset. False says that nothing happened."""
        return False

    def restart(self):
        """Only the shell is killed. mcpglue has to end the rest."""
        os.kill(int(self._pid_file.read_text()), signal.SIGKILL)
        return True


class ProxiedServer:
    """The soak starts it, and mcpglue reaches it through the proxy."""

    def __init__(self, command, transport, path, home):
        self._command, self._home = command, home
        # The spare starts early, so that a restart takes as long on a busy machine as on any.
        self._process, self._spare = self._start(), self._start()
        self._proxy = Proxy(None)
        self.received = self._proxy.sent
        self.declaration = {"type": transport, "url": f"http://127.0.0.1:{self._proxy.port}{path}"}

    def open(self):
        """Wait until it listens, and point the proxy at it."""
        lines = self._process.stdout
        self._proxy.target = next(int(line.split()[1]) for line in lines if line[:5] == "port ")
        threading.Thread(target=_discard, args=(lines,), daemon=True).start()

    def reset(self):
        self._proxy.reset()
        return True

    def restart(self):
        self._proxy.target = None
        _stop(self._process)
        time.sleep(DOWN_SECONDS)
        self._process, self._spare = self._spare, self._start()
        self.open()
        return True

    def close(self):
        self._proxy.close()
        _stop(self._process)
        with self._spare:
            self._spare.kill()

    def _start(self):
        return subprocess.Popen(
            self._command,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={"PATH": os.environ["PATH"], "HOME": str(self._home)},
            text=True,
        )


def start_servers(stack, folder, node, node_modules):
    """By name. They end with the stack."""
    (preload := folder / "on_loopback.mjs").write_text(ON_LOOPBACK)
    everything = [node, "--import", str(preload), str(node_modules / EVERYTHING)]
    servers = {
        "stdio": ChildServer([*everything, "stdio"], folder / "stdio.log"),
        "sdk-stdio": ChildServer([*SDK_SERVER, "stdio"], folder / "sdk-stdio.log"),
    }
    for name, command, transport, path in (
        ("http", [*everything, "streamableHttp"], "http", "/mcp"),
        ("sse", [*everything, "sse"], "sse", "/sse"),
        ("sdk-http", [*SDK_SERVER, "http"], "http", "/mcp"),
    ):
        servers[name] = ProxiedServer(command, transport, path, folder)
        stack.callback(servers[name].close)
    for server in servers.values():
        if isinstance(server, ProxiedServer):
            server.open()
    return servers


def _stop(process):
    process.kill()
    process.wait()


def _discard(lines):
    with lines, suppress(OSError):
        for _ in lines:
            pass
