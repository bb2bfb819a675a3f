"""No command that runs a server shows or stores a secret, even when the server repeats it."""

import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests import starts
from tests.cli.terminal import on_terminal
from tests.secrets.markers import LOCAL, leaks, planted, remote
from tests.servers.launch import wait_until
from tests.starts import MCPGLUE

TELLTALE = str(Path(__file__).with_name("telltale.py"))
TWO = ["--server", "good", "--server", "exit"]
STATUSES = (200, 302, 400, 401, 500)


class Echo(BaseHTTPRequestHandler):
    """Answers with the status that the path begins with, and with all that it was sent."""

    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        told = f"told {self.path} {' '.join(self.headers.values())}"
        status = self.path.split("/")[1]
        self.send_response(int(status) if status.isdigit() else 404, told)
        self.send_header("Content-Type", f"text/plain; {told}")
        self.send_header("Location", f"{self.server.elsewhere}{self.path}")
        self.send_header("WWW-Authenticate", f'Bearer error_description="{told}"')
        self.end_headers()
        self.wfile.write(told.encode())

    do_GET = do_POST  # noqa: N815

    def log_message(self, *arguments):
        pass


@pytest.fixture
def repo(repo):
    def local(mode, **fields):
        args = ["-S", TELLTALE, mode, *LOCAL["args"], "${KEPT}", "${PRINTED}"]
        return {**LOCAL, "command": sys.executable, "args": args, **fields}

    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as echo, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        echo.elsewhere = f"http://127.0.0.1:{closed.getsockname()[1]}"
        address = f"http://127.0.0.1:{echo.server_port}"
        threading.Thread(target=echo.serve_forever, args=(0.01,)).start()
        repo.declare(
            **{mode: local(mode) for mode in ("good", "exit", "refuse", "odd-version")},
            **{f"http{status}": remote(f"{address}/{status}") for status in STATUSES},
            stored={"type": "http", "url": f"{address}/500/${{KEPT}}/${{PRINTED}}"},
            sse={**remote(f"{address}/500"), "type": "sse"},
            closed=remote(echo.elsewhere),
            command=local("good", command="./${PLAIN}"),
            cwd=local("good", cwd="${PLAIN}"),
        )
        repo.ok("trust")
        repo.ok("config", "set", "limits.startup_seconds", "90")
        before = planted(repo)
        yield repo
        echo.shutdown()
    assert planted(repo) == before


def run(command):
    done = starts.run([*MCPGLUE, *command.split()], text=True)
    assert done.returncode in (0, 1), done.stderr
    return done.stdout + done.stderr


@pytest.mark.sweep(0.5)
@pytest.mark.parametrize("form", ["", "--json"])
@pytest.mark.parametrize(
    "command",
    [
        "connect --once",
        "tools",
        *(f"call good {tool}" for tool in ("tell", "fail", "refuse", "crash")),
        "call exit tell",
    ],
)
def test_what_a_server_repeats_is_masked(repo, command, form):
    shown = run(f"{command} {form}")
    assert ("told" in shown, leaks(shown)) == (True, [])


def test_the_store_and_both_locks_hold_no_secret(repo):
    shown = run("lock --server good") + run("lock --server good --personal")
    files = [repo.root / "mcpglue.lock", *repo.home.rglob("*.lock"), *repo.home.rglob("*.jsonl")]
    holders = [text for path in files if "told" in (text := path.read_text())]
    assert (len(holders), leaks(shown + "".join(holders))) == (3, [])


@pytest.mark.parametrize("server", ["http401", "closed"])
def test_a_failed_login(repo, server):
    shown = run(f"login --server {server} --no-browser") + run(f"logout --server {server}")
    assert (server in shown, leaks(shown)) == (True, [])


@contextmanager
def session(command, log):
    with log.open("w") as file:
        streams = {"stdin": subprocess.PIPE, "stdout": file, "stderr": file}
        with starts.popen([*MCPGLUE, *command.split(), *TWO], **streams) as process:
            try:
                yield process
            finally:
                process.terminate()


@pytest.mark.parametrize("command", ["connect", "serve --http 0"])
def test_a_session_and_what_other_terminals_learn_of_it(repo, tmp_path, command):
    before, log = planted(repo), tmp_path / "log"
    with session(command, log):
        wait_until(lambda: "START_FAILED" in repo.run("status", "--json").out)
        asked = ("status", "status --json", "control retry --server exit")
        shown = "".join(repo.run(*each.split()).text for each in asked)
        assert planted(repo) == before
    assert ("told" in log.read_text(), leaks(shown + log.read_text())) == (True, [])


def test_what_the_gateway_says_of_a_failure(repo, tmp_path):
    """What a server itself answers is the client's to read, and is forwarded as it is."""
    log = tmp_path / "log"
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t"}}
    calls = [("tools/call", {"name": name}) for name in ("exit__tell", "good__crash")]
    with session("serve", log) as gateway:
        for number, (method, params) in enumerate([("initialize", hello), *calls]):
            request = {"jsonrpc": "2.0", "id": f"request-{number}", "method": method}
            os.write(
                gateway.stdin.fileno(), f"{json.dumps(request | {'params': params})}\n".encode()
            )
            wait_until(lambda request=request: request["id"] in log.read_text())
    assert ("told" in log.read_text(), leaks(log.read_text())) == (True, [])


def test_the_live_view(repo):
    seen = on_terminal("connect", *TWO, answers=[("told", "q")], columns=400)
    assert (seen.code, "told" in seen.raw.decode(), leaks(seen.raw.decode())) == (0, True, [])


def test_the_refusal_of_a_changed_server(repo):
    repo.ok("trust", "--revoke")
    repo.ok("allow", "--all")
    declared = repo.read(".mcp.json")
    repo.write(".mcp.json", declared.replace("canary-inline", "canary-new"))
    shown = run("connect --once --server good")
    repo.write(".mcp.json", declared)
    assert ("env.API_KEY" in shown, leaks(shown)) == (True, [])
