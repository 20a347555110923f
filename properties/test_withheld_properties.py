"""An input that a resume gave is never replaced by its old value in silence."""

from functools import partial

from hypothesis import given

from budget import examples
from builders import expr, job, probe, workflow
from records import ANY_STATUS, FINISHED, Stored, any_steps, dice, parsed, run_of
from simulation import MemoryWorld
from swamp_core.retry.withheld import inputs_needed_again, lacked_by_finally_steps, overridden_paths
from swamp_core.run.record import StepRun
from swamp_core.run.transitions import withhold_inputs

KEYS = ("a", "b")


def any_map(dice, leaf, depth=3):
    return {
        key: any_map(dice, leaf, depth - 1) if depth > 1 and dice.random() < 0.6 else leaf
        for key in KEYS
        if dice.random() < 0.7
    }


def merged(old, new):
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {key: merged(old.get(key), value) for key, value in new.items()}


def ends(value, path=()):
    """{path: value} for all that has nothing inside it."""
    if not (isinstance(value, dict) and value):
        return {path: value} if path else {}
    return {p: v for key in value for p, v in ends(value[key], (*path, key)).items()}


def is_within(path, outer):
    return path[: len(outer)] == outer


def meets(one, other):
    return is_within(one, other) or is_within(other, one)


@examples(200)
@given(dice)
def test_an_override_is_what_a_merge_leaves_of_it(dice):
    stored, overrides = any_map(dice, "old"), any_map(dice, "new")
    assert overridden_paths(stored, overrides) == ends(overrides).keys() & ends(
        merged(stored, overrides)
    )


@examples(300)
@given(dice)
def test_a_withheld_input_is_needed_until_given_whole_if_a_step_still_to_run_may_read_it(dice):
    reads, jobs = {}, []
    for name, keys in (("main", {}), ("last", {"finally": True})):
        steps = []
        for step in (f"{name}-1", f"{name}-2"):
            reads[step] = tuple(dice.choices(KEYS, k=dice.choice([0, 1, 1, 2, 2, 3])))
            source = ".".join((dice.choice(["inputs", "run.inputs"]), *reads[step]))
            steps.append(probe(step, expr(source), each=dice.choice([None, "['x', 'y']"])))
        jobs.append(job(name, *steps, **keys))
    flow, stored = workflow(*jobs), any_map(dice, "old")
    steps = any_steps(dice, flow, [*ANY_STATUS, *FINISHED])
    withheld, given_now = ends(any_map(dice, "earlier")), ends(any_map(dice, "new"))
    gone = Stored("main", "main-1-gone", StepRun("main-1-gone", "pending"))  # It reads nothing.
    run = run_of(
        [*steps, gone], "suspended", inputs=stored, outcome=dice.choice([None, None, "failed"])
    )

    to_run = [
        each.template
        for each in steps
        if each.step.status not in FINISHED and (each.job == "last" or not run.outcome)
    ]
    needed = [
        ".".join(path)
        for path in sorted(withheld)
        if any(meets(path, reads[step]) for step in to_run)
        and not all(
            any(meets(part, new) for new in given_now)
            for part in (path, *(old for old in ends(stored) if is_within(old, path)))
        )
    ]
    run, supplied = withhold_inputs(run, withheld), frozenset(given_now)
    decision = partial(inputs_needed_again, parsed(flow), run, supplied=supplied)
    assert list(MemoryWorld({}).decide(decision)) == needed

    lacked = MemoryWorld({}).decide(partial(lacked_by_finally_steps, parsed(flow), [*withheld]))
    assert lacked == {
        ("last", step): tuple(".".join(path) for path in withheld if meets(path, reads[step]))
        for step in ("last-1", "last-2")
    }
