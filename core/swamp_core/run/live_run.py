"""A run during an attempt. Applying a change costs the same however large the run is."""

from __future__ import annotations

from operator import itemgetter
from typing import TypeAlias

from msgspec.structs import replace
from rpds import HashTrieMap

from swamp_core.definition.workflow import StepKey
from swamp_core.run.changes import Expanded, FinallyStarted, JobChanged, Progressed, StepChanged
from swamp_core.run.record import JobRun, Run, StepRun
from swamp_core.run.transitions import with_jobs, with_steps
from swamp_core.values import Value

_Position: TypeAlias = tuple[int, int]


class LiveRun(Value):
    base: Run
    jobs: HashTrieMap[str, JobRun]
    steps: HashTrieMap[StepKey, StepRun]
    positions: HashTrieMap[StepKey, _Position]

    @classmethod
    def of(cls, run: Run) -> LiveRun:
        steps = dict(run.steps())
        return cls(
            run,
            HashTrieMap({job.job_name: with_steps(job, ()) for job in run.jobs}),
            HashTrieMap(steps),
            HashTrieMap({key: (index, 0) for index, key in enumerate(steps)}),
        )

    def accepts(self, change: Progressed | FinallyStarted) -> bool:
        """False for a change to a job or step that the run does not have."""
        match change:
            case StepChanged(job, step):
                return StepKey(job, step.step_name) in self.steps
            case FinallyStarted():
                return True
            case JobChanged(job_run):
                return job_run.job_name in self.jobs
            case Expanded(job, replaces, steps):
                named = (*replaces, *(step for step in steps if isinstance(step, str)))
                return bool(replaces) and all(StepKey(job, name) in self.steps for name in named)

    def apply(self, change: Progressed | FinallyStarted) -> LiveRun:
        jobs, steps, positions = self.jobs, self.steps, self.positions
        match change:
            case StepChanged(job, step):
                steps = steps.insert(StepKey(job, step.step_name), step)
            case FinallyStarted(outcome, reason):
                return replace(self, base=replace(self.base, outcome=outcome, cancel_reason=reason))
            case JobChanged(job_run):
                jobs = jobs.insert(job_run.job_name, job_run)
            case Expanded(job, replaces, iterations):
                replaced = [StepKey(job, name) for name in dict.fromkeys(replaces)]
                anchor, _ = positions[replaced[0]]
                for key in replaced:
                    steps, positions = steps.remove(key), positions.remove(key)
                for index, entry in enumerate(iterations):
                    step = self.steps[StepKey(job, entry)] if isinstance(entry, str) else entry
                    key = StepKey(job, step.step_name)
                    steps, positions = (
                        steps.insert(key, step),
                        positions.insert(key, (anchor, index)),
                    )
        return LiveRun(self.base, jobs, steps, positions)

    def to_run(self) -> Run:
        steps: dict[str, list[StepRun]] = {job.job_name: [] for job in self.base.jobs}
        for key, _ in sorted(self.positions.items(), key=itemgetter(1)):
            steps[key.job].append(self.steps[key])
        return with_jobs(self.base, (with_steps(self.jobs[name], s) for name, s in steps.items()))
