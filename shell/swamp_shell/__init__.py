"""The engine as a library: start from `Repository.open`."""

from swamp_core.expression.script import Script
from swamp_shell import events
from swamp_shell.events import Event, Report
from swamp_shell.library import Repository
from swamp_shell.methods.model_type import (
    MethodContext,
    MethodFailed,
    MethodStopped,
    ModelType,
    Output,
    method,
)

__all__ = [
    "Event",
    "MethodContext",
    "MethodFailed",
    "MethodStopped",
    "ModelType",
    "Output",
    "Report",
    "Repository",
    "Script",
    "events",
    "method",
]
