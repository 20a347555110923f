"""What the operator should do next with a run, whatever its status."""

from collections.abc import Iterator

from returns.pipeline import is_successful
from returns.result import Result, Success

from swamp_core.advice.command import (
    Advice,
    on_run,
    to_follow,
    to_inspect,
    to_recover,
    to_retry,
    to_start_anew,
)
from swamp_core.advice.wording import explain, input_options, to_decide
from swamp_core.definition.workflow import Workflow
from swamp_core.instants import Instant
from swamp_core.refusals import Refusal
from swamp_core.results import or_none
from swamp_core.retry.checks import check_all_finished
from swamp_core.retry.plan import RetryPlan, plan_retry
from swamp_core.retry.withheld import inputs_needed_again
from swamp_core.run.family import descendants, is_superseded, readable_run
from swamp_core.run.gates import gates_below
from swamp_core.run.record import Run, StepRun
from swamp_core.run.transitions import rename_workflow
from swamp_core.validation.checks import load_workflow
from swamp_core.world import World


def next_action(
    run: Run, world: World, now: Instant, workflow: Workflow | None = None
) -> tuple[Advice, ...]:
    """`workflow` saves loading and checking the definition again, where the caller has it."""
    root = readable_run(run.root, world) if run.ancestors else None
    if root is None:
        return _for_its_status(run, world, now, workflow)
    place = f'This run is nested in run {root.id} of "{root.workflow_name}"'
    if root.status == "succeeded":
        return (Advice(f"{place}, which has succeeded."),)
    if is_superseded(run, world):
        place += ", and another has taken its place"
    # A cancel is the operator's own act, so the root's advice does not ask to undo it.
    is_cancelled_alone = run.status == "cancelled" and root.status in ("failed", "suspended")
    own = [to_recover(run.ref)] if is_cancelled_alone else []
    return (*own, Advice(f"{place}."), *_for_its_status(root, world, now, None))


def _for_its_status(
    run: Run, world: World, now: Instant, workflow: Workflow | None
) -> tuple[Advice, ...]:
    match run.status:
        case "failed":
            loaded = Success(workflow) if workflow else load_workflow(run.workflow_id, world)
            return (*_crashed_children(run, world), *_after_failure(run, loaded, world))
        case "suspended":
            return (*_crashed_children(run, world), *_while_suspended(run, world, now))
        case "interrupted" | "cancelled":
            return (to_recover(run.ref),)
        case "running" | "pending":
            return (
                to_follow(run.id),
                Advice("To cancel it", on_run("cancel", run.ref)),
            )
        case "succeeded":
            return (to_start_anew(run.workflow_name),)


def _crashed_children(run: Run, world: World) -> Iterator[Advice]:
    """A child that was resumed by itself may have crashed, and its parent waits for that."""
    below = descendants((step for _, step in run.steps() if step.child_run), world)
    if crashed := next((child for child in below if child.status == "interrupted"), None):
        yield Advice("First, to recover its interrupted child", on_run("recover", crashed.ref))


def _while_suspended(run: Run, world: World, now: Instant) -> Iterator[Advice]:
    if run.steps_in("unknown"):
        yield to_recover(run.ref)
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
    yield to_retry(run.ref)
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
        yield Advice(f"A resume's inputs are never stored, so add: {input_options(names)}")


def _could_repeat_less(run: Run, plan: RetryPlan, world: World) -> bool:
    for template in plan.reset_set.entries - plan.reset_set.dependents:
        for step in plan.members[template]:
            if step.status == "succeeded" and step.item_digest:
                return True
            if step.child_run and _has_work_to_keep(step, world):
                return True
    return False


def _has_work_to_keep(step: StepRun, world: World) -> bool:
    """Only if the child runs would pass their checks."""
    below = list(descendants([step], world))
    are_clean = all(
        run.status == "failed" and is_successful(check_all_finished(run)) for run in below
    )
    return are_clean and any(run.steps_in("succeeded") for run in below)
