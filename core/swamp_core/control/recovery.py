"""Making an interrupted or cancelled run ready for `resume`."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence

from msgspec.structs import replace
from returns.result import Failure, Result, Success

from swamp_core.control.situation import check_status
from swamp_core.definition.workflow import StepKey
from swamp_core.execution.exclusion import check_no_rival
from swamp_core.family.gates import current_workflow
from swamp_core.instants import Instant
from swamp_core.refusals import Refusal, StepStillAlive, UnknownOutcome
from swamp_core.results import is_successful
from swamp_core.run import transitions
from swamp_core.run.changes import Decided, ProcessStarted
from swamp_core.run.history import Commit, commit
from swamp_core.run.observation import Observation, Whereabouts
from swamp_core.run.record import ChildLink, Run, RunRef, StepRun
from swamp_core.run.tries import remembering
from swamp_core.values import Value
from swamp_core.world import World


class UnknownStepView(Value):
    workflow_name: str
    run_id: str
    job: str
    step: str
    needs_acknowledgement: bool
    """False if nothing of it is repeated: its child is recovered, or its delivery adopted."""
    live_process_group: int | None = None
    host: str | None = None
    worker: str | None = None
    will_be_adopted: bool = False

    @property
    def place(self) -> str | None:
        worker = f'the worker "{self.worker}" of ' if self.worker else ""
        return self.host and f"on {worker}the host {self.host}"


class Assessment(Value):
    run_id: str
    workflow_name: str
    unknown_steps: tuple[UnknownStepView, ...]
    needs_acknowledgement: bool


class StoppedFamily(Value):
    """A run, and those below it that stopped with it, each parent before its children."""

    runs: Mapping[RunRef, Observation] = {}
    alive: Collection[ProcessStarted] = ()
    """The processes of their steps that have not ended."""

    def to_recover(self) -> dict[RunRef, Observation]:
        """One may have gone on before its lock was taken."""
        return {ref: seen for ref, seen in self.runs.items() if needs_recovery(seen.run)}


def needs_recovery(run: Run) -> bool:
    """swamp may suspend a run with steps in flight, or drop the id of a running child."""
    is_adrift = run.status == "suspended" and bool(run.steps_in("unknown"))
    return is_adrift or (run.status in ("interrupted", "cancelled") and not run.is_closed)


def _unfinished_children(run: Run) -> list[RunRef]:
    steps = run.steps_in("unknown", "running", "pending")
    return [link.run for _, step in steps if (link := step.child_run) and not link.is_abandoned]


def stopped_with(root: Run, world: World) -> Result[list[RunRef], Refusal]:
    """The descendants that stopped with it, each parent before its children."""
    found, queue = list[RunRef](), deque(() if root.outcome else _unfinished_children(root))
    while queue:
        stored = world.run(ref := queue.popleft())
        if not is_successful(stored):
            return Failure(stored.failure())
        child = stored.unwrap()
        is_own_cancel = child and child.status == "cancelled" and not needs_recovery(root)
        if child and needs_recovery(child) and not is_own_cancel and ref not in found:
            found.append(ref)
            queue += _unfinished_children(child)
    return Success(found)


def check_recoverable(run: Run, world: World, now: Instant) -> Result[Run, Refusal]:
    if not needs_recovery(run):
        return check_status(run, "recover", world, now)
    # Two suspended runs of an exclusive workflow would each keep the other from going on.
    workflow = current_workflow(run, world) if run.status == "cancelled" else None
    return check_no_rival(workflow, run.id, world).map(lambda _: run)


def assess(tree: Sequence[Observation], alive: Collection[ProcessStarted]) -> Assessment:
    """`tree` is a run, followed by those of its descendants that need recovery too."""
    unknown = [step for seen in tree for step in _unknown_steps(seen, alive)]
    is_risky = any(step.needs_acknowledgement for step in unknown)
    has_complete_journal = all(seen.has_complete_journal for seen in tree)
    root = tree[0].run
    return Assessment(
        root.id, root.workflow_name, tuple(unknown), is_risky or not has_complete_journal
    )


def _unknown_steps(
    seen: Observation, alive: Collection[ProcessStarted]
) -> Iterator[UnknownStepView]:
    live = {process.key: process.group for process in seen.processes if process in alive}
    for key, step in seen.run.steps_in("unknown", "pending"):
        if step.status == "unknown" or step.delivery:
            where = seen.whereabouts.get(key, Whereabouts())
            yield UnknownStepView(
                seen.run.workflow_name,
                seen.run.id,
                *key,
                needs_acknowledgement=not (step.waits_for_child or where.can_be_adopted),
                live_process_group=None if where.can_be_adopted else live.get(key),
                host=where.host,
                worker=where.worker,
                will_be_adopted=where.can_be_adopted,
            )


def recover(
    tree: Sequence[Observation],
    assessment: Assessment,
    by: str,
    now: Instant,
    *,
    acknowledged: bool,
) -> Result[list[Commit], Refusal]:
    """What to save, children first, so that a crash part-way leaves the root recoverable."""
    root = tree[0].run.ref
    for step in assessment.unknown_steps:
        if step.live_process_group is not None:
            key = StepKey(step.job, step.step)
            return Failure(StepStillAlive(root, key, step.live_process_group))
    if assessment.needs_acknowledgement and not acknowledged:
        risky = [step for step in assessment.unknown_steps if step.needs_acknowledgement]
        keys = tuple(StepKey(step.job, step.step) for step in risky)
        places = {key: step.place for key, step in zip(keys, risky, strict=True) if step.place}
        is_whole = all(seen.has_complete_journal for seen in tree)
        return Failure(UnknownOutcome(root, keys, is_whole, places))
    decided = Decided("recover", now, by)
    return Success([commit(s.run, _recovered(s, now), decided) for s in reversed(tree)])


def _recovered(seen: Observation, now: Instant) -> Run:
    def ready(key: StepKey, step: StepRun) -> StepRun:
        return transitions.leave_on_its_worker(step) if key in adopted else _ready(step, now)

    run, adopted = seen.run, seen.to_be_adopted
    pasts = (
        (key, replace(past, tries=past.tries + step.tries_made, cut_short_at=step.started_at))
        for key, step in run.steps_in("unknown", "pending")
        if step.started_at and key not in adopted and (past := run.past_of(key))
    )
    return transitions.suspend_run(transitions.map_steps(remembering(run, pasts), ready))


def _ready(step: StepRun, now: Instant) -> StepRun:
    if step.status == "waiting_approval":  # It could not be answered until now.
        return transitions.start_clock(step, now)
    if step.status != "unknown" and not (step.next_try_at or step.delivery):
        return step
    link = step.child_run
    if link and step.waits_for_child:
        link = ChildLink(link.run, link.input_digests, link.retried_failure, is_recovered=True)
    return transitions.reset_step(step, link)
