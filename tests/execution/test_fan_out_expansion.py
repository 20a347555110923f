"""How a forEach expands, and how it looks to its dependents."""

import pytest

from builders import expr, job, probe, shell
from outcomes import run, values


def fan_out(name="each", **keys):
    made = probe(name, expr("self.item"), each="inputs.items", **keys)
    made["task"]["modelName"] = "shared"
    return made


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        (["b", "a"], {"each-b": "b", "each-a": "a"}),
        ([1, 2.0, 2.5, True], {"each-1": 1, "each-2": 2, "each-2.5": 2.5, "each-true": True}),
        ([{"n": 1}, {"n": 1}], {"each-0": {"n": 1}, "each-1": {"n": 1}}),
        (
            {"z": 1, "a": [2]},
            {"each-z": {"key": "z", "value": 1}, "each-a": {"key": "a", "value": [2]}},
        ),
        (["${{ 1 + 1 }}"], {"each-${{ 1 + 1 }}": "${{ 1 + 1 }}"}),
    ],
)
def test_iterations_are_named_after_their_items_in_order(project, items, expected):
    project.define(job("main", fan_out()))
    assert run(project, inputs={"items": items}) == "succeeded"
    assert list(values(project).items()) == list(expected.items())
    assert {step["forEachTemplate"] for step in project.steps().values()} == {"each"}


@pytest.mark.parametrize(
    ("name", "items", "cause"),
    [
        ("each", ["a", "b", "a"], '"each-a"'),
        ("each", [1, "1"], '"each-1"'),
        ("each", ["taken"], '"each-taken"'),
        ("each", "eu,us", "needs a list or a map"),
        ("each", None, "null"),
        ("to-${{ self.item.region }}", [{"region": "eu"}, {}], "region"),
    ],
)
def test_a_bad_expansion_is_one_failed_step_under_the_templates_name(project, name, items, cause):
    project.define(job("main", fan_out(name), probe("each-taken")))
    assert run(project, inputs={"items": items}) == "failed"
    assert project.statuses() == {name: "failed", "each-taken": "succeeded"}
    assert cause in project.steps()[name]["error"]
    assert project.calls == {"each-taken": 1}


def test_two_fan_outs_of_a_job_cannot_give_one_name(project):
    project.define(job("main", probe("a", each="['b-c']"), probe("a-b", each="['c']")))
    assert run(project) == "failed"
    assert project.statuses() == {"a-b-c": "succeeded", "a-b": "failed"}


@pytest.mark.parametrize(
    ("items", "status"),
    [
        (["good", "skip"], "succeeded"),
        (["good", "skip", "bad"], "failed"),
        (["skip"], "skipped"),
        ([], "skipped"),
        ({}, "skipped"),
    ],
)
def test_a_dependent_sees_one_status_for_the_template(project, items, status):
    each = probe("each", each="inputs.items", guard=expr("self.item == 'skip'"), allowFailure=True)
    after = probe("after", expr("steps.each.status"), needs={"each": status})
    project.define(job("main", each, after))
    project.sabotage("each-bad")
    assert run(project, inputs={"items": items}) == "succeeded"
    assert values(project)["after"] == status


def test_one_failed_iteration_does_not_stop_the_rest(project):
    project.define(job("main", probe("each", each="[1, 2, 3]", concurrency=1)))
    project.failed_run("each-1")
    assert list(project.statuses().values()) == ["failed", "succeeded", "succeeded"]


def test_iterations_that_share_a_model_each_keep_their_own_outputs(project):
    each = shell("each", "echo ${{ self.item }}", model="shared", each="inputs.items")
    project.define(job("main", each))
    run(project, inputs={"items": list(range(12))})
    outputs = project.library.outputs("flow").unwrap()
    assert [found["stdout"] for found in outputs.values()] == [str(n) for n in range(12)]
