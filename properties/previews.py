"""A plan of the product's and one of the reference's, in one shape."""

from msgspec.structs import astuple
from returns.pipeline import is_successful

from reference.executing import stored


def shown(preview):
    return {
        "run": preview.workflow_name,
        "reset": [astuple(each) for each in preview.reset],
        "kept": [astuple(each) for each in preview.kept],
        "undecided": [astuple(each) for each in preview.undecided],
        "marked": list(preview.marked_done),
        "handlers": list(preview.all_handlers()),
        "children": [shown(child) for child in preview.children],
        "replaced": {(each.job, each.step): each.repeats for each in preview.replaced_children},
        "repeats": preview.repeats(),
    }


def foretold(plan):
    reset, kept = [], []
    for step, reason in plan.reasons.items():
        status, template = plan.statuses[step], plan.run.template_of(step)
        home = None if template == step else template[1]
        row = (*step, stored(status), reason or status == "allowed", home)
        (reset if reason else kept).append(row)
    children = [foretold(child) for child in plan.children_going_on().values()]
    below = [(f"{c['run']} > {job}", step) for c in children for job, step in c["handlers"]]
    return {
        "run": plan.run.document["name"],
        "reset": reset,
        "kept": kept,
        "undecided": list(plan.undecided()),
        "marked": [plan.ask.mark] if plan.ask.mark else [],
        "handlers": [*plan.handlers(), *below],
        "children": children,
        "replaced": plan.replaced_children(),
        "repeats": plan.repeats(),
    }


def is_refused_as_foretold(planned, run, refusal):
    """False if the reference has no refusal either."""
    assert is_successful(planned) == (refusal is None), refusal or planned.failure()
    if refusal:
        given, facts = planned.failure(), refusal[1]
        assert (type(given).__name__, {name: getattr(given, name) for name in facts}) == refusal
        assert given.run == run.ref
    return refusal is not None
