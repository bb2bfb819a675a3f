import pytest

from tests.gateway.projects import Project
from tests.plugins.models import Model


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path) as project:
        yield project


@pytest.fixture
def model(project):
    """Of a new gateway, in a workspace with no servers and no grants."""
    return Model(project.serve("--plugins"))


@pytest.fixture(scope="module")
def shared_model(tmp_path_factory):
    """One gateway for a module's many small cases."""
    with Project(tmp_path_factory.mktemp("shared")) as project:
        (project.root / "notes.txt").write_text("one two two\n")
        (project.root / "logo.png").write_bytes(b"\x89PNG\xff")
        yield Model(project.serve("--plugins"))
