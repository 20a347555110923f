"""`failFast`, `keepSucceeded`, `--only` and `--mark-done`."""

import pytest

from builders import assertion, expr, gate, job, nested, probe, traced
from outcomes import reasons, refused_resume, reject, resume, run, words
from project import eventually
from swamp_core import refusals

BY_HAND = {"reason": "by hand"}


@pytest.fixture
def rollout(project):
    push = probe("push", each="['a', 'b', 'c']", concurrency=1, failFast=True, keepSucceeded=True)
    project.define(job("main", push, probe("done", needs="push")))
    project.failed_run("push-b")
    return project


def test_what_never_started_says_why(rollout):
    steps = {step.name: step for step in rollout.library.get_run("flow").unwrap().jobs[0].steps}
    assert steps["push-c"].status == "skipped" and '"push-b" failed' in steps["push-c"].skip_reason


@pytest.mark.parametrize(
    ("options", "calls"),
    [
        ({}, (1, 2, 1)),
        ({"from_step": "push"}, (2, 2, 1)),
        ({"only": ["push-b"]}, (1, 2, 1)),
        ({"mark_done": ["push-b"], **BY_HAND}, (1, 1, 1)),
    ],
)
def test_any_resume_of_the_rollout_runs_what_never_started(rollout, options, calls):
    assert resume(rollout, **options) == "succeeded"
    assert tuple(rollout.calls[f"push-{item}"] for item in "abc") == calls


def test_a_failure_before_a_crash_still_stops_those_that_had_not_started(project):
    push = traced("push", each="['a', 'b', 'c', 'd']", concurrency=2, failFast=True)
    project.define(job("main", push))
    project.sabotage("push-b")
    project.block("push-a")
    owner = project.start("swamp", "workflow", "run", "flow")
    eventually(lambda: project.calls["push-a"] and "push-d skipped" in owner.output.read_text())
    owner.terminate()
    owner.wait(30)
    project.repair()
    assert resume(project, acknowledge_unknown=True) == "failed"
    assert project.calls == {"push-a": 2, "push-b": 1}


def test_keep_succeeded_continues_a_child_in_place(project):
    project.define(job("main", probe("a"), probe("b", needs="a")), name="inner")
    project.define(job("main", nested("call", "inner", keepSucceeded=True)))
    project.failed_run("b")
    assert (resume(project), project.calls) == ("succeeded", {"a": 1, "b": 2})


@pytest.fixture
def fan(project):
    project.define(job("main", probe("push", each="['a', 'b', 'c']"), probe("z", needs="push")))
    project.failed_run("push-a", "push-b")
    return project


def test_only_keeps_the_other_iterations_even_one_that_failed(fan):
    assert reasons(fan, only=["push-a"]) == {"push-a": "selected", "z": "dependent"}
    assert resume(fan, only=["push-a"]) == "failed"
    assert resume(fan, only="push-b") == "succeeded"
    assert fan.calls == {"push-a": 2, "push-b": 2, "push-c": 1, "z": 1}


def test_from_with_an_iteration_points_to_only_and_the_other_way_round(fan):
    assert "--only push-a" in words(refused_resume(fan, from_step="push-a"))
    assert '"push-a"' in words(refused_resume(fan, only=["push"]))
    assert "--from z" in words(refused_resume(fan, only=["z"]))


def test_a_marked_iteration_is_kept_by_this_retry_and_by_later_ones(fan):
    fan.sabotage("push-b")
    assert resume(fan, mark_done=["push-a"], **BY_HAND) == "failed"
    fan.repair()
    assert resume(fan) == "succeeded"
    assert fan.calls == {"push-a": 1, "push-b": 3, "push-c": 3, "z": 1}
    timeline = fan.library.attempts("flow").unwrap()
    assert [(d.action, d.step, d.reason) for d in timeline.decisions] == [
        ("mark-done", "push-a", "by hand")
    ]
    assert "push-a" not in [each.step for each in timeline.attempts[1].steps]


def test_a_marked_step_has_no_outputs_and_the_plan_says_so(project):
    project.define(job("main", traced("a"), traced("b", expr("steps.a.outputs.stdout"), needs="a")))
    project.failed_run("a")
    with project.untouched():
        plan = project.cli("resume", "flow", "--mark-done", "a", "--reason", "x", "--dry-run")
    assert "main/a. It wrote no data" in plan.stdout
    assert resume(project, mark_done=["a"], **BY_HAND) == "failed"
    assert project.statuses() == {"a": "succeeded", "b": "failed"}


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("check", "an assert"),
        ("call", "a workflow step"),
        ("fine", "not failed"),
        ("after", "reset by another"),
        ("tidy", "in a finally job"),
    ],
)
def test_what_cannot_be_marked_done(project, name, why):
    project.define(job("main", probe("deep")), name="inner")
    steps = assertion("check", "false"), nested("call", "inner"), probe("fine")
    project.define(
        job("main", *steps, probe("after", needs={"check": "always"})),
        job("last", probe("tidy"), **{"finally": True}),
    )
    project.failed_run("deep", "after", "tidy")
    assert refused_resume(project, mark_done=[name], **BY_HAND).reason == why


def test_the_four_checks_come_before_the_marking(project):
    project.define(job("main", probe("a"), gate("ok"), probe("z", needs="ok")))
    project.sabotage("a")
    run(project)
    reject(project, "ok")
    assert isinstance(refused_resume(project, mark_done=["a"], **BY_HAND), refusals.UnfinishedWork)


@pytest.mark.parametrize(
    "options",
    [
        {"mark_done": ["push-a"]},
        {"mark_done": ["push-a"], "reason": " "},
        BY_HAND,
        {"only": ["push-a"], "from_step": "push"},
    ],
)
def test_options_that_do_not_go_together_are_refused(fan, options):
    assert isinstance(refused_resume(fan, **options), refusals.BadRequest)


def test_a_long_plan_folds_like_iterations(project):
    project.define(job("main", traced("push", each=str(list(range(30))))))
    project.failed_run("push-7")
    lines = project.cli("resume", "flow", "--dry-run").stdout.splitlines()
    assert "main/push, 29 iterations (succeeded)" in lines[2] and "push-7 (failed)" in lines[3]
    assert len(project.json("resume", "flow", "--dry-run")["reset"]) == 30
