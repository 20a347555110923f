"""What `resume` plans for child runs: to go on in place, to be adopted, or to be replaced."""

import pytest
from control_scenes import (
    BEGAN,
    CHILD,
    ENDED,
    GRANDCHILD,
    ROOT,
    Repository,
    call,
    child,
    defined,
    done,
    failed,
    flow,
    grandchild,
    item,
    key,
    link,
    pending,
    record,
    ref,
    rejected,
    running,
    waiting,
)
from msgspec.structs import replace
from returns.result import Failure

from builders import expr, gate, nested, probe
from swamp_core import questions, refusals
from swamp_core.control.resume import ResumePlan, continue_child
from swamp_core.evaluation.inputs import Inputs
from swamp_core.execution.launch import Launch
from swamp_core.execution.signals import ChildStopped, ChildWaits, ContinueChild, Raised
from swamp_core.retry.preview import KeptStep, Preview, ReplacedChild, ResetStep
from swamp_core.values import digest

CALLS, AB = flow(nested("call", "child")), flow(probe("a"), probe("b"), name="child")
CALL_FAILED, CALL_WAITS = record("failed", call(failed)), record("suspended", call(running))
B_FAILED = child("failed", done("a"), failed("b"), completed_at=ENDED)
B_PENDING = child("suspended", done("a"), pending("b"))


def going_on(status, reason):
    kept = KeptStep("main", "a", "succeeded")
    return Preview("c1", "child", (ResetStep("main", "b", status, reason),), (kept,))


def refused(cause):
    return Failure(refusals.ChildRefused(ROOT, key("call"), cause))


def test_a_retry_replaces_a_child_and_says_which_work_repeats_and_which_gates_to_cancel():
    inner = child(
        "failed",
        done("a"),
        failed("b"),
        call(done, ref("g0"), name="past"),
        call(running, GRANDCHILD),
    )
    below = grandchild("suspended", done("c")), grandchild("succeeded", done("d"), ref=ref("g0"))
    plan = Repository(CALLS, CALL_FAILED, inner, *below).resume().unwrap()
    replaced = ReplacedChild("main", "call", ("a", "past > d", "call > c"))
    assert (plan.preview.children, plan.preview.replaced_children) == ((), (replaced,))
    assert plan.replaced == (GRANDCHILD,)


def test_each_abandoned_child_is_replaced():
    other, document = ref("c2", "child"), flow(nested("call", "child"), nested("other", "child"))
    steps = call(pending, is_abandoned=True), call(pending, other, name="other", is_abandoned=True)
    repository = Repository(
        document, record("suspended", *steps), AB, B_PENDING, child("suspended", ref=other)
    )
    plan = repository.resume().unwrap()
    replaced = ReplacedChild("main", "call", ("a",)), ReplacedChild("main", "other", ())
    assert (plan.preview.children, plan.preview.replaced_children) == ((), replaced)
    assert plan.replaced == (CHILD, other)


@pytest.mark.parametrize(
    ("status", "cause"),
    [
        ("running", refusals.RunOwned(GRANDCHILD)),
        ("interrupted", refusals.WrongStatus("resume", GRANDCHILD, "interrupted")),
    ],
)
def test_a_child_is_not_replaced_while_a_run_below_it_is_not_at_rest(status, cause):
    inner = child("failed", call(failed, GRANDCHILD))
    assert Repository(CALLS, CALL_FAILED, inner, grandchild(status)).resume() == refused(cause)


def test_a_kept_child_that_runs_by_itself_does_not_hold_up_a_retry():
    document = flow(nested("call", "child"), probe("b"))
    run = record("failed", call(failed), done("b"))
    preview = Repository(document, run, child("running")).resume(from_step="b").unwrap().preview
    assert (preview.children, preview.replaced_children) == ((), ())


@pytest.mark.parametrize(
    ("run", "inner", "children"),
    [
        (CALL_WAITS, B_PENDING, (going_on("pending", "pending"),)),
        (CALL_WAITS, B_FAILED, ()),
        (CALL_WAITS, child("succeeded"), ()),
        (CALL_WAITS, child("cancelled"), ()),
        (CALL_WAITS, grandchild("failed"), ()),
        (replace(CALL_WAITS, outcome="cancelled"), B_PENDING, ()),
        (
            record("suspended", call(running, retried_failure=ENDED)),
            B_FAILED,
            (going_on("failed", "failed"),),
        ),
        (CALL_FAILED, B_FAILED, (going_on("failed", "failed"),)),
        (CALL_FAILED, child("succeeded"), ()),
    ],
)
def test_a_kept_child_goes_on_in_place_unless_its_outcome_is_to_be_adopted(run, inner, children):
    preview = Repository(CALLS, run, AB, inner).resume(keep_succeeded=True).unwrap().preview
    assert (preview.children, preview.replaced_children) == (children, ())


V = {"v": expr("inputs.v")}


@pytest.mark.parametrize(
    ("caller", "inputs", "inner", "goes_on"),
    [
        (nested("call", "child", V), {"v": 1}, B_FAILED, True),
        (nested("call", "child", V), {"v": 2}, B_FAILED, False),
        (nested("call", "child", V), {}, B_FAILED, True),
        (nested("call", "child", V), {"v": 1}, child("cancelled", is_closed=True), False),
        (probe("call"), {"v": 1}, B_FAILED, False),
    ],
)
def test_a_failed_child_is_kept_unless_it_is_closed_or_its_inputs_differ(
    caller, inputs, inner, goes_on
):
    run = record("failed", call(failed, passed={"v": 1}), inputs=inputs)
    plan = Repository(flow(caller), run, AB, inner).resume(keep_succeeded=True).unwrap()
    assert plan.launch.run.jobs[0].steps == (
        call(pending, passed={"v": 1}) if goes_on else pending("call"),
    )


@pytest.mark.parametrize(
    ("hosts", "children"), [(["a"], (going_on("failed", "failed"),)), (["b"], ())]
)
def test_the_child_of_an_iteration_is_kept_while_its_item_is_there(hosts, children):
    document = flow(nested("call", "child", {"v": expr("self.item")}, each="inputs.hosts"))
    run = record(
        "failed",
        item(failed, "call", "a", child_run=link(passed={"v": "a"})),
        inputs={"hosts": hosts},
    )
    plan = Repository(document, run, AB, B_FAILED).resume(keep_succeeded=True)
    assert plan.unwrap().preview.children == children


def test_a_child_that_goes_on_brings_the_suspended_runs_that_it_replaces():
    middle = flow(nested("call", "grandchild"), name="child")
    repository = Repository(
        *(CALLS, CALL_WAITS, middle, flow(gate("ok"), name="grandchild")),
        child("suspended", call(pending, GRANDCHILD, is_abandoned=True)),
        grandchild("suspended", waiting("ok")),
    )
    assert repository.resume().unwrap().replaced == (GRANDCHILD,)


def test_a_child_is_given_the_inputs_that_its_record_lacks():
    reads = flow(probe("a"), probe("b", expr("inputs.v")), name="child")
    inner = replace(B_PENDING, resume_inputs=("v",))
    repository = Repository(flow(nested("call", "child", V)), CALL_WAITS, reads, inner)
    assert repository.resume() == refused(refusals.InputsNeeded(CHILD, ("v",)))
    for options in ({"inputs": {"v": 1}}, {"presumes_inputs": True}):
        assert repository.resume(**options).unwrap().preview.children == (
            going_on("pending", "pending"),
        )


def test_a_child_refuses_its_parent_while_its_gate_waits_and_not_once_that_has_expired():
    def planned(timeout):
        asks = flow(gate("ok", timeout=timeout), name="child")
        return Repository(CALLS, CALL_WAITS, asks, child("suspended", waiting("ok"))).resume()

    waits = refusals.Gate(CHILD, "main", "ok", "Go on?", BEGAN)
    assert planned(None) == refused(refusals.AwaitingApproval(ROOT, (waits,)))
    (inner,) = planned(60).unwrap().preview.children
    assert inner.reset == (ResetStep("main", "ok", "waiting_approval", "pending"),)


def test_a_child_that_cannot_be_read_refuses_its_parent():
    damage = refusals.UnreadableRecord("c1.yaml", "torn")
    repository = Repository(CALLS, CALL_WAITS, (questions.StoredRun(CHILD), Failure(damage)))
    assert repository.resume() == refused(damage)


def test_an_exclusive_child_may_wait_for_a_live_rival_but_not_for_one_that_needs_a_person():
    def planned(status):
        rival = record(status, ref=ref("c2", "child"))
        return Repository(CALLS, CALL_WAITS, AB | {"exclusive": True}, B_PENDING, rival).resume()

    assert planned("running").unwrap().preview.children == (going_on("pending", "pending"),)
    assert planned("suspended") == refused(
        refusals.AnotherRunIsUnfinished(ref("c2", "child"), "suspended")
    )


REJECTED_BELOW = child("failed", rejected("ok"), completed_at=ENDED)
BESIDE_A_GATE = record("suspended", call(running), waiting("ok"), pending("b"), inputs={"v": 1})
THEN = gate("ok"), probe("b", needs="call")


def test_after_a_rejection_below_a_resume_only_records_that_whatever_else_waits():
    document = flow(nested("call", "child"), *THEN, name="renamed")
    plan = Repository(document, BESIDE_A_GATE, REJECTED_BELOW).resume(inputs={"v": 2})
    renamed = replace(BESIDE_A_GATE, workflow_name="renamed", resume_inputs=("v",))
    assert plan.unwrap() == ResumePlan(
        Launch(defined(document), renamed, Inputs({"v": 2}), BESIDE_A_GATE, ("v",)),
        Preview("r1", "renamed", (ResetStep("main", "call", "running", "pending"),), ()),
    )


def test_a_rejection_below_is_not_recorded_with_a_mark_or_by_a_step_that_calls_no_more():
    repository = Repository(flow(probe("call"), *THEN), BESIDE_A_GATE, REJECTED_BELOW)
    marked = repository.resume(mark_done=("b",), acknowledges_unknown=True)
    assert marked == Failure(refusals.WrongStatus("resume --mark-done", ROOT, "suspended"))
    change = 'step "call" in job "main" is no longer a workflow step'
    assert repository.resume() == Failure(refusals.StructureChanged(ROOT, (change,)))


def reached(*contents, overrides=None, retries=False):
    continuation = ContinueChild(CHILD, overrides or {}, retries)
    return Repository(*contents).ask(continue_child, key("call"), continuation)


def test_a_child_is_planned_again_when_its_step_is_reached_without_the_nulls_that_it_cannot_take():
    asks = flow(gate("ok", timeout=60), name="child", inputs={"n": {"type": "string"}})
    launch = reached(asks, child("suspended", waiting("ok")), overrides={"v": 1, "n": None})
    assert (launch.inputs, launch.run.jobs[0].steps) == (Inputs({"v": 1}), (pending("ok"),))


def test_a_child_that_is_retried_in_place_keeps_its_succeeded_iterations():
    kept = done("push-a", for_each_template="push", item_digest=digest("a", "c1"))
    inner = child("failed", kept, failed("push-b", for_each_template="push"))
    launch = reached(flow(probe("push", each="['a', 'b']"), name="child"), inner, retries=True)
    assert kept in launch.run.jobs[0].steps


def test_a_child_that_cannot_go_on_is_adopted_fails_its_step_or_leaves_it_waiting():
    assert reached(B_FAILED) == ChildStopped(key("call"), B_FAILED)
    message = f'There is no workflow "{CHILD.workflow_id}".'
    assert reached(B_FAILED, retries=True) == Raised(key("call"), message)
    assert reached(B_PENDING) == reached() == ChildWaits(key("call"))
