import os
from importlib.util import find_spec

import pytest

pytest.register_assert_rewrite("project")

import database_server  # noqa: E402
from project import Project  # noqa: E402


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("SWAMP_")]:
        monkeypatch.delenv(name)
    project = Project(tmp_path)
    monkeypatch.setenv("TRACE", str(project.trace))
    yield project
    project.close()


@pytest.fixture(scope="session")
def postgres():
    if not (database_server.programs() and find_spec("procrastinate")):
        why = "it needs PostgreSQL's initdb, and the extra postgres"
        pytest.fail(why) if os.environ.get("CI") else pytest.skip(why)
    with database_server.running_server() as server:
        yield server
