"""The hosts of this process: kept warm, lent to one call at a time, and capped in number.

A host serves only the request that started it. So a module that is edited, or a secret that it has
kept in a variable, never reaches a later run of a server.
"""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from swamp_core import limits
from swamp_shell.methods.context import CallFailed
from swamp_shell.shortages import patiently
from swamp_shell.typescript.host import DenoHost
from swamp_shell.typescript.imports import ImportMap

_VARIABLE = "SWAMP_MAX_TYPESCRIPT_HOSTS"
# To start a host takes a tenth of a second, so calls that are quicker than this take turns.
_SLOW_SECONDS = 0.03


@dataclass(eq=False)
class _Seat:
    owner: DenoHosts
    imports: ImportMap
    host: DenoHost | None = None
    """None while it starts."""
    is_lent: bool = True
    lent_at: float = 0
    last_loan: float = 0

    def is_slow(self) -> bool:
        return max(self.last_loan, time.monotonic() - self.lent_at) > _SLOW_SECONDS


_seats: list[_Seat] = []
_changed = threading.Condition()
_this_thread = threading.local()


@dataclass(eq=False)
class DenoHosts:
    """One request's share."""

    environment: Mapping[str, str]
    known_imports: dict[tuple[str, str], str] = field(default_factory=dict)
    """Of every module that was described, so that one host can serve them all."""
    is_closed: bool = False

    @contextmanager
    def lent(
        self, imports: ImportMap, heed: Callable[[], None], *, is_step: bool
    ) -> Iterator[DenoHost]:
        """Only a step waits its turn: a nested call or a description could wait for itself."""
        is_nested = getattr(_this_thread, "has_host", False)
        seat = self._take_seat(imports, heed, waits=is_step and not is_nested)
        host = seat.host

        def gives_up() -> bool:
            heed()
            return False

        try:
            if host is None:
                host = patiently(lambda: DenoHost(seat.imports, self.environment), gives_up)
                host.await_start(heed)
            seat.lent_at, seat.host, _this_thread.has_host = time.monotonic(), host, True
            yield host
        finally:
            _this_thread.has_host = is_nested
            self._give_back(seat, host)

    def close(self) -> None:
        with _changed:
            self.is_closed = True
            for seat in [seat for seat in _seats if seat.owner is self and not seat.is_lent]:
                _retire(seat, seat.host)

    def _take_seat(self, imports: ImportMap, heed: Callable[[], None], *, waits: bool) -> _Seat:
        most = self._most()
        with _changed:
            while True:
                heed()
                fitting = [
                    s for s in _seats if s.owner is self and imports.items() <= s.imports.items()
                ]
                if idle := next((seat for seat in fitting if not seat.is_lent), None):
                    if idle.host and idle.host.is_alive:
                        idle.is_lent, idle.lent_at = True, time.monotonic()
                        return idle
                    _retire(idle, idle.host)
                elif not waits or (_needs_another(fitting) and _make_room(most)):
                    _seats.append(seat := _Seat(self, {**self.known_imports, **imports}))
                    return seat
                else:
                    _changed.wait(_SLOW_SECONDS)

    def _give_back(self, seat: _Seat, host: DenoHost | None) -> None:
        with _changed:
            seat.is_lent, seat.last_loan = False, time.monotonic() - seat.lent_at
            if not (host and host.is_reusable) or self.is_closed or len(_seats) > self._most():
                _retire(seat, host)
            _changed.notify()

    def _most(self) -> int:
        setting = self.environment.get(_VARIABLE, "").strip() or "0"
        if not setting.isdecimal():
            raise CallFailed(f'{_VARIABLE} must be a whole number, not "{setting}"')
        return int(setting) or limits.DEFAULT_TYPESCRIPT_HOSTS


def _needs_another(fitting: list[_Seat]) -> bool:
    """While all are slow, their number may double, as fast as the processors can start them."""
    ready = [seat for seat in fitting if seat.host]
    starting = len(fitting) - len(ready)
    return not fitting or (
        starting < min(len(ready), os.cpu_count() or 1) and all(map(_Seat.is_slow, ready))
    )


def _make_room(most: int) -> bool:
    if len(_seats) >= most and (idle := next((s for s in _seats if not s.is_lent), None)):
        _retire(idle, idle.host)
    return len(_seats) < most


def _retire(seat: _Seat, host: DenoHost | None) -> None:
    _seats.remove(seat)
    if host:
        host.close()
