import gc
import itertools
import os
import signal
import sys
from pathlib import Path

import pytest
from platformdirs import user_cache_path, user_config_path

from tests import starts
from tests.corpus import required_workspaces
from tests.parsers import keep_parsers
from tests.repository import Repository
from tests.supervisor.project import Project

pytest_plugins = ["tests.sweeps"]

CLIENT_VARIABLES = ("CLAUDE_", "CLINE_", "CODEX_", "COPILOT_", "GEMINI_", "OPENCODE_")
HOME_VARIABLES = {
    "HOME": "",
    "USERPROFILE": "",
    "XDG_CONFIG_HOME": ".config",
    "XDG_CACHE_HOME": ".cache",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
    "APPDATA": "AppData/Roaming",
    "LOCALAPPDATA": "AppData/Local",
}


@pytest.fixture(scope="session")
def new_folder(tmp_path_factory):
    """Makes an empty one. `mktemp` would list all the earlier ones to find the next number."""
    base, numbers = tmp_path_factory.mktemp("own").resolve(), itertools.count()

    def make(name):
        (folder := base / f"{name}{next(numbers)}").mkdir(mode=0o700)
        return folder

    return make


@pytest.fixture(autouse=True)
def mcpglue_home(new_folder, monkeypatch):
    """No test reads or writes the settings of the person who runs it."""
    home = new_folder("home")
    monkeypatch.setenv("MCPGLUE_HOME", str(home))
    monkeypatch.setenv("LANGUAGE", "en")
    return home


@pytest.fixture(autouse=True)
def user_home(new_folder, monkeypatch):
    """No test reads or writes a client's files on this machine either."""
    home = new_folder("user")
    for name in list(os.environ):
        if name.startswith(CLIENT_VARIABLES):
            monkeypatch.delenv(name)
    for name, path in HOME_VARIABLES.items():
        monkeypatch.setenv(name, str(home / path))
    return home


@pytest.fixture(autouse=True)
def system_root(new_folder, monkeypatch):
    """What stands for `/` in every system-wide path."""
    root = new_folder("system")
    monkeypatch.setenv("MCPGLUE_SYSTEM_ROOT", str(root))
    return root


@pytest.fixture
def repo(tmp_path, mcpglue_home, monkeypatch):
    """An empty workspace, which is also the current directory."""
    root = (tmp_path / "repo").resolve()
    root.mkdir()
    monkeypatch.chdir(root)
    return Repository(root, mcpglue_home)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A workspace for commands that start servers. The gateway's tests have their own."""
    with Project(tmp_path) as project:
        monkeypatch.setenv("MCPGLUE_HOME", str(project.home))
        yield project


@pytest.fixture
def corpus_workspaces():
    return required_workspaces()


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers(config):
    """Many tests wait for a child or a timeout, so two more workers keep the cores busy."""
    count = yield
    is_free = config.option.numprocesses == "auto"
    return count + 2 if is_free and "PYTEST_XDIST_AUTO_NUM_WORKERS" not in os.environ else count


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    """Neighbours stay on one worker, which starts their shared gateway once, until one is idle."""
    from xdist.scheduler import WorkStealingScheduling

    return WorkStealingScheduling(config, log) if config.option.dist == "load" else None


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    """Workers take turns at a file, so the first compiles it and the rest find its bytecode."""
    if sys.platform != "linux" or not isinstance(collector, pytest.Module):
        return (yield)
    import fcntl

    with collector.path.open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        return (yield)


def pytest_collection_finish():
    gc.freeze()  # Modules and tests stay to the end, so searching them for garbage is waste.


def pytest_addoption(parser):
    text = "run the heavy tests and every case of each sweep, and take no other shortcut"
    parser.addoption("--whole", action="store_true", help=text)


def pytest_configure(config):
    gc.set_threshold(30_000)  # As the program's own `main` does.
    # An editable install has no bytecode, so each child would compile the package anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    # No test, fixture or child reaches this machine's keyring. tests/interop starts its own.
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
    os.environ["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={os.devnull}/no-bus"
    # The tests that install packages still need the person's way to their registries.
    for name, path in {
        "PIP_CONFIG_FILE": user_config_path("pip") / "pip.conf",
        "UV_CONFIG_FILE": user_config_path("uv") / "uv.toml",
        "NPM_CONFIG_USERCONFIG": Path.home() / ".npmrc",
    }.items():
        if path.is_file():
            os.environ.setdefault(name, str(path))
    os.environ.setdefault("PIP_CACHE_DIR", str(user_cache_path("pip")))
    # A shell ignores SIGINT in a background job, and every child would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if not config.option.whole:
        keep_parsers()
        if sys.platform == "linux":
            starts.allow_forks()
