import os

import pytest

pytest.register_assert_rewrite("project")

from project import Project  # noqa: E402


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("SWAMP_")]:
        monkeypatch.delenv(name)
    project = Project(tmp_path)
    monkeypatch.setenv("TRACE", str(project.trace))
    yield project
    project.close()
