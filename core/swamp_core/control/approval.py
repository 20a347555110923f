"""Listing the gates that wait, and approving or rejecting one."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from returns.result import Failure, Result, Success

from swamp_core.control.showing import fit_to_show
from swamp_core.control.situation import check_status, situation_of
from swamp_core.definition.workflow import StepKey, Workflow
from swamp_core.family.gates import current_workflow, waiting_gates
from swamp_core.family.rejection import is_abandoned, is_stopped_by_a_rejection, rejected
from swamp_core.family.relatives import failed_so_far, lineage, nested_line, readable_run
from swamp_core.instants import Instant
from swamp_core.refusals import (
    AmbiguousStep,
    ApprovalExpired,
    GateAskedAgain,
    GivenUp,
    NotWaiting,
    Refusal,
    StillOnAWorker,
)
from swamp_core.retry.structure import check_kinds_of_step
from swamp_core.run import transitions
from swamp_core.run.changes import decision_on
from swamp_core.run.history import Commit, commit
from swamp_core.run.log_lines import LogLine, lines_for_commit
from swamp_core.run.record import ApprovalDecision, Run, RunRef
from swamp_core.run.summary import RunSummary, newest_first
from swamp_core.values import Document, Value
from swamp_core.world import World


def decide(
    workflow: Workflow,
    run: Run,
    step: str,
    job: str | None,
    decision: ApprovalDecision,
    world: World,
    now: Instant,
    asked_at: Instant | None = None,
) -> Result[Commit, Refusal]:
    """With `asked_at`, the decision is only on what the gate asked at that time."""

    def find_gate(run: Run) -> Result[StepKey, Refusal]:
        if decision.approved and is_abandoned(run, world):
            return Failure(GivenUp(run.ref, situation_of(run, world, now)))
        gates = [
            gate
            for gate in waiting_gates(run, workflow, now)
            if gate.step == step and job in (None, gate.job)
        ]
        if not gates:
            return Failure(NotWaiting(run.ref, step, situation_of(run, world, now)))
        if len(gates) > 1:
            return Failure(AmbiguousStep(run.ref, step, tuple(gate.job for gate in gates)))
        if asked_at not in (None, gates[0].asked_at):
            return Failure(GateAskedAgain(gates[0]))
        if decision.approved and gates[0].is_expired:
            return Failure(ApprovalExpired(run.root, gates[0]))
        if not decision.approved and (on_a_worker := next(iter(run.deliveries()), None)):
            return Failure(StillOnAWorker(run.ref, on_a_worker))
        return Success(StepKey(gates[0].job, step))

    checked = check_status(run, "approve" if decision.approved else "reject", world, now)
    if decision.approved:  # Or a step that is now a command would succeed without running.
        checked = checked.bind(lambda run: check_kinds_of_step(workflow, run))
    return checked.bind(find_gate).map(lambda gate: _record(run, gate, decision, world, now))


def _record(
    run: Run, gate: StepKey, decision: ApprovalDecision, world: World, now: Instant
) -> Commit:
    decided = transitions.map_steps(
        run, lambda key, step: transitions.decide_gate(step, now, decision) if key == gate else step
    )
    after = decided if decision.approved else rejected(decided, world, now)
    return commit(run, after, decision_on(gate, decision, now))


def decision_lines_above(commit: Commit, world: World) -> list[tuple[RunRef, LogLine]]:
    """A parent's log has its children's lines, and so gets this one too."""
    lines, found = [line for line in lines_for_commit(commit) if line.key], []
    for child, parent in pairwise(lineage(commit.run, world)):
        caller = next((key for key, step in parent.steps() if step.child == child.ref), None)
        lines = [nested_line(caller, line) for line in lines] if caller else []
        found += [(parent.ref, line) for line in lines]
    return found


class PendingApproval(Value, kw_only=True):
    workflow_name: str
    run_id: str
    step_name: str
    job: str | None = None
    """Only if another job has a waiting gate of that name."""
    suspended_at: str | None = None
    prompt: str = ""
    inputs: Document
    resume_inputs: tuple[str, ...] = ()
    expired: bool = False
    failed_steps: tuple[str, ...] = ()
    """Those that have failed so far, anywhere in the outermost run."""


def pending_approvals(
    runs: list[RunSummary], world: World, now: Instant
) -> Iterator[PendingApproval]:
    """Newest first."""
    failed: dict[RunRef, tuple[str, ...]] = {}
    has_stopped = cache(lambda parent: is_stopped_by_a_rejection(parent, world))
    for summary in newest_first([run for run in runs if run.status == "suspended"]):
        run = readable_run(summary.ref, world)
        if not run or not run.steps_in("waiting_approval") or is_abandoned(run, world, has_stopped):
            continue
        if run.root not in failed:
            outermost = readable_run(run.root, world) or run
            failed[run.root] = tuple(key.step for key, _ in failed_so_far(outermost, world))
        run = fit_to_show(run, world)
        for gate in waiting_gates(run, current_workflow(run, world), now):
            yield PendingApproval(
                workflow_name=run.workflow_name,
                run_id=run.id,
                step_name=gate.step,
                job=gate.job if gate.needs_job else None,
                suspended_at=gate.asked_at,
                prompt=gate.prompt,
                inputs=run.current_inputs(),
                resume_inputs=run.resume_inputs,
                expired=gate.is_expired,
                failed_steps=failed[run.root],
            )
