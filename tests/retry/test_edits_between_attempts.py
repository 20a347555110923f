"""Editing a workflow is how a run is mended, and must never buy a false success."""

import pytest

from builders import assertion, expr, gate, job, nested, probe, step
from outcomes import approve, reasons, refusal_of, refused_resume, resume, run, words
from swamp_core import refusals


def objects(*hosts):
    return str([{"host": host} for host in hosts])


def deploy(*hosts, **keys):
    task = probe(expr("self.item.host"))["task"]
    return job("main", step("to", task, each=objects(*hosts), **keys), concurrency=1)


@pytest.mark.parametrize("options", [{}, {"from_step": "lint"}])
def test_a_step_that_no_longer_depends_on_the_failure_runs(project, options):
    project.define(
        job("main", probe("lint"), probe("ship", needs="lint"), probe("tell", needs="ship"))
    )
    project.failed_run("lint")
    project.define(job("main", probe("lint"), probe("ship"), probe("tell", needs="ship")))
    assert reasons(project, **options)["ship"] == "dependent"
    assert resume(project, **options) == "succeeded"
    assert project.calls == {"lint": 2, "ship": 1, "tell": 1}


def test_a_job_that_no_longer_depends_on_the_failure_runs(project):
    project.define(job("check", probe("lint")), job("release", probe("ship"), needs="check"))
    project.failed_run("lint")
    project.define(job("check", probe("lint")), job("release", probe("ship")))
    assert resume(project) == "succeeded"
    assert project.calls == {"lint": 2, "ship": 1}


def test_steps_skipped_by_a_guard_or_by_an_unchanged_condition_are_kept(project):
    handler = probe("alert", needs={"fine": "failed"})
    project.define(job("main", probe("bad"), probe("fine"), handler, probe("done", guard=True)))
    project.failed_run("bad")
    assert reasons(project) == {"bad": "failed"}


def test_a_waiting_gate_that_became_a_command_cannot_be_approved_into_success(project):
    project.define(job("main", gate("ask")))
    run(project)
    project.define(job("main", probe("ask")))
    assert "is no longer a gate" in words(
        refusal_of(project, "decide", "flow", "ask", approve=True)
    )


def test_a_waiting_workflow_step_must_stay_one(project):
    project.define(job("main", gate("ask")), name="inner")
    project.define(job("main", nested("call", "inner")))
    run(project)
    approve(project, "ask", name="inner")
    project.define(job("main", gate("call")))
    assert "is no longer a workflow step" in words(refused_resume(project))


def test_a_failed_object_does_not_vanish_behind_a_neighbour_that_was_skipped(project):
    guard = expr("self.item.host == 'c'")
    project.define(deploy("a", "b", "c", guard=guard))
    project.failed_run("b")
    project.define(deploy("a", "c", guard=guard))
    assert isinstance(refused_resume(project), refusals.ItemDisplaced)
    assert resume(project, from_step="to") == "succeeded"


def test_a_failed_object_that_has_only_moved_is_retried(project):
    project.define(deploy("a", "b"))
    project.failed_run("b")
    project.define(deploy("b"))
    assert resume(project) == "succeeded"
    assert project.statuses() == {"to-0": "succeeded"}
    assert project.calls == {"a": 1, "b": 2}


def stopped_at_b(project):
    project.define(deploy("a", "b", "c"))
    with project.rewriting(project.failed_run("b", "c")) as record:
        record["status"] = "cancelled"
        record["jobs"][0]["status"] = "running"
        for stored, status in zip(
            record["jobs"][0]["steps"][1:], ("running", "pending"), strict=True
        ):
            stored["status"] = status
    project.library.recover("flow", acknowledge_unknown=True).unwrap()


def test_after_a_recovery_a_shifted_collection_fails_rather_than_swap_items(project):
    stopped_at_b(project)
    project.define(deploy("x", "a", "b", "c"))
    assert resume(project) == "failed"
    assert "shifted" in project.steps()["to-1"]["error"]
    assert project.calls == {"a": 1, "b": 1, "c": 1}


def test_after_a_recovery_an_item_may_be_mended_where_it_stands(project):
    stopped_at_b(project)
    project.define(deploy("a", "b2", "c"))
    assert resume(project) == "succeeded"
    assert project.calls == {"a": 1, "b": 1, "b2": 1, "c": 2}


def test_a_number_too_large_for_an_expression_fails_only_its_step(project):
    project.define(job("main", assertion("check", "inputs.n + 1 > 0")))
    assert run(project, inputs={"n": 10**400}) == "failed"
    assert "too large" in project.steps()["check"]["error"]


@pytest.mark.parametrize("name", ["deploy", expr("self.item")])
def test_a_removed_step_is_no_iteration_of_a_new_for_each(project, name):
    project.define(job("main", probe("deploy-lint"), probe("ship")))
    project.failed_run("ship")
    project.define(job("main", probe(name, each="['a']"), probe("ship", needs=name)))
    assert '"deploy-lint" in job "main" was removed' in words(refused_resume(project))


@pytest.mark.parametrize("edited", [probe("deploy", each="['a']"), gate("deploy")])
def test_a_kept_step_does_not_stand_for_another_kind_of_its_name(project, edited):
    project.define(job("main", probe("deploy"), probe("ship", needs="deploy")))
    project.failed_run("ship")
    project.define(job("main", edited, probe("ship", needs="deploy")))
    assert '"deploy" in job "main" is now a' in words(refused_resume(project))
    assert resume(project, from_step="deploy") in ("succeeded", "suspended")
