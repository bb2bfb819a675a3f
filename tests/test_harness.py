"""Shortcuts of an ordinary test run: forked starts, samples of sweeps, and no heavy tests."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests import starts
from tests.cli.terminal import on_terminal
from tests.gateway.peers import StdioPeer
from tests.starts import COMMAND, MCPGLUE

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
SWEEPS = """
import pytest

def test_plain(): pass

@pytest.mark.heavy
def test_flood(): pass

@pytest.mark.sweep
@pytest.mark.parametrize("case", range(10))
def test_cases(case): pass

def test_loop(sweep): print("looped over", len(sweep.of(range(50))))
"""


@pytest.mark.parametrize("words", ["scan --json", "validate", "scan --no-such-flag"])
def test_a_fork_ends_as_a_new_process_does(repo, monkeypatch, words):
    monkeypatch.setenv("PROGRAM", "sh")
    repo.declare(a={"command": "${PROGRAM}"}, b={"url": "https://example.com/数据"})
    command = [COMMAND, *words.split()]
    forked, new = starts.run(command), subprocess.run(command, capture_output=True)
    assert vars(forked) == vars(new)


def test_a_fork_is_a_process_to_wait_for_and_to_signal(repo, pytestconfig):
    with starts.popen([*MCPGLUE, "serve"], **PIPES) as process:
        StdioPeer(process).introduce()
        is_forked = psutil.Process(process.pid).ppid() != os.getpid()
        assert is_forked == (sys.platform == "linux" and not pytestconfig.option.whole)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0)
        process.kill()
        assert process.wait() == -signal.SIGKILL


def test_a_fork_takes_its_terminal_as_a_new_process_does(repo, monkeypatch):
    repo.declare(a={"command": "sh"})
    question = ("env", "set", "TOKEN", "--file")
    forked = on_terminal(*question, answers=[("TOKEN", "\x03")])
    starts.forbid_forks(monkeypatch)
    assert forked == on_terminal(*question, answers=[("TOKEN", "\x03")])
    assert forked.code == 130


def run_pytest(folder, *flags):
    (folder / "test_some.py").write_text(SWEEPS)
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-qs", "-p", "tests.conftest", *flags, folder],
        cwd=Path(__file__).parents[1],
        env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize(("flags", "passed", "looped"), [([], 4, 10), (["--whole"], 13, 50)])
def test_only_a_whole_run_has_every_case_and_the_heavy_tests(tmp_path, flags, passed, looped):
    done = run_pytest(tmp_path, *flags)
    assert f"{passed} passed" in done.stdout and f"looped over {looped}\n" in done.stdout, done


def test_a_heavy_test_runs_when_it_is_asked_for_by_name(tmp_path):
    assert "1 passed, 12 deselected" in run_pytest(tmp_path, "-k", "flood").stdout
