import shlex
import sys

import pytest

from tests.repository import Repository
from tests.upstream.http.oauth import browser
from tests.upstream.http.oauth.authority import Authority


@pytest.fixture
def authority():
    with Authority() as authority:
        yield authority


@pytest.fixture(autouse=True)
def history(project, monkeypatch):
    """The file of the addresses that the browser was asked to open. No real one is found."""
    path = project.base / "history.txt"
    words = [sys.executable, "-I", browser.__file__, str(path), "%s"]
    monkeypatch.setenv("BROWSER", shlex.join(words))
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    return path


@pytest.fixture
def cli(project, monkeypatch):
    """Runs `login` and `logout` in this process, which has the SDK loaded already."""
    monkeypatch.chdir(project.root)
    project.trust_all()
    return Repository(project.root, project.home)


@pytest.fixture
def vault(cli, authority):
    """The URL of a granted server that needs a login."""
    url = authority.protect()
    cli.declare(vault={"type": "http", "url": url})
    return url


@pytest.fixture
def logged_in(cli, vault):
    cli.ok("login", "--server", "vault")
