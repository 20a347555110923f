"""Steps that an attempt sent to workers, and whose outcomes it never learnt."""

from __future__ import annotations

from collections.abc import Mapping

from returns.result import Failure, Result, Success

from swamp_core.control.told import Told
from swamp_core.definition.workflow import StepKey, Workflow
from swamp_core.refusals import Refusal, StillOnAWorker
from swamp_core.retry.withheld import inputs_among
from swamp_core.run.observation import Whereabouts
from swamp_core.run.record import Run
from swamp_core.run.templates import templates_of
from swamp_core.validation.reads import step_reads
from swamp_core.values import Document, leaves, overlaps, value_at
from swamp_core.world import World


def check_deliveries_stand(
    workflow: Workflow, after_reset: Run, before: Run, overrides: Document, world: World
) -> Result[None, Refusal]:
    """A result that was made with one value must not pass for one made with another.

    An input that was never stored has to be given again, and cannot be compared.
    """
    if not overrides or not after_reset.deliveries():
        return Success(None)
    changed = [
        path
        for path, value in leaves(overrides)
        if value != value_at(before.inputs, path) and not overlaps(path, before.withheld_inputs())
    ]
    templates = templates_of(workflow, after_reset)
    for key, step in after_reset.steps():
        template = templates.of(key.job, step) if step.delivery else None
        if template and (names := inputs_among(changed, set(step_reads(template, world)))):
            return Failure(StillOnAWorker(before.ref, key, names))
    return Success(None)


def told_of_unconfirmed_stops(steps: Mapping[StepKey, Whereabouts]) -> Told:
    return Told(
        warnings=tuple(
            f'The {key} may still be running: the worker "{where.worker}" of the host '
            f"{where.host} has not said that it stopped."
            for key, where in steps.items()
            if where.may_be_running
        )
    )
