"""Nothing that a server starts outlives it, however well it hides, and nothing else is touched."""

import asyncio
import json
import os
import signal
import sys
from contextlib import suppress

import pytest

from mcpglue_cli.processes.posix.members import new_marks
from mcpglue_cli.processes.posix.reaper import reaper
from tests.servers.launch import PATIENCE, is_running, wait_until
from tests.supervisor.project import Project

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the lasting mark")

# It leaves its parent, its session, its descriptors, its environment and its name.
DAEMON = """
import os, resource, signal, sys
if os.fork(): os._exit(0)
os.setsid()
if os.fork(): os._exit(0)
signal.signal(signal.SIGTERM, signal.SIG_IGN)
for limit in range(16):
    resource.setrlimit(limit, (resource.getrlimit(limit)[1],) * 2)
with open(sys.argv[1], "a") as file:
    print(os.getpid(), file=file)
os.closerange(0, 256)
os.execve("/bin/sh", ["worker", "-c", "while :; do /bin/sleep 1; done"], {})
"""


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path) as project:
        project.trust_all()
        yield project
    for file in tmp_path.glob("*.pids"):
        for pid in filter(is_running, map(int, file.read_text().split())):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)


def with_daemon(project, name):
    server = project.server(name)
    script = '"$0" -S -c "$1" "$2"; shift 2; exec "$0" "$@"'
    pids = str(project.base / f"{name}.pids")
    return {"command": "sh", "args": ["-c", script, sys.executable, DAEMON, pids, *server["args"]]}


def daemon_of(project, name):
    file = project.base / f"{name}.pids"
    return int(wait_until(lambda: file.exists() and file.read_text().split())[0])


def test_a_daemon_ends_before_a_clean_stop_returns(project):
    project.declare(db=with_daemon(project, "db"))
    session = project.connect()
    assert session.expect("db", "connected")["pid"] == project.starts("db")[0]["pid"]
    daemon = daemon_of(project, "db")
    assert is_running(daemon)
    session.process.terminate()
    assert session.process.wait(PATIENCE) == 0
    assert not is_running(daemon)


def test_a_crash_ends_that_servers_daemon_and_sigkill_of_the_session_ends_the_rest(project):
    project.declare(db=with_daemon(project, "db"), other=with_daemon(project, "other"))
    session = project.connect()
    pid = session.expect("db", "connected")["pid"]
    session.expect("other", "connected")
    own, others = daemon_of(project, "db"), daemon_of(project, "other")
    os.kill(pid, signal.SIGKILL)
    assert "killed by SIGKILL" in session.expect("db", "reconnecting")["message"]
    session.expect("db", "connected")
    assert (is_running(own), is_running(others)) == (False, True)
    session.process.kill()
    wait_until(lambda: not is_running(others))


def test_a_session_that_a_server_started_marks_its_own_servers(project):
    with Project(project.base / "inner") as inner:
        inner.trust_all()
        inner.declare(db=with_daemon(project, "db"))
        gateway = {
            "command": "sh",
            "args": ["-c", 'exec "$0" serve', inner.command],
            "cwd": str(inner.root),
            "env": {"MCPGLUE_HOME": str(inner.home)},
        }
        project.declare(gateway=gateway)
        state = json.loads(project.run("connect", "--once", "--json").stdout.splitlines()[-1])
    assert state["state"] == "connected"
    daemon = daemon_of(project, "db")
    wait_until(lambda: not is_running(daemon))


@pytest.mark.anyio
async def test_cancelling_the_end_of_one_tree_does_not_cancel_that_of_another():
    trees = [new_marks(), new_marks()]
    for tree in trees:
        reaper.watch(tree)
    first, second = (asyncio.create_task(reaper.end(tree)) for tree in trees)
    await asyncio.sleep(0)
    first.cancel()
    await asyncio.wait([first, second])
    assert await reaper.end(trees[0])
    assert not second.cancelled() and second.result()
