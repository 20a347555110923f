import pytest
from serving import Server

from project import Project


@pytest.fixture
def server(project):
    return Server(project)


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    """For tests that do not mind one another's runs."""
    project = Project(tmp_path_factory.mktemp("shared"))
    yield Server(project)
    project.close()
