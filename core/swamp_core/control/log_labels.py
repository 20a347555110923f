"""Which lines of a run's log `--step` means."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from returns.result import Failure, Result, Success

from swamp_core.definition.workflow import MethodTask, StepKey
from swamp_core.family.gates import current_workflow
from swamp_core.family.relatives import NESTING, nested_steps
from swamp_core.refusals import BadRequest, Refusal
from swamp_core.run.changes import Change, StepChanged
from swamp_core.run.log_lines import Labels
from swamp_core.run.recall import with_its_children
from swamp_core.run.record import Run
from swamp_core.values import did_you_mean
from swamp_core.world import World


def labels_for(
    name: str, changes: Sequence[Change], run: Run | None, world: World
) -> Result[Labels, Refusal]:
    """A name may be a step's at any depth, its path, a forEach's, or `job/step`."""
    steps = [
        (StepKey(c.job, c.step.step_name), c.step) for c in changes if isinstance(c, StepChanged)
    ]
    steps += nested_steps(with_its_children(run, changes), world) if run else ()
    chosen = {
        key
        for key, step in steps
        if name in (key.step, step.step_name, step.for_each_template, "/".join(key))
    }
    if not chosen:
        hint = did_you_mean(name, {key.step for key, _ in steps})
        return Failure(BadRequest(f'The run has no step "{name}"{hint}.', "unknown_step"))
    lookalikes = _labels(chosen, ": ", " (")
    others = (key for key, _ in steps if "/".join(key).startswith(lookalikes))
    swamps = (label for key in sorted(chosen) for label in _swamps_label(key, run, world))
    wanted = (*lookalikes, *_labels(chosen, NESTING), *swamps)
    return Success(Labels(wanted, _labels(set(others) - chosen, ": ", " (", NESTING)))


def _labels(keys: Collection[StepKey], *endings: str) -> tuple[str, ...]:
    return tuple(f"{job}/{step}{ending}" for job, step in sorted(keys) for ending in endings)


def _swamps_label(key: StepKey, run: Run | None, world: World) -> Iterator[str]:
    """swamp labels a line with the step's model."""
    workflow = current_workflow(run, world) if run and not run.is_redacted else None
    for defined, template in workflow.steps() if workflow else ():
        if defined == key and isinstance(template.task, MethodTask):
            yield f"model·method·run·{template.task.model}·"
