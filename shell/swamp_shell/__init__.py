"""The engine as a library: start from `Repository.open`."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Event",
    "Handle",
    "MethodContext",
    "MethodFailed",
    "MethodStopped",
    "ModelType",
    "Output",
    "Report",
    "Repository",
    "Script",
    "Spec",
    "StepTry",
    "events",
    "method",
    "place",
]

if TYPE_CHECKING:
    from swamp_core.definition.output import Spec
    from swamp_core.expression.script import Script
    from swamp_core.run.tries import StepTry
    from swamp_core.scripts.shell_variables import place
    from swamp_shell import events
    from swamp_shell.events import Event, Report
    from swamp_shell.library import Repository
    from swamp_shell.methods.context import Handle, MethodContext, MethodFailed, MethodStopped
    from swamp_shell.methods.model_type import ModelType, Output, method
else:
    _HOMES = {
        **dict.fromkeys(__all__, "swamp_shell.methods.context"),
        **dict.fromkeys(("ModelType", "Output", "method"), "swamp_shell.methods.model_type"),
        "StepTry": "swamp_core.run.tries",
        "Spec": "swamp_core.definition.output",
        **dict.fromkeys(("Event", "Report", "events"), "swamp_shell.events"),
        "Repository": "swamp_shell.library",
        "Script": "swamp_core.expression.script",
        "place": "swamp_core.scripts.shell_variables",
    }

    def __getattr__(name: str) -> object:
        """Loaded on first use, so that the command can tune the collector before it imports."""
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = import_module(_HOMES[name])
        return home if name == "events" else getattr(home, name)
