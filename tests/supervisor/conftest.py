import pytest

from tests.supervisor.project import Project


@pytest.fixture
def project(tmp_path, monkeypatch):
    with Project(tmp_path) as project:
        monkeypatch.setenv("MCPGLUE_HOME", str(project.home))
        yield project
