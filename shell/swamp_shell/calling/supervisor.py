"""The step processes of one attempt."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from swamp_core.definition.workflow import StepKey
from swamp_core.run.changes import ProcessStarted
from swamp_shell.methods.context import EngineFault, MethodStopped
from swamp_shell.stop import Stop


class Supervisor:
    def __init__(self, note: Callable[[ProcessStarted], None], stop: Stop) -> None:
        self.stop = stop
        self._note = note
        self._lock = threading.Lock()
        self._leaders: set[int] = set()
        self._has_signalled = False
        self._elsewhere: set[Callable[[], None]] = set()

    @property
    def is_stopping(self) -> bool:
        return self.stop.request is not None

    @contextmanager
    def supervising(self, step: StepKey, pid: int) -> Iterator[None]:
        with self._lock:
            if self.is_stopping:
                raise MethodStopped
            self._leaders.add(pid)
        try:
            self._record(ProcessStarted(*step, pid, time.time()))
            if self.is_stopping:  # That may have waited for the disk.
                raise MethodStopped
            yield
        finally:
            with self._lock:
                self._leaders.remove(pid)
        if self._has_signalled:  # A script that traps the signal may exit 0 with half its work.
            raise MethodStopped

    @contextmanager
    def ending_with(self, ask_to_end: Callable[[], None]) -> Iterator[None]:
        """For a step that runs on another host."""
        self._elsewhere.add(ask_to_end)
        try:
            yield
        finally:
            self._elsewhere.remove(ask_to_end)

    def end_all(self) -> None:
        for ask_to_end in self._elsewhere.copy():
            ask_to_end()
        with self._lock:
            self._has_signalled = True
            leaders = set(self._leaders)
        if leaders:
            from swamp_shell.processes import end_sessions

            end_sessions(leaders)

    def _record(self, started: ProcessStarted) -> None:
        try:
            self._note(started)
        except OSError as error:
            raise EngineFault(error) from None
