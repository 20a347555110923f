"""Which run a command means, among any runs."""

import re
from functools import partial

from hypothesis import given
from msgspec.structs import replace
from returns.result import Failure, Success

from budget import examples
from builders import gate, job, workflow
from records import NOW, Stored, dice, parsed, run_of
from simulation import MemoryWorld
from swamp_core import refusals
from swamp_core.advice.wording import explain
from swamp_core.control import selection
from swamp_core.control.listing import Listing
from swamp_core.definition.problem import Problem
from swamp_core.run.record import ChildLink, StepRun
from swamp_core.run.summary import summarise

FLOW = workflow(job("main", gate("ask", timeout=60)))
STATUSES = ["pending", "running", "suspended", "succeeded", "failed", "cancelled", "interrupted"]
TAKEN_BY = {
    "resume": ["failed", "suspended"],
    "resume --from": ["failed"],
    "resume --only": ["failed"],
    "resume --mark-done": ["failed"],
    "resume --acknowledge-unknown": ["failed", "suspended", "interrupted"],
    "approve": ["suspended"],
    "reject": ["suspended"],
    "cancel": ["pending", "running", "suspended", "interrupted"],
    "recover": ["interrupted", "cancelled"],
}
SECRET = "hunter2-hunter2"


def any_runs(dice, statuses=STATUSES):
    """Newest first. Each began at a gate that has since expired."""
    count, runs = dice.choice([0, 1, 1, 2, 2, 3, 5, 20, 21, 45]), []
    for minute, number in enumerate(dice.sample(range(256), count)):
        began, status = f"2026-01-01T00:{59 - minute:02}:00.000Z", dice.choice(statuses)
        asked = Stored("main", "ask", StepRun("ask", "waiting_approval", started_at=began))
        fields = {"id": f"{number:08b}", "workflow_id": parsed(FLOW).id, "started_at": began}
        is_closed = status == "cancelled" and dice.random() < 0.5
        inputs = {"note": f"the key is {SECRET}", "count": number, SECRET: "named"}
        runs.append(run_of([asked], status, is_closed=is_closed, inputs=inputs, **fields))
    return runs


def any_listing(dice, runs):
    damaged = [f"{number:08b}" for number in dice.sample(range(256), dice.choice([0] * 5 + [1, 3]))]
    return Listing(
        [summarise(run) for run in dice.sample(runs, len(runs))],
        [refusals.UnreadableRecord(f"runs/workflow-run-{each}.yaml", "torn") for each in damaged],
    )


def the_only(runs, purpose, shown=summarise):
    if len(runs) == 1:
        return Success(runs[0].ref)
    return Failure(refusals.AmbiguousRun(purpose, tuple(map(shown, runs[:20])), len(runs[20:])))


def with_a_parent(run, relation):
    """The run, and the parent that waits for it, has replaced it, or was closed."""
    link = ChildLink(replace(run.ref, run_id="newer") if relation == "replaced" else run.ref, {})
    caller = Stored("main", "call", StepRun("call", "failed", child_run=link))
    status = "cancelled" if relation == "closed" else "running"
    parent = run_of([caller], status, id=f"above-{run.id}", is_closed=relation == "closed")
    return replace(run, ancestors=(parent.ref,)), parent


def masked(run):
    return replace(summarise(run), inputs=run.inputs | {"note": "the key is ***"})


def knowing_the_secret(decision, world):
    world.secrets.learn("declared", SECRET)
    return decision(world=world)


@examples(300)
@given(dice)
def test_a_command_takes_its_one_candidate_and_never_chooses_among_several(dice):
    purpose = dice.choice(list(TAKEN_BY))
    runs = any_runs(dice, dice.choice([STATUSES, TAKEN_BY[purpose]]))
    world, superseded = MemoryWorld({"flow": FLOW}), set()
    for index, run in enumerate(runs):
        if relation := dice.choice([None, None, None, "waiting", "replaced", "closed"]):
            runs[index], parent = with_a_parent(run, relation)
            world.runs[parent.id] = parent
        if dice.random() < 0.9:  # Otherwise it has been pruned since it was listed.
            world.runs[run.id] = runs[index]
            superseded |= {run.id} if relation in ("replaced", "closed") else set()
    listing = any_listing(dice, runs)

    decision = partial(selection.select_run, "flow", listing, purpose, now=NOW)
    selected = world.decide(partial(knowing_the_secret, decision))
    candidates = [
        run
        for run in runs
        if run.status in TAKEN_BY[purpose]
        and not run.is_closed
        and (purpose in ("cancel", "recover") or run.id not in superseded)
    ]
    if listing.unreadable:
        assert selected == Failure(listing.unreadable[0])
    elif not runs:
        assert selected == Failure(refusals.NoRuns("flow"))
    elif candidates:
        assert selected == the_only(candidates, purpose, masked)
    else:
        latest, situation = runs[0], selected.failure().situation
        assert selected == Failure(
            refusals.NoCandidate(purpose, "flow", summarise(latest), situation)
        )
        assert (situation and situation.run) == (latest.ref if latest.id in world.runs else None)
        if situation and latest.status == "suspended" and not latest.ancestors:
            assert [each.is_expired for each in situation.gates] == [True]


@examples(150)
@given(dice)
def test_a_prefix_takes_the_one_run_whose_id_starts_so_and_counts_those_it_cannot_list(dice):
    listing = any_listing(dice, runs := any_runs(dice))
    prefix = f"{dice.randrange(256):08b}"[: dice.choice([0, 1, 1, 2, 3, 8])]
    name = dice.choice([None, "flow"])
    selected = selection.select_by_prefix(listing, prefix, name)

    damaged = [each for each in listing.unreadable if each.path[-13:].startswith(prefix)]
    matches = [run for run in runs if run.id.startswith(prefix)]
    if not prefix or not (damaged or matches):
        assert selected == Failure(refusals.RunNotFound(prefix, name))
    elif damaged:
        assert selected == Failure(damaged[0])
    else:
        assert selected == the_only(matches, None)
        if unlisted := len(matches[20:]):
            assert re.findall(r"(\d+) more", explain(selected.failure()).message) == [str(unlisted)]


@examples(80)
@given(dice)
def test_reading_takes_the_newest_run_that_can_be_read(dice):
    listing = any_listing(dice, runs := any_runs(dice)[: dice.randrange(4)])
    nothing = Failure([*listing.unreadable, refusals.NoRuns("flow")][0])
    assert selection.select_latest("flow", listing) == (Success(runs[0].ref) if runs else nothing)


@examples(60)
@given(dice)
def test_a_name_that_fits_nothing_is_taken_for_a_workflows_only_if_that_says_more(dice):
    missing, problems = refusals.RunNotFound("name"), (Problem("a.yaml", "", "it is not YAML"),)
    as_run = dice.choice([missing, missing, refusals.AmbiguousRun(None, (), 2)])
    as_workflow, says_more = dice.choice(
        [
            (refusals.UnknownWorkflow("name"), False),
            (refusals.UnknownWorkflow("name", closest="game"), True),
            (refusals.UnknownWorkflow("name", problems=problems), True),
            (refusals.InvalidDefinition("name", problems), True),
        ]
    )
    expected = as_workflow if as_run == missing and says_more else as_run
    assert selection.choose_not_found_error(as_run, as_workflow) == expected
