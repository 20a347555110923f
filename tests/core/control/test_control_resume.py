"""What `resume` plans for a run's own steps, and what it refuses."""

import pytest
from control_scenes import (
    BEGAN,
    CHILD,
    NOW,
    ROOT,
    Repository,
    child,
    defined,
    done,
    failed,
    flow,
    in_job,
    item,
    key,
    pending,
    record,
    unknown,
    waiting,
    wrote,
)
from msgspec.structs import replace
from returns.result import Failure

from builders import expr, gate, job, probe
from swamp_core import questions, refusals
from swamp_core.control.resume import ResumeOptions, ResumePlan
from swamp_core.evaluation.inputs import Inputs
from swamp_core.execution.launch import Launch
from swamp_core.retry.preview import KeptStep, Preview, ResetStep
from swamp_core.run.record import Past

AB = flow(probe("a"), probe("b"))
B_FAILED = record("failed", done("a"), failed("b"))


def resets(plan):
    return {step.step: step.reason for step in plan.unwrap().preview.reset}


def steps_after(plan):
    return plan.unwrap().launch.run.jobs[0].steps


def test_a_retry_runs_under_the_new_name_with_merged_inputs_of_which_it_stores_only_the_names():
    document = AB | {"name": "renamed", "inputs": {"count": {"type": "integer"}}}
    run = replace(B_FAILED, inputs={"db": {"host": "db1", "user": "old"}})
    repository = Repository(document, run)
    after = replace(
        run,
        workflow_name="renamed",
        jobs=(in_job("main", done("a"), pending("b"), status="pending"),),
        resume_inputs=("count", "db"),
        resume_input_paths=(("db", "user"),),
        past={"main": {"b": Past(tries=1)}},
    )
    inputs = Inputs({"db": {"host": "db1", "user": "admin"}, "count": 3})
    reset, kept = ResetStep("main", "b", "failed", "failed"), KeptStep("main", "a", "succeeded")
    assert repository.resume(inputs={"db": {"user": "admin"}, "count": "3"}).unwrap() == ResumePlan(
        Launch(defined(document), after, inputs, run, ("db", "count")),
        Preview("r1", "renamed", (reset,), (kept,)),
    )
    assert repository.secrets == {("resume input", "admin")}


def test_a_map_that_is_given_as_json_text_replaces_only_the_keys_that_it_has():
    document = AB | {"inputs": {"db": {"type": "object"}}}
    run = replace(B_FAILED, inputs={"db": {"host": "db1"}, "tags": {"a": 1}})
    launch = (
        Repository(document, run).resume(inputs={"db": '{"port": 1}', "tags": {}}).unwrap().launch
    )
    assert launch.inputs.values == {"db": {"host": "db1", "port": 1}, "tags": {"a": 1}}
    assert launch.run.withheld_inputs() == {("db", "port")}


def test_an_unstored_input_that_nothing_reads_is_excused_and_a_secret_one_stays_secret():
    schema = {"pin": {"type": "string", "required": True}, "region": {"type": "string"}}
    stored = {"inputs": {"regiom": "eu"}, "resume_inputs": ("pin",), "secret_inputs": (("pin",),)}
    repository = Repository(AB | {"inputs": schema}, replace(B_FAILED, **stored))
    assert repository.resume().unwrap().launch.inputs == Inputs(
        {"regiom": "eu"}, frozenset({("pin",)})
    )


def test_a_later_resume_is_refused_until_each_unstored_input_that_it_reads_is_given_again():
    document = flow(probe("a"), probe("b", expr("inputs.user + inputs.token")))
    repository = Repository(document, replace(B_FAILED, resume_inputs=("user", "token")))
    refusal = refusals.InputsNeeded(ROOT, ("token",), ("user",))
    assert repository.resume(inputs={"user": "ann"}) == Failure(refusal)
    assert resets(repository.resume(inputs={"user": "ann", "token": "t"})) == {"b": "failed"}
    assert resets(repository.resume(presumes_inputs=True)) == {"b": "failed"}


@pytest.mark.parametrize(
    ("status", "options", "purpose"),
    [
        ("succeeded", {}, "resume"),
        ("suspended", {"from_step": "a"}, "resume --from"),
        ("suspended", {"only": ("a-1",)}, "resume --only"),
        ("suspended", {"mark_done": ("a",)}, "resume --mark-done"),
        ("running", {"acknowledges_unknown": True}, "resume --acknowledge-unknown"),
    ],
)
def test_each_kind_of_resume_takes_its_own_statuses(status, options, purpose):
    refusal = refusals.WrongStatus(purpose, ROOT, status)
    assert Repository(AB, record(status)).resume(**options) == Failure(refusal)


def test_a_child_inherits_only_what_is_presumed_and_that_this_is_a_recovery():
    asked = ResumeOptions("a", "main", {"x": 1}, False, True, were_unknown=frozenset({key("a")}))
    inherited = ResumeOptions(None, None, {"y": 2}, True, True, were_unknown=frozenset())
    assert asked.for_a_child({"y": 2}, retries=True) == inherited
    assert ResumeOptions(keep_succeeded=True).for_a_child({}, retries=False) == ResumeOptions()


def test_a_name_that_two_jobs_use_is_chosen_by_its_job():
    document = flow(probe("a"), job("other", probe("a")))
    run = record("failed", failed("a"), in_job("other", done("a")))
    reset = Repository(document, run).resume(from_step="a", job="other").unwrap().preview.reset
    assert reset == (ResetStep("other", "a", "succeeded", "selected"),)
    crashed = record("suspended", pending("a"), in_job("other", pending("a")))
    plan = Repository(document, crashed).resume(
        mark_done=("a",),
        job="other",
        acknowledges_unknown=True,
        were_unknown=frozenset({key("a", "other")}),
    )
    assert plan.unwrap().preview.marked_done == (key("a", "other"),)


def test_a_step_that_is_marked_done_succeeds_now():
    repository = Repository(AB, B_FAILED)
    marked = done("b", started_at=NOW, completed_at=NOW, tries=1, is_marked_done=True)
    assert steps_after(repository.resume(mark_done=("b",))) == (done("a"), marked)
    refusal = refusals.CannotMarkDone(ROOT, key("a"), "not failed")
    assert repository.resume(mark_done=("a",)) == Failure(refusal)


PUSHES = flow(probe("push", each="inputs.hosts"))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"push-a": "same-template", "push-b": "failed"}),
        ({"keep_succeeded": True}, {"push-b": "failed"}),
        ({"only": ("push-a",)}, {"push-a": "selected"}),
        (
            {"keep_succeeded": True, "inputs": {"hosts": ["b"]}},
            {"push-a": "same-template", "push-b": "failed"},
        ),
        ({"keep_succeeded": True, "inputs": {"hosts": "no list yet"}}, {"push-b": "failed"}),
    ],
)
def test_a_succeeded_iteration_is_kept_if_asked_unless_its_item_has_left(options, expected):
    run = record(
        "failed", item(done, "push", "a"), item(failed, "push", "b"), inputs={"hosts": ["a", "b"]}
    )
    assert resets(Repository(PUSHES, run).resume(**options)) == expected


X, Y, Z = ({"host": name} for name in "xyz")
X_FAILED = item(failed, "push", X, 0), item(done, "push", Y, 1)


def test_an_iteration_whose_object_has_changed_is_not_kept():
    run = record("failed", *X_FAILED, inputs={"hosts": [X, Z]})
    plan = Repository(PUSHES, run).resume(keep_succeeded=True)
    assert resets(plan) == {"push-0": "failed", "push-1": "same-template"}


@pytest.mark.parametrize(
    ("hosts", "given", "is_refused"),
    [
        ([Y], {}, True),
        ([Y, X], {}, False),
        ([Z, Y], {}, False),
        ([], {}, False),
        ("no list yet", {}, False),
        ([X, Y], {"hosts": [Y]}, False),
    ],
)
def test_a_failed_object_may_not_hand_its_name_to_a_neighbour_unasked(hosts, given, is_refused):
    plan = Repository(PUSHES, record("failed", *X_FAILED, inputs={"hosts": hosts})).resume(
        inputs=given
    )
    refusal = refusals.ItemDisplaced(ROOT, key("push-0"), "push")
    assert plan.swap().value_or(None) == (refusal if is_refused else None)


def test_a_succeeded_object_may_hand_its_name_to_a_neighbour():
    steps = item(done, "push", X, 0), item(failed, "push", Y, 1)
    plan = Repository(PUSHES, record("failed", *steps, inputs={"hosts": [Y]})).resume()
    assert resets(plan) == {"push-0": "same-template", "push-1": "failed"}


def test_a_suspended_run_with_an_unknown_step_must_be_recovered_first():
    plan = Repository(AB, record("suspended", done("a"), unknown("b"))).resume()
    assert plan == Failure(refusals.UnknownOutcome(ROOT, (key("b"),)))


GATED = flow(gate("ok", f"Ship {expr('inputs.version')}?"), probe("b", expr("inputs.env")))


def test_a_gate_that_waits_refuses_the_resume_and_names_the_outermost_run():
    run = child("suspended", waiting("ok"), pending("b"))
    refusal = refusals.AwaitingApproval(
        ROOT, (refusals.Gate(CHILD, "main", "ok", "Go on?", BEGAN),)
    )
    assert Repository(GATED | {"name": "child"}, run).resume() == Failure(refusal)


def test_an_expired_gate_asks_again_while_another_goes_on_waiting():
    document = flow(gate("ok", timeout=60), gate("other"))
    plan = Repository(document, record("suspended", waiting("ok"), waiting("other"))).resume()
    assert steps_after(plan) == (pending("ok"), waiting("other"))


def test_a_waiting_gate_does_not_hold_up_a_recovery_and_asks_again_with_new_inputs():
    repository = Repository(GATED, record("suspended", waiting("ok"), pending("b")))
    assert steps_after(repository.resume(were_unknown=frozenset()))[0] == waiting("ok")
    plan = repository.resume(were_unknown=frozenset(), inputs={"version": 2})
    assert steps_after(plan)[0] == pending("ok")


@pytest.mark.parametrize(
    ("inputs", "withheld", "is_refused"),
    [
        ({}, (), False),
        ({"env": "prod", "other": 1}, (), False),
        ({"env": "test"}, (), True),
        ({"env": "test"}, ("env",), False),
    ],
)
def test_a_step_on_a_worker_is_adopted_unless_an_input_that_it_read_changes(
    inputs, withheld, is_refused
):
    document = flow(gate("ok", expr("inputs.other")), probe("b", expr("inputs.env")))
    steps = waiting("ok"), pending("b", delivery="d1")
    run = record("suspended", *steps, inputs={"env": "prod"}, resume_inputs=withheld)
    plan = Repository(document, run).resume(inputs=inputs)
    if is_refused:
        assert plan == Failure(refusals.StillOnAWorker(ROOT, key("b"), ("env",)))
    else:
        assert resets(plan) == {"ok": "pending", "b": "on-worker"}


def test_a_kept_step_may_not_have_become_a_gate():
    run = record("failed", done("a", output=wrote("result")), failed("b"))
    change = 'step "a" in job "main" is now a gate, which nobody has approved'
    plan = Repository(flow(gate("a"), probe("b")), run).resume()
    assert plan == Failure(refusals.StructureChanged(ROOT, (change,)))


def test_a_workflow_that_needs_workers_is_not_resumed_without_them():
    lacking = questions.SettingThatWorkersLack(), "SWAMP_DATASTORE"
    plan = Repository(flow(probe("a"), probe("b", target="w1")), B_FAILED, lacking).resume()
    assert plan == Failure(refusals.NoWorkers("flow", key("b"), "SWAMP_DATASTORE"))
