"""A step's `retry`."""

import pytest
from execution_bench import LATER, NOW, Attempt, failed_now, flow, key, ran

from builders import expr, job, probe, workflow
from swamp_core.definition.workflow import Retry
from swamp_core.execution.signals import (
    Acquire,
    Granted,
    Halt,
    NeverCalled,
    Raised,
    Release,
    Wait,
    Waited,
)
from swamp_core.execution.trying_again import delay_after
from swamp_core.instants import later
from swamp_core.run.changes import NextTry, StepChanged
from swamp_core.run.record import StepRun

A = key("a")
BOOM = Raised(A, "boom")


def started(name="a", each=None, **retry):
    attempt = Attempt(flow(probe("a", each=each, retry={"tries": 3, **retry})))
    attempt.start(name)
    return attempt


def test_a_step_gives_up_its_slot_and_is_pending_until_its_next_try():
    attempt = started(delay="100s")
    seconds = delay_after(Retry(3, delay=100), 1, seed=["journal-1", A])
    waiting = StepRun("a", "pending", NOW, error="boom", next_try_at=later(NOW, seconds))
    assert attempt.tell(BOOM) == [
        StepChanged("main", failed_now("a", "boom"), next_try=NextTry(2, 3, round(seconds * 1000))),
        StepChanged("main", waiting),
        Release(A),
        Wait(A, seconds),
    ]
    assert attempt.tell(Waited(A)) == [Acquire(A, "methods")]
    running, call = attempt.tell(Granted(A), now=LATER)
    assert (running.step, call.callee.step.number) == (StepRun("a", "running", LATER, tries=2), 2)


def test_a_step_keeps_its_place_through_all_its_tries_and_its_guard_is_judged_once():
    tried = probe("a", retry={"tries": 3}, guard=expr("steps.a.error"))
    a_try = ["a running", "a failed: boom"]
    assert Attempt(flow(tried, probe("b"), concurrency=1)).play("a") == [
        *(*a_try, "a pending: boom", *a_try, "a pending: boom", *a_try),
        *ran("b"),
    ]


def test_a_stopping_run_makes_no_next_try():
    assert started().tell(BOOM, Halt(), Waited(A)) == []


def test_a_try_that_was_never_made_does_not_count():
    attempt = started()
    attempt.tell(BOOM, Waited(A), Granted(A), Halt(), NeverCalled(A))
    assert attempt.step("a") == StepRun("a", "pending", NOW, tries=1, next_try_at=NOW)


@pytest.mark.parametrize(
    ("when", "status"),
    [
        ('error.message == "boom" && error.exitCode == -1 && error.timedOut', "pending"),
        (r'error.lastLines == "one\ntwo"', "pending"),
        ('self.item == "x" && steps["a-x"].status == "running"', "pending"),
        ("[]", "pending"),
        ("error.exitCode == 7", "failed"),
    ],
)
def test_when_reads_the_error_and_the_usual_names(when, status):
    attempt = started("a-x", '["x"]', when=when)
    printed = ("one", "two")
    attempt.tell(Raised(key("a-x"), "boom", last_lines=printed, exit_code=-1, has_timed_out=True))
    assert (attempt.step("a-x").status, attempt.step("a-x").error) == (status, "boom")


def test_a_guard_and_a_when_read_the_steps_of_their_own_job():
    retry = {"tries": 2, "when": "steps.a.status == 'running'"}
    tried = probe("a", retry=retry, guard=expr("steps.a.error"))
    attempt = Attempt(workflow(job("main", tried), job("y", probe("a"), needs="main")))
    assert attempt.play("a")[:3] == ["a running", "a failed: boom", "a pending: boom"]


def test_a_when_with_no_value_is_added_to_the_error():
    attempt = started(when="inputs.nope")
    attempt.tell(BOOM)
    why = 'because of retry.when: ${{ inputs.nope }}: inputs has no "nope"'
    assert attempt.step("a") == failed_now("a", f"boom; it was not tried again, {why}")


@pytest.mark.parametrize(("failed_tries", "full"), [(1, 2), (2, 6), (3, 18), (4, 50), (10**6, 50)])
def test_the_wait_grows_to_its_limit_and_up_to_a_quarter_is_taken_off(failed_tries, full):
    retry = Retry(9, delay=2, backoff=3, max_delay=50)
    shares = [delay_after(retry, failed_tries, seed) / full for seed in range(100)]
    assert 0.75 < min(shares) < 0.77
    assert 0.98 < max(shares) <= 1


def test_equal_arguments_give_an_equal_wait_and_each_try_has_its_own():
    first, again, second = (delay_after(Retry(9, backoff=1), n, "seed") for n in (1, 1, 2))
    assert first == again != second
