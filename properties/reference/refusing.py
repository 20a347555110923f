"""Why a resume is refused: the name of the refusal, and the facts that it must hold."""

from reference.documents import inputs_read, iterations
from reference.executing import FAILURES, UNFINISHED, prompt_of, stored

_UNMARKABLE = {"manual_approval": "a gate", "assert": "an assert", "workflow": "a workflow step"}


def refusals(plan):
    """In the order of the checks. Only the first is reported."""
    run, ask = plan.run, plan.ask
    if run.status not in _statuses_taken(ask):
        yield "WrongStatus", {}
    if run.rejected_below():
        if ask.mark:
            yield "WrongStatus", {}
        yield from _of_the_approvals(plan)
        return
    if plan.is_selected:
        yield from _of_a_selection(plan)
    elif run.status == "failed":
        yield from _of_the_four_checks(run)
    if ask.mark:
        yield from _of_a_mark(plan)
    waiting = [gate for gate in run.having("waiting_approval") if not plan.is_reset(gate)]
    if waiting and run.status == "suspended":
        yield "AwaitingApproval", {}
    yield from _of_the_inputs(plan)
    yield from _of_the_approvals(plan)
    for step, below in plan.children_going_on().items():
        is_recovered = run.status == "cancelled" and below.run.status == "suspended"
        if any(refusals(below)) and not is_recovered:
            yield "ChildRefused", {"step": step}


def _statuses_taken(ask):
    if ask.origin or ask.only or (ask.mark and not ask.acknowledges):
        return ["failed"]
    return ["failed", "suspended", *["cancelled"] * ask.acknowledges]


def _of_a_selection(plan):
    run, only = plan.run, plan.ask.only
    if only and run.template_of(only) == only:
        yield "WrongKindOfStep", {"step": only, "template": only[1], "iteration": None}
    for step in run.having("rejected"):
        if not plan.is_reset(step):
            yield "OutsideResetSet", {"step": step, "status": "failed"}


def _of_the_four_checks(run):
    """A run of ours fails only the first or the last."""
    gate = next(map(run.template_of, run.having("rejected")), None)
    unfinished = [(*step, run.statuses()[step]) for step in run.having(*UNFINISHED)]
    unfinished += [(job, None, status) for job, status in run.jobs.items() if status in UNFINISHED]
    for job, step, status in unfinished:
        yield "UnfinishedWork", {"job": job, "step": step, "status": status, "rejected_gate": gate}
    names = [name for _, name in run.templates]
    for index, name in enumerate(names):
        if name in names[:index]:
            jobs = tuple(job for job, other in run.templates if other == name)
            yield "RepeatedStepName", {"step": name, "jobs": jobs}


def _of_a_mark(plan):
    run, mark = plan.run, plan.ask.mark
    kind = run.templates[key := run.template_of(mark)]["task"]["type"]
    reasons = {
        _UNMARKABLE.get(kind): kind in _UNMARKABLE,
        "not failed": run.statuses()[mark] not in FAILURES,
        "in a finally job": any(job["name"] == mark[0] for job in run.last),
        "reset by another": key in plan.whole,
    }
    yield from (("CannotMarkDone", {"step": mark, "reason": r}) for r in reasons if reasons[r])


def _of_the_inputs(plan):
    run, given = plan.run, plan.ask.inputs
    read = {name for key in plan.to_run for name in inputs_read(run.templates[key])}
    if missing := sorted(run.withheld & read - given.keys()):
        yield "InputsNeeded", {"names": tuple(missing)}


def _of_the_approvals(plan):
    run, given = plan.run, plan.ask.inputs
    for key, gate in run.templates.items():
        if gate["task"]["type"] == "manual_approval" and inputs_read(gate) & given.keys():
            kept = [(key[0], name) for name in run.steps[key] if not plan.is_reset((key[0], name))]
            approved = [step for step in kept if stored(plan.statuses[step]) == "succeeded"]
            is_unknown = iterations(gate, plan.inputs) is None
            prompt = prompt_of(gate, plan.inputs)
            if any(is_unknown or run.prompts[step] != prompt for step in approved):
                yield "ApprovalOutdated", {"template": key if run.status == "failed" else None}
