"""The state of one attempt at a run. The maps are persistent, so a step never copies them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from rpds import HashTrieMap, List

from swamp_core.definition.workflow import Job, Step, StepKey, Workflow
from swamp_core.expression.outside import Answer
from swamp_core.expression.scope import Scope
from swamp_core.expression.secrecy import Secrecy
from swamp_core.instants import Instant
from swamp_core.run.launch import Launch
from swamp_core.run.ledger import Ledger
from swamp_core.run.record import Run, Status, StepRun
from swamp_core.run.templates import Templates
from swamp_core.values import Value
from swamp_core.world import World

if TYPE_CHECKING:
    from swamp_core.execution.fan_out import Item


class LaneId(NamedTuple):
    """The run's jobs, a job's steps, or the iterations of a step with a cap of its own."""

    job: str = ""
    step: str = ""

    @property
    def is_job(self) -> bool:
        return bool(self.job) and not self.step

    @property
    def enclosing(self) -> LaneId | None:
        return LaneId(self.job) if self.step else LaneId() if self.job else None


Standing: TypeAlias = Literal["busy", "done", "parked"]
"""`parked` is waiting for a gate: it frees its place, and holds back the next level."""


class Work(Value):
    """A step or iteration whose condition holds."""

    key: StepKey
    template: Step
    lane: LaneId
    item: Item | None = None
    transcript: tuple[Answer, ...] = ()
    """What its guard or assert has been told, if they call `model.method`."""
    first_called_at: Instant | None = None
    only_adopts: bool = False
    """It takes over a rejection from its child, and evaluates nothing."""


LaneEntry: TypeAlias = Job | Step | Work


class Lane(Value):
    """Runs its levels in turn, and up to `cap` entries of a level at once; 0 is no cap."""

    cap: int
    levels: List[tuple[LaneEntry, ...]]
    waiting: List[LaneEntry]
    active: int = 0
    is_parked: bool = False


class Program(Value):
    """What stays the same throughout an attempt."""

    workflow: Workflow
    jobs: dict[str, Job]
    templates: Templates
    world: World
    scope: Scope


class State(Value):
    program: Program
    ledger: Ledger
    members: HashTrieMap[StepKey, tuple[str, ...]]
    """The names of each template's stored steps."""
    verdicts: HashTrieMap[StepKey, Status]
    """The overall status of each finished forEach, so that its dependents do not rescan it."""
    lanes: HashTrieMap[LaneId, Lane]
    in_flight: HashTrieMap[StepKey, Work]
    standing: Standing = "busy"
    is_halted: bool = False

    @classmethod
    def of(cls, launch: Launch, world: World) -> State:
        templates = Templates(launch.workflow, launch.run)
        jobs = {job.name: job for job in launch.workflow.jobs}
        program = Program(launch.workflow, jobs, templates, world, _run_scope(launch, world))
        members = {
            key: tuple(step.step_name for step in steps)
            for key, steps in templates.members(launch.run).items()
        }
        ledger = Ledger.of(launch.run)
        return cls(
            program, ledger, HashTrieMap(members), HashTrieMap(), HashTrieMap(), HashTrieMap()
        )

    @property
    def run(self) -> Run:
        """The run as the attempt began; `ledger` has its steps as they are now."""
        return self.ledger.base

    def stored_steps(self, template: StepKey) -> list[StepRun]:
        return [self.ledger.steps[StepKey(template.job, name)] for name in self.members[template]]


def _run_scope(launch: Launch, world: World) -> Scope:
    run = launch.run
    about_run = {
        "id": run.id,
        "workflowId": run.workflow_id,
        "workflowName": run.workflow_name,
        "startedAt": run.started_at,
        "tags": run.tags,
        "inputs": launch.inputs.values,
        "initiatedBy": run.initiated_by,
    }
    secrecy = Secrecy.of_inputs(launch.inputs.secret, run.withheld_inputs())
    return Scope.of(
        world, secrecy, inputs=launch.inputs.values, run=about_run, workflowRunId=run.id, self={}
    )
