"""The one execution loop's rules: `advance` takes a signal, and gives changes and effects.

Every attempt walks the workflow from the top and passes over what is finished, so a new run, a
retry, an approval and a recovery need no code of their own here. Once a run has an `outcome`, the
walk is over its `finally` jobs instead.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace
from rpds import List

from swamp_core.definition.graph import levels
from swamp_core.definition.workflow import Job, Step, StepKey
from swamp_core.execution import tasks
from swamp_core.execution.plain_call import asked_first
from swamp_core.execution.signals import (
    Acquire,
    Begin,
    ChildStopped,
    ChildWaits,
    Effect,
    GaveUp,
    Granted,
    Halt,
    NeverCalled,
    Raised,
    Release,
    Returned,
    Signal,
    Waited,
    Withdrawn,
    WorkerLost,
)
from swamp_core.execution.state import Lane, LaneEntry, LaneId, LaneStatus, State, Work
from swamp_core.execution.step_entry import as_past, note_if_lapsed, reach
from swamp_core.execution.turn import Turn
from swamp_core.family.rejection import rejected, steps_over_a_rejection
from swamp_core.instants import Instant
from swamp_core.questions import Question
from swamp_core.run import transitions
from swamp_core.run.changes import JobChanged, Progressed
from swamp_core.run.conditions import holds, job_status
from swamp_core.run.record import FINISHED, Run, Status, StepRun
from swamp_core.values import Value
from swamp_core.world import World


class Progress(Value):
    state: State
    changes: list[Progressed]
    effects: list[Effect]
    """None may be performed until the changes are saved."""


def advance(state: State, signal: Signal, now: Instant, world: World) -> Progress:
    turn = _take_turn(state, signal, now, world)
    if not state.is_halted and world.is_stopping():  # An expression may have been cut short.
        turn = _take_turn(replace(state, is_halted=True), signal, now, world)
    return Progress(turn.state, turn.changes, turn.effects)


def questions_ahead(state: State, signal: Signal) -> list[Question[Any]]:
    """Those that `advance` is likely to ask."""
    if not isinstance(signal, Granted) or state.is_halted:
        return []
    return asked_first(state.in_flight[signal.step].template)


def _take_turn(state: State, signal: Signal, now: Instant, world: World) -> Turn:
    turn = Turn(state, now, world)
    match signal:
        case Granted(key) if state.is_halted:
            turn.effects.append(Release(key))
        case Granted(key):
            work = state.in_flight[key]
            if (lane_status := tasks.start(turn, work)) != "busy":
                _leave(turn, work, lane_status)
        case (
            Returned(key)
            | Raised(key)
            | GaveUp(key)
            | NeverCalled(key)
            | Withdrawn(key)
            | WorkerLost(key)
            | ChildStopped(key)
            | ChildWaits(key)
        ):
            work = state.in_flight[key]
            if (lane_status := tasks.end(turn, work, signal)) != "busy":
                _leave(turn, work, lane_status)
        case Begin() if state.is_halted:
            pass
        case Begin() if adopting := steps_over_a_rejection(state.run, world):
            level = tuple(_adoption(state, key) for key in adopting)
            turn.update(lane_status=_fill(turn, LaneId(), _lane(0, [level])))
        case Begin():
            workflow = state.program.workflow
            jobs = [job for job in workflow.jobs if job.is_finally == bool(state.run.outcome)]
            lane = _lane(workflow.concurrency, levels(jobs))
            turn.update(lane_status=_fill(turn, LaneId(), lane))
        case Halt():
            turn.update(is_halted=True)
        case Waited(key):
            if not state.is_halted:
                turn.effects.append(Acquire(key, tasks.pool_for(state.in_flight[key].template)))
    return turn


def conclude(state: State, run: Run, now: Instant, world: World) -> Run:
    """The run at rest, once the state's lane_status is no longer `busy`. `run` is its live one."""
    if state.lane_status == "waiting_at_gate":
        if any(step.child_rejected for _, step in run.steps_in("failed")):
            return rejected(run, world, now)
        return transitions.suspend_run(_with_clocks_started(run, state.run, now))
    if run.outcome in ("failed", "cancelled"):
        return transitions.end_run(run, now, run.outcome)
    to_come = () if run.outcome else state.program.workflow.finally_job_names
    jobs_passed = all(
        j.status in ("succeeded", "skipped") or j.job_name in to_come for j in run.jobs
    )
    return transitions.end_run(
        run, now, "succeeded" if jobs_passed and not run.failed_steps() else "failed"
    )


def _adoption(state: State, key: StepKey) -> Work:
    """A rejection below stops the run as its own would, so this is all that the attempt does."""
    template = state.program.templates.of(key.job, state.live.steps[key])
    assert template is not None, "the structure is checked first"
    return Work(key, template, LaneId(), only_adopts=True)


def _with_clocks_started(run: Run, before: Run, now: Instant) -> Run:
    waited_before = dict(before.steps_in("waiting_approval"))
    return transitions.map_steps(
        run,
        lambda key, step: (
            transitions.start_clock(step, now)
            if step.status == "waiting_approval" and key not in waited_before
            else step
        ),
    )


def _lane(cap: int, its_levels: Sequence[tuple[LaneEntry, ...]]) -> Lane:
    return Lane(cap, List(its_levels), List())


def _leave(turn: Turn, work: Work, lane_status: LaneStatus) -> None:
    """Frees the work's place, and that of each enclosing lane that ends with it."""
    turn.update(in_flight=turn.state.in_flight.remove(work.key))
    turn.effects.append(Release(work.key))
    if turn.state.is_halted or turn.world.is_waiting:
        return
    lane_id: LaneId | None = work.lane
    while lane_id is not None:
        lane = turn.state.lanes[lane_id]
        is_waiting_at_gate = lane.is_waiting_at_gate or lane_status == "waiting_at_gate"
        freed = Lane(lane.cap, lane.levels, lane.waiting, lane.active - 1, is_waiting_at_gate)
        lane_status = _fill(turn, lane_id, freed)
        if lane_status == "busy":
            return
        lane_id = lane_id.enclosing
    turn.update(lane_status=lane_status)


def _fill(turn: Turn, lane_id: LaneId, lane: Lane) -> LaneStatus:
    """Starts all that the lane has room for."""
    later, waiting, active, is_waiting_at_gate = (
        lane.levels,
        lane.waiting,
        lane.active,
        lane.is_waiting_at_gate,
    )
    while True:
        if waiting and (active < lane.cap or not lane.cap):
            entry, waiting = next(iter(waiting)), waiting.drop_first()
            if isinstance(entry, Step) and not (entry.for_each and entry.concurrency):
                # With no cap of their own, iterations count against the job's, as its steps do.
                for work in reversed(reach(turn, lane_id.job, entry, lane_id)):
                    waiting = waiting.push_front(work)
                continue
            lane_status = _enter(turn, lane_id, entry)
            if lane_status == "busy":
                active += 1
            is_waiting_at_gate = is_waiting_at_gate or lane_status == "waiting_at_gate"
        elif active:
            busy = Lane(lane.cap, later, waiting, active, is_waiting_at_gate)
            turn.update(lanes=turn.state.lanes.insert(lane_id, busy))
            return "busy"
        elif later and not is_waiting_at_gate and not turn.world.is_waiting:
            waiting, later = List(next(iter(later))), later.drop_first()
        else:
            return _close(turn, lane_id, is_waiting_at_gate)


def _close(turn: Turn, lane_id: LaneId, is_waiting_at_gate: bool) -> LaneStatus:
    turn.update(lanes=turn.state.lanes.discard(lane_id))
    if is_waiting_at_gate or turn.world.is_waiting:
        return "waiting_at_gate"
    if lane_id.is_job:
        _end_job(turn, turn.state.program.jobs[lane_id.job])
    return "done"


def _enter(turn: Turn, lane_id: LaneId, entry: LaneEntry) -> LaneStatus:
    match entry:
        case Work():
            return tasks.begin(turn, entry)
        case Step():
            own_lane = LaneId(lane_id.job, entry.name)
            work = tuple(reach(turn, lane_id.job, entry, own_lane))
            return _fill(turn, own_lane, _lane(entry.concurrency, [work]))
        case Job():
            if turn.state.live.jobs[entry.name].status == "pending":
                _start_job(turn, entry)
            if turn.state.program.has_teardown:
                needs = [(_whole(each.name), each.condition) for each in entry.depends_on]
                note_if_lapsed(turn, _whole(entry.name), needs, lambda k: _verdict(turn, k.job))
            if turn.state.live.jobs[entry.name].status in FINISHED:
                return "done"
            cap = entry.concurrency or turn.state.program.workflow.concurrency
            return _fill(turn, LaneId(entry.name), _lane(cap, levels(entry.steps)))


def _start_job(turn: Turn, job: Job) -> None:
    """A job with steps kept from before is never `skipped`: that could hide their failure."""
    jobs = turn.state.live.jobs
    unmet = next(
        (d for d in job.depends_on if not holds(d.condition, _verdict(turn, d.name))), None
    )
    if unmet:
        for step in _steps_of(turn, job):
            if step.status == "pending":
                why = f'job "{unmet.name}" {as_past(_verdict(turn, unmet.name))}'
                turn.skip(StepKey(job.name, step.step_name), why, by_condition=True)
    if unmet and all(step.status == "skipped" for step in _steps_of(turn, job)):
        turn.record(JobChanged(transitions.end_job(jobs[job.name], turn.now, "skipped")))
    else:
        turn.record(JobChanged(transitions.start_job(jobs[job.name], turn.now)))


def _whole(job: str) -> StepKey:
    return StepKey(job, "")


def _verdict(turn: Turn, job: str) -> Status:
    """The status of a finished job, as its dependents see it."""
    return turn.unless_lapsed(_whole(job), turn.state.live.jobs[job].status)


def _end_job(turn: Turn, job: Job) -> None:
    for step in turn.state.program.templates.fan_outs.get(job.name, ()):
        turn.settle(StepKey(job.name, step.name))
    status = job_status(_steps_of(turn, job))
    turn.record(JobChanged(transitions.end_job(turn.state.live.jobs[job.name], turn.now, status)))


def _steps_of(turn: Turn, job: Job) -> list[StepRun]:
    templates = (StepKey(job.name, step.name) for step in job.steps)
    return [stored for template in templates for stored in turn.state.stored_steps(template)]
