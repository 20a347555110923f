"""A live run, as the fold of its changes. Applying one costs the same however large the run is."""

from __future__ import annotations

from typing import TypeAlias

from rpds import HashTrieMap

from swamp_core.definition.workflow import StepKey
from swamp_core.run.record import JobRun, Run, StepRun
from swamp_core.run.transitions import with_jobs, with_steps
from swamp_core.values import Value


class StepChanged(Value, tag="step"):
    job: str
    step: StepRun
    note: str | None = None
    """Why it was skipped."""


class JobChanged(Value, tag="job"):
    job: JobRun
    """Without its steps."""


class Expanded(Value, tag="expanded"):
    """A forEach was reached: `steps` take the place of the steps named in `replaces`."""

    job: str
    replaces: tuple[str, ...]
    steps: tuple[StepRun, ...]


Change: TypeAlias = StepChanged | JobChanged | Expanded

_Position: TypeAlias = tuple[int, int]


class Ledger(Value):
    base: Run
    jobs: HashTrieMap[str, JobRun]
    steps: HashTrieMap[StepKey, StepRun]
    positions: HashTrieMap[StepKey, _Position]

    @classmethod
    def of(cls, run: Run) -> Ledger:
        steps = dict(run.steps())
        return cls(
            run,
            HashTrieMap({job.job_name: with_steps(job, ()) for job in run.jobs}),
            HashTrieMap(steps),
            HashTrieMap({key: (index, 0) for index, key in enumerate(steps)}),
        )

    def apply(self, change: Change) -> Ledger:
        """Raises KeyError for a change to a job or step that the run does not have."""
        jobs, steps, positions = self.jobs, self.steps, self.positions
        match change:
            case StepChanged(job, step):
                key = StepKey(job, step.step_name)
                if key not in steps:
                    raise KeyError(key)
                steps = steps.insert(key, step)
            case JobChanged(job_run):
                if job_run.job_name not in jobs:
                    raise KeyError(job_run.job_name)
                jobs = jobs.insert(job_run.job_name, job_run)
            case Expanded(job, replaces, iterations):
                replaced = [StepKey(job, name) for name in replaces]
                anchor, _ = positions[replaced[0]]
                for key in replaced:
                    steps, positions = steps.remove(key), positions.remove(key)
                for index, step in enumerate(iterations):
                    key = StepKey(job, step.step_name)
                    steps, positions = (
                        steps.insert(key, step),
                        positions.insert(key, (anchor, index)),
                    )
        return Ledger(self.base, jobs, steps, positions)

    def to_run(self) -> Run:
        steps: dict[str, list[StepRun]] = {job.job_name: [] for job in self.base.jobs}
        for key, _ in sorted(self.positions.items(), key=lambda entry: entry[1]):
            steps[key.job].append(self.steps[key])
        return with_jobs(self.base, (with_steps(self.jobs[name], s) for name, s in steps.items()))
