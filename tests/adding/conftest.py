import pytest

from tests.adding.stand_in import serving
from tests.package_index import users_index
from tests.repository import CODEX, CURSOR, GEMINI, ROOT, VSCODE


@pytest.fixture(autouse=True)
def registry(repo):
    """No test asks any registry but this one."""
    with serving() as registry:
        repo.settings(f'registry_url = "{registry.url}/"\n')
        yield registry


@pytest.fixture(autouse=True)
def index(user_home, monkeypatch):
    """Nor any package index but this one."""
    with users_index(user_home, monkeypatch) as index:
        yield index


@pytest.fixture
def five(repo):
    """A workspace with five clients' files, and no server."""
    for path in (ROOT, VSCODE, CURSOR, GEMINI):
        repo.declare(path)
    repo.write(CODEX, '# ours\nmodel = "m"\n')
    return repo
