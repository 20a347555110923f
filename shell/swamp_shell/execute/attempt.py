"""The one execution loop: tell the scheduler, save what it decided, and only then act on it."""

from __future__ import annotations

import os
import time
import uuid
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue

from msgspec.structs import replace

from swamp_core.data.reports import ReportResult
from swamp_core.definition.selection import Skips
from swamp_core.definition.workflow import StepKey
from swamp_core.execution import signals
from swamp_core.execution.attempt_ends import attempt_started, closing_commit, opening_commit
from swamp_core.execution.launch import Launch
from swamp_core.execution.scheduler import Progress, advance, conclude
from swamp_core.execution.signals import Acquire, Call, Release, Signal
from swamp_core.execution.state import State
from swamp_core.results import or_none
from swamp_core.run.changes import Progressed
from swamp_core.run.observation import stopped
from swamp_core.run.record import Run
from swamp_core.values import Value
from swamp_shell.calling.supervisor import Supervisor
from swamp_shell.clock import now
from swamp_shell.events import Listener, StepFailure
from swamp_shell.execute.event_publisher import EventPublisher, Parent
from swamp_shell.execute.method_runner import MethodRunner
from swamp_shell.execute.saving import save
from swamp_shell.execute.slots import Claims, Pools
from swamp_shell.execute.watchdog import watching
from swamp_shell.execute.workers import Workers
from swamp_shell.shortages import out_of_memory
from swamp_shell.stop import Stop
from swamp_shell.storage import OwnedRun
from swamp_shell.workspace import Workspace

_POLL_SECONDS = 0.1
# A Python method cannot be killed. One that ignores a stop is left behind, its step unknown.
_PATIENCE_SECONDS = 7


class AttemptContext(Value):
    """What an attempt is given by its caller, or by its parent run."""

    workspace: Workspace
    pools: Pools
    stop: Stop
    audience: Listener | Parent
    skips: Skips
    depth: int = 0


class Executed(Value):
    run: Run
    failures: list[StepFailure]
    reports: list[ReportResult]


class ProgressLost(Exception):
    """The run began, and then could not be saved. It reads as interrupted."""

    def __init__(self, cause: OSError) -> None:
        self.cause = cause


class _Answer(Value):
    step: StepKey
    outcome: Signal | BaseException
    """An exception is ours or the disk's, not the step's."""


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
    workspace, publisher = (
        context.workspace,
        EventPublisher(opened.run, owned.log, context.audience),
    )
    try:
        began, ended = now(), _Attempt(owned, opened, context, publisher).run()
        if ended.status != "succeeded" and any(step.child_run for _, step in ended.steps()):
            from swamp_shell.execute.children import abandon_children_of, start_clocks_below

            abandon_children_of(ended, workspace)
            if ended.status == "suspended" and not context.depth:
                start_clocks_below(ended, began, workspace)
    except OSError as error:
        raise ProgressLost(error) from None
    except MemoryError:
        raise ProgressLost(out_of_memory()) from None
    return Executed(ended, publisher.failures(workspace.fit_to_show(ended)), publisher.reports)


class _Attempt:
    def __init__(
        self, owned: OwnedRun, launch: Launch, context: AttemptContext, publisher: EventPublisher
    ) -> None:
        self.owned = owned
        self.context = context
        self.stop = Stop(within=context.stop)
        self.workspace = context.workspace.stopping_with(self.stop)
        self.state = State.of(launch)
        self.publisher = publisher
        self.supervisor = Supervisor(owned, self.stop)
        self.methods = MethodRunner(
            self.workspace, launch, context.skips, publisher, self.supervisor
        )
        self.workers = Workers()
        self.inbox: SimpleQueue[_Answer | None] = SimpleQueue()
        self.claims = Claims(context.pools, context.depth, wake=partial(self.inbox.put, None))
        self.calls: dict[StepKey, Call] = {}
        self.unsaved: list[Progressed] = []
        self.fault: BaseException | None = None
        self.patience_ends: float | None = None

    def run(self) -> Run:
        with watching(self.stop, self.owned.cancel_request, self.supervisor):
            try:
                self._loop([signals.Begin()])
            except BaseException:  # Such as a library user's Ctrl-C.
                self.stop.interrupt()
                self._loop([])
                raise
            finally:
                self.workers.close()
                self.claims.close()
            if self.fault:
                raise self.fault
            is_over = self.state.lane_status != "busy"
            if is_over:
                concluded = self.workspace.decide(partial(conclude, self.state, now()))
                ended, by = self.methods.with_its_reports(concluded), None
        if not is_over:
            request = self.stop.request
            assert request is not None, "only a stop or a fault halts a run"
            ended = stopped(self.state.live.to_run(), now(), request.is_cancel, request.reason)
            by = request.by or self.workspace.user
        if ended.status != "interrupted":  # That is how a run reads once its owner has let go.
            save(self.owned, closing_commit(self.state, ended, now(), by))
        return ended

    def _loop(self, received: list[Signal]) -> None:
        while True:
            self._heed_stop()
            self._turn(received)
            if not self._is_busy():
                return
            self.workers.provide_for(len(self.calls))
            received = self._receive()

    def _is_busy(self) -> bool:
        if not self.state.is_halted:
            return self.state.lane_status == "busy"
        if self.patience_ends and time.monotonic() > self.patience_ends:
            return any(not isinstance(c.callee, signals.MethodCall) for c in self.calls.values())
        return bool(self.calls)

    def _receive(self) -> list[Signal]:
        """All that has arrived, so that one sync serves many results."""
        answers = []
        with suppress(Empty):
            answers.append(self.inbox.get(timeout=_POLL_SECONDS))
            while True:
                answers.append(self.inbox.get_nowait())
        received = []
        for answer in filter(None, answers):
            del self.calls[answer.step]
            if isinstance(answer.outcome, BaseException):
                self._fail(answer.outcome)
            else:
                received.append(answer.outcome)
        return received

    def _heed_stop(self) -> None:
        if self.publisher.fault:
            self._fail(self.publisher.fault)
        if self.stop.request and self.patience_ends is None:
            self._halt()
            self.patience_ends = time.monotonic() + _PATIENCE_SECONDS

    def _halt(self) -> None:
        self._advance(signals.Halt())
        self.claims.stop_waiting()

    def _fail(self, error: BaseException) -> None:
        """Steps in flight touch real systems, so they may finish; nothing new starts."""
        self.fault = self.fault or error
        self._halt()

    def _turn(self, received: Iterable[Signal]) -> None:
        queue = deque(received)
        changes: list[Progressed] = []
        actions: list[Release | Call] = []
        while signal := queue.popleft() if queue else self._grant():
            progress = self._advance(signal)
            changes += progress.changes
            for effect in progress.effects:
                if isinstance(effect, Acquire):
                    self.claims.want(effect.step, effect.pool)
                else:
                    actions.append(effect)
        if self._save(changes):
            self.publisher.announce(changes)
            for action in actions:
                self._perform(action)

    def _advance(self, signal: Signal) -> Progress:
        progress = self.workspace.decide(partial(advance, self.state, signal, now()))
        self.state = progress.state
        return progress

    def _grant(self) -> signals.Granted | None:
        step = self.claims.next_granted()
        return signals.Granted(step) if step else None

    def _save(self, changes: list[Progressed]) -> bool:
        self.unsaved += changes
        try:
            if self.unsaved:
                self.owned.append(self.unsaved, durably=False)
                self.unsaved = []
                self.owned.append(())
        except OSError as error:
            self._fail(error)
            return False
        return True

    def _perform(self, action: Release | Call) -> None:
        if isinstance(action, Call):
            self.calls[action.step] = action
            self.workers.submit(partial(self._answer, action))
        else:
            self.claims.release(action.step)

    def _answer(self, call: Call) -> None:
        """Runs in a worker's thread."""
        outcome: Signal | BaseException
        try:
            if isinstance(call.callee, signals.MethodCall):
                outcome = self.methods.call(call.step, call.callee)
            else:
                outcome = self._run_child(call.step, call.callee)
        except ProgressLost as lost:
            outcome = lost.cause
        except BaseException as error:
            outcome = error
        self.inbox.put(_Answer(call.step, outcome))

    def _run_child(self, key: StepKey, call: Launch | signals.ContinueChild) -> Signal:
        from swamp_core.control.resume import continue_child  # It loads the planner.

        audience, depth = Parent(self.publisher, key), self.context.depth + 1
        context = replace(self.context, stop=self.stop, audience=audience, depth=depth)
        workspace = context.workspace
        with workspace.runs.own(call.run.ref if isinstance(call, Launch) else call.run) as owned:
            if (child := or_none(owned)) is None:
                return signals.ChildWaits(key)
            if isinstance(call, Launch):
                launch = call
            elif isinstance(
                plan := workspace.decide(partial(continue_child, key, call, now=now())), Launch
            ):
                launch = plan
            else:
                return plan
            executed = execute(child, open_attempt(child, launch, workspace), context)
        self.publisher.child_failures[key] = executed.failures
        self.publisher.reports += executed.reports
        return signals.ChildStopped(key, executed.run)
