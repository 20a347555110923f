"""Which records a retry takes, and what a refusal says of the others."""

from hypothesis import given
from msgspec.structs import replace

import reference
from budget import examples
from builders import job, probe
from records import (
    ANY_STATUS,
    BUILDERS,
    FINISHED,
    NOW,
    Stored,
    any_steps,
    any_workflow,
    dice,
    parsed,
    refusal_of,
    run_of,
)
from swamp_core import refusals
from swamp_core.definition.workflow import StepKey
from swamp_core.retry.plan import plan_continuation, plan_retry
from swamp_core.retry.structure import check_kinds_of_step
from swamp_core.run.record import StepRun


def failed_checks(flow, steps, run):
    """The specification's four, in order."""
    gates = (
        StepKey(s.job, s.step.for_each_template or s.key.step) for s in steps if s.was_rejected
    )
    gate, failed = next(gates, None), [each for each in steps if each.has_failed]
    everything = [(*each.key, each.step.status) for each in steps]
    everything += [(each.job_name, None, each.status) for each in run.jobs]
    for job_name, step_name, status in everything:
        if status not in FINISHED:
            yield refusals.UnfinishedWork(run.ref, job_name, step_name, status, gate)
    for each in run.jobs:
        if each.status == "failed" and each.job_name not in [step.job for step in failed]:
            yield refusals.NoFailedStep(run.ref, each.job_name)
    if not failed:
        yield refusals.NoFailedStep(run.ref, None)
    templates = list(reference.templates(flow))
    for each in failed:
        if (each.step.for_each_template or each.key.step) not in [name for _, name in templates]:
            is_older = each.home in templates and not each.step.for_each_template
            yield refusals.UnknownTemplate(run.ref, each.key, each.template if is_older else None)
    for keys in (templates, [each.key for each in steps]):
        for index, (_, name) in enumerate(keys):
            if name in [earlier for _, earlier in keys[:index]]:
                jobs = tuple(job_name for job_name, other in keys if other == name)
                yield refusals.RepeatedStepName(run.ref, name, jobs)


def as_swamp_stores(steps):
    return [each._replace(step=replace(each.step, for_each_template=None)) for each in steps]


@examples(400)
@given(dice)
def test_a_record_is_refused_by_the_first_of_the_four_checks_that_it_fails(dice):
    flow = any_workflow(dice, repeats=dice.random() < 0.3)
    if dice.random() < 0.2:
        flow["jobs"].append(job("namesake", probe(f"{flow['jobs'][0]['steps'][0]['name']}-x")))
    steps = any_steps(dice, flow, dice.choice([FINISHED, FINISHED, FINISHED, ANY_STATUS]))
    if dice.random() < 0.3:
        steps = as_swamp_stores(steps)
    odd_jobs = {
        each["name"]: dice.choice(ANY_STATUS) for each in flow["jobs"] if dice.random() < 0.15
    }
    run = run_of(steps, job_statuses=odd_jobs)
    victim = dice.choice(list(reference.templates(flow).values()))
    is_renamed = dice.random() < 0.2 and victim["name"] not in str(
        [step.get("dependsOn") for step in reference.templates(flow).values()]
    )
    victim["name"] = "renamed" if is_renamed else victim["name"]

    refusal = refusal_of(plan_retry(parsed(flow), run))
    expected = next(failed_checks(flow, steps, run), None)
    if expected is None and is_renamed:
        assert isinstance(refusal, refusals.StructureChanged)
    elif expected or "namesake" not in str(flow):
        assert refusal == expected


@examples(60)
@given(dice)
def test_a_step_that_is_gone_is_no_iteration_of_a_for_each_that_the_record_accounts_for(dice):
    flow = any_workflow(dice)
    home = dice.choice(flow["jobs"])
    home["steps"].append(probe("fan", each="['x']"))
    steps = any_steps(dice, flow, ["succeeded"])
    gone = Stored(home["name"], "fan-out", StepRun("fan-out", dice.choice(FINISHED)))
    run = run_of([*steps, gone])

    removed = refusals.StructureChanged(run.ref, (f"{named(*gone.key)} was removed",))
    assert refusals_of_every_resume(flow, run) == {removed}


@examples(20)
@given(dice)
def test_only_a_failed_run_is_retried(dice):
    flow = any_workflow(dice)
    status = dice.choice(["pending", "running", "suspended", "succeeded", "cancelled"])
    run = run_of(any_steps(dice, flow, FINISHED), status)
    refusal = refusal_of(plan_retry(parsed(flow), run))
    assert refusal == refusals.WrongStatus("a retry", run.ref, status)


def named(job_name, step_name):
    return f'step "{step_name}" in job "{job_name}"'


def edit(dice, flow, steps, home):
    """One change to that job, which gives what must be said of it."""
    step, name = dice.choice(home["steps"]), home["name"]
    own = [each for each in steps if each.home == (name, step["name"])]
    others = [each for each in flow["jobs"] if each is not home]
    match dice.choice(["add a job", "remove the job", "add", "remove", "move", "flatten"]):
        case "add a job":
            flow["jobs"].append(job(f"after-{name}", probe(f"in-{name}")))
            added = named(f"after-{name}", f"in-{name}")
            return [f'job "after-{name}" was added', f"{added} was added"]
        case "remove the job" if others:
            flow["jobs"].remove(home)
            removed = (f"{named(name, each['name'])} was removed" for each in home["steps"])
            return [f'job "{name}" was removed', *removed]
        case "remove" if home["steps"][1:]:
            home["steps"].remove(step)
            return [f"{named(name, step['name'])} was removed"]
        case "move" if home["steps"][1:]:
            home["steps"].remove(step)
            flow["jobs"].append(job(f"from-{name}", step))
            moved = f'step "{step["name"]}" moved from job "{name}" to job "from-{name}"'
            return [f'job "from-{name}" was added', moved]
        case "flatten" if own[0].is_iteration:
            del step["forEach"]
            return [f"{named(name, step['name'])} is no longer a forEach"]
    home["steps"].append(probe(f"new-in-{name}"))
    return [f"{named(name, f'new-in-{name}')} was added"]


def refusals_of_every_resume(flow, run):
    """`--from` a step that the workflow has, `--only`, and going on after a gate."""
    workflow, (job_name, step_name) = parsed(flow), next(iter(reference.templates(flow)))
    return {
        refusal_of(plan_retry(workflow, run, from_step=step_name, job=job_name)),
        refusal_of(plan_retry(workflow, run, only=["any"])),
        refusal_of(plan_continuation(workflow, replace(run, status="suspended"), frozenset())),
    }


@examples(120)
@given(dice)
def test_every_change_of_structure_is_named_once(dice):
    flow = any_workflow(dice)
    steps = any_steps(dice, flow, FINISHED)
    for node in (*flow["jobs"], *reference.templates(flow).values()):
        node.pop("dependsOn", None)
    homes = dice.sample(flow["jobs"], dice.randint(1, len(flow["jobs"])))
    expected = [change for home in homes for change in edit(dice, flow, steps, home)]

    (refusal,) = refusals_of_every_resume(flow, run := run_of(steps))
    assert (refusal.run, sorted(refusal.changes)) == (run.ref, sorted(expected))


@examples(20)
@given(dice)
def test_namesakes_that_are_merged_into_one_step_have_each_moved(dice):
    flow = any_workflow(dice)
    steps, homes = any_steps(dice, flow, FINISHED), [each["name"] for each in flow["jobs"]]
    run = run_of([*steps, *(Stored(home, "twin", StepRun("twin", "failed")) for home in homes)])
    flow["jobs"].append(job("new", probe("twin")))

    moves = (f'step "twin" moved from job "{home}" to job "new"' for home in homes)
    expected = refusals.StructureChanged(run.ref, ('job "new" was added', *moves))
    assert refusals_of_every_resume(flow, run) == {expected}


@examples(60)
@given(dice)
def test_a_record_that_has_a_step_or_a_job_twice_is_refused(dice):
    flow = any_workflow(dice, repeats=True)
    run, twice = run_of(steps := any_steps(dice, flow, FINISHED)), dice.choice(steps)
    assert refusals_of_every_resume(flow, run_of([*steps, twice])) == {
        refusals.RepeatedStepName(run.ref, twice.key.step, (twice.job,))
    }
    again = replace(dice.choice(run.jobs), steps=())
    assert refusals_of_every_resume(flow, replace(run, jobs=(*run.jobs, again))) == {
        refusals.StructureChanged(run.ref, (f'job "{again.job_name}" is recorded twice',))
    }


@examples(60)
@given(dice)
def test_an_iteration_of_swamps_belongs_to_the_one_for_each_that_its_name_fits(dice):
    """`n-n-x` fits a forEach `n`, and a forEach `n-n`."""
    names = ["-".join("n" * length) for length in dice.sample([1, 2, 3], dice.randint(1, 3))]
    flow = any_workflow(dice)
    steps = as_swamp_stores(any_steps(dice, flow, ["succeeded"]))
    flow["jobs"].append(job("fans", *(probe(name, each="['x']") for name in names)))
    steps += [Stored("fans", name, StepRun(f"{name}-x", "succeeded")) for name in names]
    run, unclear = run_of(steps, "suspended"), sorted(names)[1:]

    refusal = refusal_of(plan_continuation(parsed(flow), run, frozenset()))
    why = "has no forEachTemplate, and fits more than one forEach"
    expected = {f"{named('fans', f'{name}-x')} {why}" for name in unclear}
    expected |= {f"{named('fans', name)} was added" for name in unclear}
    assert set(refusal.changes if refusal else ()) == expected


def change_of_kind(stored, was, now):
    status, kind = stored.step.status, now["task"]["type"]
    changes = {
        "is no longer a gate": status == "waiting_approval" and kind != "manual_approval",
        "is no longer a workflow step": status == "running" and kind != "workflow",
        "is now a gate, which nobody has approved": status == "succeeded"
        and kind == "manual_approval" != was["task"]["type"],
        "is now a forEach, which has not run": status == "succeeded"
        and "forEach" in now
        and "forEach" not in was,
    }
    return next((f"{named(*stored.key)} {text}" for text in changes if changes[text]), None)


@examples(120)
@given(dice)
def test_what_a_step_waits_for_or_has_done_must_stand_for_the_step_as_it_is_now(dice):
    flow = any_workflow(dice)
    before, steps = reference.templates(flow), any_steps(dice, flow, ANY_STATUS)
    fan_outs = tuple(StepKey(*key) for key in before if "forEach" in before[key])
    run = run_of(steps, "suspended", is_redacted=True, for_each_steps=fan_outs, started_at=NOW)
    for home in flow["jobs"]:
        for index, step in enumerate(home["steps"]):
            if dice.random() < 0.5:
                each = "['x']" if "forEach" in step or dice.random() < 0.5 else None
                home["steps"][index] = dice.choice([*BUILDERS.values()])(step["name"], each=each)
    now = reference.templates(flow)

    found = (change_of_kind(each, before[each.home], now[each.home]) for each in steps)
    checked, changes = check_kinds_of_step(parsed(flow), run), tuple(filter(None, found))
    expected = refusals.StructureChanged(run.ref, changes) if changes else run
    assert (refusal_of(checked) or checked.unwrap()) == expected
