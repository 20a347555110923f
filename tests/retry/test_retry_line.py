"""The printed retry line runs as it stands."""

import pytest
import yaml

from builders import expr, job, probe, traced, workflow
from outcomes import refused_resume, resume, words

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


def test_a_refusal_for_inputs_lists_them_all_and_prints_no_command_of_its_own(project):
    project.define(job("main", probe("use", expr("inputs.user + inputs.key"))))
    project.failed_run("use", inputs={"user": "u", "key": "k"})
    project.sabotage("use")
    resume(project, inputs={"user": "u2", "key": "k2"})
    text = words(refused_resume(project, inputs={"key": "k2"}, keep_succeeded=True))
    assert text.endswith("Repeat this command with --input key=VALUE --input user=VALUE")
    assert "swamp workflow" not in text


def test_the_line_that_starts_a_workflow_named_like_an_alias_runs_it(project):
    project.define(job("main", traced("a")), name="list")
    project.sh(words(refused_resume(project, "list")).rpartition(":  ")[2])
    assert project.calls == {"a": 1}
