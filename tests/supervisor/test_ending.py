"""However `connect` ends, none of its descendants remains."""

import json
import os
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from tests.servers.launch import PATIENCE, is_running, wait_until


def start_unruly_servers(project, *args):
    """One ignores SIGTERM, one is still starting, and each has a grandchild."""
    project.trust_all()
    project.configure('trust_mode = "all"\n[limits]\nstartup_seconds = 600\n')
    project.declare(
        stubborn=project.server("all", "--stubborn", "--grandchild", "group"),
        starting=project.server("all", "--start-delay", 600, "--grandchild", "session"),
    )
    process = project.spawn("connect", "--json", *args)
    while json.loads(process.stdout.readline())["state"] != "connected":
        pass
    wait_until(lambda: len(project.starts("all")) == 2)
    pids = [start[key] for start in project.starts("all") for key in ("pid", "grandchild")]
    assert all(map(is_running, pids))
    return process, pids


@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGHUP", "closed pipe"])
def test_an_orderly_end_waits_for_every_descendant(project, ending):
    process, pids = start_unruly_servers(project)
    if ending == "closed pipe":
        process.stdout.close()
    else:
        process.send_signal(getattr(signal, ending))
        wait_until(lambda: not is_running(pids[0]) or not is_running(pids[2]))
        process.send_signal(getattr(signal, ending))  # An impatient second one.
    assert process.wait(PATIENCE) == 0
    assert not any(map(is_running, pids))
    assert list((project.home / "state/sessions").iterdir()) == []


def test_sigkill_leaves_no_descendant_and_no_session(project):
    process, pids = start_unruly_servers(project)
    process.kill()
    process.wait()
    wait_until(lambda: not any(map(is_running, pids)))
    assert project.sessions() == []


def test_a_parent_that_reads_through_a_socket_ends_it_by_closing_that(project):
    """Node gives its children sockets, not pipes. Data on one is no hang-up."""
    project.declare(db=project.server("db"))
    ours, theirs = socket.socketpair()
    with theirs:
        process = project.spawn("connect", "--json", stdout=theirs)
    with ours, ours.makefile("rb") as lines:
        lines.readline()
        ours.sendall(b"anything")
        project.run("allow", "--all")
        while json.loads(lines.readline())["state"] != "connected":
            pass
    assert process.wait(PATIENCE) == 0
    assert not is_running(project.starts("db")[0]["pid"])


def test_a_full_pipe_that_does_not_block_is_not_a_closed_one(project):
    project.declare(**{f"{'n' * 200}{i}": {} for i in range(200)})
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    project.spawn("connect", "--json", stdout=writing)
    os.close(writing)
    with os.fdopen(reading) as lines:
        wait_until(project.sessions)
        assert len({json.loads(lines.readline())["server"] for _ in range(200)}) == 200


@pytest.mark.parametrize("mode", [["--once"], []])
def test_output_that_cannot_be_written_is_a_failure_with_its_cause(project, mode):
    project.trust_all()
    project.declare(db=project.server("db", "--mute"))
    with Path("/dev/full").open("w") as full:
        process = project.spawn("connect", *mode, stdout=full, stderr=subprocess.PIPE)
    assert process.wait(PATIENCE) == 1
    assert b"No space left" in process.stderr.read()


def test_a_watchdog_that_was_killed_is_replaced_at_the_next_start(project):
    process, pids = start_unruly_servers(project)
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    [watchdog] = set(map(int, children)) - set(pids)
    os.kill(watchdog, signal.SIGKILL)
    wait_until(lambda: not is_running(watchdog))
    project.write(".vscode/mcp.json", json.dumps({"servers": {"late": project.server("late")}}))
    wait_until(lambda: project.starts("late"))
    process.kill()
    wait_until(lambda: not any(map(is_running, pids)))


def test_an_interrupted_check_is_no_success(project):
    process, pids = start_unruly_servers(project, "--once")
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE) == 130
    assert not any(map(is_running, pids))


def test_a_reader_who_stalls_does_not_stall_the_session(project):
    # More than a pipe holds.
    project.declare(db=project.server("db"), **{f"{'n' * 200}{i}": {} for i in range(200)})
    project.run("allow", "--server", "db")
    process = project.spawn("connect", "--json")
    [start] = wait_until(lambda: project.starts("db"))
    process.terminate()
    assert process.wait(PATIENCE) == 0
    assert not is_running(start["pid"])
