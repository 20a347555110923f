"""The names that a step's expressions read."""

import pytest
from execution_bench import FLOW_ID, LONG_AGO, Attempt, Site, stored
from returns.result import Success

from builders import expr, job, probe, workflow
from swamp_core import questions
from swamp_core.data.resources import Resource, method_output
from swamp_core.execution.step_scope import step_scope
from swamp_core.run.record import StepRun


def wrote(name, attributes=None, **fields):
    resource = Resource("result", 1, "test/probe", "id", attributes)
    output = method_output("m", "touch", [("result", resource)])
    return StepRun(name, "succeeded", output=output, **fields)


def read(source, reader="x", **fields):
    kept_apart = questions.DataContent(Resource("result", 1, "test/probe", "id").key, 1)
    attempt = Attempt(
        workflow(
            job("x", probe("twice"), probe("each", each="[]"), probe("old", each="[]")),
            job("y", probe("twice"), probe("once")),
            job("z", probe("reader")),
            id=FLOW_ID,
        ),
        stored(
            wrote("twice", {"n": 1}),
            StepRun("each-b", "failed", error="boom", for_each_template="each"),
            wrote("each-a", for_each_template="each"),
            wrote("old-a", {"n": 3}),
            name="x",
        ),
        stored(StepRun("twice", "failed", error="bang"), wrote("once"), name="y"),
        stored(StepRun("reader", "pending"), name="z"),
        site=Site(answers={kept_apart: Success(b'{"n": 2}')}),
        given={"zone": "eu"},
        **fields,
    )
    result = attempt.site.decide(
        lambda world: step_scope(attempt.state, reader, world).resolve(expr(source))
    )
    return result.lash(lambda why: Success(why.reason.removeprefix(f"{expr(source)}: "))).unwrap()


@pytest.mark.parametrize("outcome", [{}, {"outcome": "failed"}])
def test_run_describes_the_run_and_has_an_outcome_only_in_a_finally_job(outcome):
    assert read("run", tags={"team": "ops"}, initiated_by="ada", **outcome) == {
        "id": "run-1",
        "workflowId": FLOW_ID,
        "workflowName": "flow",
        "startedAt": LONG_AGO,
        "tags": {"team": "ops"},
        "inputs": {"zone": "eu"},
        "initiatedBy": "ada",
        **outcome,
    }


def test_the_inputs_and_the_runs_id_have_names_of_their_own():
    assert read("[inputs, workflowRunId, self]") == [{"zone": "eu"}, "run-1", {}]


@pytest.mark.parametrize(
    ("reader", "source", "value"),
    [
        ("x", "steps.twice", {"status": "succeeded", "error": None, "outputs": {"n": 1}}),
        ("y", "steps.twice", {"status": "failed", "error": "bang", "outputs": {}}),
        ("z", "steps.once.outputs.n", 2),
        ("z", "steps['each-a'].status", "succeeded"),
        ("z", "has(steps.nope)", False),
        ("z", "steps.twice", 'The step "twice" is ambiguous: the jobs "x" and "y" each have one'),
        ("z", "steps.map(name, name)", ["each-a", "each-b", "old-a", "once", "reader"]),
        ("y", "steps.map(name, name)", ["each-a", "each-b", "old-a", "once", "reader", "twice"]),
    ],
)
def test_a_step_is_found_in_this_job_or_else_in_the_one_job_that_has_it(reader, source, value):
    assert read(source, reader) == value


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("[steps.each.status, steps.each.error]", ["failed", "boom"]),
        ("steps.each.outputs", {"each-b": {}, "each-a": {"n": 2}}),
        ("steps.each.outputs.map(name, name)", ["each-b", "each-a"]),
        ("steps.old", {"status": "succeeded", "error": None, "outputs": {"old-a": {"n": 3}}}),
        ("[has(steps.each.outputs.twice), has(steps.each.outputs.nope)]", [False, False]),
    ],
)
def test_a_for_each_reads_as_its_own_iterations_taken_together(source, value):
    assert read(source, "z") == value
