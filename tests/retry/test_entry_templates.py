"""The retry's decisions, from values alone."""

import pytest

from builders import job, probe, workflow
from swamp_core import StepKey, decode_run, encode_run, plan_retry, read_workflow, refusals

FLOW = read_workflow(
    workflow(
        job("build", probe("lint"), probe("compile"), probe("pack", needs="compile")),
        job("deploy", probe("ship", each="inputs.regions")),
        job("tidy", probe("sweep"), needs={"deploy": "always"}),
    )
).unwrap()


def stored(name, status="succeeded", **keys):
    return {"stepName": name, "status": status, **keys}


def iteration(name, status="succeeded", **keys):
    return stored(name, status, forEachTemplate="ship", **keys)


def failed_run(*changed):
    """Every step succeeded, but for those given."""
    by_name = {step["stepName"]: step for step in changed}
    layout = {
        "build": [stored("lint"), stored("compile"), stored("pack")],
        "deploy": [iteration("ship-eu"), iteration("ship-us")],
        "tidy": [stored("sweep")],
    }
    jobs = []
    for name, steps in layout.items():
        steps = [by_name.get(step["stepName"], step) for step in steps]
        fails = any(s["status"] == "failed" and not s.get("allowedFailure") for s in steps)
        jobs.append({"jobName": name, "status": "failed" if fails else "succeeded", "steps": steps})
    head = {"id": "r", "workflowId": FLOW.id, "workflowName": "flow", "status": "failed"}
    return decode_run({**head, "jobs": jobs}).unwrap()


def test_failed_steps_come_in_stored_order_without_allowed_failures():
    run = failed_run(
        iteration("ship-us", "failed"),
        stored("lint", "failed", allowedFailure=True),
        stored("compile", "failed", allowedFailure=False),
    )
    assert [(s.job, s.step, s.for_each_template) for s in run.failed_steps()] == [
        ("build", "compile", None),
        ("deploy", "ship-us", "ship"),
    ]


def test_iterations_share_one_entry_template_and_a_plain_step_is_its_own():
    run = failed_run(
        stored("pack", "failed"), iteration("ship-eu", "failed"), iteration("ship-us", "failed")
    )
    entries = plan_retry(FLOW, run).unwrap().reset_set.entries
    assert entries == {StepKey("build", "pack"), StepKey("deploy", "ship")}


def test_only_jobs_that_hold_a_reset_step_return_to_pending():
    before = failed_run(iteration("ship-us", "failed"))
    after = plan_retry(FLOW, before).unwrap().run
    assert [each.status for each in after.jobs] == ["succeeded", "pending", "pending"]
    assert after.jobs[0] == before.jobs[0]


def test_a_reset_clears_all_that_the_old_attempt_left():
    leftovers = {
        "error": "no",
        "startedAt": "2026-01-01T00:00:00.000Z",
        "completedAt": "2026-01-01T00:00:01.000Z",
        "output": {"type": "model_method"},
        "dataArtifacts": [{"name": "result"}],
        "approvalDecision": {"approved": True},
        "assertResult": {"passed": False, "expr": "false", "message": "no", "severity": "low"},
    }
    run = failed_run(
        stored("compile", "failed", **leftovers),
        stored("pack", "failed", allowedFailure=True, **leftovers),
    )
    steps = encode_run(plan_retry(FLOW, run).unwrap().run)["jobs"][0]["steps"]
    assert steps == [stored("lint"), stored("compile", "pending"), stored("pack", "pending")]


def test_allowed_failures_alone_leave_nothing_to_retry():
    run = failed_run(stored("lint", "failed", allowedFailure=True))
    assert plan_retry(FLOW, run).failure() == refusals.NoFailedStep(run.ref, None)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"ship-eu": "same-template", "ship-us": "failed", "sweep": "failed"}),
        ({"from_step": "ship"}, {"ship-eu": "selected", "ship-us": "selected", "sweep": "failed"}),
        ({"from_step": "compile"}, {"compile": "selected", "pack": "dependent"}),
    ],
)
def test_a_step_gets_the_first_reason_that_fits(options, expected):
    run = failed_run(iteration("ship-us", "failed"), stored("sweep", "failed"))
    preview = plan_retry(FLOW, run, **options).unwrap().preview
    assert {each.step: each.reason for each in preview.reset} == expected
    assert {each.step for each in preview.kept} == {k.step for k, _ in run.steps()} - {*expected}


def test_a_for_each_that_failed_before_it_expanded_is_planned_without_reading_its_collection():
    unclosed = probe("ship", forEach={"item": "item", "in": "${{ inputs.regions"})
    flow = read_workflow(workflow(job("deploy", unclosed))).unwrap()
    jobs = [{"jobName": "deploy", "status": "failed", "steps": [stored("ship", "failed")]}]
    head = {"id": "r", "workflowId": flow.id, "workflowName": "flow", "status": "failed"}
    plan = plan_retry(flow, decode_run({**head, "jobs": jobs}).unwrap()).unwrap()
    assert [(each.step, each.reason) for each in plan.preview.reset] == [("ship", "failed")]
