"""The facts about a run from which its next action is worded."""

import pytest
from control_scenes import (
    AT_THE_EXPIRED_GATE,
    CHILD,
    ENDED,
    GRANDCHILD,
    ROOT,
    TIMED_FLOW,
    TIMED_OUT,
    Repository,
    call,
    child,
    done,
    failed,
    flow,
    grandchild,
    in_job,
    item,
    key,
    pending,
    record,
    ref,
    rejected,
    running,
    under_the_expired_gate,
    unknown,
    waiting,
)
from msgspec.structs import replace
from returns.result import Failure, Success

from builders import expr, gate, job, nested, probe
from swamp_core import refusals
from swamp_core.control.situation import check_status, situation_of
from swamp_core.refusals import RetryOutlook, Situation


def situation(run, *contents):
    return Repository(*contents).ask(situation_of, run)


@pytest.mark.parametrize(
    ("run", "facts"),
    [
        (record("succeeded"), {}),
        (record("cancelled", failed("a"), is_closed=True), {"is_closed": True}),
        (record("failed", failed("a", allowed_failure=True)), {}),
        (
            record("failed", failed("a")),
            {"retry": RetryOutlook(None, refusals.UnknownWorkflow(ROOT.workflow_id))},
        ),
        (record("suspended", unknown("a")), {"has_unknown_steps": True}),
        (record("suspended", call(running)), {"has_rejected_child": True}),
        (record("suspended", call(running, GRANDCHILD)), {"interrupted_child": GRANDCHILD}),
        (record("suspended", resume_inputs=("token",)), {}),
    ],
)
def test_the_situation_holds_what_stands_in_a_runs_way(run, facts):
    below = child("failed", rejected("ok"), completed_at=ENDED), grandchild("interrupted")
    assert situation(run, *below) == Situation(ROOT, run.status, **facts)


def test_a_childs_situation_leads_to_that_of_its_outermost_run_if_that_is_still_there():
    closed = child("cancelled", is_closed=True)
    expected = replace(under_the_expired_gate("cancelled"), is_closed=True)
    assert situation(closed, TIMED_FLOW, TIMED_OUT) == expected
    assert situation(child("running")) == Situation(CHILD, "running")


READS = flow(probe("a", expr("inputs.old")), probe("b", expr("inputs.token")))


def test_the_inputs_that_must_be_given_again_are_known_beforehand():
    waits = record("suspended", done("a"), pending("b"), resume_inputs=("old", "token"))
    assert situation(waits, READS) == Situation(ROOT, "suspended", inputs_needed=("token",))
    broke = record("failed", done("a"), failed("b"), resume_inputs=("old", "token"))
    expected = Situation(ROOT, "failed", retry=RetryOutlook(), inputs_needed=("token",))
    assert situation(broke, READS) == expected


def test_a_retry_is_advised_under_the_workflows_new_name():
    renamed = READS | {"name": "renamed", "id": ROOT.workflow_id}
    found = situation(record("failed", done("a"), failed("b")), renamed)
    assert found.run == replace(ROOT, workflow_name="renamed")


EACH = probe("push", each="[1, 2]")
ONE_FAILED = item(done, "push", 1), item(failed, "push", 2)
BOTH_FAILED = item(failed, "push", 1), item(failed, "push", 2)


@pytest.mark.parametrize(
    ("document", "steps", "outlook"),
    [
        (flow(EACH), ONE_FAILED, RetryOutlook(repeats=1, can_repeat_fewer=True)),
        (flow(EACH), BOTH_FAILED, RetryOutlook()),
        (
            flow(EACH, probe("alert", needs={"push": "failed"})),
            (*BOTH_FAILED, done("alert")),
            RetryOutlook(repeats=1, handlers=(key("alert"),)),
        ),
        (
            flow(nested("call", "child")),
            [call(failed)],
            RetryOutlook(repeats=1, can_repeat_fewer=True),
        ),
        (
            flow(gate("ok"), job("other", gate("ok"), needs="main")),
            (rejected("ok"), in_job("other", pending("ok"))),
            RetryOutlook(key("ok")),
        ),
        (
            flow(gate("ok"), probe("b"), probe("new")),
            (rejected("ok"), pending("b")),
            RetryOutlook(
                key("ok"), refusals.StructureChanged(ROOT, ('step "new" in job "main" was added',))
            ),
        ),
        (
            flow(probe("a"), probe("b")),
            (failed("a"), pending("b")),
            RetryOutlook(None, refusals.UnfinishedWork(ROOT, "main", "b", "pending")),
        ),
        (
            flow(probe("a"), exclusive=True),
            [failed("a")],
            RetryOutlook(None, refusals.AnotherRunIsUnfinished(ref("r2"), "running")),
        ),
    ],
)
def test_a_failed_run_is_told_what_the_planner_makes_of_a_retry(document, steps, outlook):
    inner = flow(probe("a"), probe("b"), name="child"), child("failed", done("a"), failed("b"))
    found = situation(record("failed", *steps), document, *inner, record("running", ref=ref("r2")))
    assert found == Situation(ROOT, "failed", retry=outlook)


def test_a_retry_that_takes_a_waiting_child_along_is_judged_at_this_time():
    document = flow(gate("ok"), nested("call", "child"))
    run = record("failed", rejected("ok"), call(pending, is_recovered=True))
    inner = TIMED_FLOW | {"name": "child"}, child("suspended", waiting("ok"))
    assert situation(run, document, *inner).retry == RetryOutlook(key("ok"))


def test_a_command_takes_only_its_own_statuses_and_never_a_closed_run():
    repository, closed = Repository(TIMED_FLOW), record("cancelled", is_closed=True)
    assert repository.ask(check_status, TIMED_OUT, "approve") == Success(TIMED_OUT)
    refusal = refusals.WrongStatus("recover", ROOT, "suspended", AT_THE_EXPIRED_GATE)
    assert repository.ask(check_status, TIMED_OUT, "recover") == Failure(refusal)
    assert repository.ask(check_status, closed, "recover") == Failure(refusals.RunClosed(ROOT))
