"""The plan for any record, whether or not our scheduler could have left it, is the reference's."""

from functools import partial

from hypothesis import given
from msgspec.structs import replace

import reference
from budget import examples
from previews import foretold, is_refused_as_foretold, shown
from records import NOW, Stored, dice, parsed, run_of
from reference import Ask, Reference
from reference.executing import FAILURES, stored
from simulation import MemoryWorld, fields_of
from swamp_core.control.pasts import run_with_its_past
from swamp_core.definition.workflow import StepKey
from swamp_core.retry.marking import Marking
from swamp_core.retry.plan import plan_continuation, plan_retry
from swamp_core.retry.preview import Preview, ReplacedChild, ResetStep
from swamp_core.run.record import ApprovalDecision, StepRun
from workflows import cases

FINISHED = ["succeeded"] * 6 + ["failed"] * 3 + ["allowed", "skipped", "skipped", "never", "marked"]


def any_model(case, dice):
    model = Reference(case.documents, case.fail_on)
    model.status = dice.choice(["failed", "failed", "failed", "suspended", "cancelled"])
    statuses = dice.choice([FINISHED, FINISHED, [*FINISHED, "pending", "pending", "rejected"]])
    for key, step in model.templates.items():
        names = reference.iterations(step, model.inputs) if dice.random() < 0.9 else None
        model.steps[key] = {name: dice.choice(statuses) for name in names or [key[1]]}
        if dice.random() < 0.25:  # A failed expansion stands beside the iterations that were kept.
            model.steps[key] = {key[1]: "failed"} | model.steps[key]
    for step, status in dice.sample(list(model.statuses().items()), len(model.statuses())):
        if stored(status) in ("succeeded", "failed"):
            model.began[step], model.labels[step] = next(model.clock), step
        elif status == "skipped" and dice.random() < 0.6:
            model.blocked.add(step)
    for job in model.jobs:
        own = {status for (its_job, _), status in model.statuses().items() if its_job == job}
        usual = "failed" if own & set(FAILURES) else dice.choice(["succeeded"] * 4 + ["skipped"])
        model.jobs[job] = dice.choice(["pending", "running"]) if "pending" in own else usual
    return model


def record_of(model):
    steps = []
    for step, status in model.statuses().items():
        (job, name), (_, template) = step, model.template_of(step)
        began = model.began.get(step)
        fields = StepRun(
            name,
            stored(status),
            started_at=None if began is None else f"2026-01-01T00:00:00.{began:03}Z",
            allowed_failure=status == "allowed",
            skipped_by_condition=step in model.blocked,
            for_each_template=None if name == template else template,
            item_digest=None if name == template else name,
            skipped_after="another" if status == "never" else None,
            is_marked_done=status == "marked",
            approval_decision=ApprovalDecision(False) if status == "rejected" else None,
        )
        steps.append(Stored(job, template, fields))
    run = run_of(steps, model.status, model.jobs)
    return (
        replace(run, status="suspended", was_cancelled=True) if model.status == "cancelled" else run
    )


def any_ask(model, dice):
    steps = list(model.statuses())
    choices = [{}, {"mark": dice.choice(model.having("failed") or steps)}]
    if model.status == "failed":
        iterations = [step for step in steps if model.template_of(step) != step]
        choices.append({"origin": dice.choice(list(model.templates))})
        choices.append({"only": dice.choice(iterations or steps)})
    inputs = dice.choice([{}, {}, {"hosts": model.inputs["hosts"]}])
    return Ask(keep=dice.random() < 0.3, acknowledges=True, inputs=inputs, **dice.choice(choices))


def planned_by_the_product(workflow, run, ask):
    """With only the options that are given, so that the defaults are those of a caller."""
    fields = fields_of(ask)
    marking = Marking(fields["mark_done"], fields["job"], NOW) if ask.mark else None
    if run.status != "failed":
        return plan_continuation(workflow, run, frozenset(), marking)
    options = {name: fields[name] for name in ("from_step", "job", "keep_succeeded", "only")}
    options |= {"marking": marking, "overridden": frozenset((name,) for name in ask.inputs)}
    return plan_retry(workflow, run, **{name: value for name, value in options.items() if value})


@examples(70)
@given(cases(gates=0, repeats=True, controls=True, inputs=True, children=0), dice)
def test_any_record_is_planned_and_reset_as_the_reference_does_it(case, dice):
    dice.shuffle(case.flow["jobs"])
    workflow = parsed(case.flow)
    for _ in range(25):
        ask = any_ask(model := any_model(case, dice), dice)
        if model.status == "failed" and not model.having(*FAILURES):
            continue
        planned = planned_by_the_product(workflow, run := record_of(model), ask)
        if is_refused_as_foretold(planned, run, model.refusal(ask)):
            continue
        assert shown(planned.unwrap().preview) == foretold(model.plan(ask))
        assert planned.unwrap().preview.run_id == run.id
        whole = {key for key in model.templates if StepKey(*key) in planned.unwrap().reset_set}
        assert whole == model.plan(ask).reset_set

        after = MemoryWorld({}).decide(partial(run_with_its_past, planned.unwrap()))
        model.reset(ask)
        expected = [(step, stored(status)) for step, status in model.statuses().items()]
        assert [(key, step.status) for key, step in after.steps()] == expected
        assert {job.job_name: job.status for job in after.jobs} == model.jobs
        renewed = {key for key, _ in run.steps() if after.past_of(key).key_changes}
        assert renewed == set(model.key_changes)


def any_tree(dice, names, repeated, handlers):
    """A preview with children. Notes each repeat and each handler in it, as they are made."""
    statuses = dice.choices(["succeeded", "failed", "skipped"], k=dice.randrange(4))
    replaced = [("inner",) * dice.randrange(3) for _ in range(dice.randrange(3))]
    own = [StepKey("main", f"cleanup-{number}") for number in range(dice.randrange(3))]
    repeated += [status for status in statuses if status == "succeeded"]
    repeated += [name for each in replaced for name in each]
    handlers += [(" > ".join([*names[1:], job]), step) for job, step in own]
    below = [f"child-{number}" for number in range(dice.randrange(4 - len(names)))]
    return Preview(
        "id",
        names[-1],
        reset=tuple(ResetStep("main", "step", status, "dependent") for status in statuses),
        kept=(),
        children=tuple(any_tree(dice, [*names, name], repeated, handlers) for name in below),
        replaced_children=tuple(ReplacedChild("main", "call", each) for each in replaced),
        handlers=tuple(own),
    )


@examples(40)
@given(dice)
def test_a_preview_counts_the_repeats_and_names_the_handlers_at_every_depth(dice):
    preview = any_tree(dice, ["flow"], repeated := [], handlers := [])
    assert (preview.repeats(), list(preview.all_handlers())) == (len(repeated), handlers)
