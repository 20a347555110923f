"""The state of one attempt, as plain data. The maps are persistent, so a step never copies them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple, TypeAlias

from msgspec.structs import replace
from rpds import HashTrieMap, HashTrieSet, List

from swamp_core.definition.workflow import Job, Step, StepKey, Workflow
from swamp_core.evaluation.lookups import WantedCall
from swamp_core.execution.fan_out import Item
from swamp_core.execution.launch import Launch
from swamp_core.expression.secrecy import Secrecy
from swamp_core.instants import Instant
from swamp_core.run.conditions import template_status
from swamp_core.run.live_run import LiveRun
from swamp_core.run.record import FINISHED, Run, Status, StepRun
from swamp_core.run.templates import Templates, templates_of
from swamp_core.values import Document, Value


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


LaneStatus: TypeAlias = Literal["busy", "done", "waiting_at_gate"]
"""`waiting_at_gate` is waiting for a gate: it frees its place, and holds back the next level."""


class Work(Value):
    """A step or iteration whose condition holds."""

    key: StepKey
    template: Step
    lane: LaneId
    item: Item | None = None
    calls: tuple[WantedCall, ...] = ()
    """Those that its guard or assert has made with `model.method`."""
    is_in_its_guard: bool = False
    """The last of those is its guard's."""
    first_called_at: Instant | None = None
    only_adopts: bool = False
    """It takes over a rejection from its child, and evaluates nothing."""
    failed_tries: int = 0
    """In this attempt."""


LaneEntry: TypeAlias = Job | Step | Work


class Lane(Value):
    """Runs its levels in turn, and up to `cap` entries of a level at once; 0 is no cap."""

    cap: int
    levels: List[tuple[LaneEntry, ...]]
    waiting: List[LaneEntry]
    active: int = 0
    is_waiting_at_gate: bool = False


class Verdict(Value):
    """How a template's steps stand, taken together."""

    status: Status
    error: str | None

    @classmethod
    def on(cls, steps: Collection[StepRun]) -> Verdict:
        return cls(template_status(steps), next((each.error for each in steps if each.error), None))


class Program(Value):
    """What stays the same throughout an attempt."""

    workflow: Workflow
    jobs: dict[str, Job]
    templates: Templates
    inputs: Document
    secrecy: Secrecy
    lacking: dict[StepKey, tuple[str, ...]]
    has_teardown: bool
    """A retry may then repeat a step, and keep what depends on it."""


class State(Value):
    program: Program
    live: LiveRun
    members: HashTrieMap[StepKey, tuple[StepKey, ...]]
    """The keys of each template's stored steps."""
    verdicts: HashTrieMap[StepKey, Verdict]
    """On each finished forEach, so that the steps which read it do not scan it."""
    lanes: HashTrieMap[LaneId, Lane]
    in_flight: HashTrieMap[StepKey, Work]
    lane_status: LaneStatus = "busy"
    is_halted: bool = False
    failed_fast: HashTrieMap[StepKey, str] = HashTrieMap()
    """For a forEach with `failFast`: the iteration that has stopped it."""
    lapsed: HashTrieSet[StepKey] = HashTrieSet()
    """Steps and jobs that a failure now blocks. What they keep of a success lets nothing begin."""
    iteration_homes: HashTrieMap[str, HashTrieSet[str]] = HashTrieMap()
    """By name, the jobs that have had such an iteration, so that `steps` scans no others."""

    @classmethod
    def of(cls, launch: Launch) -> State:
        templates = templates_of(launch.workflow, launch.run)
        jobs = {job.name: job for job in launch.workflow.jobs}
        secrecy = Secrecy.of_inputs(launch.inputs.secret, launch.run.withheld_inputs())
        has_teardown = any(s.undoes for job in launch.workflow.finally_jobs for s in job.steps)
        inputs, lacking = launch.inputs.values, launch.lacking
        program = Program(launch.workflow, jobs, templates, inputs, secrecy, lacking, has_teardown)
        stored = templates.members(launch.run)
        members = {key: _keys_of(key, steps) for key, steps in stored.items()}
        verdicts = {
            key: Verdict.on(steps)
            for key, steps in stored.items()
            if len(steps) > 1 and all(step.status in FINISHED for step in steps)
        }
        live = LiveRun.of(launch.run)
        state = cls(
            program, live, HashTrieMap(members), HashTrieMap(verdicts), HashTrieMap(), HashTrieMap()
        )
        for job, fan_outs in templates.fan_outs.items():
            for step in fan_outs:
                state = state.with_iterations(members.get(StepKey(job, step.name), ()))
        return state

    def with_iterations(self, keys: Iterable[StepKey]) -> State:
        homes = self.iteration_homes
        for job, name in keys:
            homes = homes.insert(name, (homes.get(name) or HashTrieSet()).insert(job))
        return replace(self, iteration_homes=homes)

    @property
    def run(self) -> Run:
        """The run as the attempt began; `live` has its steps as they are now."""
        return self.live.base

    def stored_steps(self, template: StepKey) -> list[StepRun]:
        return [self.live.steps[key] for key in self.members[template]]

    def verdict_on(self, template: StepKey) -> Verdict:
        return self.verdicts.get(template) or Verdict.on(self.stored_steps(template))


def _keys_of(template: StepKey, steps: Sequence[StepRun]) -> tuple[StepKey, ...]:
    if len(steps) == 1 and steps[0].step_name == template.step:
        return (template,)
    return tuple(StepKey(template.job, step.step_name) for step in steps)
