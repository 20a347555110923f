"""A resume as an operator asks for it, and as it is advised and shown beforehand."""

import pytest
from control_scenes import (
    AT_THE_EXPIRED_GATE,
    CHILD,
    NOW,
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
    in_job,
    key,
    last,
    pending,
    record,
    ref,
    running,
    unknown,
    waiting,
)
from msgspec.structs import replace
from returns.result import Failure, Success

from builders import expr, gate, nested, probe
from swamp_core import refusals
from swamp_core.control.asked_resume import check_options, plan_asked_resume
from swamp_core.control.notes import Resumption
from swamp_core.control.recovery import StoppedFamily
from swamp_core.control.resume import ResumeOptions
from swamp_core.control.shown_plan import check_as_shown, digest_of_plan
from swamp_core.retry.preview import Preview, ResetStep
from swamp_core.run.changes import Decided, ProcessStarted
from swamp_core.run.observation import Observation, Whereabouts

ONLY_ONE = "Give only one of --from, --only and --mark-done."
NEEDS_A_REASON = "--mark-done needs a --reason, which the history keeps."


@pytest.mark.parametrize(
    ("fields", "why"),
    [
        ({}, None),
        ({"from_step": "a", "job": "main"}, None),
        ({"only": ("a",), "job": "main"}, None),
        ({"mark_done": ("a",), "job": "main", "reason": "by hand"}, None),
        ({"from_step": "a", "only": ("b",)}, ONLY_ONE),
        ({"only": ("a",), "mark_done": ("b",)}, ONLY_ONE),
        (
            {"job": "main"},
            "--job says which job a step is in, so it needs --from, --only or --mark-done.",
        ),
        ({"mark_done": ("a",)}, NEEDS_A_REASON),
        ({"mark_done": ("a",), "reason": " "}, NEEDS_A_REASON),
        ({"reason": ""}, "--reason says why a step is marked done: it needs --mark-done."),
    ],
)
def test_options_that_do_not_go_together_are_refused(fields, why):
    options = ResumeOptions(**fields)
    assert check_options(options) == (
        Failure(refusals.BadRequest(why)) if why else Success(options)
    )


def asked(document, run, *others, stopped=(), alive=(), **options):
    family = StoppedFamily({seen.run.ref: seen for seen in stopped}, alive)
    options = ResumeOptions(acknowledges_unknown=bool(stopped), **options)
    repository = Repository(document, run, *others)
    return repository.ask(plan_asked_resume, defined(document), run, options, family, "ann")


AB, B_FAILED = flow(probe("a"), probe("b")), record("failed", done("a"), failed("b"))


def test_a_run_that_needs_no_recovery_is_planned_as_ever():
    assert asked(AB, B_FAILED) == Repository(AB, B_FAILED).resume()
    assert asked(TIMED_FLOW, TIMED_OUT).unwrap().launch.run.jobs[0].steps == (pending("ok"),)
    assert isinstance(asked(flow(gate("ok")), TIMED_OUT).failure(), refusals.AwaitingApproval)


def test_a_wrong_status_is_refused_with_what_to_do_instead():
    refusal = refusals.WrongStatus("resume --from", ROOT, "suspended", AT_THE_EXPIRED_GATE)
    assert asked(TIMED_FLOW, TIMED_OUT, from_step="ok") == Failure(refusal)


def test_a_child_that_was_given_up_is_refused_while_it_is_suspended():
    parent = record("suspended", waiting("ok"), call(pending, is_abandoned=True))
    document, others = AB | {"name": "child"}, (TIMED_FLOW, parent)
    refusal = refusals.GivenUp(CHILD, refusals.Situation(CHILD, "suspended", AT_THE_EXPIRED_GATE))
    assert asked(document, child("suspended"), *others) == Failure(refusal)
    assert asked(document, child("failed", done("a"), failed("b")), *others).unwrap().preview.reset


def test_a_childs_inputs_are_read_by_their_types_and_held_to_its_parents_approval():
    above = flow(gate("ok", expr("inputs.n")), nested("call", "child", {"n": expr("inputs.n")}))
    document = flow(probe("b"), name="child", inputs={"n": {"type": "integer"}})
    contents = document, child("failed", failed("b"), inputs={"n": 1}), above
    parent = record("failed", approved("ok"), call(failed))
    assert asked(*contents, parent, inputs={"n": "1"}).unwrap().launch.inputs.values == {"n": 1}
    refusal = refusals.ApprovalOutdated(ROOT, key("ok"), None)
    assert asked(*contents, parent, inputs={"n": "2"}) == Failure(refusal)


def test_an_exclusive_workflow_is_not_resumed_beside_another_run():
    plan = asked(AB | {"exclusive": True}, B_FAILED, record("running", ref=ref("r2")))
    assert plan == Failure(refusals.AnotherRunIsUnfinished(ref("r2"), "running"))


def test_a_preview_names_the_inputs_that_it_presumed_and_not_those_that_are_new():
    document = flow(probe("a", expr("inputs.kept")), probe("b", expr("inputs.old + inputs.new")))
    run = replace(B_FAILED, resume_inputs=("old", "kept"))
    plan = asked(document, run, presumes_inputs=True, inputs={"new": 1})
    assert plan.unwrap().preview.inputs_needed == ("old",)
    assert asked(document, run, inputs={"old": 1}).unwrap().preview.inputs_needed == ()


def test_a_preview_presumes_the_inputs_of_the_steps_that_its_reset_makes_pending():
    document = flow(probe("a", expr("inputs.token")), probe("b"))
    run = replace(B_FAILED, resume_inputs=("token",))
    plan = asked(document, run, presumes_inputs=True, from_step="a")
    assert plan.unwrap().preview.inputs_needed == ("token",)


def test_a_run_with_only_its_finally_jobs_left_presumes_only_their_inputs():
    document = flow(probe("a", expr("inputs.a")), last(probe("tidy", expr("inputs.b"))))
    steps = pending("a"), in_job("last", pending("tidy"))
    run = record("suspended", *steps, resume_inputs=("a", "b"), outcome="cancelled")
    assert asked(document, run, presumes_inputs=True).unwrap().preview.inputs_needed == ("b",)


def test_a_recovery_and_a_mark_are_saved_with_the_reset_and_unknown_steps_are_shown_so():
    document = flow(probe("a"), probe("b"), probe("sent"), gate("ok"))
    run = record(
        "interrupted", unknown("a"), unknown("b"), unknown("sent", delivery="d"), waiting("ok")
    )
    seen = Observation(run, whereabouts={key("sent"): Whereabouts(can_be_adopted=True)})
    plan = asked(document, run, stopped=[seen], mark_done=("a",), reason="by hand").unwrap()
    assert (plan.launch.before, plan.recovered_children) == (run, ())
    assert plan.launch.run.jobs[0].steps[-1] == waiting("ok", started_at=NOW)
    assert plan.launch.decisions == (
        Decided("recover", NOW, "ann"),
        Decided("mark-done", NOW, "ann", "by hand", "main", "a"),
    )
    assert plan.preview.reset == (
        ResetStep("main", "b", "unknown", "pending"),
        ResetStep("main", "sent", "pending", "on-worker"),
        ResetStep("main", "ok", "waiting_approval", "pending"),
    )


def test_a_child_that_crashed_alone_is_recovered_and_planned_with_its_parent():
    run, inner = record("suspended", call(running)), child("interrupted", unknown("a"))
    contents = flow(nested("call", "child")), run, flow(probe("a"), name="child"), inner
    plan = asked(*contents, stopped=[Observation(inner)]).unwrap()
    (saved,) = plan.recovered_children
    assert (saved.run.ref, saved.run.status) == (CHILD, "suspended")
    assert (plan.launch.decisions, saved.changes[1]) == ((), Decided("recover", NOW, "ann"))
    reset = ResetStep("main", "a", "unknown", "pending")
    assert plan.preview.children == (Preview("c1", "child", (reset,), ()),)


def test_a_step_whose_process_lives_refuses_the_resume():
    run, alive = (
        record("interrupted", done("a"), unknown("b")),
        (ProcessStarted("main", "b", 41, 1.0),),
    )
    plan = asked(AB, run, stopped=[Observation(run, alive)], alive=alive)
    assert plan == Failure(refusals.StepStillAlive(ROOT, key("b"), 41))


ABOUT = Resumption("No later run exists.", (), frozenset())
COMPUTED = flow(nested("call", expr("'child'")), probe("b"))
CALLED = record("failed", call(failed), done("b"))
MIDDLE, INNERMOST = flow(nested("a", "grandchild"), name="child"), AB | {"name": "grandchild"}


def shown(
    document=COMPUTED, run=CALLED, middle=MIDDLE, innermost=INNERMOST, about=ABOUT, **options
):
    repository = Repository(document, run, middle, innermost)
    return repository.ask(digest_of_plan, repository.resume(**options).unwrap(), about)


@pytest.mark.parametrize(
    "change",
    [
        {"from_step": "b"},
        {"run": replace(CALLED, attempts=2)},
        {"about": replace(ABOUT, age="1 later run exists.")},
        {"about": replace(ABOUT, warnings=("Its data is gone.",))},
        {"document": COMPUTED | {"description": "edited"}},
        {"middle": MIDDLE | {"description": "edited"}},
        {"innermost": INNERMOST | {"description": "edited"}},
    ],
)
def test_a_plans_digest_changes_with_the_plan_the_run_and_each_workflow_it_may_execute(change):
    assert shown(**change) != shown()


def test_a_resume_is_held_to_the_plan_that_was_shown_but_for_the_inputs_that_it_asked_for():
    repository = Repository(AB, B_FAILED)
    plan = repository.resume().unwrap()
    previewed = replace(plan, preview=replace(plan.preview, inputs_needed=("token",)))
    for digest in (None, repository.ask(digest_of_plan, previewed, ABOUT)):
        assert repository.ask(check_as_shown, plan, ABOUT, digest) == Success(None)
    assert repository.ask(check_as_shown, plan, ABOUT, "old") == Failure(refusals.PlanChanged(ROOT))
