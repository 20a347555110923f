"""`workflow cancel`."""

from __future__ import annotations

import time
from collections.abc import Iterable
from functools import partial

from returns.result import Failure, Result, Success

from swamp_core.advice.command import Advice
from swamp_core.advice.wording import explain
from swamp_core.control.cancellation import (
    CancelPlan,
    all_to_cancel,
    cancelled_with,
    check_attempt,
    plan_cancel,
    verdict_among_many,
)
from swamp_core.control.finally_jobs import told_after
from swamp_core.control.left_on_workers import told_of_unconfirmed_stops
from swamp_core.control.told import Told
from swamp_core.refusals import BadRequest, CannotCancel, Refusal
from swamp_core.results import is_successful, or_none
from swamp_core.run.observation import Observation
from swamp_core.run.record import AT_REST, Run, RunRef
from swamp_core.values import Value
from swamp_shell.clock import now
from swamp_shell.operations.at_rest import save_decision
from swamp_shell.operations.finding import find_by_prefix, find_run, find_workflow, load_owned
from swamp_shell.operations.request import Caller, Reply, Request
from swamp_shell.storage import CancelRequest, OwnedRun
from swamp_shell.workspace import Workspace

_PATIENCE_SECONDS = 30
_POLL_SECONDS = 0.05
_ASK_AGAIN_SECONDS = 0.3  # A save of the run withdraws the request.


class Cancellation(Value):
    cancelled: tuple[RunRef, ...]
    not_cancelled: tuple[RunRef, ...] = ()


class Cancel(Request[Reply[Cancellation]]):
    kind = "workflow.cancel"

    workflow_id_or_name: str | None = None
    run_id: str | None = None
    reason: str | None = None
    all: bool = False
    attempt: int | None = None
    """The one that was shown."""

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[Cancellation], Refusal]:
        name = self.workflow_id_or_name
        canceller = _Canceller(workspace, caller, workspace.secrets.masked(self.reason))
        if self.all and self.run_id is not None:
            return Failure(BadRequest("Give either --all or --run."))
        if self.all and name is None:
            return Success(canceller.cancel_all(None))
        if self.all and name is not None:
            return find_workflow(workspace, name).map(lambda found: canceller.cancel_all(found.id))
        return Result.do(
            canceller.reply(Cancellation((run.ref,)), workspace.advice_on(run))
            for ref in self._select(workspace)
            for run in canceller.cancel(ref, self.attempt, may_close=bool(name and self.run_id))
        )

    def _select(self, workspace: Workspace) -> Result[RunRef, Refusal]:
        if self.workflow_id_or_name is not None:
            workflow = find_workflow(workspace, self.workflow_id_or_name)
            return workflow.bind(lambda found: find_run(workspace, found, self.run_id, "cancel"))
        if self.run_id is None:
            return Failure(BadRequest("Name a workflow, or give --run or --all."))
        return find_by_prefix(workspace, self.run_id)


class _Canceller:
    def __init__(self, workspace: Workspace, caller: Caller, reason: str | None) -> None:
        self.workspace = workspace
        self.caller = caller
        self.reason = reason
        self.told = Told()

    def reply(self, done: Cancellation, advice: Iterable[Advice]) -> Reply[Cancellation]:
        return Reply(done, (*map(Advice, self.told.notes), *advice), self.told.warnings)

    def cancel_all(self, workflow_id: str | None) -> Reply[Cancellation]:
        listing = self.workspace.runs.listing(workflow_id)
        cancelled, not_cancelled, advice = [], [], list(listing.omissions())
        for ref in all_to_cancel(listing.runs):
            result = self.cancel(ref)
            verdict = verdict_among_many(None if is_successful(result) else result.failure())
            if verdict == "cancelled":
                cancelled.append(ref)
            elif verdict == "refused":
                not_cancelled.append(ref)
                explanation = explain(result.failure())
                advice += [Advice(explanation.message), *explanation.advice]
        return self.reply(Cancellation(tuple(cancelled), tuple(not_cancelled)), advice)

    def cancel(
        self, ref: RunRef, attempt: int | None = None, *, may_close: bool = False
    ) -> Result[Run, Refusal]:
        """A live run is asked to cancel itself, and we wait until its owner has let go."""
        runs, request = self.workspace.runs, None
        looked_at = deadline = 0.0
        while True:
            with runs.own(ref) as owned:
                if run := or_none(owned):
                    if request:
                        runs.ask_to_cancel(ref, None)
                    return Result.do(
                        ended
                        for seen in load_owned(run, ref)
                        for _ in check_attempt(seen.run, attempt)
                        for ended in self._settle(
                            run, bool(request), may_close and not request, seen
                        )
                    )
            if time.monotonic() > looked_at + _ASK_AGAIN_SECONDS:
                live, looked_at = or_none(runs.load(ref)), time.monotonic()
                if live and not is_successful(checked := check_attempt(live.run, attempt)):
                    return checked
                is_in_finally = bool(live and live.run.outcome)
                if not deadline or is_in_finally:  # Those may take any time.
                    deadline = looked_at + _PATIENCE_SECONDS
                # The owner of a run at rest may be about to start an attempt that was not meant.
                if attempt is None or (live and live.run.status not in AT_REST):
                    request = request or CancelRequest(
                        self.workspace.user, self.reason, is_in_finally
                    )
                    if request.stops_finally_jobs or not is_in_finally:  # Not over a second one's.
                        runs.ask_to_cancel(ref, request)
            if time.monotonic() > deadline or self.caller.stop.request:
                return Failure(CannotCancel(ref, "its owner is silent"))
            time.sleep(_POLL_SECONDS)

    def _settle(
        self, owned: OwnedRun, has_asked: bool, may_close: bool, seen: Observation
    ) -> Result[Run, Refusal]:
        workspace = self.workspace
        if has_asked and seen.run.status == "cancelled":
            self.told += workspace.decide(partial(told_after, seen.run))
            self.told += told_of_unconfirmed_stops(seen.whereabouts)
            self._cancel_children(seen.run)
            return Success(seen.run)
        plan = partial(plan_cancel, seen, workspace.user, self.reason, may_close, now=now())
        return workspace.decide(plan).bind(partial(self._carry_out, owned, seen.run))

    def _carry_out(self, owned: OwnedRun, before: Run, plan: CancelPlan) -> Result[Run, Refusal]:
        from swamp_shell.processes import end_sessions, is_alive

        def noted(ended: tuple[Run, Told]) -> Run:
            self.told += ended[1]
            return ended[0]

        end_sessions({process.group for process in plan.processes if is_alive(process)})
        return save_decision(
            owned, before, plan.commit, self.workspace, self.caller, self._cancel_children
        ).map(noted)

    def _cancel_children(self, run: Run, _: object = None) -> Told:
        """What they have to tell is noted as each ends."""
        for child in self.workspace.decide(partial(cancelled_with, run)):
            self.cancel(child)
        return Told()
