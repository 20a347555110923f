"""How one step starts and ends: methods, guards, gates, asserts and calls to workers."""

import pytest
from execution_bench import (
    BEFORE,
    LATER,
    NOW,
    Attempt,
    Site,
    failed_now,
    flow,
    key,
    stored,
    template,
)
from returns.result import Success

from builders import PROBE_TYPE, assertion, direct_task, expr, gate, model_task, nested, probe, step
from swamp_core import questions
from swamp_core.data.resources import Resource, method_output
from swamp_core.definition.model import Model
from swamp_core.definition.output import Override
from swamp_core.definition.placement import Placement
from swamp_core.execution.signals import (
    Adopt,
    Begin,
    Call,
    Deliver,
    GaveUp,
    Granted,
    Halt,
    MethodCall,
    NeverCalled,
    Raised,
    Release,
    Returned,
    Withdrawn,
    WorkerLost,
)
from swamp_core.execution.tasks import pool_for
from swamp_core.run.changes import StepChanged
from swamp_core.run.record import AssertResult, StepRun
from swamp_core.run.tries import try_of
from swamp_core.values import digest

A = key("a")
RUNNING = StepRun("a", "running", NOW)
SENSOR = Model(PROBE_TYPE, "id-sensor", "sensor", file="models/sensor.yaml")
MISSING = '${{ inputs.nope }}: inputs has no "nope"'


def reading(value):
    return f'model.method("sensor", "touch", {{"value": {value}}}).ok'


def sensed(ok):
    resource = Resource("result", 1, PROBE_TYPE, "id-sensor", {"ok": ok})
    return Returned(A, method_output("sensor", "touch", [("result", resource)]), ())


def started(only, *jobs, **options):
    attempt = Attempt(flow(only), *jobs, site=Site(models=[SENSOR]), **options)
    attempt.start("a")
    return attempt


def touch(attempt, model="a", value=None, part="", **fields):
    its_try = try_of(attempt.state.run, A, RUNNING, part)
    found = SENSOR if model == "sensor" else Model(PROBE_TYPE, "id-a", "a")
    return MethodCall(found, "touch", {"value": value}, {}, step=its_try, **fields)


@pytest.mark.parametrize(
    ("written", "pool"),
    [
        (probe("a"), "methods"),
        (probe("a", target="web"), "deliveries"),
        (probe("a", target="web", guard=expr(reading(1))), "methods"),
        (nested("a", "child"), "children"),
        (gate("a"), "unlimited"),
        (gate("a", guard=expr(reading(1))), "methods"),
        (assertion("a", "size([]) == 0"), "unlimited"),
        (assertion("a", reading(1)), "methods"),
    ],
)
def test_only_what_calls_a_method_here_takes_a_methods_slot(written, pool):
    assert pool_for(template(written)) == pool


def test_a_step_is_recorded_as_running_before_its_method_is_called():
    overrides = [{"specName": "result", "lifetime": "1d"}]
    attempt = Attempt(flow(probe("a", expr("1 + 1"), dataOutputOverrides=overrides)))
    assert attempt.start("a") == [
        StepChanged("main", RUNNING),
        Call(A, touch(attempt, value=2, overrides=(Override("result", "1d"),))),
    ]


def test_a_success_records_its_output_its_data_and_its_worker():
    told = started(probe("a")).tell(Returned(A, {"x": 1}, ({"id": 2},), ("hi",), "web"), now=LATER)
    results = {"output": {"x": 1}, "data_artifacts": ({"id": 2},), "worker": "web"}
    succeeded = StepRun("a", "succeeded", NOW, LATER, **results)
    assert told[0] == StepChanged("main", succeeded, last_lines=("hi",))


@pytest.mark.parametrize("allowed", [None, True])
def test_a_failure_records_what_the_method_left(allowed):
    raised = Raised(A, "boom", {"x": 1}, ({"id": 2},), ("hi",), worker="web")
    left = {"output": {"x": 1}, "data_artifacts": ({"id": 2},), "last_lines": ("hi",)}
    failed = failed_now("a", "boom", allowed_failure=allowed, worker="web", **left)
    assert started(probe("a", allowFailure=allowed)).tell(raised)[0] == StepChanged("main", failed)


def test_a_method_that_stops_unasked_fails_and_is_not_tried_again():
    attempt = started(probe("a", retry={"tries": 3}))
    attempt.tell(GaveUp(A))
    assert attempt.step("a") == failed_now("a", "The method stopped unasked")
    assert attempt.state.lane_status == "done"


@pytest.mark.parametrize("signals", [(Halt(), GaveUp(A)), (WorkerLost(A),)])
def test_a_step_with_no_outcome_is_left_running_in_a_run_that_stops(signals):
    attempt = started(probe("a"))
    assert (attempt.tell(*signals), attempt.state.is_halted) == ([Release(A)], True)


@pytest.mark.parametrize("signal", [NeverCalled(A), Withdrawn(A)])
def test_a_step_that_was_never_called_is_pending_again_in_a_run_that_stops(signal):
    pending = StepChanged("main", StepRun("a", "pending"))
    assert started(probe("a")).tell(Halt(), signal) == [pending, Release(A)]


def test_a_true_guard_skips_its_step():
    attempt = Attempt(flow(probe("a", guard=expr("[]"))))
    assert attempt.play() == ["a skipped: its guard is true"]
    assert attempt.step("a") == StepRun("a", "skipped", completed_at=NOW)


@pytest.mark.parametrize("allowed", [None, True])
@pytest.mark.parametrize(
    ("written", "error"),
    [
        (probe("a", guard=expr("inputs.nope")), MISSING),
        (probe("a", expr("inputs.nope")), MISSING),
        (probe("a", target=expr("inputs.nope")), MISSING),
        (gate("a", expr("inputs.nope")), MISSING),
        (assertion("a", "inputs.nope"), MISSING),
        (assertion("a", "false", expr("inputs.nope")), MISSING),
        (assertion("a", 'model.method("zzz", "touch")'), 'there is no model "zzz"'),
        (
            probe("a", expr(reading(1)), guard=expr(f"false && {reading(1)}")),
            f"{expr(reading(1))}: model.method works only in a guard or an assert's expr",
        ),
    ],
)
def test_an_expression_with_no_value_fails_its_step_before_it_starts(written, error, allowed):
    attempt = started(written | {"allowFailure": allowed})
    assert attempt.step("a") == failed_now("a", error, allowed_failure=allowed)
    assert attempt.state.lane_status == "done"


def test_a_prompt_shows_a_resumes_input_but_a_stored_message_does_not():
    text = f"Use {expr('inputs.zone')}?"
    steps = gate("a", text), assertion("b", "false", text)
    attempt = Attempt(flow(*steps), given={"zone": "eu"}, resume_inputs=("zone",))
    assert attempt.play() == ["a waiting_approval", "b failed: Use ${{ inputs.zone }}?"]
    assert attempt.step("a") == StepRun("a", "waiting_approval", NOW, approval_prompt="Use eu?")


@pytest.mark.parametrize(
    ("written", "shown"), [(f"n is {expr('1 + 1')}", "n is 2"), (expr("inputs.nope"),) * 2]
)
def test_a_true_assert_succeeds_even_if_its_message_has_no_value(written, shown):
    result = AssertResult(True, "2", shown, "medium")
    succeeded = StepRun("a", "succeeded", NOW, NOW, assert_result=result)
    told = Attempt(flow(assertion("a", "2", written, "medium"))).start("a")
    assert told[0] == StepChanged("main", succeeded)


@pytest.mark.parametrize(
    ("severity", "fail_on", "allow_failure", "allowed"),
    [
        ("low", None, False, None),
        ("low", "medium", False, True),
        ("medium", "medium", False, None),
        ("high", "medium", False, None),
        ("high", "medium", True, True),
    ],
)
def test_a_false_assert_is_allowed_below_fail_on(severity, fail_on, allow_failure, allowed):
    attempt = started(
        assertion("a", "0", "no", severity, allowFailure=allow_failure), fail_on=fail_on
    )
    result = AssertResult(False, "0", "no", severity)
    assert attempt.step("a") == failed_now("a", "no", allowed_failure=allowed, assert_result=result)


def test_a_method_in_a_guard_is_journalled_like_a_steps_own_and_then_the_step_runs():
    attempt = Attempt(flow(probe("a", guard=expr(reading(1)))), site=Site(models=[SENSOR]))
    assert attempt.start("a") == [
        StepChanged("main", StepRun("a", "running", NOW, in_expression_call=True)),
        Call(A, touch(attempt, "sensor", 1, "guard 1", step_label="__guard_a")),
    ]
    assert attempt.tell(sensed(False)) == [
        StepChanged("main", StepRun("a", "pending")),
        StepChanged("main", RUNNING),
        Call(A, touch(attempt)),
    ]


def test_an_assert_makes_its_calls_in_turn_and_lasts_from_the_first():
    source = f"{reading(1)} && !{reading(2)}"
    attempt = started(assertion("a", source, "fine"))
    second = touch(attempt, "sensor", 2, "assert 2", step_label="__assert_a")
    assert attempt.tell(sensed(True), now=LATER)[-1] == Call(A, second)
    attempt.tell(sensed(False), now=LATER)
    result = AssertResult(True, source, "fine", "high")
    assert attempt.step("a") == StepRun("a", "succeeded", NOW, LATER, assert_result=result)


def test_a_method_in_a_guard_that_writes_no_resource_gives_null():
    attempt = started(probe("a", guard=expr('model.method("sensor", "touch") == null')))
    assert attempt.tell(Returned(A, {}, ()))[1].note == "its guard is true"


def test_a_method_in_a_guard_that_fails_fails_the_step_with_no_other_try():
    attempt = started(probe("a", guard=expr(reading(1)), retry={"tries": 3}))
    attempt.tell(Raised(A, "boom"))
    assert attempt.step("a") == failed_now("a", "boom")


def test_a_stop_during_a_guards_method_leaves_the_step_running():
    attempt = started(probe("a", guard=expr(reading(1))))
    assert attempt.tell(Halt(), sensed(False)) == [Release(A)]


def test_a_placed_step_is_saved_with_the_id_of_its_delivery():
    attempt = Attempt(flow(probe("a", target=expr("'web'"))))
    delivery = digest(["journal-1", A, 0], salt="run-1")
    assert attempt.start("a") == [
        StepChanged("main", StepRun("a", "running", NOW, delivery=delivery)),
        Call(A, Deliver(delivery, Placement("web"), touch(attempt))),
    ]


def test_a_delivery_of_an_earlier_attempt_is_adopted_or_if_withdrawn_made_afresh():
    left = stored(StepRun("a", "pending", BEFORE, delivery="earlier"))
    attempt = Attempt(flow(probe("a", target="web")), left)
    assert attempt.start("a") == [
        StepChanged("main", StepRun("a", "running", BEFORE, delivery="earlier")),
        Call(A, Adopt("earlier")),
    ]
    pending, running, call = attempt.tell(Withdrawn(A))
    assert pending == StepChanged("main", StepRun("a", "pending"))
    assert running.step == StepRun("a", "running", NOW, delivery=call.callee.id)


def test_a_step_that_is_under_way_is_not_judged_again():
    steps = probe("a", needs="b"), probe("b")
    left = stored(StepRun("a", "pending", delivery="earlier"), StepRun("b", "failed"))
    assert Attempt(flow(*steps), left).play() == ["a running", "a succeeded"]


@pytest.mark.parametrize(
    ("written", "model"),
    [
        (probe("a"), "a"),
        (probe("a", guard=True), None),
        (step("a", direct_task(PROBE_TYPE, expr("'b'"), "touch", {})), "b"),
        (step("a", direct_task(expr(f"'{PROBE_TYPE}'"), "b", "touch", {})), "b"),
    ],
)
def test_a_step_asks_only_about_the_model_that_it_will_call(written, model):
    attempt = Attempt(flow(written))
    attempt.tell(Begin(), Granted(A))
    asked = [each for some in attempt.site.rounds for each in some]
    upgraded = [each for each in asked if isinstance(each, questions.UpgradedModel)]
    assert upgraded == [questions.UpgradedModel(PROBE_TYPE, model, False)] * bool(model)


@pytest.mark.parametrize(
    "task",
    [direct_task(PROBE_TYPE, "sensor", "touch", {}), model_task("sensor", methodName="touch")],
)
def test_a_model_with_a_file_is_never_looked_for_among_the_automatic_ones(task):
    site = Site(models=[SENSOR], answers={questions.FiledModels(): {"sensor": Success(SENSOR)}})
    assert Attempt(flow(step("a", task)), site=site).start("a")[-1].callee.model == SENSOR
    asked = {each for some in site.rounds for each in some}
    assert questions.UpgradedModel(PROBE_TYPE, "sensor", False) not in asked


@pytest.mark.parametrize("model", ["sensor", "missing"])
@pytest.mark.parametrize(("fail_on", "status"), [("low", "failed"), ("high", "succeeded")])
def test_an_assert_whose_method_fails_is_allowed_below_fail_on_too(model, fail_on, status):
    check = assertion("a", f'model.method("{model}", "touch").ok', severity="low")
    attempt = Attempt(flow(check), site=Site(models=[SENSOR]), fail_on=fail_on)
    attempt.play("a")
    assert (attempt.step("a").status, attempt.conclude().status) == ("failed", status)


@pytest.mark.parametrize("guard", ["inputs.absent", 'model.method("sensor", "touch").ok'])
def test_the_guard_of_an_assert_below_fail_on_may_not_fail(guard):
    check = assertion("a", "true", severity="low", guard=expr(guard))
    attempt = Attempt(flow(check), site=Site(models=[SENSOR]), fail_on="high")
    attempt.play("a")
    assert attempt.conclude().status == "failed"
