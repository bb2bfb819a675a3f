import os
import signal
from pathlib import Path

import pytest
from platformdirs import user_cache_path, user_config_path

from tests.corpus import required_workspaces
from tests.repository import Repository
from tests.supervisor.project import Project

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


@pytest.fixture(autouse=True)
def mcpglue_home(tmp_path_factory, monkeypatch):
    """No test reads or writes the settings of the person who runs it."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("MCPGLUE_HOME", str(home))
    monkeypatch.setenv("LANGUAGE", "en")
    return home


@pytest.fixture(autouse=True)
def user_home(tmp_path_factory, monkeypatch):
    """No test reads or writes a client's files on this machine either."""
    home = tmp_path_factory.mktemp("user").resolve()
    for name in list(os.environ):
        if name.startswith(CLIENT_VARIABLES):
            monkeypatch.delenv(name)
    for name, path in HOME_VARIABLES.items():
        monkeypatch.setenv(name, str(home / path))
    return home


@pytest.fixture(autouse=True)
def system_root(tmp_path_factory, monkeypatch):
    """What stands for `/` in every system-wide path."""
    root = tmp_path_factory.mktemp("system").resolve()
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


def pytest_configure():
    # An editable install has no bytecode, so each child would compile the package anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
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
