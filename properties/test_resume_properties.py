"""Series of resumes, with decisions, new inputs and edits between them, against the reference."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from budget import examples
from previews import foretold, is_refused_as_foretold, shown
from reference import Ask
from simulation import Simulation, expected_outcome, outcome, tally
from workflows import (
    asks,
    cases,
    change_a_collection,
    drop_a_dependency,
    failing_cases,
    labels,
    seeds,
)

KINDS_OF_CASE = {
    "controls": failing_cases(repeats=True, controls=True),
    "inputs": failing_cases(controls=True, inputs=True, children=2),
    "gates in children": cases(gates=2, controls=True, inputs=True, children=6, inner_gates=2),
}


def is_accepted_as_foretold(simulation, ask):
    planned, model = simulation.plan(ask), simulation.model
    if is_refused_as_foretold(planned, simulation.run, model.refusal(ask)):
        return False
    preview = planned.unwrap().preview
    assert preview.run_id == simulation.run.id
    if rejected := model.rejected_below():
        assert {(each.job, each.step) for each in preview.reset} == set(rejected)
    else:
        assert shown(preview) == foretold(model.plan(ask))
    return True


def decide_the_gates(simulation, draw):
    model = simulation.model
    approves = draw(st.sampled_from([[True], [True], [True], [False], [True, False, None]]))
    for caller, gate in model.gates():
        approve = simulation.order.choice(approves)
        is_possible = (caller, gate) in model.gates() and (model.may_approve(caller) or not approve)
        if approve is not None and is_possible:
            simulation.decide(caller, gate, approve)


def edit_the_workflow(simulation, draw):
    flow = simulation.model.document
    # Without a dependency, work that waits would lose its place among the levels.
    is_waiting = simulation.model.having("running", "waiting_approval")
    edits = [None, None, change_a_collection, None if is_waiting else drop_a_dependency]
    if edit := draw(st.sampled_from(edits)):
        edit(draw, flow)
        simulation.reload()


@pytest.mark.parametrize("kind", KINDS_OF_CASE)
@examples(70)
@given(seed=seeds, data=st.data())
def test_any_series_of_resumes_plans_calls_and_records_what_the_reference_does(kind, seed, data):
    case = data.draw(KINDS_OF_CASE[kind], label="case")
    simulation = Simulation(case, seed)
    model = simulation.model
    for _ in range(6):
        decide_the_gates(simulation, data.draw)
        edit_the_workflow(simulation, data.draw)
        ask = data.draw(asks(model), label="ask")
        rejected = [Ask(model.template_of(gate), ask.keep) for gate in model.having("rejected")]
        others = [each._replace(inputs=ask.inputs) for each in (*rejected[:1], Ask(keep=ask.keep))]
        if accepted := [
            each for each in (ask, *others) if is_accepted_as_foretold(simulation, each)
        ]:
            failing = (each for each in labels(case.documents) if simulation.order.random() < 0.3)
            simulation.failing = set(failing)
            simulation.resume(accepted[0])
        assert outcome(simulation.run) == expected_outcome(model)
        for caller, child in model.awaited_children().items():
            assert outcome(simulation.child(caller)) == expected_outcome(child)
        assert tally(simulation.calls) == tally(simulation.expected_calls)
        if model.status == "succeeded":
            break
