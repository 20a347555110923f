"""What the operator should do next with a run, whatever its status."""

from collections.abc import Iterator

from msgspec.structs import replace
from returns.pipeline import is_successful
from returns.result import Result, Success

from swamp_core.advice.command import (
    Advice,
    on_run,
    to_ask_again,
    to_follow,
    to_inspect,
    to_recover,
    to_retry,
    to_start_anew,
)
from swamp_core.advice.wording import explain, input_options, to_decide
from swamp_core.control.resume import ResumeOptions, ResumePlan, plan_resume
from swamp_core.definition.workflow import Workflow
from swamp_core.instants import Instant
from swamp_core.refusals import ChildRefused, Refusal, UnfinishedWork, WrongStatus
from swamp_core.results import or_none
from swamp_core.retry.withheld import inputs_needed_again
from swamp_core.run.family import descendants, is_superseded, readable_run
from swamp_core.run.gates import gates_below
from swamp_core.run.record import Run
from swamp_core.run.rejection import steps_over_a_rejection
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
            return (*_crashed_children(run, world), *_after_failure(run, loaded, world, now))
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
    if steps_over_a_rejection(run, world):
        yield Advice("A gate in its child was rejected. To end it so", on_run("resume", run.ref))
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


def _after_failure(
    run: Run, loaded: Result[Workflow, Refusal], world: World, now: Instant
) -> Iterator[Advice]:
    """All that is said here comes from the planner that `resume` itself uses."""
    if not run.failed_steps():
        yield Advice("No failed step is recorded, so there is nothing to retry.")
        yield from to_inspect(run.ref)
        return
    if current := or_none(loaded):
        run = rename_workflow(run, current.name)

    def plan(options: ResumeOptions) -> Result[ResumePlan, Refusal]:
        presuming = replace(options, presumes_inputs=True)
        planned = loaded.bind(lambda workflow: plan_resume(workflow, run, presuming, world, now))
        return planned.alt(lambda refusal: with_next_action(refusal, world, now))

    options, advice = ResumeOptions(), to_retry(run.ref)
    planned = plan(options)
    refusal = None if is_successful(planned) else planned.failure()
    if isinstance(refusal, UnfinishedWork) and (gate := refusal.rejected_gate):
        options, advice = ResumeOptions(gate.step, gate.job), to_ask_again(run.ref, gate)
        planned = plan(options)
    yield advice
    if not is_successful(planned):
        explanation = explain(planned.failure())
        yield Advice(f"That would be refused now. {explanation.message}")
        yield from explanation.advice
        return
    launch, repeats = planned.unwrap().launch, planned.unwrap().preview.repeats()
    if repeats:
        yield Advice(f"That repeats {_steps(repeats)} that had succeeded; --dry-run shows which.")
    yield from _inputs_again(launch.workflow, launch.run, world)
    keeping = (
        or_none(plan(replace(options, keep_succeeded=True)))
        if repeats and _has_parts(run)
        else None
    )
    if keeping and keeping.preview.repeats() < repeats and advice.command:
        command = replace(advice.command, options=(*advice.command.options, "--keep-succeeded"))
        yield Advice("To keep succeeded iterations and child steps", command)


def _has_parts(run: Run) -> bool:
    """Whether something that failed is an iteration or has a child."""
    return any(step.for_each_template or step.child_run for _, step in run.steps_in("failed"))


def _steps(count: int) -> str:
    return f"{count:,} step{'s' * (count != 1)}"


def _inputs_again(workflow: Workflow, run: Run, world: World) -> Iterator[Advice]:
    if names := inputs_needed_again(workflow, run, world.catalog):
        yield Advice(f"These inputs are never stored, so add: {input_options(names)}")


def with_next_action(refusal: Refusal, world: World, now: Instant) -> Refusal:
    """The planner gives no advice, since advice is made with the planner."""
    match refusal:
        case WrongStatus(_, ref, _, ()) if run := readable_run(ref, world):
            return replace(refusal, next_action=next_action(run, world, now))
        case ChildRefused(
            parent, step, WrongStatus(_, child, "interrupted" | "cancelled", ()) as cause
        ):
            return ChildRefused(parent, step, replace(cause, next_action=(to_recover(child),)))
        case _:
            return refusal
