"""What a retry resets, what it leaves alone, and which runs it accepts."""

from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from returns.pipeline import is_successful

import reference
from budget import examples
from reference import Ask
from simulation import Simulation, expected_outcome, outcome, tally, template_of
from swamp_core import refusals
from swamp_core.retry.plan import plan_retry
from swamp_core.run.record import StepRun
from swamp_core.run.transitions import map_steps, with_jobs
from workflows import asks, failing_cases, labels, seeds

FINISHED = ("succeeded", "failed", "skipped")


@examples(100)
@given(failing_cases(), seeds)
def test_a_retry_resets_the_reference_models_set_and_nothing_else(case, seed):
    simulation = Simulation(case, seed).finish()
    before = simulation.run
    for origin in (None, *reference.templates(case.flow)):
        after = simulation.plan(Ask(origin)).unwrap().launch.run
        chosen = simulation.model.reset_set(Ask(origin))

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


@examples(250)
@given(failing_cases(repeats=True, controls=True), seeds, st.data())
def test_any_series_of_resumes_calls_and_records_what_the_reference_model_does(case, seed, data):
    simulation = Simulation(case, seed)
    for _ in range(4):
        simulation.finish(approve=data.draw(st.sampled_from([True, True, False]), label="approve"))
        ask = data.draw(asks(simulation.model), label="ask")
        assert is_successful(simulation.plan(ask)) == simulation.model.accepts(ask)
        if simulation.model.accepts(ask):
            simulation.failing = {
                each for each in labels(case.documents) if simulation.order.random() < 0.3
            }
            simulation.resume(ask)
        assert outcome(simulation.run) == expected_outcome(simulation.model)
        assert tally(simulation.calls) == tally(simulation.expected_calls)


def corrupted(run, draw):
    """One step or job with another status, or iterations that have lost their template."""
    statuses = st.sampled_from([*FINISHED, *FINISHED, *reference.UNFINISHED, "unknown"])
    victim = draw(st.sampled_from([key for key, _ in run.steps()]))
    match draw(st.sampled_from(["step", "job", "templates", "allowed"])):
        case "step":
            status = draw(statuses)
            return map_steps(run, lambda key, s: replace(s, status=status) if key == victim else s)
        case "job":
            status = draw(statuses)
            jobs = (replace(j, status=status) if j.job_name == victim.job else j for j in run.jobs)
            return with_jobs(run, jobs)
        case "templates":
            return map_steps(run, lambda _, step: replace(step, for_each_template=None))
        case _:
            return map_steps(
                run, lambda key, s: replace(s, allowed_failure=True) if key.job == victim.job else s
            )


def first_failed_check(document, run):
    steps = [step for _, step in run.steps()]
    failed = [(k, s) for k, s in run.steps() if s.status == "failed" and not s.allowed_failure]
    failed_jobs = {job.job_name for job in run.jobs if job.status == "failed"}
    names = [name for _, name in reference.templates(document)]
    if any(each.status not in FINISHED for each in (*run.jobs, *steps)):
        return refusals.UnfinishedWork
    if not failed or not failed_jobs <= {key.job for key, _ in failed}:
        return refusals.NoFailedStep
    if any(template_of(*pair)[1] not in names for pair in failed):
        return refusals.UnknownTemplate
    if len(set(names)) < len(names) or len({step.step_name for step in steps}) < len(steps):
        return refusals.RepeatedStepName
    return None


@examples(150)
@given(failing_cases(gates=0, repeats=True), st.data())
def test_a_corrupted_record_is_refused_by_the_first_of_the_four_checks_that_it_fails(case, data):
    simulation = Simulation(case)
    run = simulation.run
    for _ in range(2):
        run = corrupted(run, data.draw)
        plan = plan_retry(simulation.workflow, run)
        refusal = None if is_successful(plan) else type(plan.failure())
        assert refusal == first_failed_check(case.flow, run)
