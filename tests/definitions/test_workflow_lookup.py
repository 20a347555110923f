"""Finding the repository, and a workflow in it."""

import uuid

import pytest

from builders import job, probe
from outcomes import refusal_of, run, words
from swamp_shell import Repository

ID = "0b0e7d6c-5a52-4d0e-9d53-0d3a3b1f6a11"
MAIN = job("main", probe("a"))


def test_a_named_folder_beats_the_environment_which_beats_the_nearest(project, monkeypatch):
    project.define(MAIN)
    run(project)
    inner = project.write("inner/.swamp.yaml", "tools: []\n").parent
    monkeypatch.chdir(project.write("inner/deep/down/file", "").parent)

    def runs_seen(path=None):
        return len(Repository.open(path).unwrap().history().unwrap())

    assert runs_seen() == 0
    monkeypatch.setenv("SWAMP_REPO_DIR", str(project.root))
    assert (runs_seen(), runs_seen(inner)) == (1, 0)


def test_a_named_folder_must_be_the_repository_itself(project):
    text = words(Repository.open(project.root / "workflows").failure())
    assert "swamp repo init" in text


def test_any_file_name_will_do_and_the_derived_id_is_stable(project):
    path = project.define(MAIN)
    run(project)
    path.rename(path.with_name("anything.yml"))
    identity = project.record()["workflowId"]
    assert run(project, str(uuid.UUID(identity))) == "succeeded"
    assert {record["workflowId"] for record in project.records()} == {identity}


def test_a_name_is_looked_up_before_an_id(project):
    project.define(MAIN, id=ID)
    project.define(job("main", probe("named")), name=ID)
    run(project, ID)
    assert project.calls == {"named": 1}


@pytest.mark.parametrize("content", ["jobs: [", "", "- a\n", "jobs: []\n", b"name: caf\xe9\n"])
def test_a_broken_file_affects_only_itself_and_is_listed_for_an_unknown_name(project, content):
    project.define(MAIN)
    project.write("workflows/broken.yaml", content)
    assert run(project) == "succeeded"
    text = words(refusal_of(project, "run", "flwo"))
    assert 'Did you mean "flow"?' in text
    assert "workflows/broken.yaml: " in text


@pytest.mark.parametrize("twin", ["name: flow\n", f"name: twin\nid: {ID}\n"])
def test_two_files_with_one_name_or_id_are_both_named(project, twin):
    project.define(MAIN, id=ID)
    project.define(MAIN, name="bystander")
    project.write("workflows/copy.yaml", twin)
    text = words(refusal_of(project, "run", "flow"))
    assert "workflows/copy.yaml" in text
    assert "workflows/workflow-flow.yaml" in text
    assert run(project, "bystander") == "succeeded"
