"""The model types that other packages install."""

from __future__ import annotations

from importlib.metadata import entry_points

from swamp_shell.methods.model_type import ModelType

ENTRY_POINT_GROUP = "swamp.model_types"


def installed_types() -> tuple[dict[str, ModelType], list[str]]:
    """By name, and why any failed to load. That affects only the workflows that use it."""
    installed, broken = {}, []
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            loaded = entry.load()
            if not isinstance(loaded, ModelType):
                raise TypeError("it is not a ModelType")
            installed[loaded.name] = loaded
        except Exception as error:
            broken.append(f"The plug-in {entry.value} failed to load: {error}")
    return installed, broken
