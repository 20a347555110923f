"""What `--from`, `--only` and `--mark-done` make of any name, and what they leave of any record."""

from hypothesis import given
from msgspec.structs import replace

import reference
from budget import examples
from records import (
    ANY_STATUS,
    EARLIER,
    FINISHED,
    JOB_NAMES,
    NOW,
    any_steps,
    any_workflow,
    dice,
    parsed,
    refusal_of,
    run_of,
)
from swamp_core import refusals
from swamp_core.retry.handlers import Undone, undone_in
from swamp_core.retry.marking import Marking
from swamp_core.retry.plan import plan_continuation, plan_retry
from swamp_core.run.record import Past, StepRun

UNMARKABLE = {"manual_approval": "a gate", "assert": "an assert", "workflow": "a workflow step"}


def any_name(dice, steps):
    """With a job or none. In capitals it is a slip, for which the real name must be offered."""
    stored = dice.choice(steps)
    name = dice.choice([stored.template, stored.key.step, stored.key.step])
    name = dice.choice([name] * 6 + [name.upper(), "qqq"])
    return name, dice.choice([None, None, stored.job, stored.job, dice.choice(JOB_NAMES)])


def found_or_refused(run, name, job, keys):
    """One of those keys, a refusal, or None if none has the name."""
    found = [key for key in dict.fromkeys(keys) if key.step == name and job in (None, key.job)]
    if len(found) > 1:
        return refusals.AmbiguousStep(run.ref, name, tuple(key.job for key in found))
    return found[0] if found else None


def says_it_is_unknown(refusal, run, name, job, keys):
    """A slip earns an offer from the right template. For any other name, that is optional."""
    known = [key.step for key in keys if job in (None, key.job)]
    alike = [each for each in known if each.split("-")[0] == name.lower().split("-")[0]]
    offers = alike if name.lower() in known else [None, *known]
    return refusal in [refusals.UnknownStep(run.ref, name, job, offer) for offer in offers]


def stored_step_meant(run, steps, name, job):
    own = [each for each in steps if each.template == name and job in (None, each.job)]
    found = found_or_refused(run, name, job, [each.key for each in steps])
    if found or not own:
        return found
    example = ([each for each in own if each.has_failed] or own)[0]
    return refusals.WrongKindOfStep(run.ref, example.home, name, example.key.step)


def left_behind(run, steps, is_reset):
    for each in steps:
        is_in_flight = each.step.status == "running" and not each.step.child_run
        if (is_in_flight or each.step.status == "unknown" or each.was_rejected) and not is_reset(
            each
        ):
            return refusals.OutsideResetSet(run.ref, each.key, each.step.status)
    return None


def cleared(stored, keeps_child=False):
    old = stored.step
    kept = {"for_each_template": old.for_each_template, "item_digest": old.item_digest}
    child = old.child_run if keeps_child and old.status == "failed" else None
    return StepRun(old.step_name, "pending", child_run=child, extra=old.extra, **kept)


def any_failed_run(dice):
    flow = any_workflow(dice, repeats=dice.random() < 0.5)
    for step in reference.templates(flow).values():
        if "forEach" in step and dice.random() < 0.5:
            step["keepSucceeded"] = True  # Which neither `--from` nor `--only` heeds.
    steps = any_steps(dice, flow, dice.choice([FINISHED, ANY_STATUS, ["succeeded"]]))
    return flow, steps, run_of(steps)


@examples(500)
@given(dice)
def test_from_takes_one_template_and_leaves_nothing_stuck_behind(dice):
    flow, steps, run = any_failed_run(dice)
    (name, job), templates = any_name(dice, steps), [each.home for each in steps]
    options = dice.choice([{}, {"keep_succeeded": True}])
    planned = plan_retry(parsed(flow), run, from_step=name, job=job, **options)

    entry, refusal = found_or_refused(run, name, job, templates), refusal_of(planned)
    namesakes = [each for each in steps if each.key.step == name and job in (None, each.job)]
    if entry is None and namesakes:
        assert refusal == refusals.WrongKindOfStep(run.ref, namesakes[0].key, namesakes[0].template)
    elif entry is None:
        assert says_it_is_unknown(refusal, run, name, job, templates)
    elif isinstance(entry, refusals.AmbiguousStep):
        assert refusal == entry
    else:
        callers = {each.home for each in steps if each.step.child_rejected}
        entries = callers if entry in callers else {entry}
        chosen = entries | (later := reference.dependents(flow, entries))
        assert refusal == left_behind(run, steps, lambda each: each.home in chosen)
        if refusal is None:
            expected = after_from(steps, chosen, keeping=entries - later if options else ())
            assert [step for _, step in planned.unwrap().run.steps()] == list(expected)
            assert_only_those_jobs_are_reset(run, planned.unwrap().run, chosen)


def after_from(steps, chosen, keeping):
    """A reset forEach stands under its own name, before the iterations that it keeps."""
    for index, each in enumerate(steps):
        is_kept = each.home in keeping
        if each.home not in chosen:
            yield each.step
        elif not each.is_iteration:
            yield cleared(each, is_kept)
        else:
            if index == 0 or steps[index - 1].home != each.home:
                yield StepRun(each.template, "pending")
            if is_kept and each.step.status == "succeeded":
                yield each.step
            elif is_kept and each.step.status == "failed" and each.step.child_run:
                yield cleared(each, keeps_child=True)


def assert_only_those_jobs_are_reset(before, after, reset):
    """One that is running goes on, with its start. Any other with work left begins again."""
    for old, new in zip(before.jobs, after.jobs, strict=True):
        has_work = old.status not in FINISHED or any(s.status not in FINISHED for s in old.steps)
        is_reset = any(job == old.job_name for job, _ in reset)
        is_pending = is_reset or (has_work and old.status != "running")
        assert (new.status, new.started_at) == (
            ("pending", None) if is_pending else (old.status, old.started_at)
        )


@examples(600)
@given(dice)
def test_only_takes_iterations_and_keeps_their_siblings(dice):
    flow, steps, run = any_failed_run(dice)
    (name, job), by_key = any_name(dice, steps), {each.key: each for each in steps}
    names = [name, *(each.key.step for each in steps if each.is_iteration and dice.random() < 0.15)]
    keeps = dice.random() < 0.5
    planned = plan_retry(parsed(flow), run, only=names, job=job, keep_succeeded=keeps)

    meant, refusal = (
        [stored_step_meant(run, steps, each, job) for each in names],
        refusal_of(planned),
    )
    for name, found in zip(names, meant, strict=True):
        if found not in by_key:
            assert (
                refusal == found if found else says_it_is_unknown(refusal, run, name, job, by_key)
            )
            return
    if whole := [key for key in meant if not by_key[key].is_iteration]:
        assert refusal == refusals.WrongKindOfStep(run.ref, whole[0], whole[0].step)
        return
    later = reference.dependents(flow, [by_key[key].home for key in meant])
    assert refusal == left_behind(run, steps, lambda each: each.key in meant or each.home in later)
    if refusal is None:
        after = dict(planned.unwrap().run.steps())
        reasons = {(each.job, each.step): each.reason for each in planned.unwrap().preview.reset}
        assert {key for key in reasons if reasons[key] == "selected"} == set(meant)
        for each in (each for each in steps if each.home not in later):
            assert after[each.key] == (cleared(each, keeps) if each.key in meant else each.step)
        assert_only_those_jobs_are_reset(run, planned.unwrap().run, {*meant, *later})


def with_a_finally_job(dice, flow):
    """Gives the names of such jobs."""
    last = flow["jobs"][-1]
    if dice.random() < 0.5 or "dependsOn" in last or "manual_approval" in str(last):
        return []
    last["finally"] = True
    return [last["name"]]


@examples(400)
@given(dice)
def test_a_mark_takes_a_failed_or_unknown_method_and_resets_what_depends_on_it(dice):
    flow = any_workflow(dice, repeats=dice.random() < 0.3)
    last = with_a_finally_job(dice, flow)
    steps = any_steps(dice, flow, [*FINISHED, "failed", "failed", "pending"])
    run = run_of(steps, "suspended", outcome=dice.choice([None, None, None, "failed"]))
    (name, job), by_key = any_name(dice, steps), {each.key: each for each in steps}
    unknown = frozenset(key for key, _ in run.steps_in("pending") if dice.random() < 0.6)
    planned = plan_continuation(parsed(flow), run, frozenset(), Marking((name,), job, NOW, unknown))

    key, refusal = stored_step_meant(run, steps, name, job), refusal_of(planned)
    if key not in by_key:
        assert refusal == key if key else says_it_is_unknown(refusal, run, name, job, by_key)
        return
    kind = reference.templates(flow)[by_key[key].home]["task"]["type"]
    obstacles = {
        UNMARKABLE.get(kind): kind in UNMARKABLE,
        "not failed": not by_key[key].has_failed and key not in unknown,
        "in a finally job": key.job in last,
        "ending": run.outcome,
    }
    expected = (refusals.CannotMarkDone(run.ref, key, why) for why in obstacles if obstacles[why])
    assert refusal == next(expected, None)
    if refusal is None:
        after = planned.unwrap().run
        marked = dict(after.steps())[key]
        assert (marked.status, marked.completed_at, marked.output) == ("succeeded", NOW, None)
        later = reference.dependents(flow, [by_key[key].home])
        later |= {each.home for each in steps if each.job in last}
        others = [each for each in steps if each.home not in later and each.key != key]
        assert all(dict(after.steps())[each.key] == each.step for each in others)
        assert all(dict(after.steps())[home].status == "pending" for home in later)
        goes_on = {job.job_name for job in run.jobs if job.status == "running"}
        assert_only_those_jobs_are_reset(
            run, after, later | ({key} if key.job not in goes_on else set())
        )


@examples(150)
@given(dice)
def test_going_on_resets_only_expired_gates_and_no_running_job(dice):
    flow = any_workflow(dice, repeats=True)
    steps = any_steps(dice, flow, ANY_STATUS)
    odd_jobs = {name: dice.choice(ANY_STATUS) for name in JOB_NAMES if dice.random() < 0.5}
    run = run_of(steps, "suspended", odd_jobs)
    expired = frozenset(key for key, _ in run.steps_in("waiting_approval") if dice.random() < 0.5)

    after = plan_continuation(parsed(flow), run, expired).unwrap().run
    expected = [cleared(each) if each.key in expired else each.step for each in steps]
    assert [step for _, step in after.steps()] == expected
    assert_only_those_jobs_are_reset(run, after, ())


@examples(200)
@given(dice)
def test_a_step_is_undone_if_its_handler_began_no_earlier_even_in_a_try_that_was_cut_short(dice):
    flow = any_workflow(dice, repeats=dice.random() < 0.5)
    last, templates = with_a_finally_job(dice, flow), reference.templates(flow)
    handler, (_, name) = dice.choice(list(templates)), dice.choice(list(templates))
    templates[handler]["undoes"] = [name]
    steps, starts, past = [], {key: [] for key in templates}, {}
    for each in any_steps(dice, flow, ["succeeded", "pending", "pending"]):
        start = dice.choice([EARLIER, NOW, *[None] * 4 * (each.step.status == "pending")])
        starts[each.home] += [start] if start else []
        if each.step.status == "pending":
            past.setdefault(each.job, {})[each.key.step] = Past(cut_short_at=start)
        steps.append(
            each._replace(step=replace(each.step, started_at=each.step.started_at and start))
        )
    was_cancelled, outcome = dice.random() < 0.8, dice.choice([None, None, None, "failed"])
    run = run_of(steps, "suspended", past=past, was_cancelled=was_cancelled, outcome=outcome)

    namesakes = [key for key in templates if key[1] == name]
    undone = {
        target
        for target in [key for key in namesakes if key[0] == handler[0]] or namesakes
        if was_cancelled
        and not outcome
        and any(a <= b for a in starts[target] for b in starts[handler])
    }
    later = reference.dependents(flow, () if handler[0] in last else undone)
    later |= {key for key in templates if key[0] in last}
    assert undone_in(parsed(flow), run, members={}) == Undone()  # Steps that are new to the run.
    preview = plan_continuation(parsed(flow), run, frozenset()).unwrap().preview
    assert {
        (each.job, each.step): each.reason for each in preview.reset if each.reason != "pending"
    } == {
        each.key: "undone" if each.home in undone else "dependent"
        for each in steps
        if each.home in undone | later
    }
