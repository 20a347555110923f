"""A name may look like a path, and still works as a name."""

import pytest
import yaml

from builders import expr, job, probe, shell, step, workflow
from outcomes import resume, run, values
from project import ProbeArguments
from swamp_shell import ModelType, Output, Repository, method

NAMES = ["../x", "../../../../../x", "a/b", "..", ".", "café au lait", "-rf", "n" * 300]
every_name = pytest.mark.parametrize("name", NAMES, ids=lambda name: name[:20])


def assert_layout_is_intact(project):
    assert sorted(path.name for path in project.root.parent.iterdir()) == ["the repo", "trace"]
    state = project.root / ".swamp"
    assert set(state.rglob("raw")) == set(state.glob("data/*/*/*/*/*/raw"))
    assert set(state.rglob("*.yaml")) == {
        *state.glob("data/*/*/*/*/*/metadata.yaml"),
        *state.glob("auto-definitions/*/*/*.yaml"),
        *project.record_paths(),
    }
    assert not list(project.root.rglob("x*"))


@every_name
def test_a_workflow_job_step_and_model_can_all_bear_it(project, name):
    source = expr("data.latest(inputs.name, 'result').attributes.stdout")
    main = job(name, shell(name, "echo made"), probe("read", source, needs=name))
    project.write("workflows/any.yaml", yaml.safe_dump(workflow(main, name=name)))
    project.failed_run("read", name=name, inputs={"name": name})
    assert resume(project, name, from_step=name, job=name) == "succeeded"
    assert values(project, name) == {"read": "made"}
    assert_layout_is_intact(project)


def test_models_whose_names_look_alike_keep_their_data_apart(project):
    names = ["a/b", "a_b", "a b", "a//b", "A/b"]
    item = expr("self.item")
    each = shell("make", f"echo '{item}'", model=item, each="inputs.names")
    source = expr("inputs.names.map(n, data.latest(n, 'result').attributes.stdout)")
    project.define(job("main", each, probe("read", source, needs="make")))
    run(project, inputs={"names": names})
    assert values(project)["read"] == names


@pytest.mark.parametrize("name", ["../x", "café au lait"])
def test_data_under_such_a_name_is_found_in_every_way(project, name):
    def write(arguments, context):
        return Output(resources={arguments.value: {"value": arguments.value}})

    writer = ModelType("test/writer", {"write": method(ProbeArguments, write)})
    project.library = Repository.open(project.root, model_types=[writer]).unwrap()
    task = {"type": "model_method", "modelType": "test/writer", "modelName": "m"}
    make = step("make", task | {"methodName": "write", "inputs": {"value": name}})
    ways = (
        "data.latest('m', inputs.name) != null",
        "size(data.findBySpec('m', inputs.name)) == 1",
        "size(data.findByTag('step', 'make')) == 1",
        "inputs.name in model.m.resource",
    )
    checks = (step(way, {"type": "assert", "expr": way}, needs="make") for way in ways)
    project.define(job("main", make, *checks))
    run(project, inputs={"name": name})
    assert project.statuses() == dict.fromkeys(("make", *ways), "succeeded")
    assert_layout_is_intact(project)
