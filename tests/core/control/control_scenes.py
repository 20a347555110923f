"""Stored runs, built tersely, and a repository that answers the core's questions from memory.

Unless a test says otherwise, run `r1` of `flow` calls `c1` of `child`, which calls `g1` of
`grandchild`, and every step is in the job `main`.
"""

from collections.abc import Iterator
from functools import partial
from inspect import signature

from returns.result import Failure, Success

from builders import gate, job, workflow
from swamp_core import questions
from swamp_core.control.resume import ResumeOptions, plan_resume
from swamp_core.data.resources import Resource, method_output
from swamp_core.definition.fields import derived_id
from swamp_core.definition.model import Model, automatic_model
from swamp_core.definition.parse import parse_workflow
from swamp_core.definition.signature import Parameters, Signature
from swamp_core.definition.workflow import StepKey
from swamp_core.refusals import Gate, Situation, UnknownWorkflow
from swamp_core.run.record import (
    FINISHED,
    ApprovalDecision,
    ChildLink,
    JobRun,
    Run,
    RunRef,
    StepRun,
)
from swamp_core.run.summary import summarise
from swamp_core.values import digest
from swamp_core.world import Facts, Open, consult

BEGAN, ENDED, NOW = (f"2026-01-01T00:{minute}:00.000Z" for minute in ("00", "01", "30"))


def ref(run_id, name="flow"):
    return RunRef(derived_id(name), name, run_id)


def key(step, job="main"):
    return StepKey(job, step)


ROOT, CHILD, GRANDCHILD = ref("r1"), ref("c1", "child"), ref("g1", "grandchild")


def flow(*parts, **keys):
    """A workflow's document, of steps for `main` and then of other jobs."""
    steps = [part for part in parts if "task" in part]
    return workflow(job("main", *steps), *(part for part in parts if "task" not in part), **keys)


def last(*steps):
    return job("last", *steps, **{"finally": True})


def defined(document):
    return parse_workflow(document).workflow


pending = partial(StepRun, status="pending")
skipped = partial(StepRun, status="skipped")
blocked = partial(skipped, skipped_by_condition=True)
running = partial(StepRun, status="running", started_at=BEGAN)
unknown = partial(running, status="unknown")
waiting = partial(running, status="waiting_approval", approval_prompt="Go on?")
done = partial(running, status="succeeded", completed_at=ENDED)
failed = partial(done, status="failed", error="it broke")
approved = partial(done, approval_prompt="Go on?", approval_decision=ApprovalDecision(True))
rejected = partial(failed, approval_decision=ApprovalDecision(False))


def item(make, template, value, suffix=None, **fields):
    """An iteration in `r1`."""
    name, of_value = f"{template}-{value if suffix is None else suffix}", digest(value, "r1")
    return make(name, for_each_template=template, item_digest=of_value, **fields)


def link(to=CHILD, passed=None, **fields):
    salt = "c1" if to == GRANDCHILD else "r1"
    values = {**(passed or {}), "": to.workflow_name}
    return ChildLink(to, {name: digest(value, salt) for name, value in values.items()}, **fields)


def call(make, to=CHILD, passed=None, name="call", **of_the_link):
    return make(name, child_run=link(to, passed, **of_the_link))


def wrote(name, version=1, attributes=None):
    """A step's output."""
    return method_output("m", "touch", [("spec", Resource(name, version, "t", "id", attributes))])


def in_job(name, *steps, **fields):
    statuses = {step.status for step in steps}
    ended = "failed" if any(step.is_failure for step in steps) else "succeeded"
    status = "pending" if statuses == {"pending"} else ended if statuses <= FINISHED else "running"
    return JobRun(job_name=name, steps=steps, **{"status": status, **fields})


def record(status, *parts, ref=ROOT, **fields):
    """A run of ours, of steps for `main` and then of other jobs."""
    steps = [part for part in parts if isinstance(part, StepRun)]
    return Run(
        id=ref.run_id,
        workflow_id=ref.workflow_id,
        workflow_name=ref.workflow_name,
        status=status,
        jobs=(in_job("main", *steps), *(part for part in parts if isinstance(part, JobRun))),
        **{"is_redacted": True, "started_at": BEGAN, **fields},
    )


child = partial(record, ref=CHILD, ancestors=(ROOT,))
grandchild = partial(record, ref=GRANDCHILD, ancestors=(ROOT, CHILD))

# A run whose situation depends on its definition and on the time, and a child that it replaced.
TIMED_FLOW = flow(gate("ok", timeout=60))
TIMED_OUT = record("suspended", waiting("ok"))
EXPIRED = Gate(ROOT, "main", "ok", "Go on?", BEGAN, is_expired=True, has_deadline=True)
AT_THE_EXPIRED_GATE = Situation(ROOT, "suspended", gates=(EXPIRED,))


def under_the_expired_gate(status):
    return Situation(CHILD, status, AT_THE_EXPIRED_GATE, is_replaced=True)


class Repository:
    """Of workflows' documents, runs, filed models, and pairs of a question and its answer."""

    def __init__(self, *contents):
        def of_kind(kind):
            return [each for each in contents if isinstance(each, kind)]

        self.drafts, self.runs = list(map(parse_workflow, of_kind(dict))), of_kind(Run)
        self.models, self.answers = of_kind(Model), dict(of_kind(tuple))

    def ask(self, function, *arguments, **named):
        """Calls it with this world, and the time if it takes that. `secrets` are those it met."""
        named |= {"now": NOW} if "now" in signature(function).parameters else {}

        def decision(world):
            result = function(*arguments, world=world, **named)
            return list(result) if isinstance(result, Iterator) else result

        while isinstance(outcome := consult(Facts(self.answers), decision), Open):
            self.answers |= {question: self.answer(question) for question in outcome.questions}
        self.secrets = set(outcome.secrets)
        return outcome.value

    def resume(self, **options):
        """Plans that of its first run, with its first workflow."""
        workflow, run = self.drafts[0].workflow, self.runs[0]
        return self.ask(plan_resume, workflow, run, ResumeOptions(**options))

    def answer(self, question):
        match question:
            case questions.WorkflowNamed(name):
                found = (
                    Success(d) for d in self.drafts if name in (d.workflow.name, d.workflow.id)
                )
                return next(found, Failure(UnknownWorkflow(name)))
            case questions.StoredRun(wanted):
                return Success(next((run for run in self.runs if run.id == wanted.run_id), None))
            case questions.RunsOf(wanted):
                return Success([summarise(run) for run in self.runs if run.workflow_id == wanted])
            case questions.FiledModels():
                return {model.name: Success(model) for model in self.models}
            case questions.AutomaticModel(kind, name) | questions.UpgradedModel(kind, name):
                return Success(automatic_model(kind, name))
            case questions.SignatureOf():
                parameters = Parameters(frozenset({"value"}), frozenset(), lambda *_: None)
                return Success(Signature(parameters))
            case questions.VaultSecret(vault, name):
                return Success(f"{vault}/{name}")
        return question.presumed()
