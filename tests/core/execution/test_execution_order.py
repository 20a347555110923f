"""Which steps and jobs start, in what order, and how the run then ends."""

import pytest
from execution_bench import (
    BEFORE,
    LATER,
    NOW,
    Attempt,
    failed_now,
    flow,
    key,
    ran,
    returned,
    stored,
)

from builders import assertion, gate, job, probe, workflow
from swamp_core.execution.signals import Acquire, Begin, Granted, Halt, Release
from swamp_core.run.changes import JobChanged, StepChanged
from swamp_core.run.record import StepRun

A, B, C = probe("a"), probe("b"), probe("c")
FINALLY = {"finally": True}
ONE_AT_A_TIME = [*ran("a"), *ran("b"), *ran("c")]
TWO_AT_A_TIME = ["a running", "b running", "a succeeded", "b succeeded", *ran("c")]


def test_a_job_starts_before_its_step_and_ends_with_it():
    attempt = Attempt(flow(A))
    assert attempt.tell(Begin(), now=BEFORE) == [JobChanged(stored()), Acquire(key("a"), "methods")]
    assert attempt.tell(Granted(key("a")), returned("a")) == [
        StepChanged("main", StepRun("a", "succeeded", NOW, NOW, output={})),
        JobChanged(stored(status="succeeded", completed_at=NOW)),
        Release(key("a")),
    ]
    state = attempt.state
    assert (state.lane_status, dict(state.lanes), dict(state.in_flight)) == ("done", {}, {})
    run = attempt.conclude()
    assert (run.status, run.completed_at) == ("succeeded", LATER)


@pytest.mark.parametrize(
    ("document", "story"),
    [
        (flow(C, B, A), ran("a", "b", "c")),
        (flow(A, probe("b", weight=-1)), ran("b", "a")),
        (flow(A, B, probe("c", needs="a")), [*ran("a", "b"), *ran("c")]),
        (flow(A, B, C, concurrency=1), ONE_AT_A_TIME),
        (workflow(job("main", A, B, C, concurrency=1)), ONE_AT_A_TIME),
        (workflow(job("main", A, B, C, concurrency=2), concurrency=1), TWO_AT_A_TIME),
        (flow(probe("a", concurrency=5), B, C, concurrency=1), ONE_AT_A_TIME),
    ],
)
def test_steps_run_level_by_level_and_by_weight_then_name_up_to_their_cap(document, story):
    assert Attempt(document).play() == story


def test_the_workflows_concurrency_caps_its_jobs():
    assert Attempt(workflow(job("y", B), job("x", A), concurrency=1)).play() == [
        *("job x running", *ran("a"), "job x succeeded"),
        *("job y running", *ran("b"), "job y succeeded"),
    ]


def test_each_step_is_judged_on_its_own_conditions():
    steps = probe("b", needs="a"), probe("c", needs={"a": "failed"}), probe("d", needs="b")
    attempt = Attempt(flow(A, *steps))
    assert attempt.play("a") == [
        *("a running", "a failed: boom", 'b skipped: step "a" failed', *ran("c")),
        'd skipped: step "b" was skipped',
    ]
    assert attempt.step("b") == StepRun("b", "skipped", None, NOW, skipped_by_condition=True)
    assert attempt.conclude().status == "failed"


def test_each_job_is_judged_on_its_own_conditions():
    jobs = job("x", A), job("y", B, needs="x"), job("z", C, needs={"x": "failed"})
    attempt = Attempt(workflow(*jobs, job("last", probe("d"), needs=["z", "y"])))
    assert attempt.play("a") == [
        *("job x running", "a running", "a failed: boom", "job x failed"),
        *('b skipped: job "x" failed', "job y skipped"),
        *("job z running", *ran("c"), "job z succeeded"),
        *('d skipped: job "y" was skipped', "job last skipped"),
    ]
    skipped = StepRun("b", "skipped", None, NOW, skipped_by_condition=True)
    assert attempt.conclude().jobs[1] == stored(
        skipped, name="y", status="skipped", started_at=None, completed_at=NOW
    )


def test_a_run_succeeds_with_a_skipped_job_and_an_allowed_failure():
    jobs = job("main", probe("a", allowFailure=True)), job("y", B, needs={"main": "failed"})
    attempt = Attempt(workflow(*jobs))
    assert attempt.play("a") == [
        *("a running", "a failed, allowed: boom"),
        *('b skipped: job "main" succeeded', "job y skipped"),
    ]
    assert attempt.conclude().status == "succeeded"


@pytest.mark.parametrize(
    "kept",
    [
        stored(StepRun("a", "succeeded"), status="failed"),
        stored(StepRun("a", "failed"), status="succeeded"),
    ],
)
def test_a_kept_failure_of_a_job_or_a_step_fails_the_run(kept):
    attempt = Attempt(flow(A), kept)
    assert (attempt.play(), attempt.conclude().status) == ([], "failed")


def test_a_job_with_a_kept_failure_is_not_hidden_by_being_skipped():
    attempt = Attempt(
        workflow(job("main", A), job("y", B, C, needs="main")),
        stored(StepRun("a", "failed"), status="failed"),
        stored(StepRun("b", "failed"), StepRun("c", "pending"), name="y", status="pending"),
    )
    assert attempt.play() == ['c skipped: job "main" failed', "job y running", "job y failed"]


def test_a_gate_frees_its_place_lets_its_level_finish_and_holds_back_the_next():
    first = job("main", gate("ask"), B, C, probe("d", needs="b"), concurrency=1)
    attempt = Attempt(workflow(first, job("y", A, needs="main")))
    assert attempt.play() == ["ask waiting_approval", *ran("b"), *ran("c")]
    run = attempt.conclude()
    assert (run.status, [each.status for each in run.jobs]) == ("suspended", ["running", "pending"])


def test_a_gate_that_still_waits_is_not_asked_again_and_holds_back_the_next_level():
    steps = StepRun("ask", "waiting_approval"), StepRun("b", "pending"), StepRun("c", "pending")
    attempt = Attempt(flow(gate("ask"), B, probe("c", needs="b")), stored(*steps))
    assert (attempt.play(), attempt.conclude().status) == (ran("b"), "suspended")


def test_a_gates_timeout_counts_from_when_the_run_first_suspends_at_it():
    steps = StepRun("old", "waiting_approval", BEFORE), StepRun("new", "pending")
    attempt = Attempt(flow(gate("old"), gate("new"), A), stored(*steps, StepRun("a", "pending")))
    attempt.play()
    assert [step.started_at for _, step in attempt.conclude().steps()] == [BEFORE, LATER, NOW]


def test_finally_jobs_are_left_for_a_pass_of_their_own():
    attempt = Attempt(workflow(job("main", A), job("last", B, **FINALLY)))
    assert (attempt.play(), attempt.conclude().status) == (ran("a"), "succeeded")


@pytest.mark.parametrize(
    ("outcome", "failing", "status"),
    [
        ("succeeded", (), "succeeded"),
        ("succeeded", ("b",), "failed"),
        ("failed", (), "failed"),
        ("cancelled", (), "cancelled"),
        ("cancelled", ("b",), "cancelled"),
    ],
)
def test_finally_jobs_can_change_only_a_success(outcome, failing, status):
    attempt = Attempt(
        workflow(job("main", A), job("last", B, **FINALLY)),
        stored(StepRun("a", "succeeded"), status="succeeded"),
        stored(StepRun("b", "pending"), name="last", status="pending"),
        outcome=outcome,
    )
    assert attempt.play(*failing)[:2] == ["job last running", "b running"]
    run = attempt.conclude()
    assert (run.status, run.completed_at, run.outcome) == (status, LATER, None)


@pytest.mark.parametrize("allowed", [None, True])
def test_a_step_that_reads_inputs_which_were_never_stored_fails(allowed):
    attempt = Attempt(flow(probe("a", allowFailure=allowed)), lacking={key("a"): ("pin", "user")})
    attempt.play()
    error = "It reads inputs that were never stored: pin, user"
    assert attempt.step("a") == failed_now("a", error, allowed_failure=allowed)


def kept_under_a_lock(undoes, work_needs="lock"):
    """`lock` is to be taken again, `work` is kept, and `more` is yet to run."""
    steps = probe("lock"), probe("work", needs=work_needs), probe("too", needs="work")
    last = job("last", probe("unlock", undoes=undoes), **FINALLY)
    return Attempt(
        workflow(job("main", *steps, probe("more", needs="too")), last),
        stored(
            *(StepRun(name, "pending") for name in ("lock", "more")),
            *(StepRun(name, "succeeded") for name in ("work", "too")),
        ),
        stored(StepRun("unlock", "pending"), name="last", status="pending"),
    )


def test_nothing_begins_through_kept_steps_when_a_lock_cannot_be_taken_again():
    story = ["lock running", "lock failed: boom", 'more skipped: step "too" was skipped']
    assert kept_under_a_lock(["lock"]).play("lock") == story


@pytest.mark.parametrize(
    ("undoes", "needs", "failing"),
    [(["lock"], "lock", ""), (["lock"], {"lock": "completed"}, "lock"), ([], "lock", "lock")],
)
def test_kept_steps_count_if_the_lock_is_taken_or_not_needed_or_no_teardown(undoes, needs, failing):
    assert kept_under_a_lock(undoes, needs).play(failing)[2:] == ran("more")


@pytest.mark.parametrize(
    ("failing", "ending"),
    [
        ("a", ['c skipped: job "y" was skipped', "job z skipped"]),
        ("", ["job z running", *ran("c"), "job z succeeded"]),
    ],
)
def test_a_kept_job_lets_more_begin_only_if_its_lock_is_taken_again(failing, ending):
    jobs = job("main", A), job("y", B, needs="main"), job("z", C, needs="y")
    attempt = Attempt(
        workflow(*jobs, job("last", probe("d", undoes=["a"]), **FINALLY)),
        stored(StepRun("a", "pending")),
        stored(StepRun("b", "succeeded"), name="y", status="succeeded"),
        stored(StepRun("c", "pending"), name="z", status="pending"),
        stored(StepRun("d", "pending"), name="last", status="pending"),
    )
    assert attempt.play(failing)[2:] == ending


def test_a_run_that_is_stopped_before_it_begins_starts_nothing():
    assert Attempt(flow(A)).tell(Halt(), Begin()) == []


def test_a_stopping_run_records_what_comes_in_and_starts_nothing():
    attempt = Attempt(flow(A, B, C, concurrency=2))
    attempt.start("a")
    assert attempt.tell(Halt(), Granted(key("b"))) == [Release(key("b"))]
    assert attempt.tell(returned("a")) == [
        StepChanged("main", StepRun("a", "succeeded", NOW, NOW, output={})),
        Release(key("a")),
    ]


def test_a_stop_during_an_expression_leaves_its_step_pending():
    attempt = Attempt(flow(assertion("a", "false")))
    attempt.tell(Begin())
    assert attempt.tell(Granted(key("a")), is_stopping=lambda: True) == [Release(key("a"))]
    assert (attempt.state.is_halted, attempt.step("a")) == (True, StepRun("a", "pending"))


def test_a_result_that_comes_with_a_stop_is_recorded():
    attempt = Attempt(flow(A, probe("b", needs="a")))
    attempt.start("a")
    assert attempt.tell(returned("a"), is_stopping=lambda: True) == [
        StepChanged("main", StepRun("a", "succeeded", NOW, NOW, output={})),
        Release(key("a")),
    ]
