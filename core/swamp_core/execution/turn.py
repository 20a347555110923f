"""The scratch pad of one `advance`. It never outlives the call, so `advance` stays pure."""

from __future__ import annotations

from msgspec.structs import replace

from swamp_core.definition.workflow import Step, StepKey
from swamp_core.execution.signals import Effect
from swamp_core.execution.state import State, Verdict
from swamp_core.instants import Instant
from swamp_core.run import transitions
from swamp_core.run.changes import Progressed, StepChanged
from swamp_core.run.record import Status, StepRun
from swamp_core.world import World

_UNFINISHED = ("pending", "running", "waiting_approval")


class Turn:
    def __init__(self, state: State, now: Instant, world: World) -> None:
        self.world = world
        self.state = state
        self.now = now
        self.changes: list[Progressed] = []
        self.effects: list[Effect] = []

    def update(self, **fields: object) -> None:
        self.state = replace(self.state, **fields)

    def record(self, change: Progressed) -> None:
        self.changes.append(change)
        self.update(live=self.state.live.apply(change))
        if isinstance(change, StepChanged) and change.step.is_failure and not change.next_try:
            self.note_failure(change.job, change.step)

    def note_failure(self, job: str, step: StepRun) -> None:
        key = StepKey(job, step.for_each_template or "")
        template = self.state.program.templates.by_key.get(key)
        if template and template.fails_fast and key not in self.state.failed_fast:
            self.update(failed_fast=self.state.failed_fast.insert(key, step.step_name))

    def step(self, key: StepKey) -> StepRun:
        return self.state.live.steps[key]

    def skip(self, key: StepKey, why: str, *, by_condition: bool = False) -> None:
        skipped = transitions.skip_step(self.step(key), self.now, by_condition=by_condition)
        self.record(StepChanged(key.job, skipped, why))

    def fail(self, key: StepKey, error: str, *, allowed: bool) -> None:
        failed = transitions.fail_step(self.step(key), self.now, error, allowed=allowed)
        self.record(StepChanged(key.job, failed))

    def unfinished(self, job: str, template: Step) -> list[StepKey]:
        steps = self.state.live.steps
        members = self.state.members[StepKey(job, template.name)]
        return [key for key in members if steps[key].status in _UNFINISHED]

    def verdict(self, template: StepKey) -> Status:
        """The status of a finished template, as its dependents see it."""
        return self.unless_lapsed(template, self.settle(template).status)

    def settle(self, finished: StepKey) -> Verdict:
        verdict = self.state.verdict_on(finished)
        if len(self.state.members[finished]) > 1 and finished not in self.state.verdicts:
            self.update(verdicts=self.state.verdicts.insert(finished, verdict))
        return verdict

    def unless_lapsed(self, key: StepKey, status: Status) -> Status:
        return "skipped" if status == "succeeded" and key in self.state.lapsed else status
