"""What an attempt is given, and the way in which it can break down."""

from __future__ import annotations

import threading

from msgspec import field

from swamp_core.definition.selection import Skips
from swamp_core.values import Value
from swamp_shell.events import Listener
from swamp_shell.execute.event_publisher import Parent
from swamp_shell.execute.slots import Pools
from swamp_shell.stop import Stop
from swamp_shell.workspace import Workspace


class AttemptContext(Value):
    """What an attempt is given by its caller, or by its parent run."""

    workspace: Workspace
    pools: Pools
    stop: Stop
    audience: Listener | Parent
    skips: Skips
    wants_details: bool = True
    depth: int = 0
    worker_is_lost: threading.Event = field(default_factory=threading.Event)
    """That interrupts every run of the family, so none of them starts more."""


class ProgressLost(Exception):
    """The run began, and then could not be saved. It reads as interrupted."""

    def __init__(self, cause: OSError) -> None:
        self.cause = cause
