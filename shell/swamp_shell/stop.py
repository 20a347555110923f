"""Asking a run to stop. It only sets a field, so a signal handler may do it."""

from __future__ import annotations

import time

from swamp_core.values import Value, as_text


class StopRequest(Value):
    is_cancel: bool
    """Otherwise the run is left interrupted."""
    reason: str | None = None
    by: str | None = None
    """Who asked, if it was not whoever runs it."""


class Stop:
    def __init__(self, timeout: float | None = None, within: Stop | None = None) -> None:
        self._timeout = timeout
        self._began = time.monotonic()
        self._within = within
        self._request: StopRequest | None = None

    def cancel(self, reason: str | None = None, by: str | None = None) -> None:
        self._request = self._request or StopRequest(True, reason, by)

    def interrupt(self) -> None:
        self._request = self._request or StopRequest(False)

    @property
    def request(self) -> StopRequest | None:
        if self._timeout is not None and time.monotonic() - self._began > self._timeout:
            self.cancel(f"timed out after {as_text(self._timeout)}s")
        return self._request or (self._within.request if self._within else None)
