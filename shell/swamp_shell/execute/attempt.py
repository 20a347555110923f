"""An attempt from its opening to its end: its jobs, its children, and its `finally` jobs."""

from __future__ import annotations

import os
import uuid
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from msgspec.structs import replace

from swamp_core.control.abandoning import Abandoned, abandoned_by
from swamp_core.control.told import Told
from swamp_core.data.reports import ReportResult
from swamp_core.definition.workflow import StepKey
from swamp_core.execution import signals
from swamp_core.execution.attempt_ends import (
    Ended,
    attempt_started,
    closing_commit,
    finally_commit,
    finally_jobs_after,
    opening_commit,
)
from swamp_core.execution.launch import Launch
from swamp_core.execution.signals import Signal
from swamp_core.results import is_successful, or_none
from swamp_core.run.history import Commit
from swamp_core.run.record import Run
from swamp_core.values import Value
from swamp_shell.clock import now
from swamp_shell.execute.admission import in_its_turn
from swamp_shell.execute.context import AttemptContext, ProgressLost
from swamp_shell.execute.event_publisher import EventPublisher, Parent
from swamp_shell.execute.gate_clocks import start_clocks_below
from swamp_shell.execute.loop import Loop
from swamp_shell.execute.saving import save
from swamp_shell.shortages import out_of_memory
from swamp_shell.stop import Stop
from swamp_shell.storage import KeyNeeded, OwnedRun, loaded_if_owned
from swamp_shell.workspace import Workspace


class Executed(Value):
    run: Run
    reports: list[ReportResult]
    told: Told
    """Of the children that it abandoned."""


def open_attempt(owned: OwnedRun, launch: Launch, workspace: Workspace) -> Launch:
    """Saves the run as `running`, after its reset. Raises OSError with nothing changed."""
    runs, ref = workspace.runs, launch.run.ref
    started = attempt_started(launch, workspace.user, now(), runs.log_length(ref))
    opening = opening_commit(
        launch,
        started,
        pid=os.getpid(),
        journal_id=str(uuid.uuid4()),
        log_file=runs.address(ref, "log"),
    )
    save(owned, opening)
    return replace(launch, run=opening.run)


def execute(owned: OwnedRun, opened: Launch, context: AttemptContext) -> Executed:
    """Until the run ends, suspends or is stopped. Raises ProgressLost."""
    try:
        return _Attempt(owned, opened, context).run()
    except OSError as error:
        raise ProgressLost(error) from None
    except KeyNeeded as error:
        raise ProgressLost(OSError(str(error))) from None
    except MemoryError:
        raise ProgressLost(out_of_memory()) from None


def end_at_rest(
    owned: OwnedRun,
    before: Run,
    decided: Commit,
    context: AttemptContext,
    end_children: Callable[[Run, AttemptContext], Told],
) -> tuple[Run, Told]:
    """Saves a rejection or a cancel, ends the children, and then runs the `finally` jobs."""
    from swamp_core.control.finally_jobs import plan_finally, told_after

    unstopped = _stop_deliveries(decided.run, context)
    planned = context.workspace.decide(partial(plan_finally, before, decided.run))
    if not is_successful(planned):
        save(owned, decided)
        return decided.run, unstopped + end_children(decided.run, context) + planned.failure()
    opening = finally_commit(decided, pid=os.getpid(), journal_id=str(uuid.uuid4()))
    save(owned, opening)
    told, launch = end_children(decided.run, context), replace(planned.unwrap(), run=opening.run)
    executed = execute(owned, launch, context)
    own = context.workspace.decide(partial(told_after, executed.run))
    return executed.run, unstopped + told + executed.told + own


def abandon(abandoned: Abandoned, context: AttemptContext) -> Told:
    """One that another process owns is passed over: `approve` refuses its gate all the same."""
    workspace, told = context.workspace, Told()
    below = replace(context, audience=lambda _: None, depth=context.depth + 1)
    for ref in abandoned.children:
        from swamp_core.control.cancellation import cancelled  # Few resumes have any.

        with workspace.runs.own(ref) as owned:
            seen = loaded_if_owned(owned)
            if seen and seen.run.status == "suspended":  # Else someone has gone on with it.
                commit = cancelled(seen.run, workspace.user, abandoned.reason, now())
                told += end_at_rest(owned.unwrap(), seen.run, commit, below, abandon_children_of)[1]
    return told


def abandon_children_of(ended: Run, context: AttemptContext) -> Told:
    if not ended.steps_with_a_child():
        return Told()
    return abandon(context.workspace.decide(partial(abandoned_by, ended)), context)


def _stop_deliveries(run: Run, context: AttemptContext) -> Told:
    if run.status != "cancelled" or not run.deliveries():
        return Told()
    from swamp_shell.execute.dispatch import stop_deliveries

    return stop_deliveries(run, context.workspace, context.stop)


class _Attempt:
    def __init__(self, owned: OwnedRun, opened: Launch, context: AttemptContext) -> None:
        self.owned = owned
        self.opened = opened
        # A `cancel` and then a Ctrl-C make two, if both are meant for just this run.
        is_all_that_it_runs = not context.depth and not opened.run.outcome
        self.stop = context.stop if is_all_that_it_runs else Stop(within=context.stop)
        self.context = replace(context, stop=self.stop)
        self.workspace = context.workspace
        self.publisher = EventPublisher(opened.run, owned.log, context.audience)

    def run(self) -> Executed:
        began, told = now(), Told()
        cleaning_up = replace(self.context, stop=self.stop.for_finally_jobs())
        ended = self._loop(self.opened, self.context)
        told += _stop_deliveries(ended.run, self.context)
        if last := finally_jobs_after(ended, self.opened):
            self.owned.append(last.entries)
            self.owned.sync()
            self.publisher.announce(last.entries)
            told += abandon_children_of(ended.run, cleaning_up)
            ended = self._loop(last.launch, cleaning_up)
        run = ended.run
        if run.status != "interrupted":  # That is how a run reads once its owner has let go.
            save(self.owned, closing_commit(ended, now()))
        told += abandon_children_of(run, cleaning_up)
        if run.status == "suspended" and not self.context.depth:
            start_clocks_below(run, began, self.workspace)
        return Executed(run, self.publisher.reports, told)

    def _loop(self, launch: Launch, context: AttemptContext) -> Ended:
        loop = Loop(self.owned, launch, context, self.publisher, partial(self._run_child, context))
        is_last = bool(launch.run.outcome) or not launch.workflow.finally_jobs
        return loop.run(self._look_around, reports=is_last)

    def _look_around(self) -> None:
        """A cancel request stays until it is withdrawn, and must not count as a second one."""
        if self.owned.loss():
            self.stop.interrupt()
        asked = self.owned.cancel_request()
        if asked and (asked.stops_finally_jobs or not self.stop.request):
            self.stop.cancel(asked.reason, asked.by, insists=asked.stops_finally_jobs)

    def _run_child(
        self, above: AttemptContext, key: StepKey, call: Launch | signals.ContinueChild
    ) -> Signal:
        from swamp_core.control.resume import continue_child  # It loads the planner.

        context = replace(above, audience=Parent(self.publisher, key), depth=above.depth + 1)
        workspace, ref = self.workspace, call.run.ref if isinstance(call, Launch) else call.run
        with workspace.runs.own(ref) as owned, ExitStack() as turn:
            if (child := or_none(owned)) is None:
                return signals.ChildWaits(key)
            launch = (
                call
                if isinstance(call, Launch)
                else workspace.decide(partial(continue_child, key, call, now=now()))
            )
            if not isinstance(launch, Launch):
                return launch
            opening = partial(open_attempt, child, launch, workspace)
            if not isinstance(opened := in_its_turn(key, launch, opening, context, turn), Launch):
                return opened
            executed = execute(child, opened, context)
        self.publisher.reports += executed.reports
        return signals.ChildStopped(key, executed.run)
