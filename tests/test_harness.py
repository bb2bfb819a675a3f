"""The two shortcuts of an ordinary test run: forked starts, and samples of sweeps."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests import starts
from tests.gateway.peers import StdioPeer
from tests.starts import COMMAND, MCPGLUE

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
SWEEPS = """
import pytest

def test_plain(): pass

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


@pytest.mark.parametrize(("flags", "passed", "looped"), [([], 4, 10), (["--whole"], 12, 50)])
def test_a_sweep_is_sampled_unless_the_run_is_whole(tmp_path, flags, passed, looped):
    (tmp_path / "test_some.py").write_text(SWEEPS)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-qs", "-p", "tests.conftest", *flags, tmp_path],
        cwd=Path(__file__).parents[1],
        env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert f"{passed} passed" in done.stdout and f"looped over {looped}\n" in done.stdout, done
