"""The engine for Python programs. Each method performs the same request as its command."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

import msgspec
from returns.result import Failure, Result, Success

from swamp_core.control.recovery import Assessment
from swamp_core.definition.workflow import Severity
from swamp_core.refusals import BadRequest, Refusal
from swamp_core.results import is_successful
from swamp_core.retry.preview import Preview
from swamp_core.run.attempts import Timeline
from swamp_core.run.record import RunStatus
from swamp_core.run.summary import RunSummary
from swamp_core.run.view import RunView
from swamp_shell.events import Listener, Report
from swamp_shell.execute.listeners import SerialListener
from swamp_shell.methods.model_type import ModelType
from swamp_shell.operations.cancel import Cancel, Cancellation
from swamp_shell.operations.gates import Approve, Decision, Reject
from swamp_shell.operations.history import GetAttempts, GetOutputs, GetRun, SearchRuns
from swamp_shell.operations.logs import GetLogs
from swamp_shell.operations.prune import DEFAULT_KEPT, Prune, Pruning
from swamp_shell.operations.recover import Recover
from swamp_shell.operations.request import Caller, Reply, Request, perform
from swamp_shell.operations.resume import PreviewResume, Resume
from swamp_shell.operations.run import StartRun
from swamp_shell.operations.watch import Watch
from swamp_shell.stop import Stop
from swamp_shell.store.discovery import find_repository
from swamp_shell.store.faults import refusing_on_a_fault
from swamp_shell.store.layout import Layout

T = TypeVar("T")


class Repository:
    """Safe to share between threads. A run that fails is a Success, whose report says so."""

    def __init__(self, layout: Layout, model_types: Iterable[ModelType] = ()) -> None:
        self._layout = layout
        self._model_types = tuple(model_types)

    @classmethod
    def open(
        cls, path: str | os.PathLike[str] | None = None, *, model_types: Iterable[ModelType] = ()
    ) -> Result[Repository, Refusal]:
        """With no path: `SWAMP_REPO_DIR`, else the nearest repository at or above this folder."""
        named = None if path is None else os.fspath(path)
        found = refusing_on_a_fault(lambda: find_repository(named, os.environ))
        return found.map(lambda layout: cls(layout, model_types))

    def run(
        self,
        workflow: str,
        *,
        inputs: Mapping[str, object] | None = None,
        tags: Mapping[str, str] | None = None,
        fail_on: Severity | None = None,
        timeout: float | None = None,
        on_event: Listener | None = None,
    ) -> Result[Report, Refusal]:
        request = StartRun(workflow, dict(inputs or {}), dict(tags or {}), fail_on)
        return self._perform(request, on_event, timeout)

    def plan_resume(
        self,
        workflow: str,
        *,
        run_id: str | None = None,
        from_step: str | None = None,
        job: str | None = None,
        inputs: Mapping[str, object] | None = None,
        keep_succeeded: bool = False,
        only: Sequence[str] = (),
        mark_done: Sequence[str] = (),
        reason: str | None = None,
        acknowledge_unknown: bool = False,
    ) -> Result[Preview, Refusal]:
        """What `resume` would do with the same arguments. Nothing is written."""
        choice = (workflow, run_id, from_step, job, dict(inputs or {}), keep_succeeded)
        controls = (_names(only), _names(mark_done), reason, acknowledge_unknown)
        return self._ask(PreviewResume(*choice, *controls))

    def resume(
        self,
        workflow: str,
        *,
        run_id: str | None = None,
        from_step: str | None = None,
        job: str | None = None,
        inputs: Mapping[str, object] | None = None,
        keep_succeeded: bool = False,
        only: Sequence[str] = (),
        mark_done: Sequence[str] = (),
        reason: str | None = None,
        acknowledge_unknown: bool = False,
        timeout: float | None = None,
        on_event: Listener | None = None,
    ) -> Result[Report, Refusal]:
        choice = (workflow, run_id, from_step, job, dict(inputs or {}), keep_succeeded)
        controls = (_names(only), _names(mark_done), reason, acknowledge_unknown)
        return self._perform(Resume(*choice, *controls), on_event, timeout)

    def watch(
        self, run_or_workflow: str, *, on_event: Listener | None = None
    ) -> Result[Report, Refusal]:
        """Gives the events of its latest attempt, from the start, and returns when that ends."""
        return self._perform(Watch(run_or_workflow), on_event, None)

    def decide(
        self,
        workflow: str,
        step: str,
        *,
        approve: bool,
        run_id: str | None = None,
        job: str | None = None,
        reason: str | None = None,
    ) -> Result[Decision, Refusal]:
        return self._ask((Approve if approve else Reject)(workflow, step, run_id, reason, job))

    def cancel(
        self, workflow: str, *, run_id: str | None = None, reason: str | None = None
    ) -> Result[Cancellation, Refusal]:
        return self._ask(Cancel(workflow, run_id, reason))

    def recover(
        self,
        workflow: str,
        *,
        run_id: str | None = None,
        assess_only: bool = False,
        acknowledge_unknown: bool = False,
    ) -> Result[Assessment, Refusal]:
        return self._ask(Recover(workflow, run_id, assess_only, acknowledge_unknown))

    def history(
        self,
        workflow: str | None = None,
        *,
        status: RunStatus | None = None,
        limit: int | None = None,
    ) -> Result[tuple[RunSummary, ...], Refusal]:
        """Newest first, without the records that cannot be read."""
        found = self._ask(SearchRuns(status=status, workflow=workflow, limit=limit))
        return found.map(lambda runs: runs.results)

    def get_run(self, run_or_workflow: str) -> Result[RunView, Refusal]:
        return self._ask(GetRun(run_or_workflow))

    def outputs(self, run_or_workflow: str) -> Result[Mapping[str, object], Refusal]:
        return self._ask(GetOutputs(run_or_workflow)).map(lambda found: found.outputs)

    def attempts(self, run_or_workflow: str) -> Result[Timeline, Refusal]:
        return self._ask(GetAttempts(run_or_workflow))

    def logs(
        self,
        run_or_workflow: str,
        *,
        tail: int | None = None,
        attempt: int | None = None,
        step: str | None = None,
    ) -> Result[list[str], Refusal]:
        found = self._ask(GetLogs(run_or_workflow, tail, attempt, step))
        return found.map(lambda logs: logs.log.lines)

    def follow_logs(
        self,
        run_or_workflow: str,
        *,
        tail: int | None = None,
        attempt: int | None = None,
        step: str | None = None,
    ) -> Iterator[Result[str, Refusal]]:
        """Each line as it is written, until the run is no longer running. A refusal is the last."""
        request: GetLogs | None = GetLogs(run_or_workflow, tail, attempt, step, follow_from=0)
        while request:
            if not is_successful(found := self._ask(request)):
                yield Failure(found.failure())
                return
            yield from map(Success, found.unwrap().log.lines)
            request = request.after(found.unwrap())

    def prune(
        self,
        workflow: str | None = None,
        *,
        older_than: float,
        keep: int = DEFAULT_KEPT,
        dry_run: bool = False,
    ) -> Result[Pruning, Refusal]:
        """`older_than` is in seconds."""
        return self._ask(Prune(older_than, workflow, keep, dry_run))

    def _ask(self, request: Request[Reply[T]]) -> Result[T, Refusal]:
        return self._perform(request, None, None).map(lambda reply: reply.data)

    def _perform(
        self, request: Request[T], on_event: Listener | None, timeout: float | None
    ) -> Result[T, Refusal]:
        try:
            request = _checked(request)
        except (msgspec.ValidationError, UnicodeError) as error:
            return Failure(BadRequest(f"An argument is not valid: {error}"))
        listener = SerialListener(on_event or (lambda _: None))
        caller = Caller(listener, Stop(timeout))
        result = perform(request, self._layout, caller, self._model_types)
        if listener.error:  # Held until now, so that the run is at rest and not blamed for it.
            raise listener.error
        return result


def _names(given: Sequence[str]) -> tuple[str, ...]:
    """One name is a sequence too, and must not be taken letter by letter."""
    return (given,) if isinstance(given, str) else tuple(given)


def _checked(request: Request[T]) -> Request[T]:
    """Structs are not checked when they are built, and a wrong type would spoil the record."""
    fields = dict(
        zip(request.__struct_encode_fields__, msgspec.structs.astuple(request), strict=True)
    )
    checked = msgspec.convert(fields, type(request))
    msgspec.json.encode({name: value for name, value in fields.items() if name != "inputs"})
    return checked
