"""Approving and rejecting a gate."""

from returns.result import Failure, Result, Success

from swamp_core.advice.command import Advice
from swamp_core.advice.next_action import next_action
from swamp_core.control.selection import check_status
from swamp_core.definition.workflow import StepKey, Workflow
from swamp_core.instants import Instant
from swamp_core.refusals import AmbiguousStep, ApprovalExpired, NotWaiting, Refusal
from swamp_core.retry.structure import check_waiting_tasks
from swamp_core.run import transitions
from swamp_core.run.gates import waiting_gates
from swamp_core.run.record import ApprovalDecision, Run
from swamp_core.run.rejection import is_abandoned, rejected
from swamp_core.world import World


def decide(
    workflow: Workflow,
    run: Run,
    step: str,
    job: str | None,
    decision: ApprovalDecision,
    world: World,
    now: Instant,
) -> Result[Run, Refusal]:
    def find_gate(run: Run) -> Result[StepKey, Refusal]:
        if decision.approved and is_abandoned(run, world):
            why = Advice(
                "Its parent no longer waits for it, so an approval would run its steps unasked."
            )
            return Failure(NotWaiting(run.ref, step, (why, *next_action(run, world, now))))
        gates = [
            gate
            for gate in waiting_gates(run, workflow, now)
            if gate.step == step and job in (None, gate.job)
        ]
        if not gates:
            return Failure(NotWaiting(run.ref, step, next_action(run, world, now)))
        if len(gates) > 1:
            return Failure(AmbiguousStep(run.ref, step, tuple(gate.job for gate in gates)))
        if decision.approved and gates[0].is_expired:
            return Failure(ApprovalExpired(run.root, gates[0]))
        return Success(StepKey(gates[0].job, step))

    checked = check_status(run, "approve" if decision.approved else "reject", world, now)
    if decision.approved:  # Or a step that is now a command would succeed without running.
        checked = checked.bind(lambda run: check_waiting_tasks(workflow, run))
    return checked.bind(find_gate).map(lambda gate: _record(run, gate, decision, world, now))


def _record(run: Run, gate: StepKey, decision: ApprovalDecision, world: World, now: Instant) -> Run:
    run = transitions.map_steps(
        run, lambda key, step: transitions.decide_gate(step, now, decision) if key == gate else step
    )
    return run if decision.approved else rejected(run, world, now)
