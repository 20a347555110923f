"""Finding a model type: among those passed in, the built-in one, or an installed entry point."""

from collections.abc import Iterable
from functools import cached_property

from returns.result import Failure, Result, Success

from swamp_core.values import did_you_mean
from swamp_shell.methods.model_type import Method, ModelType
from swamp_shell.methods.shell_command import SHELL_COMMAND

ENTRY_POINT_GROUP = "swamp.model_types"


class Registry:
    def __init__(self, given: Iterable[ModelType] = ()) -> None:
        self._given = {model_type.name: model_type for model_type in (SHELL_COMMAND, *given)}

    def model_type(self, name: str) -> Result[ModelType, str]:
        if name in self._given:
            return Success(self._given[name])
        installed, broken = self._installed
        if name in installed:
            return Success(installed[name])
        hint = did_you_mean(name, [*self._given, *installed])
        return Failure(
            f'the model type "{name}" is not registered{hint}. '
            "swamp's TypeScript extensions do not run here: use command/shell, or write the type "
            f"in Python{''.join(broken)}"
        )

    def method(self, type_name: str, name: str) -> Result[Method, str]:
        def pick(model_type: ModelType) -> Result[Method, str]:
            if name in model_type.methods:
                return Success(model_type.methods[name])
            known = ", ".join(model_type.methods)
            return Failure(f'{type_name} has no method "{name}"; it has {known}')

        return self.model_type(type_name).bind(pick)

    @cached_property
    def _installed(self) -> tuple[dict[str, ModelType], list[str]]:
        """A plug-in that fails to load affects only the workflows that use it."""
        from importlib.metadata import entry_points

        installed, broken = {}, []
        for entry in entry_points(group=ENTRY_POINT_GROUP):
            try:
                loaded = entry.load()
                if not isinstance(loaded, ModelType):
                    raise TypeError("it is not a ModelType")
                installed[loaded.name] = loaded
            except Exception as error:
                broken.append(f". The plug-in {entry.value} failed to load: {error}")
        return installed, broken
