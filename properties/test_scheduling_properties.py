"""What the scheduler does, in whatever order the steps end."""

from collections import Counter

from hypothesis import given

import reference
from budget import examples
from simulation import Simulation, expected_outcome, outcome, tally, template_of
from swamp_core.run.changes import JobChanged, StepChanged
from swamp_core.run.live_run import LiveRun
from workflows import cases, seeds

FINISHED = ("succeeded", "failed", "skipped")


def moments(simulation):
    """The run just after each change."""
    for attempt in simulation.attempts:
        live = LiveRun.of(attempt.opened)
        for change in attempt.changes:
            live = live.apply(change)
            yield change, live.to_run()


@examples(150)
@given(cases(repeats=True, controls=True, inner_gates=1), seeds, seeds)
def test_statuses_and_calls_are_the_reference_models_in_any_completion_order(case, one, other):
    for seed in (one, other):
        simulation = Simulation(case, seed)
        assert outcome(simulation.run) == expected_outcome(simulation.model)
        simulation.finish()
        assert outcome(simulation.run) == expected_outcome(simulation.model)
        assert tally(simulation.calls) == tally(simulation.expected_calls)
        assert len(set(simulation.calls)) == len(simulation.calls)


@examples(120)
@given(cases(gates=0, repeats=True), seeds)
def test_no_cap_is_ever_passed(case, seed):
    flow, templates = case.flow, reference.templates(case.flow)
    for _, run in moments(Simulation(case, seed)):
        assert within(sum(job.status == "running" for job in run.jobs), flow["concurrency"])
        running = Counter(template_of(key, step) for key, step in run.steps_in("running"))
        for job in flow["jobs"]:
            places = 0
            for key in (key for key in running if key[0] == job["name"]):
                own_cap = templates[key].get("concurrency")
                assert within(running[key], own_cap)
                places += 1 if own_cap else running[key]
            assert within(places, job["concurrency"] or flow["concurrency"])


def within(count, cap):
    return not cap or count <= cap


@examples(100)
@given(cases(repeats=True), seeds)
def test_nothing_moves_until_the_levels_before_it_have_finished(case, seed):
    jobs = case.flow["jobs"]
    steps = {job["name"]: job["steps"] for job in jobs}
    for change, run in moments(Simulation(case, seed).finish()):
        job = change.job.job_name if isinstance(change, JobChanged) else change.job
        for other in run.jobs:
            if reference.depth(jobs, other.job_name) < reference.depth(jobs, job):
                assert other.status in FINISHED
        (moving,) = (each for each in run.jobs if each.job_name == job)
        if isinstance(change, StepChanged) and moving.status == "running":
            level = {
                step.step_name: reference.depth(
                    steps[job], step.for_each_template or step.step_name
                )
                for step in moving.steps
            }
            for other in moving.steps:
                if level[other.step_name] < level[change.step.step_name]:
                    assert other.status in FINISHED


@examples(60)
@given(cases(gates=0), seeds)
def test_one_at_a_time_work_starts_by_level_then_weight_then_name(case, seed):
    def in_order(nodes):
        return sorted(
            nodes, key=lambda n: (reference.depth(nodes, n["name"]), n["weight"], n["name"])
        )

    case.flow["concurrency"] = 1
    for job in case.flow["jobs"]:
        job["concurrency"] = 0
    (attempt,) = Simulation(case, seed).attempts
    stored = dict(attempt.ended.steps())
    started = [template_of(key, stored[key]) for key in attempt.called]
    order = [
        (j["name"], s["name"]) for j in in_order(case.flow["jobs"]) for s in in_order(j["steps"])
    ]
    assert started == sorted(started, key=order.index)
