"""A program that is run for its output is bounded, and ends when mcpglue does."""

import asyncio
import os
import signal
import sys
from pathlib import Path

import pytest

from mcpglue_cli.processes.capture import capture
from mcpglue_cli.processes.tree import ExitStatus, Invocation
from tests.servers.launch import PATIENCE, is_running, wait_until


def python(code):
    return Invocation(sys.executable, ["-ISuc", f"import os, time; {code}"], Path.cwd(), {})


@pytest.mark.anyio
async def test_both_streams_and_the_status_are_kept():
    done = await capture(python("os.write(1, b'out'); os.write(2, b'err'); os._exit(3)"), 3)
    assert tuple(done) == (b"out", b"err", ExitStatus(3), False)


@pytest.mark.anyio
async def test_a_program_is_stopped_at_either_limit():
    done = await capture(python("os.write(1, b'four'); time.sleep(600)"), 3)
    assert (done.status, done.is_late) == (None, False)
    done = await capture(python("time.sleep(600)"), 3, seconds=0.05)
    assert (done.status, done.is_late) == (None, True)


@pytest.mark.anyio
async def test_cancelling_a_start_does_not_wait_for_a_grandchild(tmp_path):
    pid = tmp_path / "pid"
    script = "sleep 600 & echo $! > new; mv new pid; wait"
    running = asyncio.create_task(capture(Invocation("/bin/sh", ["-c", script], tmp_path, {}), 9))
    # Two turns spawn it, and its pipes are not connected yet.
    await asyncio.sleep(0)
    await asyncio.sleep(0)
    wait_until(pid.exists)
    running.cancel()
    await asyncio.wait([running], timeout=PATIENCE)
    assert running.cancelled()
    assert not is_running(int(pid.read_text()))


@pytest.mark.parametrize(
    ("command", "ending"),
    [
        (["pin"], signal.SIGKILL),
        (["pin"], signal.SIGINT),
        (["add", "new", "--", "npx", "other"], signal.SIGTERM),
        (["diff"], signal.SIGKILL),
    ],
)
def test_a_lookup_and_its_children_end_with_mcpglue(project, command, ending):
    (programs := project.base / "bin").mkdir()
    pids = project.base / "pids"
    for name in ("npm", "git"):
        script = f"#!/bin/sh\nsleep 60 &\necho $$ $! > {pids}.new; mv {pids}.new {pids}\nwait\n"
        (programs / name).write_text(script)
        (programs / name).chmod(0o755)
    project.variables["PATH"] = f"{programs}{os.pathsep}{os.environ['PATH']}"
    project.write(".git/HEAD", "ref: refs/heads/main\n")
    project.declare(a={"command": "npx", "args": ["server"]})
    process = project.spawn(*command)
    wait_until(pids.exists)
    process.send_signal(ending)
    assert process.wait(PATIENCE) == (130 if ending == signal.SIGINT else -ending)
    wait_until(lambda: not any(is_running(int(pid)) for pid in pids.read_text().split()))
