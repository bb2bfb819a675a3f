"""Jobs that are shared with other processes. A job here is a Python expression."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from mcpglue_cli.processes.platforms import forking
from mcpglue_cli.processes.workers import shared_map

pytestmark = [
    pytest.mark.skipif(sys.platform == "win32", reason="Windows has no workers"),
    # pytest's own threads.
    pytest.mark.filterwarnings("ignore:This process .* is multi-threaded"),
]

PID = "__import__('os').getpid()"


@pytest.fixture(autouse=True)
def cores(monkeypatch):
    monkeypatch.setattr(forking, "spare_cores", lambda: 1)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def touching(file):
    return f"open({str(file)!r}, 'w').close()"


def after(file):
    """A `work` that starts here when a worker has made the file, and leaves time for results."""
    parent = os.getpid()

    def work(job):
        if os.getpid() == parent:
            wait_for(file.exists)
            time.sleep(0.01)
        return eval(job)

    return work


@pytest.mark.parametrize("workers", [1, 2])
def test_results_come_in_order_from_several_processes_which_then_end(
    tmp_path, monkeypatch, workers
):
    monkeypatch.setattr(forking, "spare_cores", lambda: workers)
    done = tmp_path / "done"
    jobs = [touching(done), *(f"{number}, {PID}" for number in range(60))]
    numbers, pids = zip(*shared_map(after(done), jobs, 1)[1:], strict=True)
    assert numbers == tuple(range(60))
    assert (others := set(pids) - {os.getpid()})
    assert not any(map(psutil.pid_exists, others))


def test_what_a_worker_fails_at_is_done_here(tmp_path):
    done = tmp_path / "done"
    dies = f"{touching(done)} or {PID} == {os.getpid()} or __import__('os')._exit(1)"
    assert shared_map(after(done), ["1", "2", dies], 1) == [1, 2, True]


def test_the_first_job_that_fails_gives_the_exception(tmp_path):
    done = tmp_path / "done"
    with pytest.raises(ZeroDivisionError):
        shared_map(after(done), ["1", "1 / 0", f"{touching(done)} or unknown"], 1)


@pytest.mark.parametrize("end", ["kill", "terminate"])
def test_a_busy_worker_ends_with_its_parent(tmp_path, end):
    busy = tmp_path / "busy"
    jobs = ["__import__('time').sleep(100)", f"{touching(busy)} or __import__('time').sleep(100)"]
    program = (
        "from mcpglue_cli.processes import platforms, workers; "
        f"platforms.forking.spare_cores = lambda: 1; workers.shared_map(eval, {jobs!r}, 1)"
    )
    with subprocess.Popen([sys.executable, "-c", program]) as parent:
        try:
            wait_for(busy.exists)
            worker = psutil.Process(parent.pid).children(recursive=True)[-1]
        finally:
            getattr(parent, end)()

    def has_ended():
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(has_ended)


def test_an_interruption_ends_the_workers(tmp_path):
    busy, before = tmp_path / "busy", set(psutil.Process().children())

    parent = os.getpid()

    def interrupted(job):
        if os.getpid() != parent:
            eval(job)
        wait_for(busy.exists)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        shared_map(interrupted, [f"{touching(busy)} or __import__('time').sleep(100)"], 1)
    assert set(psutil.Process().children()) <= before


def test_a_short_list_gets_no_worker(monkeypatch):
    monkeypatch.setattr(forking, "forked", None)
    assert shared_map(eval, [PID] * 3, 4) == [os.getpid()] * 3


def test_workers_run_where_the_launcher_ignores_their_ends():
    before = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        assert shared_map(eval, ["1", "2"], 1) == [1, 2]
        assert signal.getsignal(signal.SIGCHLD) == signal.SIG_IGN
    finally:
        signal.signal(signal.SIGCHLD, before)


def test_a_result_may_be_larger_than_a_pipe(tmp_path):
    done = tmp_path / "done"
    jobs = [*["0"] * 100, f"{touching(done)} or ('x' * 300_000, {PID})"]
    text, pid = shared_map(after(done), jobs, 1)[-1]
    assert (len(text), pid != os.getpid()) == (300_000, True)
