"""Equal arguments give equal results, and the scheduler's state is plain data."""

import pickle
from functools import partial

import msgspec
from hypothesis import given
from returns.pipeline import is_successful
from returns.result import Result
from rpds import HashTrieMap, HashTrieSet, List

from budget import examples
from simulation import Simulation
from swamp_core.world import Facts, Open, consult
from workflows import cases, seeds


def _is_plain(value):
    if isinstance(value, msgspec.Struct):
        return all(map(_is_plain, msgspec.structs.astuple(value)))
    if isinstance(value, dict | HashTrieMap):
        return all(map(_is_plain, (*value.keys(), *value.values())))
    if isinstance(value, list | tuple | frozenset | List | HashTrieSet):
        return all(map(_is_plain, value))
    return isinstance(value, str | int | float | None)


def _inside(result):
    return result.unwrap() if is_successful(result) else result.failure()


@examples(40)
@given(cases(gates=2, controls=True), seeds)
def test_every_decision_replays_from_its_facts_alone_and_its_result_is_plain_data(case, seed):
    simulation = Simulation(case, seed).finish()
    if simulation.run.status == "failed" and simulation.model.accepts():
        simulation.resume()
    consulted, simulation.world = simulation.world.consulted, None

    for facts, decision, outcome in reversed(consulted):
        copied = partial(
            decision.func, *pickle.loads(pickle.dumps(decision.args)), **decision.keywords
        )
        assert consult(facts, copied) == outcome
        value = outcome.value
        assert _is_plain(_inside(value) if isinstance(value, Result) else value)


@examples(20)
@given(cases(gates=0), seeds)
def test_with_a_fact_missing_a_decision_asks_for_it_or_did_not_need_it(case, seed):
    for facts, decision, outcome in Simulation(case, seed).world.consulted:
        for question in facts.answers:
            fewer = Facts(
                {each: known for each, known in facts.answers.items() if each != question}
            )
            result = consult(fewer, decision)
            assert question in result.questions if isinstance(result, Open) else result == outcome
