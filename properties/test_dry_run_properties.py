"""The dry run's plan is the plan that a real resume then executes."""

from hypothesis import given
from hypothesis import strategies as st
from returns.pipeline import is_successful

import reference
from budget import examples
from simulation import Simulation, expected_outcome, fields_of, outcome, tally, template_of
from site_in_memory import Site
from swamp_shell.operations.resume import PreviewResume, Resume
from workflows import asks, failing_cases, seeds


@examples(120)
@given(failing_cases(repeats=True, controls=True), seeds, st.data())
def test_a_resume_runs_what_its_dry_run_resets_and_keeps_the_rest(case, seed, data):
    approve = data.draw(st.sampled_from([True, True, False]), label="approve")
    simulation = Simulation(case, seed).finish(approve)
    model, before = simulation.model, simulation.run
    options = fields_of(ask := data.draw(asks(model)))

    with Site(case.documents) as site:
        site.store(simulation.world.runs.values())
        untouched = site.traces()
        planned = site.perform(PreviewResume("flow", **options))
        assert site.traces() == untouched
        resumed = site.perform(Resume("flow", **options))
        after = site.read(before.ref)

    assert is_successful(planned) == model.accepts(ask)
    if not is_successful(planned):
        assert resumed == planned
        return

    preview = planned.unwrap().data
    reasons = {(each.job, each.step): each.reason for each in preview.reset}
    kept = {(each.job, each.step): None for each in preview.kept}
    assert reasons | kept == model.plan(ask).reasons
    listed = [((each.job, each.step), each.status) for each in (*preview.reset, *preview.kept)]
    statuses = ((k, "succeeded" if k == ask.mark else step.status) for k, step in before.steps())
    assert sorted(listed) == sorted(statuses)

    old, opened, new = (dict(run.steps()) for run in (before, site.saved[0], after))
    assert {key for key, step in opened.items() if step.status not in reference.UNFINISHED} == set(
        kept
    )
    old |= {ask.mark: opened[ask.mark]} if ask.mark else {}
    assert {key: new[key] for key in kept} == {key: old[key] for key in kept}
    moved = {template_of(key, step) for key, step in new.items() if step != old.get(key)}
    assert moved <= {template_of(key, old[key]) for key in reasons}
    if after.status != "suspended":
        assert all(new.get(key) != old[key] for key in reasons)

    continued = {run.id for run in site.saved} & simulation.world.runs.keys() - {before.id}
    foretold = {child.run_id for child in preview.children}
    assert continued <= foretold if after.status == "suspended" else continued == foretold

    model.reset(ask)
    expected = simulation.expected_calls + model.attempt(failing=set())
    assert tally(simulation.calls + site.calls) == tally(expected)
    assert outcome(after) == expected_outcome(model)
