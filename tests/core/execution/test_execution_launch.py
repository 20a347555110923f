"""Planning a new run, and admitting a run of an exclusive workflow."""

from functools import partial

import pytest
from execution_bench import FLOW_ID, NOW, SENSITIVE, TEXT, Site, defined, flow, key, run_of, stored
from msgspec.structs import replace
from returns.result import Failure, Success

from builders import direct_task, expr, job, model_task, nested, probe, step, workflow
from swamp_core import questions
from swamp_core.definition.problem import Problem
from swamp_core.evaluation.inputs import Inputs
from swamp_core.execution.exclusion import (
    check_exclusion,
    check_no_rival,
    turn_of_child,
    when_stopped_waiting,
)
from swamp_core.execution.launch import Launch, Origin, check_inputs, plan_run
from swamp_core.execution.signals import ChildWaits, GaveUp, NeverCalled, Raised
from swamp_core.refusals import (
    AnotherRunIsUnfinished,
    InvalidDefinition,
    InvalidInputs,
    NoWorkers,
    UnreadableRecord,
)
from swamp_core.run.record import Past, RunRef, StepRun
from swamp_core.run.summary import RunSummary

A = key("a")


def plan(document, given=None, origin=None, site=None, **options):
    planning = partial(plan_run, defined(document), given or {}, origin or Origin(), **options)
    return (site or Site()).decide(partial(planning, run_id="run-1", now=NOW))


def test_a_new_run_has_every_step_pending_and_says_where_it_came_from():
    document = workflow(
        job("main", probe("a"), probe("b", each="[1]")),
        job("last", probe("c"), **{"finally": True}),
        id=FLOW_ID,
        tags={"team": "ops", "stage": "test"},
        inputs={"zone": {"default": "eu"}},
    )
    origin = {"initiated_by": "ada", "trigger_source": "api", "fail_on": "high"}
    origin |= {"ancestors": (RunRef("id", "root", "run-0"),), "callers": (key("up"),)}
    origin |= {"past": {"main": {"a": Past(tries=2)}}}
    pending = partial(stored, status="pending", started_at=None)
    run = run_of(
        pending(StepRun("a", "pending"), StepRun("b", "pending")),
        pending(StepRun("c", "pending"), name="last"),
        id="run-1",
        workflow_id=FLOW_ID,
        status="pending",
        started_at=NOW,
        inputs={"n": 1, "zone": "eu"},
        is_redacted=True,
        for_each_steps=(key("b"),),
        tags={"team": "ops", "stage": "live"},
        has_finally=True,
        **origin,
    )
    assert plan(document, {"n": 1}, Origin(tags={"stage": "live"}, **origin)) == Success(
        Launch(defined(document), run, Inputs({"n": 1, "zone": "eu"}))
    )


LOGIN = {"type": "object", "properties": {"user": TEXT, "pin": SENSITIVE}}
HANDS_OVER = step("a", direct_task("cloud/vm", "m", "create", {"password": expr("inputs.word")}))


@pytest.mark.parametrize(
    ("given", "options", "kept", "withheld", "secret"),
    [
        ({"n": 1}, {}, {"n": 1}, set(), ()),
        ({"n": 1}, {"withheld": [("n",)]}, {}, {("n",)}, ()),
        ({"n": 1}, {"secret": [("n",)]}, {}, {("n",)}, (("n",),)),
        ({"word": "x"}, {}, {}, {("word",)}, (("word",),)),
        ({"n": 1, "m": {"k": "is hunter2"}}, {}, {"n": 1, "m": {}}, {("m", "k")}, ()),
        ({"m": {"k": "hunter2"}}, {"withheld": [("m",)]}, {}, {("m",)}, ()),
        *(
            ({"db": login}, {}, {"db": {"user": "u"}}, {("db", "pin")}, (("db", "pin"),))
            for login in ({"user": "u", "pin": "p"}, '{"user": "u", "pin": "p"}')
        ),
    ],
)
def test_a_record_holds_only_the_names_of_secret_inputs(given, options, kept, withheld, secret):
    document = flow(HANDS_OVER, inputs={"db": LOGIN})
    run = plan(document, given, site=Site(secrets=["hunter2"]), **options).unwrap().run
    assert (run.inputs, run.withheld_inputs(), run.secret_inputs) == (kept, withheld, secret)


def test_a_secret_default_is_not_stored_and_need_not_be_given_again():
    launch = plan(flow(probe("a"), inputs={"pin": SENSITIVE | {"default": "1234"}})).unwrap()
    assert launch.inputs == Inputs({"pin": "1234"}, frozenset({("pin",)}))
    assert (launch.run.inputs, launch.run.resume_inputs) == ({}, ())


SLIP = 'there is no input "dryrun": did you mean "dryRun"?'


@pytest.mark.parametrize(
    ("given", "options", "error"),
    [
        ({}, {}, '"dryRun" is a required property'),
        ({}, {"excused": [("dryRun",)]}, None),
        ({"dryRun": 1, "dryrun": 1}, {}, SLIP),
        ({"dryRun": 1, "dryrun": 1}, {"stored": {"dryrun": 0}}, None),
        ({"dryRun": 1, "dryrun": 1}, {"excused": [("dryrun",)]}, None),
    ],
)
def test_inputs_that_are_missing_or_misspelt_are_refused(given, options, error):
    calls = step("a", model_task("m"))
    definition = defined(flow(calls, inputs={"dryRun": {"type": "integer", "required": True}}))
    checked = Site().decide(partial(check_inputs, definition, given, **options))
    assert checked == (
        Failure(InvalidInputs("flow", (error,))) if error else Success(Inputs(given))
    )


@pytest.mark.parametrize(
    ("given", "excused", "is_sound"),
    [({}, [], False), ({"n": 1}, [], True), ({}, [("n", "k")], True)],
)
def test_an_error_that_depends_on_an_input_stands_unless_the_run_has_it(given, excused, is_sound):
    problem = Problem("f", "p", "it reads n", unless_input="n")
    findings = (problem, Problem("f", "p", "take care", is_warning=True))
    definition = replace(defined(flow(probe("a"))), findings=findings)
    checked = Site().decide(partial(check_inputs, definition, given, excused=excused))
    refused = Failure(InvalidDefinition("flow", (problem,)))
    assert checked == (Success(Inputs(given)) if is_sound else refused)


def test_a_run_is_refused_if_a_child_needs_workers_that_cannot_be_used():
    child = workflow(job("main", probe("a"), probe("b", target="web")), name="child")
    site = Site(child, answers={questions.SettingThatWorkersLack(): "SWAMP_WORKER_KEY"})
    refusal = NoWorkers("child", key("b"), "SWAMP_WORKER_KEY")
    assert plan(flow(nested("a", "child"), nested("b", "gone")), site=site) == Failure(refusal)
    assert plan(flow(probe("a")), site=site).unwrap().run.id == "run-1"


def exclusive(is_exclusive=True, before=None):
    launch = plan(flow(probe("a"), exclusive=is_exclusive)).unwrap()
    return replace(launch, before=before and replace(launch.run, status=before))


def beside(*statuses):
    """The first is the run's own."""
    runs = [RunSummary(f"run-{n}", FLOW_ID, "flow", each) for n, each in enumerate(statuses, 1)]
    return Site(answers={questions.RunsOf(FLOW_ID): Success(runs)})


@pytest.mark.parametrize("status", ["pending", "running", "suspended", "interrupted"])
def test_an_exclusive_workflow_is_refused_beside_an_unfinished_run(status):
    refusal = AnotherRunIsUnfinished(RunRef(FLOW_ID, "flow", "run-2"), status)
    site = beside("running", status)
    assert site.decide(partial(check_exclusion, exclusive())) == Failure(refusal)
    assert site.decide(partial(check_exclusion, exclusive(False))) == Success(exclusive(False))
    assert site.decide(partial(check_no_rival, None, "run-1")) == Success(None)


def test_neither_its_own_record_nor_a_finished_run_keeps_a_run_out():
    site = beside("suspended", "failed", "succeeded", "cancelled")
    assert site.decide(partial(check_exclusion, exclusive())) == Success(exclusive())


NEEDS_A_PERSON = Raised(A, 'The workflow "flow" is exclusive, and its run run-3 is suspended.')


@pytest.mark.parametrize(
    ("others", "before", "turn"),
    [
        ([], None, "now"),
        (["running"], "suspended", "later"),
        (["running", "suspended"], None, NEEDS_A_PERSON),
        (["running", "suspended"], "failed", NEEDS_A_PERSON),
        (["running", "suspended"], "suspended", ChildWaits(A)),
    ],
)
def test_a_child_waits_only_for_a_run_that_needs_no_person(others, before, turn):
    child = exclusive(before=before)
    assert beside("pending", *others).decide(partial(turn_of_child, A, child)) == turn


def test_a_child_does_not_wait_for_a_run_that_cannot_be_read():
    site = Site(answers={questions.RunsOf(FLOW_ID): Failure(UnreadableRecord("r.yaml", "torn"))})
    raised = Raised(A, "The run record r.yaml cannot be read: torn")
    assert site.decide(partial(turn_of_child, A, exclusive())) == raised


@pytest.mark.parametrize(("before", "outcome"), [(None, NeverCalled(A)), ("failed", GaveUp(A))])
def test_a_child_that_is_stopped_while_it_waits_has_begun_only_if_it_was_to_go_on(before, outcome):
    assert when_stopped_waiting(A, exclusive(before=before)) == outcome
