"""Measure the installed `mcpglue connect`: python -m tests.benchmarks.supervisor"""

import json
import os
import shutil
import signal
import statistics
import tempfile
import time
from pathlib import Path
from unittest import mock

from mcpglue_cli.supervisor.control.registry import live_sessions, send_command
from tests.cli.live.viewer import Viewer
from tests.servers.launch import entry, wait_until
from tests.supervisor.project import EXAMPLE, Project

CYCLES, WARM_UP = 500, 50
START_DELAY, START_ROUNDS = 2, 3
IDLE_SERVERS, IDLE_SECONDS = 30, 15
EDITS, STATUS_ROUNDS = 6, 15


def kill_and_retry(project):
    project.declare(db=entry())
    process = project.spawn("connect", "--json")

    def next_state(state):
        return next(event for event in map(json.loads, process.stdout) if event["state"] == state)

    pid = next_state("connected")["pid"]
    [session] = wait_until(lambda: live_sessions(project.root))
    noticed, footprints = [], []
    for cycle in range(1, WARM_UP + CYCLES + 1):
        killed = time.perf_counter()
        os.kill(pid, signal.SIGKILL)
        next_state("reconnecting")
        noticed.append(1000 * (time.perf_counter() - killed))
        send_command(session, "retry", "db")
        pid = next_state("connected")["pid"]
        if cycle in (WARM_UP, WARM_UP + CYCLES):
            time.sleep(0.2)  # For the descriptors of the start itself to close.
            footprints.append(footprint(process.pid))
    cuts = statistics.quantiles(noticed, n=100)
    print(f"kill to its JSON line: p50 {cuts[49]:.1f} ms, p99 {cuts[98]:.1f} ms (target 50)")
    print(f"{CYCLES} kill-and-retry cycles: from {footprints[0]} to {footprints[1]}")


def footprint(pid):
    descriptors = len(list(Path(f"/proc/{pid}/fd").iterdir()))
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return f"{descriptors} descriptors and {pages * os.sysconf('SC_PAGE_SIZE') / 1e6:.1f} MB"


def slow_starts(project):
    taken = {1: [], 6: []}
    for _ in range(START_ROUNDS):
        for count, times in taken.items():
            project.declare(**{f"s{n}": entry("--start-delay", START_DELAY) for n in range(count)})
            began = time.perf_counter()
            project.run("connect", "--once")
            times.append(time.perf_counter() - began)
    one, six = (statistics.median(times) for times in taken.values())
    print(f"six slow starts: {six:.2f} s, {six / one:.2f} times one (target 1.3)")


def edits(project):
    project.declare(db=entry())
    session, taken = project.connect(), []
    for number in range(EDITS):
        session.expect("db", "connected")
        began = time.perf_counter()
        project.declare(db=entry("--name", number))
        session.expect("db", "connecting")
        taken.append(time.perf_counter() - began)
    print(f"an edit to its restart: at most {max(taken):.2f} s of {EDITS} (target 2)")


def status_against_scan(project):
    shutil.copytree(EXAMPLE, project.root, dirs_exist_ok=True)
    project.connect().expect("db", "connected")
    taken = {"scan": [], "status": []}
    for _ in range(STATUS_ROUNDS):
        for command, times in taken.items():
            began = time.perf_counter()
            project.run(command)
            times.append(time.perf_counter() - began)
    scan, status = (statistics.median(times) for times in taken.values())
    print(f"status with a live session: {1000 * status:.0f} ms, {status / scan:.2f} times scan")


def idle_piped(project):
    declare_idle(project)
    session = project.connect()
    for number in range(IDLE_SERVERS):
        session.expect(f"s{number}", "connected")
    report_idle("piped", session.process.pid, lambda: None)


def idle_viewed(project):
    declare_idle(project)
    viewer = Viewer(project, "connect")
    viewer.sees(f"{IDLE_SERVERS}/{IDLE_SERVERS} connected")
    report_idle("with the view open", viewer.process.pid, viewer.text)


def declare_idle(project):
    project.declare(**{f"s{number}": entry() for number in range(IDLE_SERVERS)})


def report_idle(how, pid, read_output):
    def cpu_seconds():
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    time.sleep(1)
    used, began = cpu_seconds(), time.perf_counter()
    for _ in range(IDLE_SECONDS):
        time.sleep(1)
        read_output()
    share = (cpu_seconds() - used) / (time.perf_counter() - began)
    print(f"{IDLE_SERVERS} idle servers, {how}: {share:.2%} of a core (target 1%)")


def main():
    measures = (kill_and_retry, slow_starts, edits, status_against_scan, idle_piped, idle_viewed)
    for measure in measures:
        with tempfile.TemporaryDirectory() as base, Project(Path(base)) as project:
            project.trust_all()
            with mock.patch.dict(os.environ, MCPGLUE_HOME=str(project.home)):
                measure(project)


if __name__ == "__main__":
    main()
