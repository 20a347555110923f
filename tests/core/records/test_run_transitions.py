"""Each change of status sets what it should, and leaves the rest as it was."""

import pytest
from msgspec.structs import replace
from run_records import APPROVAL, REJECTION, at, job, link, run, step

from swamp_core.run import transitions as to
from swamp_core.run.lifecycle import IllegalTransition
from swamp_core.run.record import ApprovalDecision, AssertResult

NOW = at(9)
PENDING, RUNNING, ASKING = step("a"), step("a", "running", 1), step("a", "waiting_approval", 1)
BETWEEN_TRIES = step("a", "pending", 1, error="boom", next_try_at=at(8))
DATA = ({"dataId": "d1", "version": 2},)
IDENTITY = {"for_each_template": "each", "item_digest": "abc", "extra": {"theirs": 1}}


def test_a_step_that_starts_has_its_delivery_and_no_earlier_child():
    started = to.start_step(step("a", child_run=link("old")), NOW, "call-1")
    assert started == step("a", "running", 9, delivery="call-1")


@pytest.mark.parametrize(("made", "now"), [(None, 2), (0, 1), (3, 4)])
def test_the_next_try_is_counted_and_shows_nothing_of_the_last(made, now):
    waiting = replace(BETWEEN_TRIES, tries=made)
    assert to.start_step(waiting, NOW) == step("a", "running", 9, tries=now)
    failed = to.fail_step(waiting, NOW, "bad input", allowed=False)
    assert failed == step("a", "failed", 9, 9, error="bad input", tries=now)


def test_a_step_that_waits_to_try_again_keeps_only_its_start_error_and_count():
    failed = step("a", "failed", 1, 2, error="boom", tries=2, last_lines=("x",), **IDENTITY)
    waiting = step("a", "pending", 1, error="boom", tries=2, next_try_at=NOW, **IDENTITY)
    assert to.wait_to_try_again(failed, NOW) == waiting


@pytest.mark.parametrize(
    ("fields", "after"),
    [
        ({"child_run": link("c")}, PENDING),
        ({"child_run": link("c"), "in_expression_call": True}, step("a", child_run=link("c"))),
        ({"tries": 3}, step("a", "pending", 1, tries=2, next_try_at=NOW)),
    ],
)
def test_a_try_whose_method_was_never_called_does_not_count(fields, after):
    assert to.never_called(replace(RUNNING, **fields), NOW) == after


def test_a_step_that_is_marked_done_has_no_results_and_makes_no_try():
    failed = step("a", "failed", 1, 2, error="boom", output={"x": 1}, **IDENTITY)
    done = step("a", "succeeded", 9, 9, tries=1, is_marked_done=True, **IDENTITY)
    assert to.mark_done(failed, NOW) == done


def test_a_delivery_stays_with_its_step_until_there_is_an_outcome():
    sent = replace(RUNNING, delivery="call-1")
    left = to.leave_on_its_worker(sent)
    assert left == step("a", "pending", 1, delivery="call-1")
    assert to.adopt_delivery(left) == sent
    assert to.lose_step(sent) == step("a", "unknown", 1, delivery="call-1")
    assert to.succeed_step(sent, NOW, {"x": 1}) == step("a", "succeeded", 1, 9, output={"x": 1})


def test_a_step_names_the_last_worker_that_ran_it():
    assert to.run_by(RUNNING, "w1") == replace(RUNNING, worker="w1")
    assert to.run_by(replace(RUNNING, worker="w1"), None).worker == "w1"


def test_a_call_from_a_guard_is_told_from_the_steps_own():
    assert to.start_expression_call(PENDING, NOW) == step(
        "a", "running", 9, in_expression_call=True
    )


@pytest.mark.parametrize(("before", "began"), [(PENDING, 9), (RUNNING, 1)])
def test_a_step_that_continues_its_child_keeps_its_start(before, began):
    assert to.start_child(before, NOW, link("c")) == step(
        "a", "running", began, child_run=link("c")
    )


def test_a_step_records_what_its_method_left():
    results = {"output": {"x": 1}, "data_artifacts": DATA}
    assert to.succeed_step(RUNNING, NOW, {"x": 1}, DATA) == step("a", "succeeded", 1, 9, **results)
    left = to.with_results(RUNNING, {"x": 1}, DATA, ("oops",))
    assert left == replace(RUNNING, last_lines=("oops",), **results)
    assert to.with_results(left, None, (), ()) == RUNNING


def test_a_skipped_step_says_why_and_has_no_child():
    before, skipped = step("a", child_run=link("c")), step("a", "skipped", ended=9)
    assert to.skip_step(before, NOW, by_condition=False) == skipped
    assert to.skip_step(before, NOW, by_condition=True) == replace(
        skipped, skipped_by_condition=True
    )
    assert to.skip_after_a_failure(before, NOW, "a-1") == replace(skipped, skipped_after="a-1")


@pytest.mark.parametrize(
    ("passed", "allowed", "status", "fields"),
    [
        (True, True, "succeeded", {}),
        (False, False, "failed", {"error": "too few"}),
        (False, True, "failed", {"error": "too few", "allowed_failure": True}),
    ],
)
def test_an_assert_records_its_result(passed, allowed, status, fields):
    result = AssertResult(passed, "n > 1", "too few", "low")
    judged = to.record_assert(PENDING, at(2), NOW, result, allowed=allowed)
    assert judged == step("a", status, 2, 9, assert_result=result, **fields)


def test_a_gate_records_its_prompt_and_when_its_clock_started():
    asked = to.ask_approval(PENDING, at(1), "Go on?")
    assert asked == replace(ASKING, approval_prompt="Go on?")
    assert to.start_clock(asked, NOW) == replace(asked, started_at=NOW)


@pytest.mark.parametrize(
    ("decision", "status", "error"),
    [
        (APPROVAL, "succeeded", None),
        (REJECTION, "failed", "not today"),
        (ApprovalDecision(False), "failed", "Approval rejected"),
    ],
)
def test_a_decision_ends_its_gate(decision, status, error):
    decided = step("a", status, 1, 9, error=error, approval_decision=decision)
    assert to.decide_gate(ASKING, NOW, decision) == decided


def test_a_rejection_in_a_child_fails_its_step():
    failed = step("a", "failed", 1, 9, error="no", child_rejected=True)
    assert to.adopt_rejection(RUNNING, NOW, "no") == failed


def test_a_reset_keeps_what_a_step_is_and_the_child_to_continue():
    failed = step("a", "failed", 1, 2, error="boom", child_run=link("old"), **IDENTITY)
    assert to.reset_step(failed) == step("a", **IDENTITY)
    assert to.reset_step(failed, link("c")) == step("a", child_run=link("c"), **IDENTITY)


def test_an_iteration_records_its_template_and_item():
    iteration = step("a", for_each_template="each", item_digest="abc")
    assert to.as_iteration(PENDING, "each", "abc") == iteration


def test_a_job_has_its_times_until_it_is_reset():
    pending = job("j", "pending", PENDING)
    ended = to.end_job(to.start_job(pending, at(1)), NOW, "failed")
    assert ended == job("j", "failed", PENDING, began=1, ended=9)
    assert to.reset_job(ended) == pending


def test_steps_of_one_name_are_told_apart_by_their_jobs():
    before = run("running", job("j", "running", PENDING), job("k", "pending", PENDING))
    after = to.map_steps(before, lambda key, each: replace(each, error="/".join(key)))
    jobs = job("j", "running", step("a", error="j/a")), job("k", "pending", step("a", error="k/a"))
    assert after == run("running", *jobs)


@pytest.mark.parametrize(
    ("before", "attempts"),
    [
        (run("pending"), 1),
        (run("failed", ended=2), 2),
        (run("suspended", attempts=4, was_cancelled=True), 5),
    ],
)
def test_opening_a_run_counts_an_attempt_and_names_its_owner(before, attempts):
    owner = {"pid": 7, "journal_id": "j1", "log_file": "r1.log"}
    assert to.open_run(before, **owner) == run("running", attempts=attempts, **owner)


def test_finally_jobs_run_under_a_settled_outcome_in_the_same_attempt():
    opened = to.open_finally(run("failed", ended=2, attempts=1), pid=7, journal_id="j1")
    assert opened == run("running", attempts=1, outcome="failed", pid=7, journal_id="j1")
    assert to.end_run(opened, NOW, "failed") == run("failed", ended=9, attempts=1, pid=7)


@pytest.mark.parametrize(
    ("before", "kept"),
    [
        (run("running", journal_id="j1"), {}),
        (run("cancelled", ended=2, cancel_reason="late"), {"was_cancelled": True}),
        (run("suspended", was_cancelled=True), {"was_cancelled": True}),
        (
            run("interrupted", outcome="cancelled", cancel_reason="late"),
            {"outcome": "cancelled", "cancel_reason": "late"},
        ),
    ],
)
def test_a_suspended_run_has_no_end_and_remembers_a_cancel(before, kept):
    assert to.suspend_run(before) == run("suspended", **kept)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (run("running", journal_id="j1", cancel_reason="old"), {"cancel_reason": "new"}),
        (run("running", outcome="failed"), {"cancel_reason": "new", "outcome": "failed"}),
        (run("running", outcome="cancelled", cancel_reason="old"), {"cancel_reason": "old"}),
        (run("running", outcome="cancelled"), {"cancel_reason": "new"}),
        (run("failed", ended=2), {"cancel_reason": "new", "is_closed": True}),
    ],
)
def test_a_cancel_keeps_a_first_cancels_reason_and_closes_a_failed_run(before, after):
    assert to.cancel_run(before, NOW, "new") == run("cancelled", ended=9, **after)


def test_an_interrupted_run_loses_swamps_mark_of_the_crash():
    marked = run("failed", ended=2, tags={"interrupt_reason": "crash", "team": "ops"})
    assert to.interrupt_run(marked) == run("interrupted", tags={"team": "ops"})


def test_a_live_run_that_swamp_saved_as_cancelled_reads_as_running():
    assert to.still_running(run("cancelled", ended=2)) == run("running")
    assert to.still_running(run("pending")) == run("pending")


def test_a_rejection_fails_the_run_and_only_the_running_jobs_that_hold_it():
    gate = step("gate", "failed", approval_decision=REJECTION)
    others = job("beside", "running", RUNNING), job("earlier", "failed", gate, ended=2)
    before = run("suspended", job("j", "running", gate, PENDING), *others)
    after = run("failed", job("j", "failed", gate, PENDING, ended=9), *others, ended=9)
    assert to.end_by_rejection(before, NOW) == after


def test_a_resumes_inputs_are_stored_by_name_with_paths_only_for_nested_ones():
    first = to.withhold_inputs(run("failed"), [("token",), ("db", "password")])
    assert first == run(
        "failed", resume_inputs=("db", "token"), resume_input_paths=(("db", "password"),)
    )
    second = to.withhold_inputs(first, [("db",), ("api",)])
    assert second.resume_inputs == ("db", "token", "api")
    assert second.resume_input_paths == (("db",), ("db", "password"))


def test_a_run_keeps_its_reports_until_there_are_new_ones():
    reported = to.with_reports(run("failed"), DATA)
    assert reported == run("failed", workflow_data_artifacts=DATA)
    assert to.with_reports(reported, ()) == reported


def test_a_run_takes_its_workflows_new_name():
    assert to.rename_workflow(run("failed"), "new") == replace(run("failed"), workflow_name="new")


@pytest.mark.parametrize(
    ("change", "before", "message"),
    [
        (to.lose_step, PENDING, "a step cannot go from pending to unknown"),
        (to.suspend_run, run("succeeded"), "a run cannot go from succeeded to suspended"),
        (
            lambda each: to.start_job(each, NOW),
            job("j", "failed"),
            "a job cannot go from failed to running",
        ),
        (
            lambda each: to.mark_done(each, NOW),
            step("a", "skipped"),
            "a step cannot go from skipped to succeeded",
        ),
    ],
)
def test_an_illegal_change_of_status_is_a_bug_that_names_it(change, before, message):
    with pytest.raises(IllegalTransition, match=f"^{message}$"):
        change(before)
