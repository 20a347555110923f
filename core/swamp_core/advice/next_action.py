"""What the operator should do next with a run, whatever its status."""

from collections.abc import Iterator

from returns.pipeline import is_successful
from returns.result import Result, Success

from swamp_core.advice.command import Advice, Command, on_run, to_inspect, to_start_anew
from swamp_core.advice.wording import explain, input_options, to_decide
from swamp_core.definition.workflow import Workflow
from swamp_core.instants import Instant
from swamp_core.refusals import Refusal
from swamp_core.results import or_none
from swamp_core.retry.plan import RetryPlan, plan_retry
from swamp_core.retry.withheld import inputs_needed_again
from swamp_core.run.gates import gates_below
from swamp_core.run.record import Run
from swamp_core.run.transitions import rename_workflow
from swamp_core.validation.checks import load_workflow
from swamp_core.world import World, child_of, readable_run


def next_action(
    run: Run, world: World, now: Instant, workflow: Workflow | None = None
) -> tuple[Advice, ...]:
    """`workflow` saves loading and checking the definition again, where the caller has it."""
    root = readable_run(run.ancestors[0], world) if run.ancestors else None
    if root is not None and root.status != "succeeded":
        note = Advice(f'This run is nested in run {root.id} of "{root.workflow_name}".')
        return (note, *next_action(root, world, now))
    match run.status:
        case "failed":
            loaded = Success(workflow) if workflow else load_workflow(run.workflow_id, world)
            return tuple(_after_failure(run, loaded, world))
        case "suspended":
            return tuple(_while_suspended(run, world, now))
        case "interrupted" | "cancelled":
            return (_to_recover(run),)
        case "running" | "pending":
            return (
                Advice("To follow it", Command("history get", (run.id,))),
                Advice("To cancel it", on_run("cancel", run.ref)),
            )
        case "succeeded":
            return (to_start_anew(run.workflow_name),)


def _to_recover(run: Run) -> Advice:
    return Advice("To see what is unknown and recover", on_run("recover", run.ref))


def _while_suspended(run: Run, world: World, now: Instant) -> Iterator[Advice]:
    if run.steps_in("unknown"):
        yield _to_recover(run)
        return
    gates = list(gates_below(run, world, now))
    waiting = [gate for gate in gates if not gate.is_expired]
    yield from to_decide(waiting)
    for gate in gates:
        if gate.is_expired:
            yield Advice(f'Gate "{gate.step}" has timed out, and a resume will ask again.')
    yield Advice("Then, to go on" if waiting else "To go on", on_run("resume", run.ref))
    if run.resume_inputs and (workflow := or_none(load_workflow(run.workflow_id, world))):
        yield from _inputs_again(workflow, run, world)


def _after_failure(run: Run, loaded: Result[Workflow, Refusal], world: World) -> Iterator[Advice]:
    if not run.failed_steps():
        yield Advice("No failed step is recorded, so there is nothing to retry.")
        yield from to_inspect(run.ref)
        return
    if current := or_none(loaded):
        run = rename_workflow(run, current.name)
    yield Advice("To retry failed steps", on_run("resume", run.ref))
    planned = loaded.bind(lambda workflow: plan_retry(workflow, run))
    if not is_successful(planned):
        explanation = explain(planned.failure())
        yield Advice(f"That would be refused now. {explanation.message}")
        yield from explanation.advice
        return
    yield from _inputs_again(loaded.unwrap(), planned.unwrap().run, world)
    if _could_repeat_less(run, planned.unwrap(), world):
        command = on_run("resume", run.ref, "--keep-succeeded")
        yield Advice("To keep succeeded iterations and child steps", command)


def _inputs_again(workflow: Workflow, run: Run, world: World) -> Iterator[Advice]:
    if names := inputs_needed_again(workflow, run, world.catalog):
        options = " ".join(input_options(names))
        yield Advice(f"A resume's inputs are never stored, so add: {options}")


def _could_repeat_less(run: Run, plan: RetryPlan, world: World) -> bool:
    for template in plan.reset_set.entries - plan.reset_set.dependents:
        for step in plan.members[template]:
            if step.status == "succeeded" and step.item_digest:
                return True
            child = child_of(step, world)
            if child and _has_work_to_keep(child, world):
                return True
    return False


def _has_work_to_keep(child: Run, world: World) -> bool:
    if child.steps_in("succeeded"):
        return True
    below = (child_of(step, world) for _, step in child.steps_in("failed"))
    return any(run and _has_work_to_keep(run, world) for run in below)
