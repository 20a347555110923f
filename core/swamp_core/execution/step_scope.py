"""The names that a step's expressions read.

`steps.<name>` is a step of this job, else of the one job that has the name.
"""

from __future__ import annotations

from swamp_core.cel.values import ABSENT, LazyMap, ambiguous
from swamp_core.definition.workflow import StepKey
from swamp_core.evaluation.scope import Scope
from swamp_core.execution.state import State
from swamp_core.world import World


def step_scope(state: State, job: str, world: World) -> Scope:
    def names() -> list[str]:
        known = {key.step for key in state.live.steps}
        return sorted(name for name in known if len(_homes(state, job, name)) == 1)

    def lookup(name: str) -> object:
        homes = _homes(state, job, name)
        if len(homes) > 1:
            return ambiguous(f'The step "{name}"', "jobs", homes)
        return _about(state, StepKey(homes[0], name), world) if homes else ABSENT

    run, inputs = state.run, state.program.inputs
    about_run = {
        "id": run.id,
        "workflowId": run.workflow_id,
        "workflowName": run.workflow_name,
        "startedAt": run.started_at,
        "tags": run.tags,
        "inputs": inputs,
        "initiatedBy": run.initiated_by,
        **({"outcome": run.outcome} if run.outcome else {}),
    }
    own = {"inputs": inputs, "run": about_run, "workflowRunId": run.id, "self": {}}
    return Scope.of(world, state.program.secrecy, **own, steps=LazyMap(names, lookup))


def _homes(state: State, reader: str, name: str) -> list[str]:
    def has(job: str) -> bool:
        return StepKey(job, name) in state.live.steps or StepKey(job, name) in state.members

    if has(reader):
        return [reader]
    of_templates = state.program.templates.jobs_by_name.get(name, ())
    return sorted(set(filter(has, (*of_templates, *(state.iteration_homes.get(name) or ())))))


def _about(state: State, key: StepKey, world: World) -> LazyMap:
    from swamp_core.evaluation.outputs import outputs_of  # Only if `steps` is read.

    def of_iteration(name: str) -> object:
        step = state.live.steps.get(own := StepKey(key.job, name))
        is_its_own = step and (step.for_each_template == key.step or own in state.members[key])
        return outputs_of(step, world) if step and is_its_own else ABSENT

    if (step := state.live.steps.get(key)) is not None:
        return LazyMap.of(
            {
                "status": lambda: step.status,
                "error": lambda: step.error,
                "outputs": lambda: outputs_of(step, world),
            }
        )
    return LazyMap.of(
        {
            "status": lambda: state.verdict_on(key).status,
            "error": lambda: state.verdict_on(key).error,
            "outputs": lambda: LazyMap(
                lambda: [each.step for each in state.members[key]], of_iteration
            ),
        }
    )
