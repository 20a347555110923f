"""Asking a run to stop. It only sets a field, so a signal handler may do it."""

from __future__ import annotations

import signal
import time

from swamp_core.values import Value, as_text


class StopRequest(Value):
    is_cancel: bool
    """Otherwise the run is left interrupted."""
    reason: str | None = None
    by: str | None = None
    """Who asked, if it was not whoever runs it."""


class Stop:
    """A first cancel spares the `finally` jobs. A second stops them too, as an interrupt does."""

    def __init__(self, timeout: float | None = None, within: Stop | None = None) -> None:
        self._timeout = timeout
        self._began = time.monotonic()
        self._within = within
        self._request: StopRequest | None = None
        self._insistent: StopRequest | None = None

    def cancel(
        self, reason: str | None = None, by: str | None = None, *, insists: bool = False
    ) -> None:
        self._ask(StopRequest(True, reason, by), insists=insists or self.request is not None)

    def interrupt(self) -> None:
        self._ask(StopRequest(False), insists=True)

    @property
    def request(self) -> StopRequest | None:
        if self._timeout is not None and time.monotonic() - self._began > self._timeout:
            reason = f"timed out after {as_text(self._timeout)}s"
            self._ask(StopRequest(True, reason), insists=False)
        return self._request or (self._within.request if self._within else None)

    @property
    def insistent(self) -> StopRequest | None:
        return self._insistent or (self._within.insistent if self._within else None)

    def for_finally_jobs(self) -> Stop:
        return _Insisted(within=self)

    def _ask(self, request: StopRequest, *, insists: bool) -> None:
        self._request = self._request or request
        if insists:
            self._insistent = self._insistent or request


class _Insisted(Stop):
    @property
    def request(self) -> StopRequest | None:
        return self.insistent


def heeded_signals() -> list[signal.Signals]:
    """Those that ask us to stop. One that was set to be ignored, as by `nohup`, stays ignored."""
    stopping = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    return [number for number in stopping if signal.getsignal(number) is not signal.SIG_IGN]
