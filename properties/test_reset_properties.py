"""What a retry resets, what it leaves alone, and which runs it accepts."""

from hypothesis import given
from msgspec.structs import replace
from returns.pipeline import is_successful

import reference
from budget import examples
from reference import Ask
from simulation import Simulation, template_of
from swamp_core import refusals
from swamp_core.run.record import StepRun
from swamp_core.run.transitions import with_jobs
from workflows import failing_cases, seeds

FINISHED = ("succeeded", "failed", "skipped")


@examples(100)
@given(failing_cases(), seeds)
def test_a_retry_resets_the_reference_models_set_and_nothing_else(case, seed):
    simulation = Simulation(case, seed).finish()
    before = simulation.run
    for origin in (None, *reference.templates(case.flow)):
        after = simulation.plan(Ask(origin)).unwrap().launch.run
        chosen = simulation.model.plan(Ask(origin)).reset_set

        assert {template_of(*pair) for pair in after.steps_in("pending")} == chosen
        for key, step in after.steps():
            if template_of(key, step) in chosen:
                assert step == StepRun(
                    key.step,
                    "pending",
                    for_each_template=step.for_each_template,
                    item_digest=step.item_digest,
                )

        assert outside(after, chosen) == outside(before, chosen)
        assert replace(after, jobs=(), past={}) == with_jobs(before, ())
        for old, new in zip(before.jobs, after.jobs, strict=True):
            if any(job == old.job_name for job, _ in chosen):
                assert (new.status, new.started_at, new.completed_at) == ("pending", None, None)
            else:
                assert new == old


def outside(run, chosen):
    return [pair for pair in run.steps() if template_of(*pair) not in chosen]


@examples(100)
@given(failing_cases(repeats=True), seeds)
def test_a_run_that_fails_cleanly_is_finished_and_eligible_if_its_names_are_unique(case, seed):
    simulation = Simulation(case, seed).finish()
    run, plan = simulation.run, simulation.plan()
    assert run.status == "failed"
    assert all(step.status in FINISHED for _, step in run.steps())
    assert all(job.status in FINISHED for job in run.jobs)
    if reference.has_unique_names(case.flow):
        assert is_successful(plan)
    else:
        assert isinstance(plan.failure(), refusals.RepeatedStepName)
