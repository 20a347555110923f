"""The printed retry line runs as it stands."""

import pytest
import yaml

from builders import job, traced, workflow

LEAD = "To retry failed steps:  "


@pytest.mark.parametrize("name", ["it's $HOME; *", "--json"])
def test_it_keeps_a_repository_from_the_environment_and_quotes_any_name(project, name):
    document = workflow(job("main", traced("a"), traced("b")), name=name)
    project.write("workflows/any.yaml", yaml.safe_dump(document))
    project.sabotage("a")
    project.env["SWAMP_REPO_DIR"] = str(project.root)
    failed = project.cli("run", "--json", "--", name, cwd=project.trace, status=1)
    (line,) = (line for line in failed.stderr.splitlines() if line.startswith(LEAD))
    del project.env["SWAMP_REPO_DIR"]
    project.repair()
    project.sh(line.removeprefix(LEAD), cwd=project.trace)
    assert project.calls == {"a": 2, "b": 1}
