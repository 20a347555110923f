"""The dry run's plan is the plan that a real resume then executes."""

from collections import Counter

from hypothesis import given
from hypothesis import strategies as st
from returns.pipeline import is_successful

import reference
from budget import examples
from simulation import Simulation, expected_outcome, outcome, template_of
from site_in_memory import Site
from swamp_shell.operations.resume import PreviewResume, Resume
from workflows import failing_cases, seeds


@examples(120)
@given(failing_cases(repeats=True), seeds, st.booleans(), st.data())
def test_a_resume_runs_what_its_dry_run_resets_and_keeps_the_rest(case, seed, keep, data):
    approve = data.draw(st.sampled_from([True, True, False]), label="approve")
    simulation = Simulation(case, seed).finish(approve)
    model, before = simulation.model, simulation.run
    origin = data.draw(st.none() | st.sampled_from(list(reference.templates(case.flow))))
    job, step = origin or (None, None)
    options = {"from_step": step, "job": job, "keep_succeeded": keep}

    with Site(case.documents) as site:
        site.store(simulation.world.runs.values())
        untouched = site.traces()
        planned = site.perform(PreviewResume("flow", **options))
        assert site.traces() == untouched
        resumed = site.perform(Resume("flow", **options))
        after = site.read(before.ref)

    assert is_successful(planned) == model.accepts(origin)
    if not is_successful(planned):
        assert resumed == planned
        return

    preview = planned.unwrap().data
    reasons = {(each.job, each.step): each.reason for each in preview.reset}
    kept = {(each.job, each.step): None for each in preview.kept}
    assert reasons | kept == model.plan(origin, keep)
    listed = [((each.job, each.step), each.status) for each in (*preview.reset, *preview.kept)]
    assert sorted(listed) == sorted((key, step.status) for key, step in before.steps())

    old, opened, new = (dict(run.steps()) for run in (before, site.saved[0], after))
    assert {key for key, step in opened.items() if step.status not in reference.UNFINISHED} == set(
        kept
    )
    assert {key: new[key] for key in kept} == {key: old[key] for key in kept}
    moved = {template_of(key, step) for key, step in new.items() if step != old.get(key)}
    assert moved <= {template_of(key, old[key]) for key in reasons}
    if after.status != "suspended":
        assert all(new.get(key) != old[key] for key in reasons)

    continued = {run.id for run in site.saved} & simulation.world.runs.keys() - {before.id}
    foretold = {child.run_id for child in preview.children}
    assert continued <= foretold if after.status == "suspended" else continued == foretold

    model.reset(origin, keep)
    assert Counter(site.calls) == Counter(model.attempt(failing=set()))
    assert outcome(after) == expected_outcome(model)
