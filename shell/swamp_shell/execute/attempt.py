"""The one execution loop: tell the scheduler, save what it decided, and only then act on it."""

import os
import time
import uuid
from collections import deque
from collections.abc import Iterable
from contextlib import closing, suppress
from functools import partial
from queue import Empty, SimpleQueue

from msgspec.structs import replace
from returns.pipeline import is_successful

from swamp_core.control.resume import continue_child
from swamp_core.data.reports import ReportResult
from swamp_core.definition.selection import Skips
from swamp_core.definition.workflow import StepKey
from swamp_core.errors import EvaluationStopped
from swamp_core.execution import signals
from swamp_core.execution.scheduler import advance, conclude
from swamp_core.execution.signals import Acquire, Call, Release, Signal
from swamp_core.execution.state import State
from swamp_core.run import transitions
from swamp_core.run.launch import Launch
from swamp_core.run.ledger import Change
from swamp_core.run.observation import stopped
from swamp_core.run.record import Run
from swamp_core.values import Value
from swamp_shell.clock import now
from swamp_shell.events import Listener, Started, StepFailure
from swamp_shell.execute.abandoning import abandon_children_of
from swamp_shell.execute.method_runner import MethodRunner
from swamp_shell.execute.narrator import Narrator, Parent
from swamp_shell.execute.slots import Claims, Pools
from swamp_shell.execute.stop import Stop
from swamp_shell.execute.supervisor import Supervisor
from swamp_shell.execute.watchdog import watching
from swamp_shell.execute.workers import Workers
from swamp_shell.shortages import out_of_memory
from swamp_shell.store.journal_file import JournalFile
from swamp_shell.store.run_log import RunLog
from swamp_shell.workspace import Workspace

_POLL_SECONDS = 0.1
# A Python method cannot be killed. One that ignores a stop is left behind, its step unknown.
_PATIENCE_SECONDS = 7


class Surroundings(Value):
    """What an attempt is given by its caller, or by its parent run."""

    workspace: Workspace
    pools: Pools
    stop: Stop
    audience: Listener | Parent
    skips: Skips
    depth: int = 0


class Ending(Value):
    run: Run
    failures: list[StepFailure]
    reports: list[ReportResult]


class ProgressLost(Exception):
    """The run began, and then could not be saved. It reads as interrupted."""

    def __init__(self, cause: OSError) -> None:
        self.cause = cause


class _Answer(Value):
    step: StepKey
    outcome: Signal | BaseException | None
    """An exception is ours or the disk's, not the step's. None: it was stopped part-way."""


def execute(launch: Launch, around: Surroundings, started: Started | None = None) -> Ending:
    """The caller owns the run. Raises OSError if it cannot begin, and ProgressLost after that."""
    layout, runs = around.workspace.layout, around.workspace.runs
    log_path = layout.run_file(launch.run.ref, "log")
    run = transitions.open_run(
        launch.run,
        pid=os.getpid(),
        journal_id=str(uuid.uuid4()),
        log_file=layout.relative(log_path),
    )
    with closing(RunLog(log_path)) as log, closing(runs.begin(run)) as journal:
        narrator = Narrator(run, log, around.audience)
        if launch.run.status != "pending":
            log.write("INF", run.workflow_name, "resumed")
        if started:
            narrator.tell(started)
        opened = Launch(launch.workflow, run, launch.inputs)
        try:
            ended = _Attempt(opened, around, journal, log, narrator).run()
            if ended.status != "interrupted":
                runs.save(ended)
                abandon_children_of(ended, around.workspace)
        except OSError as error:
            raise ProgressLost(error) from None
        except MemoryError:
            raise ProgressLost(out_of_memory()) from None
    return Ending(ended, narrator.failures(around.workspace.fit_to_show(ended)), narrator.reports)


class _Attempt:
    def __init__(
        self,
        launch: Launch,
        around: Surroundings,
        journal: JournalFile,
        log: RunLog,
        narrator: Narrator,
    ) -> None:
        self.around = around
        self.stop = Stop(within=around.stop)
        workspace = around.workspace.stopping_with(self.stop)
        self.state = State.of(launch, workspace)
        self.journal = journal
        self.log = log
        self.narrator = narrator
        self.supervisor = Supervisor(journal, self.stop)
        self.methods = MethodRunner(workspace, launch, around.skips, narrator, self.supervisor)
        self.workers = Workers()
        self.inbox: SimpleQueue[_Answer | None] = SimpleQueue()
        self.claims = Claims(around.pools, around.depth, wake=partial(self.inbox.put, None))
        self.calls: dict[StepKey, Call] = {}
        self.unsaved: list[Change] = []
        self.fault: BaseException | None = None
        self.patience_ends: float | None = None

    def run(self) -> Run:
        cancel_request = partial(self.around.workspace.runs.cancel_request, self.state.run.ref)
        with watching(self.stop, cancel_request, self.supervisor):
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
            if self.state.standing != "busy":
                return self.methods.with_its_reports(conclude(self.state, now()))
        request = self.stop.request
        assert request is not None, "only a stop or a fault halts a run"
        return stopped(self.state.ledger.to_run(), now(), request.is_cancel, request.reason)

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
            return self.state.standing == "busy"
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
            elif answer.outcome is not None:
                received.append(answer.outcome)
            elif self.stop.request is None:
                received.append(signals.Raised(answer.step, "The method stopped unasked"))
        return received

    def _heed_stop(self) -> None:
        if self.log.fault:
            self._fail(self.log.fault)
        if self.stop.request and self.patience_ends is None:
            self._halt()
            self.patience_ends = time.monotonic() + _PATIENCE_SECONDS

    def _halt(self) -> None:
        self.state, _, _ = advance(self.state, signals.Halt(), now())
        self.claims.stop_waiting()

    def _fail(self, error: BaseException) -> None:
        """Steps in flight touch real systems, so they may finish; nothing new starts."""
        self.fault = self.fault or error
        self._halt()

    def _turn(self, received: Iterable[Signal]) -> None:
        queue = deque(received)
        changes: list[Change] = []
        actions: list[Release | Call] = []
        while signal := queue.popleft() if queue else self._grant():
            try:
                self.state, changed, effects = advance(self.state, signal, now())
            except EvaluationStopped:  # Told again once halted, it starts nothing.
                self._heed_stop()
                queue.appendleft(signal)
                continue
            changes += changed
            for effect in effects:
                if isinstance(effect, Acquire):
                    self.claims.want(effect.step, effect.pool)
                else:
                    actions.append(effect)
        if self._save(changes):
            self.narrator.announce(changes)
            for action in actions:
                self._perform(action)

    def _grant(self) -> signals.Granted | None:
        step = self.claims.next_granted()
        return signals.Granted(step) if step else None

    def _save(self, changes: list[Change]) -> bool:
        self.unsaved += changes
        try:
            if self.unsaved:
                self.journal.append(self.unsaved)
                self.unsaved = []
                self.journal.sync()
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
        outcome: Signal | BaseException | None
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

    def _run_child(self, key: StepKey, call: Launch | signals.ContinueChild) -> Signal | None:
        audience, depth = Parent(self.narrator, key), self.around.depth + 1
        around = replace(self.around, stop=self.stop, audience=audience, depth=depth)
        workspace = around.workspace
        with workspace.runs.own(call.run.ref if isinstance(call, Launch) else call.run) as owned:
            if not is_successful(owned):
                return signals.ChildWaits(key)
            launch = (
                call if isinstance(call, Launch) else continue_child(key, call, workspace, now())
            )
            if not isinstance(launch, Launch):
                return launch
            ending = execute(launch, around)
        if ending.run.status in ("cancelled", "interrupted") and self.stop.request:
            return None
        self.narrator.child_failures[key] = ending.failures
        self.narrator.reports += ending.reports
        return signals.ChildStopped(key, ending.run)
