"""Stored runs, built tersely. A time is given as the seconds since ten o'clock."""

from returns.result import Success

from swamp_core.definition.workflow import Draft, StepKey
from swamp_core.questions import StoredRun, WorkflowNamed
from swamp_core.run.record import ApprovalDecision, ChildLink, JobRun, Run, RunRef, StepRun
from swamp_core.world import Facts, consult


def at(seconds):
    return None if seconds is None else f"2026-03-04T10:00:{seconds:06.3f}Z"


APPROVAL = ApprovalDecision(True, "looks right", "ann", at(5))
REJECTION = ApprovalDecision(False, "not today", "bob", at(6))


def key(name, job="main"):
    return StepKey(job, name)


def ref(run_id):
    return RunRef(f"{run_id}-flow-id", f"{run_id}-flow", run_id)


def link(run_id, **fields):
    return ChildLink(ref(run_id), {"host": "digest"}, **fields)


def step(name, status="pending", began=None, ended=None, **fields):
    return StepRun(name, status, at(began), at(ended), **fields)


def caller(child, status="running", **link_fields):
    """The workflow step `call-<child>`."""
    return step(f"call-{child}", status, child_run=link(child, **link_fields))


def job(name, status, *steps, began=None, ended=None, **fields):
    times = {"started_at": at(began), "completed_at": at(ended)}
    return JobRun(job_name=name, status=status, steps=steps, **times, **fields)


def run(status, *parts, id="r1", began=None, ended=None, under=(), **fields):
    """Of those jobs, or of those steps in a running job `main`. `under` names its ancestors."""
    has_jobs = parts and isinstance(parts[0], JobRun)
    return Run(
        id=id,
        workflow_id=ref(id).workflow_id,
        workflow_name=ref(id).workflow_name,
        status=status,
        started_at=at(began),
        completed_at=at(ended),
        ancestors=tuple(map(ref, under)),
        jobs=parts if has_jobs else (job("main", "running", *parts),),
        **fields,
    )


def among(runs, decision, workflows=()):
    """What the decision concludes where only those are stored."""
    answers = {StoredRun(each.ref): Success(each) for each in runs}
    answers |= {WorkflowNamed(each.id): Success(Draft(each, "flow.yaml")) for each in workflows}
    answers |= {StoredRun(ref("gone")): Success(None)}
    for each in runs:
        unknown = WorkflowNamed(each.workflow_id)
        answers.setdefault(unknown, unknown.presumed())
    return consult(Facts(answers), decision).value
