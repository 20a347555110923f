"""Finding a model type: passed in, built in, installed as an entry point, or an extension."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from typing import Protocol

from returns.result import Failure, Result, Success

from swamp_core.definition.model import normalised_type
from swamp_core.values import did_you_mean
from swamp_shell.methods.model_type import ModelType, ReportType
from swamp_shell.methods.shell_command import SHELL_COMMAND


class TypeSource(Protocol):
    """The repository's own extensions."""

    def model_type(self, name: str, base: ModelType | None) -> Result[ModelType | None, str]:
        """The type that they define, or `base`, with all that they add to it."""

    def type_names(self, *, is_thorough: bool) -> list[str]: ...

    def report(self, name: str) -> Result[ReportType, str]: ...

    def problems(self) -> list[str]:
        """Of the modules that were loaded and are broken."""

    def close(self) -> None: ...


class Registry:
    def __init__(
        self, given: Iterable[ModelType], open_extensions: Callable[[], TypeSource]
    ) -> None:
        self._given = {model_type.name: model_type for model_type in (SHELL_COMMAND, *given)}
        self._open_extensions = open_extensions
        self._extensions: TypeSource | None = None
        self._extended: dict[str, Result[ModelType, str]] = {}
        self._lock = threading.RLock()
        self.model_type = cache(self._model_type)
        self.with_method = cache(self._with_method)

    def type_name(self, written: str) -> str:
        """A Python type keeps the name that it was given. Any other is spelt as swamp does."""
        if written in self._given or (name := normalised_type(written)) == written:
            return written
        return written if name not in self._given and written in self._installed[0] else name

    def _model_type(self, written: str) -> Result[ModelType, str]:
        name = self.type_name(written)
        in_python = self._in_python(name)
        return Success(in_python) if in_python else self.extended(name)

    def extended(self, written: str) -> Result[ModelType, str]:
        """With what extensions add, which for a Python type is looked for only when needed."""
        name = self.type_name(written)
        with self._lock:
            if name not in self._extended:
                found = self.extensions.model_type(name, self._in_python(name))
                self._extended[name] = found.bind(
                    lambda model_type: Success(model_type) if model_type else self._unknown(name)
                )
            return self._extended[name]

    def _with_method(self, type_name: str, method: str) -> Result[ModelType, str]:
        def having(model_type: ModelType) -> Result[ModelType, str]:
            if method in model_type.methods:
                return Success(model_type)
            known = ", ".join(model_type.methods)
            broken = "".join(f". {problem}" for problem in self.extensions.problems())
            return Failure(f'{type_name} has no method "{method}"; it has {known}{broken}')

        return self.model_type(type_name).bind(
            lambda found: (
                Success(found) if method in found.methods else self.extended(type_name).bind(having)
            )
        )

    def names(self) -> list[str]:
        own = self.extensions.type_names(is_thorough=True)
        return sorted({*self._given, *self._installed[0], *own})

    @property
    def extensions(self) -> TypeSource:
        with self._lock:
            self._extensions = self._extensions or self._open_extensions()
            return self._extensions

    def close(self) -> None:
        if self._extensions:
            self._extensions.close()

    def _in_python(self, name: str) -> ModelType | None:
        return self._given.get(name) or self._installed[0].get(name)

    def _unknown(self, name: str) -> Result[ModelType, str]:
        installed, broken = self._installed
        known = [*self._given, *installed, *self.extensions.type_names(is_thorough=False)]
        known = [each for each in known if each != name]  # A module may only add to it.
        problems = "".join(f". {problem}" for problem in (*broken, *self.extensions.problems()))
        return Failure(
            f'the model type "{name}" is not registered{did_you_mean(name, known)}: put its '
            f"module under extensions/models, or pull it with swamp itself{problems}"
        )

    @cached_property
    def _installed(self) -> tuple[dict[str, ModelType], list[str]]:
        from swamp_shell.methods.plug_ins import installed_types

        return installed_types()
