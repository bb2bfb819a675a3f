"""These tests need a Windows Python. `.ci/wine` runs them with one, under Wine."""

import json
import subprocess
import sys

import pytest

from tests.servers.launch import PATIENCE
from tests.windows.workspace import WindowsProject

if sys.platform != "win32":
    collect_ignore_glob = ["*.py"]


@pytest.fixture
def project(tmp_path, monkeypatch):
    with WindowsProject(tmp_path) as project:
        monkeypatch.setenv("MCPGLUE_HOME", str(project.home))
        yield project


@pytest.fixture
def in_console(project):
    """Run a function of `console_driver.py` in a console of its own, and give what it returns."""

    def run(name):
        result = project.base / "console.json"
        driver = __file__.replace("conftest.py", "console_driver.py")
        done = subprocess.run(
            [sys.executable, driver, name, result],
            cwd=project.root,
            env=project.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            creationflags=subprocess.CREATE_NO_WINDOW,
            timeout=PATIENCE * 3,
        )
        assert done.returncode == 0, done.stderr.decode(errors="replace")
        return json.loads(result.read_bytes())

    return run
