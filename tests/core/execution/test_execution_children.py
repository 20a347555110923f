"""A workflow step: starting a child run, continuing one, and taking over how it ended."""

import pytest
from execution_bench import (
    BEFORE,
    FLOW_ID,
    LATER,
    NOW,
    TEXT,
    Attempt,
    Site,
    failed_now,
    flow,
    key,
    run_of,
    stored,
)
from msgspec.structs import replace
from returns.result import Failure

from builders import expr, job, nested, probe, workflow
from swamp_core import questions
from swamp_core.definition.model import Model
from swamp_core.execution.children import without_nulls
from swamp_core.execution.signals import (
    Acquire,
    Begin,
    Call,
    ChildStopped,
    ChildWaits,
    ContinueChild,
    Granted,
    Halt,
    Raised,
    Release,
    Returned,
)
from swamp_core.refusals import UnreadableRecord
from swamp_core.run.changes import StepChanged
from swamp_core.run.record import ApprovalDecision, ChildLink, Past, RunRef, StepRun
from swamp_core.values import digest, uuid_from

A = key("a")
CHILD = workflow(job("main", probe("work")), name="child", inputs={"zone": TEXT})
NEW_ID = uuid_from(digest(["main", "a"], salt="run-1:journal-1"))
FAILED = run_of(
    stored(failed_now("work", "boom")), name="child", status="failed", completed_at=BEFORE
)
REFUSED = failed_now("ask", "Not today", approval_decision=ApprovalDecision(False))
REJECTED = replace(FAILED, jobs=(stored(REFUSED),))
REF = FAILED.ref


def digests(**inputs):
    return {name: digest(value, salt="run-1") for name, value in {**inputs, "": "child"}.items()}


LINK = ChildLink(REF, digests())


def parent(inputs=None, left=None, child=FAILED, keys=None, site=None, **fields):
    site = site or Site(CHILD, runs=filter(None, [child]), env={"ZONE": "eu"})
    caller = nested("a", "child", inputs, **keys or {})
    return Attempt(flow(caller), stored(left or StepRun("a", "pending")), site=site, **fields)


def waiting(link=LINK):
    return StepRun("a", "running", BEFORE, child_run=link)


def reset(link=LINK):
    return StepRun("a", "pending", child_run=link)


def test_a_childs_id_is_stored_before_it_starts_with_its_parents_origin():
    root, below = RunRef("root-id", "root", "root-run"), {"main": {"work": Past(tries=2)}}
    inherited = {"initiated_by": "ada", "fail_on": "high"}
    above = {
        "ancestors": (root,),
        "callers": (key("up"),),
        "past": {"main": {"a": Past(below=below)}},
    }
    change, call = parent({"zone": expr("'eu'")}, **inherited, **above).start("a")
    child = call.callee.run
    link = ChildLink(child.ref, digests(zone="eu"))
    assert (change, call.step) == (
        StepChanged("main", StepRun("a", "running", NOW, child_run=link)),
        A,
    )
    assert child == run_of(
        stored(StepRun("work", "pending"), status="pending", started_at=None),
        name="child",
        id=NEW_ID,
        workflow_id=call.callee.workflow.id,
        status="pending",
        started_at=NOW,
        inputs={"zone": "eu"},
        is_redacted=True,
        ancestors=(root, RunRef(FLOW_ID, "flow", "run-1")),
        callers=(key("up"), A),
        past=below,
        **inherited,
    )


@pytest.mark.parametrize(
    ("inputs", "kept", "withheld", "secret"),
    [
        ({"zone": expr("env.ZONE"), "n": 1}, {"n": 1}, ("zone",), ()),
        (expr("{'zone': env.ZONE, 'n': 1}"), {}, ("n", "zone"), ()),
        (expr("{'n': 1}"), {"n": 1}, (), ()),
        ({"pin": expr("vault.get(ops, token)")}, {}, ("pin",), (("pin",),)),
        ({"zone": None, "n": 1}, {"n": 1}, (), ()),
    ],
)
def test_inputs_from_env_or_a_vault_stay_out_of_a_childs_record(inputs, kept, withheld, secret):
    child = parent(inputs).start("a")[-1].callee.run
    assert (child.inputs, child.resume_inputs, child.secret_inputs) == (kept, withheld, secret)


def test_a_null_counts_as_not_given_unless_the_schema_allows_it():
    schema = {"properties": {"a": TEXT, "b": {"type": ["string", "null"]}, "c": TEXT}}
    assert without_nulls({"a": None, "b": None, "c": 1}, schema) == {"b": None, "c": 1}


UNREADABLE = {questions.StoredRun(REF): Failure(UnreadableRecord("run.yaml", "it is torn"))}


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"site": Site()}, 'There is no workflow "child".'),
        (
            {"inputs": {"zone": []}},
            'The inputs do not fit the workflow "child":\n'
            '  input "zone": the value is not of type "string"',
        ),
        ({"inputs": expr("7")}, "inputs must be a map, and ${{ 7 }} is a number"),
        (
            {"inputs": expr("7"), "left": reset()},
            "inputs must be a map, and ${{ 7 }} is a number",
        ),
        (
            {"inputs": expr("env.ZONE"), "left": waiting()},
            "inputs must be a map, and ${{ env.ZONE }} is text",
        ),
        (
            {
                "inputs": expr("7"),
                "left": waiting(),
                "child": replace(FAILED, secret_inputs=(("pin",),)),
            },
            "inputs must be a map, and ${{ 7 }} is a number",
        ),
        (
            {"ancestors": (REF,)},
            "The child cannot start: workflows call one another in a cycle: child -> flow -> child",
        ),
        ({"left": waiting(), "child": None}, "The record of the child run child-run is gone"),
        (
            {"left": waiting(), "site": Site(answers=UNREADABLE)},
            "The run record run.yaml cannot be read: it is torn",
        ),
    ],
)
def test_a_child_that_cannot_start_or_go_on_fails_its_step(options, error):
    step = parent(**options).start("a")[0].step
    assert (step.status, step.error) == ("failed", error)


def test_a_reset_step_retries_its_failed_child_in_place():
    link = replace(LINK, retried_failure=BEFORE)
    assert parent(left=reset()).start("a") == [
        StepChanged("main", StepRun("a", "running", NOW, child_run=link)),
        Call(A, ContinueChild(REF, {}, retries=True)),
    ]


@pytest.mark.parametrize(
    ("retried", "ended", "retries"),
    [(None, BEFORE, False), (None, None, False), (BEFORE, BEFORE, True), (BEFORE, NOW, False)],
)
def test_a_step_under_way_retries_only_the_failure_that_it_had_set_out_to(retried, ended, retries):
    left, child = (
        waiting(replace(LINK, retried_failure=retried)),
        replace(FAILED, completed_at=ended),
    )
    assert parent({"zone": "changed"}, left, child, {"guard": True}).start("a") == [
        StepChanged("main", left if retries else waiting()),
        Call(A, ContinueChild(REF, {}, retries)),
    ]


@pytest.mark.parametrize(
    ("options", "run_id"),
    [
        ({"left": reset(), "inputs": {"zone": "changed"}}, NEW_ID),
        ({"left": reset(replace(LINK, is_abandoned=True))}, NEW_ID),
        ({"left": reset(), "child": None}, NEW_ID),
        ({"left": reset(replace(LINK, is_recovered=True)), "child": None}, "child-run"),
    ],
)
def test_a_new_child_replaces_one_that_cannot_be_continued(options, run_id):
    assert parent(**options).start("a")[-1].callee.run.id == run_id


@pytest.mark.parametrize(
    ("inputs", "secret", "again"),
    [
        (
            {"zone": expr("env.ZONE"), "db": {"pin": 1}, "n": 2},
            ["db"],
            {"zone": "eu", "db": {"pin": 1}},
        ),
        (expr("{'zone': env.ZONE, 'n': 2}"), [], {"zone": "eu", "n": 2}),
        (expr("{'db': {'pin': 1}, 'n': 2}"), ["db"], {"db": {"pin": 1}}),
        (expr("inputs.nope"), [], {}),
    ],
)
def test_a_child_that_goes_on_is_given_again_what_its_record_lacks(inputs, secret, again):
    child = replace(FAILED, secret_inputs=tuple((name, "pin") for name in secret))
    assert parent(inputs, waiting(), child).start("a") == [
        StepChanged("main", waiting(ChildLink(REF, digests(**again)))),
        Call(A, ContinueChild(REF, again, retries=False)),
    ]


@pytest.mark.parametrize("signal", [Raised(A, "boom"), Returned(A, {}, ())])
def test_a_method_in_the_guard_does_not_lose_the_child_to_continue(signal):
    site = Site(CHILD, runs=[FAILED], models=[Model("test/probe", "id", "m", file="m.yaml")])
    attempt = parent(left=reset(), site=site, keys={"guard": expr("model.method('m', 'touch')")})
    attempt.start("a")
    assert attempt.tell(signal)[0].step.child_run == LINK


def after(*signals, **options):
    attempt = parent(left=waiting(), **options)
    attempt.start("a")
    attempt.tell(*signals)
    return attempt


def stopped(status):
    return ChildStopped(A, replace(FAILED, status=status))


def test_a_child_that_succeeds_becomes_its_steps_output():
    output = {"type": "workflow", "workflow": "child", "workflowId": "child-id"}
    output |= {"runId": "child-run", "status": "succeeded"}
    succeeded = StepRun("a", "succeeded", BEFORE, NOW, child_run=LINK, output=output)
    assert after(stopped("succeeded")).step("a") == succeeded


@pytest.mark.parametrize("allowed", [None, True])
@pytest.mark.parametrize(
    ("signals", "error"),
    [
        ([stopped("failed")], "boom"),
        ([stopped("cancelled")], 'The child run child-run of "child" ended cancelled'),
    ],
)
def test_a_child_that_fails_or_is_cancelled_fails_its_step(signals, error, allowed):
    attempt = after(*signals, keys={"allowFailure": allowed})
    failed = failed_now("a", error, started_at=BEFORE, child_run=LINK, allowed_failure=allowed)
    assert (attempt.step("a"), attempt.state.lane_status) == (failed, "done")


def test_a_childs_own_failure_is_recorded_even_in_a_run_that_stops():
    assert after(Halt(), stopped("failed")).step("a").error == "boom"


@pytest.mark.parametrize("signal", [stopped("suspended"), ChildWaits(A)])
def test_a_child_that_waits_suspends_its_parent_whose_step_stays_running(signal):
    attempt = after(signal)
    assert (attempt.step("a"), attempt.conclude().status) == (waiting(), "suspended")


@pytest.mark.parametrize("signals", [[stopped("interrupted")], [Halt(), stopped("cancelled")]])
def test_a_child_and_its_parent_stop_together(signals):
    attempt = after(*signals)
    assert (attempt.step("a"), attempt.state.is_halted) == (waiting(), True)


def in_a_finally_job(*signals, **keys):
    last = job("main", nested("a", "child", **keys), **{"finally": True})
    attempt = Attempt(
        workflow(job("x", probe("b")), last),
        stored(StepRun("b", "failed"), name="x", status="failed"),
        stored(waiting()),
        site=Site(CHILD, runs=[FAILED]),
        outcome="failed",
    )
    attempt.start("a")
    return attempt.tell(*signals)[0], attempt.state.lane_status


@pytest.mark.parametrize("allowed", [None, True])
def test_a_finally_job_does_not_wait_for_its_child(allowed):
    error = "Its child did not end, and a finally job cannot wait at a gate"
    fields = {"child_run": replace(LINK, is_abandoned=True), "allowed_failure": allowed}
    failed = StepChanged("main", failed_now("a", error, started_at=BEFORE, **fields))
    assert in_a_finally_job(ChildWaits(A), allowFailure=allowed) == (failed, "done")


def test_a_finally_job_that_is_stopped_does_not_give_up_its_child():
    assert in_a_finally_job(Halt(), ChildWaits(A))[0] == Release(A)


def test_in_a_finally_job_a_rejection_is_a_failure_like_any_other():
    failed = failed_now("a", "Not today", started_at=BEFORE, child_run=LINK)
    assert in_a_finally_job(ChildStopped(A, REJECTED)) == (StepChanged("main", failed), "done")


def test_a_rejection_in_a_child_is_all_that_the_parents_resume_records():
    caller = nested("a", "child", {"zone": expr("env.NOPE")}, allowFailure=True)
    left = stored(waiting(), StepRun("b", "pending"))
    attempt = Attempt(flow(caller, probe("b")), left, site=Site(CHILD, runs=[REJECTED]))
    assert (attempt.tell(Begin()), attempt.state.lane_status) == ([Acquire(A, "children")], "busy")
    assert attempt.tell(Granted(A))[-1] == Call(A, ContinueChild(REF, {}, retries=False))
    failed = failed_now("a", "Not today", started_at=BEFORE, child_run=LINK, child_rejected=True)
    assert attempt.tell(ChildStopped(A, REJECTED)) == [StepChanged("main", failed), Release(A)]
    run = attempt.conclude()
    assert (run.status, run.completed_at) == ("failed", LATER)
    assert run.jobs[0].steps == (failed, StepRun("b", "pending"))


def test_rejections_at_any_depth_are_adopted_together_and_a_waiting_sibling_is_abandoned():
    def calling(name, child, status="running"):
        return StepRun(name, status, child_run=ChildLink(child.ref, {}))

    middle = run_of(
        stored(calling("in", REJECTED, "failed")),
        name="middle",
        status="failed",
        completed_at=BEFORE,
    )
    at_a_gate = run_of(name="other", status="suspended")
    attempt = Attempt(
        flow(*(nested(name, "child") for name in "abc")),
        stored(calling("a", middle), calling("b", REJECTED), calling("c", at_a_gate)),
        site=Site(CHILD, runs=[REJECTED, middle, at_a_gate]),
    )
    assert attempt.tell(Begin()) == [Acquire(A, "children"), Acquire(key("b"), "children")]
    attempt.tell(Granted(A), ChildStopped(A, middle))
    attempt.tell(Granted(key("b")), ChildStopped(key("b"), REJECTED))
    a, b, c = attempt.conclude().jobs[0].steps
    assert (a.child_rejected, b.child_rejected, c.child_run.is_abandoned) == (True, True, True)
