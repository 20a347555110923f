"""Making an interrupted or cancelled run ready for `resume`."""

from collections import deque
from collections.abc import Callable, Sequence

from returns.pipeline import is_successful
from returns.result import Failure, Result, Success

from swamp_core.definition.workflow import StepKey
from swamp_core.instants import Instant
from swamp_core.refusals import Refusal, StepStillAlive, UnknownOutcome
from swamp_core.run import transitions
from swamp_core.run.journal import ProcessStarted
from swamp_core.run.observation import Observation
from swamp_core.run.record import ChildLink, Run, RunRef, StepRun
from swamp_core.values import Value


class UnknownStepView(Value):
    workflow_name: str
    run_id: str
    job: str
    step: str
    needs_acknowledgement: bool
    """False for a workflow step: its stored child is recovered, and nothing of it is repeated."""
    live_process_group: int | None = None


class Assessment(Value):
    run_id: str
    workflow_name: str
    unknown_steps: tuple[UnknownStepView, ...]
    needs_acknowledgement: bool


def needs_recovery(run: Run) -> bool:
    """swamp may suspend a run with steps in flight, or drop the id of a running child."""
    is_adrift = run.status == "suspended" and bool(run.steps_in("unknown"))
    return is_adrift or run.status in ("interrupted", "cancelled")


def unfinished_children(run: Run) -> list[RunRef]:
    steps = run.steps_in("unknown", "running", "pending")
    return [link.run for _, step in steps if (link := step.child_run) and not link.is_abandoned]


def stopped_tree(
    root: Observation, take: Callable[[RunRef], Result[Observation | None, Refusal]]
) -> Result[list[Observation], Refusal]:
    """The run, then the descendants that stopped with it. `take` gives None for any other."""
    tree, queue = [root], deque(unfinished_children(root.run))
    while queue:
        taken = take(queue.popleft())
        if not is_successful(taken):
            return Failure(taken.failure())
        if (child := taken.unwrap()) and needs_recovery(child.run):
            tree.append(child)
            queue += unfinished_children(child.run)
    return Success(tree)


def assess(tree: Sequence[Observation], is_alive: Callable[[ProcessStarted], bool]) -> Assessment:
    """`tree` is a run, followed by those of its descendants that need recovery too."""
    unknown = []
    for seen in tree:
        live = {process.key: process.group for process in seen.processes if is_alive(process)}
        unknown += [
            UnknownStepView(
                seen.run.workflow_name, seen.run.id, *key, not step.waits_for_child, live.get(key)
            )
            for key, step in seen.run.steps_in("unknown")
        ]
    is_risky = any(step.needs_acknowledgement for step in unknown)
    is_accounted_for = all(seen.is_accounted_for for seen in tree)
    root = tree[0].run
    return Assessment(root.id, root.workflow_name, tuple(unknown), is_risky or not is_accounted_for)


def recover(
    tree: Sequence[Observation], assessment: Assessment, now: Instant, *, acknowledged: bool
) -> Result[list[Run], Refusal]:
    """The runs to save, children first, so that a crash part-way leaves the root recoverable."""
    root = tree[0].run.ref
    for step in assessment.unknown_steps:
        if step.live_process_group is not None:
            key = StepKey(step.job, step.step)
            return Failure(StepStillAlive(root, key, step.live_process_group))
    if assessment.needs_acknowledgement and not acknowledged:
        risky = (step for step in assessment.unknown_steps if step.needs_acknowledgement)
        keys = tuple(StepKey(step.job, step.step) for step in risky)
        return Failure(UnknownOutcome(root, keys, all(seen.is_accounted_for for seen in tree)))
    return Success([_recovered(seen.run, now) for seen in reversed(tree)])


def _recovered(run: Run, now: Instant) -> Run:
    return transitions.suspend_run(transitions.map_steps(run, lambda _, step: _ready(step, now)))


def _ready(step: StepRun, now: Instant) -> StepRun:
    if step.status == "waiting_approval":  # It could not be answered until now.
        return transitions.start_clock(step, now)
    if step.status != "unknown":
        return step
    link = step.child_run
    if link and step.waits_for_child:
        link = ChildLink(link.run, link.input_digests, link.retried_failure, is_recovered=True)
    return transitions.reset_step(step, link)
