"""Retrying a forEach whose collection is not what it was."""

import pytest

from builders import expr, gate, job, nested, probe
from outcomes import approve, reasons, resume, run, values

ALL = "['eu', 'us']"


def define(project, collection, *others, **keys):
    project.define(job("main", probe("ship", expr("self.item"), each=collection, **keys), *others))


def test_a_new_item_runs_and_a_succeeded_one_that_left_is_gone(project):
    define(project, ALL)
    project.failed_run("ship-us")
    define(project, "['us', 'ap']")
    assert resume(project) == "succeeded"
    assert list(project.steps()) == ["ship-us", "ship-ap"]


@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize("remaining", ["['eu']", "[]"])
def test_a_failed_iteration_that_left_stays_failed_through_every_retry(project, remaining, keep):
    define(project, ALL, probe("tell", needs="ship"))
    project.failed_run("ship-us")
    define(project, remaining, probe("tell", needs="ship"))
    for _ in range(2):
        assert resume(project, keep_succeeded=keep) == "failed"
        assert "no longer in the collection" in project.steps()["ship-us"]["error"]
    assert (project.calls["ship-us"], project.calls["tell"]) == (1, 0)


def test_a_failed_iteration_runs_once_its_item_is_back(project):
    define(project, ALL)
    project.failed_run("ship-us")
    define(project, "['eu']")
    resume(project)
    define(project, ALL)
    assert resume(project, keep_succeeded=True) == "succeeded"
    assert project.calls == {"ship-eu": 2, "ship-us": 2}


def test_a_failed_iteration_outlives_an_expansion_error(project):
    define(project, ALL)
    project.failed_run("ship-us")
    define(project, "inputs.absent")
    assert resume(project) == "failed"
    define(project, "['eu']")
    assert resume(project) == "failed"
    assert project.statuses() == {"ship-eu": "succeeded", "ship-us": "failed"}


def test_being_reset_as_a_dependent_drops_a_failed_iteration(project):
    define(project, ALL, probe("list"), needs={"list": "always"})
    project.failed_run("list", "ship-us")
    define(project, "['eu']", probe("list"), needs={"list": "always"})
    assert resume(project) == "succeeded"
    assert project.statuses() == {"ship-eu": "succeeded", "list": "succeeded"}


@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize("kind", ["method", "workflow"])
@pytest.mark.parametrize("asked_by", ["from", "input"])
def test_a_failed_iteration_is_dropped_when_that_is_asked_for(project, asked_by, kind, keep):
    project.define(job("main", probe("ship", each="[inputs.to]")), name="child")

    def define_over(collection):
        call = nested("ship", "child", {"to": expr("self.item")}, each=collection)
        project.define(job("main", call if kind == "workflow" else probe("ship", each=collection)))

    define_over("inputs.to")
    project.failed_run("ship-us", inputs={"to": ["eu", "us"]})
    if asked_by == "from":
        define_over("['eu']")
    options = {"from_step": "ship"} if asked_by == "from" else {"inputs": {"to": ["eu"]}}
    assert resume(project, keep_succeeded=keep, **options) == "succeeded"
    assert project.statuses() == {"ship-eu": "succeeded"}


def test_overriding_an_input_that_the_collection_does_not_read_drops_nothing(project):
    inputs = {"plan": {"to": ["eu", "us"], "note": "a"}}
    define(project, "inputs.plan.to")
    project.failed_run("ship-us", inputs=inputs)
    define(project, "inputs.plan.to.filter(r, r != 'us')")
    assert resume(project, inputs={"plan": {"note": "b"}}) == "failed"
    assert project.statuses()["ship-us"] == "failed"


def test_a_template_outside_the_reset_set_keeps_its_iterations(project):
    define(project, "inputs.to", probe("tell", needs="ship"))
    project.failed_run("tell", inputs={"to": ["eu", "us"]})
    assert resume(project, inputs={"to": ["ap"]}) == "succeeded"
    assert project.calls == {"ship-eu": 1, "ship-us": 1, "tell": 2}
    assert list(project.steps()) == ["ship-eu", "ship-us", "tell"]


def test_a_collection_made_by_a_retried_step_is_read_afresh(project):
    def define_listing(regions):
        lister = probe("list", regions)
        define(project, "steps.list.outputs.value", lister, needs="list")

    define_listing(["eu", "us"])
    project.failed_run("ship-us")
    define_listing(["ap"])
    assert resume(project, from_step="list") == "succeeded"
    assert values(project) == {"ship-ap": "ap", "list": ["ap"]}


def test_a_failed_iteration_is_still_owed_after_a_gate(project):
    def define_with(collection):
        slow = probe("ship", each=collection, needs="two")
        first = probe("a"), gate("ask", needs="a"), probe("one"), probe("two", needs="one")
        project.define(job("main", *first, slow))

    define_with(ALL)
    project.failed_run("a", "ship-us")
    assert resume(project) == "suspended"
    define_with("['eu']")
    approve(project, "ask")
    assert resume(project) == "failed"
    assert "no longer in the collection" in project.steps()["ship-us"]["error"]


def test_a_dependent_that_was_empty_expands_on_the_retry(project):
    collection = "steps.a.status == 'failed' ? [] : ['eu']"
    define(project, collection, probe("a"), needs={"a": "always"})
    project.failed_run("a")
    assert reasons(project) == {"ship": "dependent", "a": "failed"}
    assert resume(project) == "succeeded"
    assert project.statuses() == {"ship-eu": "succeeded", "a": "succeeded"}


def test_a_handler_whose_condition_no_longer_holds_leaves_no_iterations(project):
    define(project, ALL, probe("a"), needs={"a": "failed"})
    project.failed_run("a")
    assert resume(project) == "succeeded"
    assert project.statuses() == {"ship": "skipped", "a": "succeeded"}


def test_colliding_names_can_be_mended_by_an_override(project):
    define(project, "inputs.to")
    assert run(project, inputs={"to": ["eu", "eu"]}) == "failed"
    assert resume(project, inputs={"to": ["eu", "us"]}) == "succeeded"
    assert list(project.steps()) == ["ship-eu", "ship-us"]


def test_a_pending_iteration_finds_its_item_by_name_and_fails_if_it_is_gone(project):
    define(project, "['eu', 'us', 'ap']")
    with project.rewriting(project.failed_run("ship-us")) as record:
        record["status"], record["jobs"][0]["status"] = "suspended", "running"
        for step in record["jobs"][0]["steps"][1:]:
            name = step["stepName"]
            step.clear()
            step.update(stepName=name, status="pending", forEachTemplate="ship")
    define(project, "['ap', 'new', 'eu']")
    assert resume(project) == "failed"
    assert values(project) == {"ship-eu": "eu", "ship-ap": "ap"}
    assert "no longer in the collection" in project.steps()["ship-us"]["error"]
    assert project.calls == {"ship-eu": 1, "ship-us": 1, "ship-ap": 2}


def test_from_a_for_each_runs_a_new_item_though_every_old_one_is_kept(project):
    def define_with(collection):
        project.define(job("main", probe("ship", each=collection)), job("other", probe("tell")))

    define_with(ALL)
    project.failed_run("tell")
    define_with("['eu', 'us', 'ap']")
    resume(project, from_step="ship", keep_succeeded=True)
    assert project.calls == {"ship-eu": 1, "ship-us": 1, "ship-ap": 1, "tell": 1}
