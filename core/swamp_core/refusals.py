"""Every reason why a request is not carried out, as facts. `advice` adds words and next actions."""

from __future__ import annotations

from typing import Literal, TypeAlias

from swamp_core.definition.problem import Problem
from swamp_core.definition.workflow import StepKey
from swamp_core.run.record import RunRef, RunStatus, Status
from swamp_core.run.summary import RunSummary
from swamp_core.values import Value

Purpose: TypeAlias = Literal[
    "resume",
    "resume --from",
    "resume --only",
    "resume --mark-done",
    "resume --acknowledge-unknown",
    "a retry",
    "approve",
    "reject",
    "cancel",
    "recover",
]
ACCEPTED: dict[Purpose, tuple[RunStatus, ...]] = {
    "resume": ("failed", "suspended"),
    "resume --from": ("failed",),
    "resume --only": ("failed",),
    "resume --mark-done": ("failed",),
    "resume --acknowledge-unknown": ("failed", "suspended", "interrupted"),
    "a retry": ("failed",),
    "approve": ("suspended",),
    "reject": ("suspended",),
    "cancel": ("pending", "running", "suspended", "interrupted"),
    "recover": ("interrupted", "cancelled"),
}


Unmarkable: TypeAlias = Literal[
    "a gate",
    "an assert",
    "a workflow step",
    "not failed",
    "in a finally job",
    "reset by another",
    "ending",
]


class Gate(Value):
    """A gate that is waiting for a decision."""

    run: RunRef
    job: str
    step: str
    prompt: str
    asked_at: str | None = None
    is_expired: bool = False
    needs_job: bool = False
    """Another job has a waiting gate of the same name."""
    has_deadline: bool = False


class RetryOutlook(Value):
    """What the planner makes of retrying a failed run."""

    from_gate: StepKey | None = None
    """A rejected gate, from which the retry must start."""
    refusal: Refusal | None = None
    repeats: int = 0
    """How many succeeded steps it would run again."""
    can_repeat_fewer: bool = False
    """With `--keep-succeeded`."""
    handlers: tuple[StepKey, ...] = ()


class Situation(Value):
    """The facts about a run that decide what to do next."""

    run: RunRef
    status: RunStatus
    root: Situation | None = None
    """Of the outermost run that it is nested in, which is the one to act on."""
    is_replaced: bool = False
    is_closed: bool = False
    interrupted_child: RunRef | None = None
    has_unknown_steps: bool = False
    has_rejected_child: bool = False
    gates: tuple[Gate, ...] = ()
    retry: RetryOutlook | None = None
    """None unless the run has failed, with a failed step."""
    inputs_needed: tuple[str, ...] = ()


class BadRequest(Value, tag=True):
    message: str
    code: str | None = None


class BadRepository(Value, tag=True):
    path: str
    reason: str


class UnknownWorkflow(Value, tag=True):
    name: str
    closest: str | None = None
    problems: tuple[Problem, ...] = ()
    """Of the files that could not be read, any of which may be the one meant."""


class InvalidDefinition(Value, tag=True):
    workflow: str
    problems: tuple[Problem, ...]


class InvalidInputs(Value, tag=True):
    workflow: str
    errors: tuple[str, ...]


class RunNotFound(Value, tag=True):
    wanted: str
    workflow: str | None = None


class UnreadableRecord(Value, tag=True):
    path: str
    reason: str


class NoRuns(Value, tag=True):
    workflow: str


class NoCandidate(Value, tag=True):
    purpose: Purpose
    workflow: str
    latest: RunSummary
    situation: Situation | None


class AmbiguousRun(Value, tag=True):
    purpose: Purpose | None
    """None when a prefix of an id fits several runs."""
    newest: tuple[RunSummary, ...]
    others: int


class WrongStatus(Value, tag=True):
    purpose: Purpose
    run: RunRef
    status: RunStatus
    situation: Situation | None = None


class RunOwned(Value, tag=True):
    run: RunRef


class UnfinishedWork(Value, tag=True):
    """Check 1. `step` is None when only the job is unfinished."""

    run: RunRef
    job: str
    step: str | None
    status: Status
    rejected_gate: StepKey | None = None


class NoFailedStep(Value, tag=True):
    """Check 2. `job` is None when no job failed either."""

    run: RunRef
    job: str | None


class UnknownTemplate(Value, tag=True):
    """Check 3. `likely_template` is the forEach that an older record's step seems to be from."""

    run: RunRef
    step: StepKey
    likely_template: str | None


class RepeatedStepName(Value, tag=True):
    """Check 4."""

    run: RunRef
    step: str
    jobs: tuple[str, ...]


class StructureChanged(Value, tag=True):
    run: RunRef
    changes: tuple[str, ...]


class ItemDisplaced(Value, tag=True):
    """A failed iteration's item has left its collection, and another now has its name."""

    run: RunRef
    step: StepKey
    template: str


class UnknownStep(Value, tag=True):
    run: RunRef
    step: str
    job: str | None
    closest: str | None


class AmbiguousStep(Value, tag=True):
    run: RunRef
    step: str
    jobs: tuple[str, ...]


class WrongKindOfStep(Value, tag=True):
    """An iteration was named in place of a step of the workflow, or the other way round."""

    run: RunRef
    step: StepKey
    template: str
    """The step's own name, unless it is an iteration."""
    iteration: str | None = None
    """One of its own, if it has any."""


class CannotMarkDone(Value, tag=True):
    run: RunRef
    step: StepKey
    reason: Unmarkable


class PlanChanged(Value, tag=True):
    run: RunRef


class GateAskedAgain(Value, tag=True):
    gate: Gate


class RunClosed(Value, tag=True):
    run: RunRef


class AnotherRunIsUnfinished(Value, tag=True):
    """Its workflow is exclusive."""

    other: RunRef
    status: RunStatus


class OutsideResetSet(Value, tag=True):
    """`--from` would leave behind a step that is running, unknown or a rejected gate."""

    run: RunRef
    step: StepKey
    status: Status


class UnknownOutcome(Value, tag=True):
    """Steps were in flight, and nobody has acknowledged that they may run again."""

    run: RunRef
    steps: tuple[StepKey, ...]
    has_complete_journal: bool = True
    places: dict[StepKey, str] = {}
    """In words, where a datastore knows."""


class NoWorkers(Value, tag=True):
    workflow: str
    step: StepKey
    missing: str
    """The environment variable."""


class StillOnAWorker(Value, tag=True):
    """A rejection would drop that step's outcome, or new inputs would not have gone into it."""

    run: RunRef
    step: StepKey
    changed_inputs: tuple[str, ...] = ()


class InputsNeeded(Value, tag=True):
    run: RunRef
    names: tuple[str, ...]
    """Those that are missing."""
    supplied: tuple[str, ...] = ()


class AwaitingApproval(Value, tag=True):
    run: RunRef
    gates: tuple[Gate, ...]


class NotWaiting(Value, tag=True):
    run: RunRef
    step: str
    situation: Situation


class GivenUp(Value, tag=True):
    """A suspended child whose parent no longer waits for it."""

    run: RunRef
    situation: Situation


class ApprovalExpired(Value, tag=True):
    root: RunRef
    gate: Gate


class ApprovalOutdated(Value, tag=True):
    """A resume's inputs change what a kept gate had asked, so its approval does not cover them."""

    run: RunRef
    gate: StepKey
    template: StepKey | None
    """What `--from` would take to ask again; None for a suspended run, which has no `--from`."""


class ChildRefused(Value, tag=True):
    run: RunRef
    step: StepKey
    cause: Refusal


class StepStillAlive(Value, tag=True):
    run: RunRef
    step: StepKey
    process_group: int


class CannotCancel(Value, tag=True):
    run: RunRef
    reason: Literal[
        "swamp owns it", "its journal is incomplete", "its owner is silent", "it has been resumed"
    ]
    pid: int | None = None


class LogTooLong(Value, tag=True):
    address: str


class StorageFailed(Value, tag=True):
    """The one refusal that can come after work has begun; `run` is then set."""

    reason: str
    run: RunRef | None = None


Refusal: TypeAlias = (
    BadRequest
    | BadRepository
    | UnknownWorkflow
    | InvalidDefinition
    | InvalidInputs
    | RunNotFound
    | UnreadableRecord
    | NoRuns
    | NoCandidate
    | AmbiguousRun
    | WrongStatus
    | RunOwned
    | UnfinishedWork
    | NoFailedStep
    | UnknownTemplate
    | RepeatedStepName
    | StructureChanged
    | ItemDisplaced
    | UnknownStep
    | AmbiguousStep
    | WrongKindOfStep
    | CannotMarkDone
    | PlanChanged
    | GateAskedAgain
    | RunClosed
    | AnotherRunIsUnfinished
    | OutsideResetSet
    | UnknownOutcome
    | NoWorkers
    | StillOnAWorker
    | InputsNeeded
    | AwaitingApproval
    | NotWaiting
    | GivenUp
    | LogTooLong
    | ApprovalExpired
    | ApprovalOutdated
    | ChildRefused
    | StepStillAlive
    | CannotCancel
    | StorageFailed
)
