"""A run's record: what it says of itself, and the document that swamp can read."""

import pytest
from returns.result import Failure, Success
from run_records import APPROVAL, REJECTION, at, caller, job, key, link, ref, run, step

from swamp_core.run.codec import decode_run, encode_run
from swamp_core.run.record import ApprovalDecision, AssertResult, FailedStep, Past

NAMES = {"id": "r1", "workflowId": "r1-flow-id", "workflowName": "r1-flow"}
FULL = run(
    "failed",
    job(
        "main",
        "failed",
        step("gate", "succeeded", approval_decision=ApprovalDecision(True, extra={"via": "chat"})),
        step("check", "skipped", assert_result=AssertResult(False, "x", "no", "low", {"n": 1})),
        step("call", "failed", 1, error="boom", last_lines=("bye",), child_run=link("c")),
        step("last", extra={"failedStep": "theirs", "stepProgress": {"total": 1}}),
        extra={"colour": "red"},
    ),
    inputs={"host": "web"},
    resume_input_paths=(("db", "password"),),
    tags={"team": "ops"},
    past={"main": {"call": Past(tries=2)}},
    extra={"region": {"name": "eu"}, "stepProgress": {"percent": 75}},
)
CHILD = {"workflowId": "c-flow-id", "workflowName": "c-flow", "runId": "c"}
STEPS = [
    {
        "stepName": "gate",
        "status": "succeeded",
        "approvalDecision": {"approved": True, "via": "chat"},
    },
    {
        "stepName": "check",
        "status": "skipped",
        "assertResult": {"passed": False, "expr": "x", "message": "no", "severity": "low", "n": 1},
    },
    {
        "stepName": "call",
        "status": "failed",
        "startedAt": at(1),
        "error": "boom",
        "lastLines": ["bye"],
        "childRun": {"run": CHILD, "inputDigests": {"host": "digest"}},
    },
    {"stepName": "last", "status": "pending", "failedStep": "theirs", "stepProgress": {"total": 1}},
]
DOCUMENT = NAMES | {
    "status": "failed",
    "inputs": {"host": "web"},
    "resumeInputPaths": [["db", "password"]],
    "tags": {"team": "ops"},
    "past": {"main": {"call": {"tries": 2}}},
    "region": {"name": "eu"},
    "failedStep": "call",
    "failureReason": "boom",
    "stepProgress": {"percent": 75, "completed": 3, "total": 4},
    "jobs": [{"jobName": "main", "status": "failed", "steps": STEPS, "colour": "red"}],
}


def test_a_record_is_saved_with_its_verdict_above_its_jobs_and_without_absent_values():
    assert encode_run(FULL) == DOCUMENT
    assert list(encode_run(FULL))[-1] == "jobs"


def test_keys_that_we_do_not_know_are_loaded_at_every_level():
    assert decode_run(DOCUMENT) == Success(FULL)


def test_statuses_that_swamp_cannot_read_are_stored_as_running():
    document = encode_run(run("interrupted", job("j", "unknown", step("a", "unknown"))))
    steps = [{"stepName": "a", "status": "running"}]
    assert document == NAMES | {
        "status": "running",
        "tags": {},
        "stepProgress": {"completed": 0, "total": 1},
        "jobs": [{"jobName": "j", "status": "running", "steps": steps}],
    }
    assert decode_run(document) == Success(
        run("running", job("j", "running", step("a", "running")))
    )


@pytest.mark.parametrize(
    ("document", "reason"),
    [
        ("text", "Expected `object`, got `str`"),
        (NAMES | {"status": "failed"}, "Object missing required field `jobs`"),
        (DOCUMENT | {"jobs": [7]}, "Expected `object`, got `int` - at `$.jobs[0]`"),
    ],
)
def test_a_document_that_is_no_record_says_what_is_wrong(document, reason):
    assert decode_run(document) == Failure(reason)


@pytest.mark.parametrize(
    ("stored", "facts"),
    [
        (step("a"), set()),
        (step("a", "running"), {"is_under_way", "is_in_flight"}),
        (step("a", "waiting_approval"), {"is_under_way"}),
        (step("a", delivery="call-1"), {"is_under_way"}),
        (caller("c"), {"is_under_way", "waits_for_child"}),
        (caller("c", "pending"), {"waits_for_child"}),
        (caller("c", "pending", is_recovered=True), {"is_under_way", "waits_for_child"}),
        (
            step("a", "running", child_run=link("c"), in_expression_call=True),
            {"is_under_way", "is_in_flight"},
        ),
        (step("a", "failed", allowed_failure=True), set()),
        (step("a", "failed", approval_decision=APPROVAL), {"is_failure"}),
        (step("a", "failed", approval_decision=REJECTION), {"is_failure", "is_rejected"}),
        (step("a", "failed", child_rejected=True), {"is_failure", "is_rejected"}),
        (step("a", approval_decision=REJECTION), set()),
    ],
)
def test_a_stored_step_says_where_it_stands(stored, facts):
    every = ("is_failure", "is_rejected", "is_under_way", "is_in_flight", "waits_for_child")
    assert {fact for fact in every if getattr(stored, fact)} == facts


def test_a_steps_child_is_named_by_our_link_or_by_swamps_output():
    output = {"type": "workflow", "workflowId": "c-flow-id", "workflow": "c-flow", "runId": "c"}
    assert step("a", output=output).child == ref("c")
    assert step("a", output=output, child_run=link("d")).child == ref("d")
    assert step("a", output=output | {"type": "model_method"}).child is None
    assert step("a", output="text").child is None


def test_a_run_lists_its_steps_by_job_in_stored_order():
    sent, allowed = step("a", delivery="call-1"), step("b", "failed", allowed_failure=True)
    iteration, plain = step("c-1", "failed", for_each_template="c"), step("a", "failed")
    stored = run("failed", job("j", "failed", sent, allowed, iteration), job("k", "failed", plain))
    assert stored.steps_in("pending", "running") == [(("j", "a"), sent)]
    assert stored.deliveries() == {("j", "a"): "call-1"}
    assert stored.failed_steps() == (FailedStep("j", "c-1", "c"), FailedStep("k", "a"))
    assert [each.entry_template for each in stored.failed_steps()] == [key("c", "j"), key("a", "k")]


def test_a_run_shows_no_input_that_a_resume_has_replaced():
    stored = run(
        "failed",
        inputs={"token": "old", "db": {"user": "app", "password": "old"}, "host": "web"},
        resume_inputs=("token", "db"),
        resume_input_paths=(("db", "password"), ()),
    )
    assert stored.withheld_inputs() == {("token",), ("db", "password")}
    assert stored.current_inputs() == {"db": {"user": "app"}, "host": "web"}


@pytest.mark.parametrize("child", ["own", "above", "below"])
def test_a_record_whose_child_would_lead_back_to_it_is_damaged(child):
    names = {"workflowId": "w", "workflowName": "flow"}
    link = {"run": names | {"runId": child}, "inputDigests": {}}
    steps = [{"stepName": "call", "status": "running", "childRun": link}]
    jobs = [{"jobName": "main", "status": "running", "steps": steps}]
    own = {"id": "own", "status": "failed", "ancestors": [names | {"runId": "above"}]}
    why = 'the child of its step "call" in job "main" is this run, or one that it is nested in'
    decoded = decode_run(names | own | {"jobs": jobs})
    assert decoded.map(lambda run: run.id) == (Success("own") if child == "below" else Failure(why))
