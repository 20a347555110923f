"""Every legal change of status, in one table."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, TypeAlias

Subject: TypeAlias = Literal["run", "job", "step"]

_RESET = {"pending": "reset"}

TRANSITIONS: Mapping[Subject, Mapping[str, Mapping[str, str]]] = {
    # subject: {from: {to: what causes it}}
    "run": {
        "pending": {"running": "run", "interrupted": "owner dies"},
        "running": {
            "succeeded": "every job succeeded or was skipped",
            "failed": "a job failed",
            "suspended": "a gate waits",
            "cancelled": "cancel",
            "interrupted": "owner dies",
        },
        "suspended": {
            "running": "resume",
            "failed": "reject",
            "cancelled": "cancel",
            "suspended": "approve",
        },
        "failed": {
            "running": "resume",
            "interrupted": "swamp had marked a crash",
            "cancelled": "cancel",
        },
        "interrupted": {"suspended": "recover", "cancelled": "cancel"},
        "cancelled": {"suspended": "recover"},
        "succeeded": {},
    },
    "job": {
        "pending": {"running": "start", "skipped": "condition is false", **_RESET},
        "running": {"succeeded": "no step failed", "failed": "a step failed", **_RESET},
        "succeeded": _RESET,
        "failed": _RESET,
        "skipped": _RESET,
        "waiting_approval": _RESET,
        "unknown": _RESET,
    },
    "step": {
        "pending": {
            "running": "start",
            "waiting_approval": "gate asks",
            "skipped": "condition or guard",
            "succeeded": "assert holds, or marked done",
            "failed": "assert or expression fails",
            **_RESET,
        },
        "running": {
            "succeeded": "call returns",
            "failed": "call fails",
            "unknown": "run stops",
            **_RESET,
        },
        "waiting_approval": {"succeeded": "approve", "failed": "reject", **_RESET},
        "unknown": {"pending": "recover or reset"},
        "succeeded": _RESET,
        "failed": {"pending": "reset, or wait to try again", "succeeded": "marked done"},
        "skipped": _RESET,
    },
}


class IllegalTransition(Exception):
    """A bug: the checks before a transition should have ruled it out."""


def require(subject: Subject, current: str, target: str) -> None:
    if target not in TRANSITIONS[subject][current]:
        raise IllegalTransition(f"a {subject} cannot go from {current} to {target}")
