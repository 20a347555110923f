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
]

if TYPE_CHECKING:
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

    def __getattr__(name: str) -> object:
        """Loaded on first use, so that the command can tune the collector before it imports."""
        if name == "events":
            return import_module("swamp_shell.events")
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = {"Event": "events", "Report": "events", "Repository": "library"}.get(name)
        return getattr(import_module(f"swamp_shell.{home or 'methods.model_type'}"), name)
