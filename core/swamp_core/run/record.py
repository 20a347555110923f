"""A run, in the shape of swamp's record. `extra` holds the keys that we do not know."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, TypeAlias

from swamp_core.definition.workflow import Severity, StepKey
from swamp_core.instants import Instant
from swamp_core.values import Document, KeyPath, Value, without

RunStatus: TypeAlias = Literal[
    "pending", "running", "suspended", "succeeded", "failed", "cancelled", "interrupted"
]
Status: TypeAlias = Literal[
    "pending", "running", "waiting_approval", "succeeded", "failed", "skipped", "unknown"
]
FINISHED: frozenset[Status] = frozenset({"succeeded", "failed", "skipped"})
AT_REST: frozenset[RunStatus] = frozenset({"suspended", "succeeded", "failed", "cancelled"})
"""A run of any other status can change while its record does not."""
CLOSED: frozenset[RunStatus] = frozenset({"succeeded", "cancelled"})
"""No `resume` takes these, so they and their data may be removed."""


RunOutcome: TypeAlias = Literal["succeeded", "failed", "cancelled"]


class RunRef(Value):
    workflow_id: str
    workflow_name: str
    run_id: str


class ChildLink(Value):
    """The run that a workflow step started. On a pending step, it is the run to continue."""

    run: RunRef
    input_digests: dict[str, str]
    retried_failure: Instant | None = None
    """When the child had failed, if the step started in order to retry it in place."""
    is_recovered: bool = False
    """The step had already started, so the child goes on whatever its guard and inputs say now."""
    is_abandoned: bool = False
    """It was cancelled when its parent was rejected, and a new child will take its place."""


class ApprovalDecision(Value):
    approved: bool
    reason: str | None = None
    decided_by: str | None = None
    decided_at: Instant | None = None
    extra: Document = {}


class AssertResult(Value):
    passed: bool
    expr: str
    message: str
    severity: Severity
    extra: Document = {}


class StepRun(Value):
    step_name: str
    status: Status
    started_at: Instant | None = None
    completed_at: Instant | None = None
    error: str | None = None
    last_lines: tuple[str, ...] | None = None
    """Of what its method printed, if it failed."""
    allowed_failure: bool | None = None
    skipped_by_condition: bool | None = None
    for_each_template: str | None = None
    item_digest: str | None = None
    child_run: ChildLink | None = None
    child_rejected: bool | None = None
    """It failed because a gate in its child, at some depth, was rejected."""
    in_expression_call: bool | None = None
    """What runs is a `model.method` of its guard or assert, and not yet its task."""
    tries: int | None = None
    """How many it has made since it was reset, unless that is only the one that it shows."""
    next_try_at: Instant | None = None
    """It is pending between two tries, and shows the error of the last."""
    skipped_after: str | None = None
    """The iteration whose failure kept it from starting, under `failFast`."""
    is_marked_done: bool | None = None
    """An operator did it by hand."""
    delivery: str | None = None
    """Its call to a worker, until that has an outcome. On a pending step, it is to be adopted."""
    worker: str | None = None
    """The one that ran it to its end."""
    approval_prompt: str | None = None
    approval_decision: ApprovalDecision | None = None
    assert_result: AssertResult | None = None
    output: object = None
    data_artifacts: tuple[Document, ...] | None = None
    extra: Document = {}

    @property
    def is_failure(self) -> bool:
        """An allowed failure is not one."""
        return self.status == "failed" and not self.allowed_failure

    @property
    def tries_made(self) -> int:
        return int(self.started_at is not None) if self.tries is None else self.tries

    @property
    def is_under_way(self) -> bool:
        """Started in an earlier attempt, so its condition and guard are not judged again."""
        is_recovered = self.child_run is not None and self.child_run.is_recovered
        return self.status in ("running", "waiting_approval") or is_recovered or bool(self.delivery)

    @property
    def is_in_flight(self) -> bool:
        """A step that only waits for its child is `running` too, but is not in flight."""
        return self.status == "running" and not self.waits_for_child

    @property
    def waits_for_child(self) -> bool:
        return self.child_run is not None and not self.in_expression_call

    @property
    def child(self) -> RunRef | None:
        """The run that it started. In swamp's records, only a step that succeeded names one."""
        output = self.output if isinstance(self.output, dict) else {}
        if self.child_run or output.get("type") != "workflow":
            return self.child_run.run if self.child_run else None
        return RunRef(*(str(output.get(key, "")) for key in ("workflowId", "workflow", "runId")))

    @property
    def is_rejected(self) -> bool:
        decision = self.approval_decision
        is_refused = decision is not None and not decision.approved
        return self.status == "failed" and (is_refused or bool(self.child_rejected))


class JobRun(Value, kw_only=True):
    job_name: str
    status: Status
    started_at: Instant | None = None
    completed_at: Instant | None = None
    steps: tuple[StepRun, ...]
    extra: Document = {}


class Past(Value):
    """What outlives the resets of a step."""

    tries: int = 0
    key_changes: int = 0
    """How often its idempotency key has changed."""
    cut_short_at: Instant | None = None
    """When it last began a try that a recovery then cleared."""
    below: dict[str, dict[str, Past]] = {}
    """Of a workflow step: what its next child starts with."""


Pasts: TypeAlias = dict[str, dict[str, Past]]
"""By job, then step."""


class FailedStep(Value):
    job: str
    step: str
    for_each_template: str | None = None

    @property
    def entry_template(self) -> StepKey:
        return StepKey(self.job, self.for_each_template or self.step)


_NO_PAST = Past()


class Run(Value, kw_only=True):
    id: str
    workflow_id: str
    workflow_name: str
    status: RunStatus
    started_at: Instant | None = None
    completed_at: Instant | None = None
    attempts: int | None = None
    """How many times `run` or `resume` has executed it. swamp's records do not say."""
    inputs: Document = {}
    resume_inputs: tuple[str, ...] = ()
    resume_input_paths: tuple[KeyPath, ...] = ()
    """Where an override reached inside an input; `resume_inputs` has only top-level names."""
    secret_inputs: tuple[KeyPath, ...] = ()
    is_redacted: bool | None = None
    """Set on a run that we started. swamp's own records may hold secrets."""
    for_each_steps: tuple[StepKey, ...] = ()
    """Those that its workflow had when we started it."""
    tags: dict[str, str] = {}
    fail_on: Severity | None = None
    initiated_by: str | None = None
    trigger_source: str | None = None
    ancestors: tuple[RunRef, ...] = ()
    """The runs that this one is nested in, the root first."""
    callers: tuple[StepKey, ...] = ()
    """The step of each of those that leads here."""
    past: Pasts = {}
    has_finally: bool | None = None
    outcome: RunOutcome | None = None
    """How its other jobs ended, from then until its `finally` jobs have run."""
    was_cancelled: bool | None = None
    """And has been recovered, but not yet resumed."""
    is_closed: bool | None = None
    """It had failed when it was cancelled, which is final."""
    pid: int | None = None
    journal_id: str | None = None
    log_file: str | None = None
    cancel_reason: str | None = None
    workflow_data_artifacts: tuple[Document, ...] | None = None
    jobs: tuple[JobRun, ...]
    extra: Document = {}

    @property
    def ref(self) -> RunRef:
        return RunRef(self.workflow_id, self.workflow_name, self.id)

    @property
    def attempt_count(self) -> int:
        return self.attempts or 1

    @property
    def root(self) -> RunRef:
        return self.ancestors[0] if self.ancestors else self.ref

    def steps(self) -> Iterator[tuple[StepKey, StepRun]]:
        return ((StepKey(j.job_name, s.step_name), s) for j in self.jobs for s in j.steps)

    def steps_in(self, *statuses: Status) -> list[tuple[StepKey, StepRun]]:
        return [
            (StepKey(job.job_name, step.step_name), step)
            for job in self.jobs
            for step in job.steps
            if step.status in statuses
        ]

    def steps_with_a_child(self) -> list[tuple[StepKey, StepRun]]:
        return [
            (StepKey(job.job_name, step.step_name), step)
            for job in self.jobs
            for step in job.steps
            if step.child_run
        ]

    def deliveries(self) -> dict[StepKey, str]:
        """The calls to workers whose outcomes it lacks."""
        return {
            StepKey(job.job_name, step.step_name): step.delivery
            for job in self.jobs
            for step in job.steps
            if step.delivery
        }

    def past_of(self, key: StepKey) -> Past:
        return self.past.get(key.job, {}).get(key.step, _NO_PAST)

    def failed_steps(self) -> tuple[FailedStep, ...]:
        """In stored order, without allowed failures."""
        return tuple(
            FailedStep(key.job, key.step, step.for_each_template)
            for key, step in self.steps_in("failed")
            if step.is_failure
        )

    def withheld_inputs(self) -> frozenset[KeyPath]:
        """The inputs whose current values are not stored: a resume's, and given secrets."""
        detailed = {path[0] for path in self.resume_input_paths if path}
        whole = ((name,) for name in self.resume_inputs if name not in detailed)
        return frozenset((*whole, *filter(None, self.resume_input_paths)))

    def current_inputs(self) -> Document:
        """For showing: without the stored values that a resume has since replaced."""
        return without(self.inputs, self.withheld_inputs())
