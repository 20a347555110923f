"""The one execution loop: tell the scheduler, save what it decided, and only then act on it."""

from __future__ import annotations

import heapq
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from queue import SimpleQueue
from typing import TypeAlias

from msgspec.structs import replace

from swamp_core import limits
from swamp_core.definition.workflow import StepKey
from swamp_core.execution import signals
from swamp_core.execution.attempt_ends import Ended, concluded, cut_short
from swamp_core.execution.launch import Launch
from swamp_core.execution.scheduler import Progress, advance, questions_ahead
from swamp_core.execution.signals import Acquire, Call, Release, Signal, Wait
from swamp_core.execution.state import State
from swamp_core.run.changes import ProcessStarted, Progressed
from swamp_core.values import Value
from swamp_shell.calling.supervisor import Supervisor
from swamp_shell.clock import now
from swamp_shell.execute.context import AttemptContext, ProgressLost
from swamp_shell.execute.event_publisher import EventPublisher
from swamp_shell.execute.method_runner import MethodRunner
from swamp_shell.execute.slots import Claims
from swamp_shell.execute.threads import Threads
from swamp_shell.execute.watchdog import watching
from swamp_shell.stop import StopRequest
from swamp_shell.storage import OwnedRun

_POLL_SECONDS = 0.1

Child: TypeAlias = Launch | signals.ContinueChild
RunChild: TypeAlias = Callable[[StepKey, Child], Signal]


class _Answer(Value):
    step: StepKey
    outcome: Signal | BaseException
    """An exception is ours or the disk's, not the step's."""


class Loop:
    """Runs either the `finally` jobs of a run, or its others."""

    def __init__(
        self,
        owned: OwnedRun,
        launch: Launch,
        context: AttemptContext,
        publisher: EventPublisher,
        run_child: RunChild,
    ) -> None:
        self.owned = owned
        self.stop = context.stop
        self.workspace = context.workspace.stopping_with(self.stop)
        self.state = State.of(launch)
        self.publisher = publisher
        self.run_child = run_child
        self.worker_is_lost = context.worker_is_lost
        self.supervisor = Supervisor(self._note_process, self.stop)
        self.methods = MethodRunner(
            self.workspace,
            launch,
            context,
            publisher,
            self.supervisor,
            self._is_halted,
        )
        self.threads = Threads()
        self.inbox: SimpleQueue[_Answer] = SimpleQueue()
        self.needs_a_turn = threading.Event()
        self.turning = threading.Lock()
        """It guards the state, and all that follows."""
        self.claims = Claims(context.pools, context.depth, wake=self.needs_a_turn.set)
        self.waits: list[tuple[float, StepKey]] = []
        """A heap, by when each is over."""
        self.calls: dict[StepKey, Call] = {}
        self.unsaved: list[Progressed] = []
        self.fault: BaseException | None = None
        self.escaped: BaseException | None = None
        """From a turn in a call's thread, for the loop's own thread to raise."""
        self.patience_ends: float | None = None
        self.is_over = False

    def run(self, look_around: Callable[[], None], *, reports: bool) -> Ended:
        """`look_around` may stop it. With `reports`, those of the workflow run at its end."""
        with watching(self.stop, self.supervisor, look_around):
            try:
                self._loop([signals.Begin()])
            except BaseException:  # Such as a library user's Ctrl-C.
                self.stop.interrupt()
                self._loop([])
                raise
            finally:
                self._close()
            if fault := self.owned.loss() or self.fault:
                raise fault
            if self.state.lane_status != "busy":
                ended = self.workspace.decide(partial(concluded, self.state, now()))
                if reports:
                    ended = replace(ended, run=self.methods.with_its_reports(ended.run))
                return ended
        request = self.stop.request or StopRequest(is_cancel=False)  # A worker was lost.
        by = request.by or self.workspace.user
        return cut_short(self.state, now(), request.is_cancel, request.reason, by)

    def _loop(self, received: list[Signal]) -> None:
        """Takes the turns that no call's end brings: for a wait, a free slot or a stop."""
        while True:
            with self.turning:
                self.needs_a_turn.clear()
                if error := self.escaped:
                    self.escaped = None
                    raise error
                self._turn(received)
                if not self._is_busy():
                    return
                soonest = self.waits[0][0] - time.monotonic() if self.waits else _POLL_SECONDS
            received = []
            if not self.threads.work_if_there_are_none():
                self.needs_a_turn.wait(min(soonest, _POLL_SECONDS))

    def _turn_after(self, answer: _Answer) -> None:
        """In the thread of the call, which saves two hand-overs between threads for each step."""
        self.inbox.put(answer)
        with self.turning:
            try:
                if not self.is_over:
                    self._turn([])
            except BaseException as error:
                self.escaped = self.escaped or error
                self.stop.interrupt()
            if self.escaped or not self._is_busy():
                self.needs_a_turn.set()

    def _close(self) -> None:
        self.is_over = True
        try:
            self.turning.acquire()  # A further Ctrl-C may cut this short.
            self.turning.release()
        finally:
            self.threads.close()
            self.claims.close()

    def _is_halted(self) -> bool:
        return self.state.is_halted or self.stop.request is not None

    def _is_busy(self) -> bool:
        if not self.state.is_halted:
            return self.state.lane_status == "busy"
        if self.patience_ends and time.monotonic() > self.patience_ends:
            return any(isinstance(call.callee, Child) for call in self.calls.values())
        return bool(self.calls)

    def _receive(self) -> list[Signal]:
        """All that has arrived, so that one sync serves many results."""
        received: list[Signal] = []
        while self.waits and self.waits[0][0] <= time.monotonic():
            received.append(signals.Waited(heapq.heappop(self.waits)[1]))
        while not self.inbox.empty():
            answer = self.inbox.get()
            del self.calls[answer.step]
            if isinstance(answer.outcome, BaseException):
                self._fail(answer.outcome)
            else:
                received.append(answer.outcome)
        return received

    def _heed_stop(self) -> None:
        if self.publisher.fault:
            self._fail(self.publisher.fault)
        if self.worker_is_lost.is_set():
            self._halt()
        if self.stop.request and self.patience_ends is None:
            self._halt()
            self.patience_ends = time.monotonic() + limits.STOP_PATIENCE_SECONDS

    def _halt(self) -> None:
        self._advance(signals.Halt())
        self.claims.stop_waiting()

    def _fail(self, error: BaseException) -> None:
        """Steps in flight touch real systems, so they may finish; nothing new starts."""
        self.fault = self.fault or error
        self._halt()

    def _turn(self, received: Iterable[Signal]) -> None:
        queue = deque([*received, *self._receive()])
        self._heed_stop()
        changes: list[Progressed] = []
        released: list[StepKey] = []
        actions: list[Call | Wait] = []
        while signal := queue.popleft() if queue else self._grant():
            progress = self._advance(signal)
            changes += progress.changes
            for effect in progress.effects:
                if isinstance(effect, Acquire):
                    self.claims.want(effect.step, effect.pool)
                elif isinstance(effect, Release):
                    released.append(effect.step)
                else:
                    actions.append(effect)
        if self._save(changes, released, actions):
            self.publisher.announce(changes)
            for action in actions:
                self._perform(action)
        self.threads.provide_for(len(self.calls))

    def _advance(self, signal: Signal) -> Progress:
        progress = self.workspace.decide(
            partial(advance, self.state, signal, now()), questions_ahead(self.state, signal)
        )
        self.state = progress.state
        return progress

    def _grant(self) -> signals.Granted | None:
        step = self.claims.next_granted()
        return signals.Granted(step) if step else None

    def _save(
        self, changes: list[Progressed], released: list[StepKey], actions: list[Call | Wait]
    ) -> bool:
        self.unsaved += changes
        try:
            if self.unsaved:
                self.owned.append(self.unsaved)
                self.unsaved = []
            self.claims.release(released)
            if not self._leaves_the_sync_to(actions):
                self.claims.free_after(self.owned.sync)
        except OSError as error:
            self._fail(error)
            return False
        return True

    def _leaves_the_sync_to(self, actions: list[Call | Wait]) -> bool:
        """If all are scripts, their shells start while `_note_process` syncs and holds them."""
        for action in actions:
            if not (isinstance(action, Call) and self.methods.awaits_supervision(action.callee)):
                return False
        return bool(actions)

    def _note_process(self, started: ProcessStarted) -> None:
        self.owned.note_process(started)
        self.claims.free_after(self.owned.sync)

    def _perform(self, action: Call | Wait) -> None:
        if isinstance(action, Call):
            self.calls[action.step] = action
            self.threads.submit(partial(self._answer, action))
        else:
            heapq.heappush(self.waits, (time.monotonic() + action.seconds, action.step))
            self.needs_a_turn.set()

    def _answer(self, call: Call) -> None:
        """Runs in a thread of its own."""
        outcome: Signal | BaseException
        try:
            if loss := self.owned.loss():  # We may have been frozen since the start was saved.
                outcome = loss
            elif self.stop.request and isinstance(call.callee, signals.MethodCall):
                outcome = signals.NeverCalled(call.step)
            elif isinstance(call.callee, Child):
                outcome = self.run_child(call.step, call.callee)
            else:
                outcome = self.methods.call(call.step, call.callee)
        except ProgressLost as lost:
            outcome = lost.cause
        except BaseException as error:
            outcome = error
        if isinstance(outcome, signals.WorkerLost):
            self.worker_is_lost.set()
        self._turn_after(_Answer(call.step, outcome))
