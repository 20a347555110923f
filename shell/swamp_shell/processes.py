"""The processes of a step: its shell's session, and whatever descends from that.

The process group alone would miss, for one, a command under `timeout`, which makes its own.
"""

from __future__ import annotations

import os
import time
from collections.abc import Collection
from contextlib import suppress

import psutil

from swamp_core.run.changes import ProcessStarted

GRACE_SECONDS = 2.0
_POLL_SECONDS = 0.01
# Creation times are derived from the boot time, which is only known to the second.
_CLOCK_SLACK_SECONDS = 2.0


def is_running(pid: int) -> bool:
    try:
        return _is_live(psutil.Process(pid))
    except (psutil.Error, ValueError, OverflowError):
        return False


def is_alive(started: ProcessStarted) -> bool:
    """Whether anything is left of a session that a dead owner started."""
    latest = started.at + _CLOCK_SLACK_SECONDS
    if psutil.boot_time() > latest:
        return False
    with suppress(psutil.Error):
        if psutil.Process(started.group).create_time() > latest:
            return False
    return bool(_members({started.group}))


def end_sessions(leaders: Collection[int]) -> None:
    """SIGTERM, then SIGKILL for what outlasts the grace period. Returns when all are gone."""
    remaining = _members(leaders)
    for process in remaining:
        with suppress(psutil.Error):
            process.terminate()
    remaining = _await_exit(remaining)
    for _ in range(3):  # A process may fork between a scan and its kill.
        remaining = remaining | _members(leaders)
        for process in remaining:
            with suppress(psutil.Error):
                process.kill()
        remaining = _await_exit(remaining)


def _await_exit(processes: set[psutil.Process]) -> set[psutil.Process]:
    """psutil's own wait would reap our child, and so take its exit code from its worker."""
    deadline = time.monotonic() + GRACE_SECONDS
    while (processes := set(filter(_is_live, processes))) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    return processes


def _members(leaders: Collection[int]) -> set[psutil.Process]:
    children: dict[int, list[psutil.Process]] = {}
    frontier: list[psutil.Process] = []
    for pid in psutil.pids() if leaders else ():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            children.setdefault(process.ppid(), []).append(process)
            if os.getsid(pid) in leaders:
                frontier.append(process)
    found: set[psutil.Process] = set()
    while frontier:
        process = frontier.pop()
        found.add(process)
        frontier += children.pop(process.pid, ())
    return set(filter(_is_live, found))


def _is_live(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
