import pytest

from tests.gateway.projects import Project


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path) as project:
        yield project
