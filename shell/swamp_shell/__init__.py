"""The engine as a library: start from `Repository.open`."""

from importlib import import_module
from typing import TYPE_CHECKING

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
    "place",
]

if TYPE_CHECKING:
    from swamp_core.expression.placement import place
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
else:
    _HOMES = {
        **dict.fromkeys(__all__, "swamp_shell.methods.model_type"),
        **dict.fromkeys(("Event", "Report", "events"), "swamp_shell.events"),
        "Repository": "swamp_shell.library",
        "Script": "swamp_core.expression.script",
        "place": "swamp_core.expression.placement",
    }

    def __getattr__(name: str) -> object:
        """Loaded on first use, so that the command can tune the collector before it imports."""
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = import_module(_HOMES[name])
        return home if name == "events" else getattr(home, name)
