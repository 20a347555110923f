"""A run as it is shown, summarised and searched for."""

import pytest
from msgspec.structs import replace
from run_records import APPROVAL, at, job, key, ref, run, step

from swamp_core.run.record import AssertResult
from swamp_core.run.search import Filter
from swamp_core.run.summary import RunSummary, StepProgress, summarise
from swamp_core.run.view import JobView, RunView, StepView, view_run

DATA = ({"dataId": "d1"},)
RESULT = AssertResult(False, "n > 1", "too few", "low")
NAMES = {"workflow_id": "r1-flow-id", "workflow_name": "r1-flow"}
INPUTS = {"inputs": {"host": "web", "token": "old"}, "resume_inputs": ("token",)}
SHOWN_INPUTS = {"inputs": {"host": "web"}, "resume_inputs": ("token",)}


def test_a_view_has_the_runs_facts_and_each_child_under_its_step():
    same = {"attempts": 2, "cancel_reason": "late", "initiated_by": "ann"}
    same["workflow_data_artifacts"] = DATA
    jobs = job("j", "failed", step("a"), began=1, ended=3), job("k", "skipped", step("a"))
    child = view_run(run("succeeded", id="c"), None, {})
    record = run("cancelled", *jobs, began=0, ended=9, **INPUTS, **same)
    shown = (
        JobView("j", "failed", (StepView("a", "pending", child=child),), 2000),
        JobView("k", "skipped", (StepView("a", "pending"),)),
    )
    assert view_run(record, "r1.yaml", {key("a", "j"): child}) == RunView(
        id="r1",
        status="cancelled",
        jobs=shown,
        duration=9000,
        path="r1.yaml",
        **NAMES,
        **SHOWN_INPUTS,
        **same,
    )


@pytest.mark.parametrize(
    ("status", "stored", "shown"),
    [
        ("succeeded", {"began": 1, "ended": 2.5, "tries": 1}, {"duration": 1500}),
        ("succeeded", {"is_marked_done": True}, {"marked_done": True}),
        (
            "skipped",
            {"skipped_after": "a-1"},
            {"skip_reason": '"a-1" failed, and failFast starts no more'},
        ),
        ("pending", {"delivery": "call-1"}, {"left_on_a_worker": True}),
        ("running", {"delivery": "call-1"}, {}),
        ("failed", {"assert_result": replace(RESULT, extra={"x": 1})}, {"assert_result": RESULT}),
        (
            "succeeded",
            {"approval_decision": replace(APPROVAL, extra={"x": 1})},
            {"approval_decision": APPROVAL},
        ),
        ("pending", same := {"error": "boom", "tries": 2, "next_try_at": at(9)}, same),
        ("failed", same := {"allowed_failure": True, "data_artifacts": DATA, "worker": "w1"}, same),
    ],
)
def test_a_steps_view_has_what_an_operator_needs_and_no_keys_of_others(status, stored, shown):
    view = view_run(run("running", step("a", status, **stored)), None, {})
    assert view.jobs == (JobView("main", "running", (StepView("a", status, **shown),)),)


@pytest.mark.parametrize("status", ["cancelled", "interrupted"])
@pytest.mark.parametrize(
    ("of_job", "stored", "job_reads", "step_reads"),
    [
        ("running", step("a", "waiting_approval"), "pending", "pending"),
        ("running", step("a", next_try_at=at(9)), "pending", "pending"),
        ("running", step("a", "unknown"), "unknown", "unknown"),
        ("unknown", step("a", "succeeded"), "unknown", "succeeded"),
        ("failed", step("a", "waiting_approval"), "failed", "pending"),
    ],
)
def test_nothing_runs_or_waits_in_a_run_that_has_stopped(
    status, of_job, stored, job_reads, step_reads
):
    view = view_run(run(status, job("j", of_job, stored)), None, {})
    assert view.jobs == (JobView("j", job_reads, (StepView("a", step_reads),)),)


STEPS = (
    step("allowed", "failed", allowed_failure=True),
    *(step(name, "failed", error=f"{name} broke") for name in ("push", "pull")),
    step("later"),
)


def test_a_summary_names_the_first_failure_that_was_not_allowed():
    same = {"tags": {"team": "ops"}, "trigger_source": "cli", "attempts": 3, "is_closed": True}
    summary = summarise(
        run("failed", *STEPS, began=1, ended=3, under=["root", "mid", "p"], **INPUTS, **same)
    )
    assert summary == RunSummary(
        "r1",
        status="failed",
        started_at=at(1),
        completed_at=at(3),
        duration=2000,
        failed_step="push",
        failure_reason="push broke",
        step_progress=StepProgress(3, 4),
        parent_run_id="p",
        **NAMES,
        **SHOWN_INPUTS,
        **same,
    )
    assert summary.ref == ref("r1")


@pytest.mark.parametrize(
    ("status", "steps", "progress"), [("running", STEPS, (3, 4)), ("failed", (), (0, 0))]
)
def test_only_a_failed_run_with_a_failed_step_names_one(status, steps, progress):
    bare = RunSummary("r1", status=status, step_progress=StepProgress(*progress), **NAMES)
    assert summarise(run(status, *steps)) == bare


def test_a_run_that_cannot_go_on_by_itself_needs_a_person_unless_it_is_a_child():
    every = "pending", "running", "suspended", "succeeded", "failed", "cancelled", "interrupted"
    needy = [status for status in every if summarise(run(status)).needs_a_person]
    assert needy == ["suspended", "failed", "interrupted"]
    assert not summarise(run("failed", under=["root"])).needs_a_person


RUNS = [
    RunSummary("b2", "id-1", "Deploy", "failed", at(2), failed_step="push", tags={"team": "ops"}),
    RunSummary("d4", "id-2", "backup", "pending"),
    RunSummary("a1", "id-1", "Deploy", "succeeded", at(3), inputs={"db": {"port": 5432}, "n": "1"}),
    RunSummary("c3", "id-2", "backup", "failed", at(2), tags={"team": "ops", "tier": "1"}),
]


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        (Filter(), "a1 c3 b2 d4"),
        (Filter("dEPL"), "a1 b2"),
        (Filter("push"), "b2"),
        (Filter("c3"), "c3"),
        (Filter("pend"), "d4"),
        (Filter("x"), ""),
        (Filter(status="failed"), "c3 b2"),
        (Filter(workflow_id="id-2"), "c3 d4"),
        (Filter(workflow_name="Deploy", status="failed"), "b2"),
        (Filter(id_prefix="b"), "b2"),
        (Filter(tags={"team": "ops"}), "c3 b2"),
        (Filter(since=at(2)), "a1 c3 b2"),
        (Filter(since=at(2.001)), "a1"),
        (Filter(inputs={"db": {"port": "5432"}, "n": 1}), "a1"),
        (Filter(inputs={"db": {"port": "5432"}, "n": 2}), ""),
    ],
)
def test_a_search_gives_the_runs_that_fit_all_of_it_newest_first(wanted, found):
    assert [each.run_id for each in wanted.select(RUNS, None)] == found.split()


def test_a_search_is_paged():
    assert [each.run_id for each in Filter().select(RUNS, 2, offset=1)] == ["c3", "b2"]
