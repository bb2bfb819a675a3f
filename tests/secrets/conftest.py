import pytest

from tests.secrets import markers


@pytest.fixture
def repo(repo, monkeypatch):
    """With a secret in every place outside the declarations."""
    for name, value in markers.ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    repo.settings(markers.SETTINGS)
    repo.write(".env", markers.ENV_FILE)
    repo.store(**markers.STORED)
    repo.ok("env", "set", "PRINTED", "--command", markers.PRINTING)
    return repo
