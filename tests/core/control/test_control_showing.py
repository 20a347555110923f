"""A run as it is shown: its view, its ending, its overview and the lines of one step."""

import pytest
from control_scenes import (
    AT_THE_EXPIRED_GATE,
    BEGAN,
    CHILD,
    ENDED,
    EXPIRED,
    GRANDCHILD,
    ROOT,
    TIMED_FLOW,
    TIMED_OUT,
    Repository,
    approved,
    call,
    child,
    defined,
    done,
    failed,
    flow,
    grandchild,
    in_job,
    item,
    key,
    last,
    pending,
    record,
    ref,
    running,
    skipped,
    under_the_expired_gate,
    unknown,
    waiting,
)
from msgspec.structs import replace
from returns.result import Failure, Success

from builders import gate, job, nested, probe
from swamp_core import questions
from swamp_core.advice.command import Advice, Command
from swamp_core.control.ending import Ending, ending_of
from swamp_core.control.log_labels import labels_for
from swamp_core.control.overview import (
    Overview,
    Part,
    Section,
    drawable_workflow,
    overview_of,
    sections_of,
)
from swamp_core.control.showing import fit_to_show, view_of
from swamp_core.family.relatives import FailureCause
from swamp_core.refusals import BadRequest, RetryOutlook, Situation
from swamp_core.run.changes import Decided, StepChanged
from swamp_core.run.log_lines import Labels
from swamp_core.run.record import AssertResult
from swamp_core.run.view import StepView, view_run

VAULTS = questions.EverySecret(), ["hunter2"]


@pytest.mark.parametrize(
    "step",
    [
        lambda text: failed("a", error=text),
        lambda text: waiting("a", approval_prompt=text),
        lambda text: done("a", assert_result=AssertResult(True, "true", text, "high")),
    ],
    ids=["error", "prompt", "assert"],
)
def test_the_texts_of_a_record_of_swamps_are_masked_and_ours_are_left_alone(step):
    ours = record("failed", step("with hunter2"), done("b"))
    assert Repository(VAULTS).ask(fit_to_show, ours) == ours
    shown = Repository(VAULTS).ask(fit_to_show, replace(ours, is_redacted=None))
    assert shown == record("failed", step("with ***"), done("b"), is_redacted=None)


def test_a_secret_input_that_swamp_stored_is_left_out_and_masked_from_then_on():
    repository = Repository(flow(probe("a"), inputs={"pin": {"writeOnly": True}}), VAULTS)
    run = record("failed", done("a"), inputs={"pin": "4711", "env": "prod"}, is_redacted=None)
    assert repository.ask(fit_to_show, run) == replace(run, inputs={"env": "prod"})
    assert repository.secrets == {("declared", "4711")}


def test_a_view_has_each_child_under_its_step_and_never_a_run_under_itself():
    run = record("failed", call(failed), call(failed, ref("gone"), name="lost"))
    inner, innermost = (
        child("failed", call(failed, GRANDCHILD)),
        grandchild("failed", call(failed, ROOT)),
    )
    below = view_run(inner, None, {key("call"): view_run(innermost, None, {})})
    view = Repository(run, inner, innermost).ask(view_of, run, path="r1.yaml")
    assert view == view_run(run, "r1.yaml", {key("call"): below})


def ending(run, *contents, workflow=None, had_failed=()):
    return Repository(*contents).ask(ending_of, run, workflow, frozenset(had_failed), "r1.yaml")


def test_a_suspended_run_ends_with_its_gate_and_what_to_do_next():
    view = view_run(TIMED_OUT, "r1.yaml", {})
    assert ending(TIMED_OUT, TIMED_FLOW) == Ending(view, (), AT_THE_EXPIRED_GATE, (), EXPIRED)
    assert ending(record("suspended", approved("ok"))).gate is None
    assert ending(record("cancelled", waiting("ok"))).gate is None


def test_a_failed_run_ends_with_its_masked_causes_and_a_retry_of_the_workflow_that_ran():
    run = record(
        "failed", call(failed), skipped("b"), failed("c", error="hunter2"), is_redacted=None
    )
    workflow = defined(flow(nested("call", "child"), probe("b"), probe("c")))
    ended = ending(
        run, child("failed", failed("a")), VAULTS, workflow=workflow, had_failed=[key("b")]
    )
    assert ended.view.jobs[0].steps[2].error == "***"
    assert ended.notes == (
        'The step "b" in job "main" had failed, and this time it was skipped: '
        "it did not run again.",
    )
    assert ended.situation == Situation(ROOT, "failed", retry=RetryOutlook())
    assert ended.causes == (
        FailureCause(key("call > a"), CHILD, key("a"), "it broke", (), None),
        FailureCause(key("c"), ROOT, key("c"), "***", (), None),
    )


def test_a_run_that_succeeded_has_no_next_action_unless_it_is_a_child():
    assert ending(record("succeeded")).situation is None
    situation = ending(child("succeeded"), TIMED_FLOW, TIMED_OUT).situation
    assert situation == under_the_expired_gate("succeeded")


GRAPH = flow(
    gate("ok", needs={"push": "always"}),
    probe("push", each="[1, 2]", needs="call"),
    nested("call", "child"),
    last(probe("tidy")),
    job("after", gate("sign"), needs={"main": "failed"}),
)
CALL, OK = Part("call", {}, "workflow child"), Part("ok", {"push": "always"}, "gate")
PUSH = Part("push", {"call": "succeeded"}, "push-${{ self.item }}.touch for each item")


def test_a_workflow_is_drawn_in_the_order_in_which_it_runs():
    assert sections_of(Repository(GRAPH).ask(drawable_workflow, "flow")) == (
        Section("main", 0, (CALL, PUSH, OK)),
        Section("after", 1, (Part("sign", {}, "gate"),), {"main": "failed"}),
        Section("last", 2, (Part("tidy", {}, "tidy.touch"),), is_finally=True),
    )


def test_a_workflow_that_is_missing_or_makes_no_graph_is_not_drawn():
    assert Repository().ask(drawable_workflow, "flow") is None
    assert Repository(flow(probe("a", needs="b"))).ask(drawable_workflow, "flow") is None
    assert sections_of(None) == ()


def test_a_runs_own_steps_are_drawn_in_their_places_whatever_the_workflow_has_become():
    run = record(
        *("failed", skipped("push-1"), item(skipped, "old", 1), call(skipped)),
        in_job("last", pending("tidy")),
        in_job("removed", skipped("x"), started_at=BEGAN, completed_at=ENDED),
        is_redacted=None,
    )
    push, old, called, x = ((StepView(n, "skipped"),) for n in ("push-1", "old-1", "call", "x"))
    parts = replace(CALL, steps=called), replace(PUSH, steps=push), Part("old", steps=old)
    tidy = Part("tidy", {}, "tidy.touch", (StepView("tidy", "pending"),))
    assert Repository(GRAPH).ask(overview_of, run).sections == (
        Section("removed", 0, (Part("x", steps=x),), status="succeeded", duration=60_000),
        Section("main", 0, parts, status="succeeded"),
        Section("last", 2, (tidy,), is_finally=True, status="pending"),
    )


def test_an_overview_has_the_runs_relatives_causes_and_notes_but_for_the_reason_in_its_view():
    run = child(
        "cancelled", call(failed, GRANDCHILD), unknown("b"), cancel_reason="no", is_closed=True
    )
    overview = Repository(grandchild("failed", failed("a"))).ask(overview_of, run)
    assert overview == Overview(
        *(view_run(run, None, {}), BEGAN, (ROOT,), overview.sections, {key("call"): GRANDCHILD}),
        causes=(FailureCause(key("call > a"), GRANDCHILD, key("a"), "it broke", (), None),),
        gates=(),
        is_closed=True,
        notes=('The outcome of step "b" in job "main" is unknown.',),
        advice=(),
    )


@pytest.mark.parametrize(
    ("run", "gates", "advice"),
    [
        (TIMED_OUT, (EXPIRED,), ()),
        (replace(TIMED_OUT, status="cancelled"), (), ()),
        (
            record("suspended", approved("ok")),
            (),
            (Advice("To go on", Command("resume", ("flow",), ("--run", "r1"))),),
        ),
    ],
)
def test_a_suspended_run_shows_its_gates_or_else_how_to_go_on(run, gates, advice):
    overview = Repository(TIMED_FLOW).ask(overview_of, run)
    assert (overview.gates, overview.advice, overview.is_closed) == (gates, advice, False)


def test_an_overview_masks_a_record_of_swamps():
    run = record("failed", failed("a", error="with hunter2"), is_redacted=None)
    overview = Repository(VAULTS).ask(overview_of, run)
    assert overview.run.jobs[0].steps[0].error == overview.causes[0].error == "with ***"


def test_a_suspended_child_with_no_gate_left_is_given_the_advice_of_its_root():
    overview = Repository(TIMED_FLOW, TIMED_OUT).ask(overview_of, child("suspended"))
    assert overview.advice[1] == Advice('Gate "ok" has timed out, and a resume will ask again.')


def labels(*steps, job="main"):
    own = [f"{job}/{step}{ending}" for step in steps for ending in (": ", " (")]
    return (*own, *(f"{job}/{step} > " for step in steps))


LOGGED = record("failed", done("build"), done("build (arm)"), item(done, "push", "b"), call(done))
HISTORY = [Decided("recover"), StepChanged("main", item(failed, "push", "a"))]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("build", Labels(labels("build"), labels("build (arm)"))),
        ("main/build (arm)", Labels(labels("build (arm)"), ())),
        ("push", Labels(labels("push-a", "push-b"), ())),
        ("lint", Labels(labels("call > lint"), ())),
        ("call > lint", Labels(labels("call > lint"), ())),
        ("call", Labels(labels("call"), ())),
    ],
)
def test_a_steps_lines_are_found_by_its_name_its_path_its_template_or_its_job(name, expected):
    repository = Repository(flow(probe("build")), child("succeeded", done("lint")))
    assert repository.ask(labels_for, name, HISTORY, LOGGED) == Success(expected)


def test_with_no_record_the_history_alone_names_the_steps():
    assert Repository().ask(labels_for, "push", HISTORY, None) == Success(
        Labels(labels("push-a"), ())
    )
    refusal = BadRequest('The run has no step "psuh-a" (did you mean "push-a"?).', "unknown_step")
    assert Repository().ask(labels_for, "psuh-a", HISTORY, None) == Failure(refusal)


def test_a_step_of_swamps_is_found_by_its_model_too_and_a_child_that_it_forgot_by_the_history():
    repository = Repository(
        flow(probe("a"), probe("b"), gate("call")), child("failed", done("lint"))
    )
    run, history = (
        record("failed", done("b"), failed("call"), is_redacted=None),
        [StepChanged("main", call(running))],
    )
    found = {
        name: repository.ask(labels_for, name, history, run).unwrap().wanted
        for name in ("b", "call", "lint")
    }
    assert found == {
        "b": (*labels("b"), "model·method·run·b·"),
        "call": labels("call"),
        "lint": labels("call > lint"),
    }
