"""Records in any state, whether or not our scheduler could have left it: swamp writes them too."""

from typing import NamedTuple

from hypothesis import strategies as st
from returns.pipeline import is_successful

import reference
from builders import assertion, gate, job, nested, probe, workflow
from swamp_core.definition.parse import parse_workflow
from swamp_core.definition.workflow import StepKey
from swamp_core.run.record import ApprovalDecision, ChildLink, JobRun, Run, RunRef, StepRun

FINISHED = ("succeeded", "failed", "skipped")
ANY_STATUS = (*FINISHED, *FINISHED, *reference.UNFINISHED, "unknown")
STEP_NAMES = ("archive", "build", "compile", "deploy", "export", "fetch", "migrate", "notify")
JOB_NAMES = ("first", "second", "third")
EARLIER, NOW = "2026-01-01T00:00:00.000Z", "2026-01-02T00:00:00.000Z"
BUILDERS = {
    "model_method": probe,
    "manual_approval": gate,
    "assert": lambda name, **keys: assertion(name, "true", **keys),
    "workflow": lambda name, **keys: nested(name, "child", **keys),
}
_KINDS = ("model_method", "model_method", "model_method", "workflow", *BUILDERS)

# One draw seeds all of a record, since Hypothesis would spend far longer on its many small choices.
dice = st.randoms(use_true_random=True)


class Stored(NamedTuple):
    job: str
    template: str
    step: StepRun

    @property
    def key(self):
        return StepKey(self.job, self.step.step_name)

    @property
    def home(self):
        return StepKey(self.job, self.template)

    @property
    def is_iteration(self):
        return self.template != self.step.step_name

    @property
    def has_failed(self):
        return self.step.status == "failed" and not self.step.allowed_failure

    @property
    def was_rejected(self):
        is_decided = self.step.approval_decision or self.step.child_rejected
        return self.step.status == "failed" and bool(is_decided)


def any_workflow(dice, repeats=False):
    names, jobs = dice.sample(STEP_NAMES, len(STEP_NAMES)), []
    for job_name in JOB_NAMES[: dice.randint(1, 3)]:
        steps, size = [], dice.randint(1, 3 if len(names) > 3 else 2)
        for name in dice.sample(STEP_NAMES[:4], size) if repeats else names[:size]:
            needs = [step["name"] for step in steps if dice.random() < 0.3]
            each = dice.choice([None, "['x', 'y', 'z']"])
            steps.append(BUILDERS[dice.choice(_KINDS)](name, needs=needs, each=each))
        names = names[size:]
        needs = [earlier["name"] for earlier in jobs if dice.random() < 0.3]
        jobs.append(job(job_name, *steps, needs=needs))
    return workflow(*jobs)


def any_steps(dice, flow, statuses):
    """A forEach has its iterations or, now and then, stands under its own name."""
    found = []
    for (job_name, template), step in reference.templates(flow).items():
        for name in reference.iterations(step, {}) if dice.random() < 0.85 else [template]:
            status, kind = dice.choice(statuses), step["task"]["type"]
            is_decided = kind == "manual_approval" and status in ("succeeded", "failed")
            has_run = status in ("running", "succeeded", "failed")
            has_child = (
                kind == "workflow" and has_run and (name != template or "forEach" not in step)
            )
            is_rejected_below = has_child and status == "failed" and dice.random() < 0.6
            may_be_allowed = status == "failed" and not (is_decided or is_rejected_below)
            stored = StepRun(
                name,
                status,
                started_at=None if status in ("pending", "skipped") else EARLIER,
                allowed_failure=may_be_allowed and dice.random() < 0.2,
                child_rejected=is_rejected_below,
                for_each_template=None if name == template else template,
                item_digest=None if name == template else f"digest of {name}",
                child_run=ChildLink(RunRef("child", "child", name), {}) if has_child else None,
                approval_decision=ApprovalDecision(status == "succeeded") if is_decided else None,
                output={"by": name} if status == "succeeded" and not is_decided else None,
                extra={"unknown to us": name},
            )
            found.append(Stored(job_name, template, stored))
    return found


def run_of(steps, status="failed", job_statuses=None, **fields):
    """A job's status follows from its steps, unless it is given."""
    jobs = []
    for name in dict.fromkeys(each.job for each in steps):
        own = [each for each in steps if each.job == name]
        usual = "failed" if any(each.has_failed for each in own) else "succeeded"
        usual = usual if all(each.step.status in FINISHED for each in own) else "running"
        jobs.append(
            JobRun(
                job_name=name,
                status=(job_statuses or {}).get(name, usual),
                started_at=EARLIER,
                steps=tuple(each.step for each in own),
            )
        )
    named = {"id": "the-run", "workflow_id": "flow", "workflow_name": "flow"}
    return Run(**named | fields, status=status, jobs=tuple(jobs))


def parsed(flow):
    return parse_workflow(flow).workflow


def refusal_of(result):
    return None if is_successful(result) else result.failure()
