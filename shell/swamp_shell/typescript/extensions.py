"""A repository's TypeScript, as the registry's TypeSource."""

from __future__ import annotations

import threading
from functools import cached_property, partial

from msgspec.structs import replace
from returns.result import Failure, Result, Success

from swamp_core.definition.signature import kind_by_name, parameters_of
from swamp_core.execution.preconditions import CheckScope
from swamp_core.values import did_you_mean
from swamp_shell.methods.model_type import Check, Method, ModelType, ReportType
from swamp_shell.typescript.cache import Cache
from swamp_shell.typescript.calls import Calls, ModulePart
from swamp_shell.typescript.exports import TypeExport
from swamp_shell.typescript.modules import Module, Modules
from swamp_shell.typescript.pool import DenoHosts
from swamp_shell.typescript.sources import Source, find_sources
from swamp_shell.workspace import Workspace


class Extensions:
    def __init__(self, workspace: Workspace) -> None:
        self._layout = workspace.layout
        self._cache = Cache(workspace.layout)
        self._hosts = DenoHosts(workspace.environment)
        self._modules = Modules(workspace, self._hosts, self._cache)
        self._calls = Calls(workspace, self._hosts, self._modules, self._cache)
        self._lock = threading.RLock()
        self._reports: dict[str, Result[ReportType, str]] = {}

    def model_type(self, name: str, base: ModelType | None) -> Result[ModelType | None, str]:
        def assembled(defining: Module | None) -> Result[ModelType | None, str]:
            model_type = base
            if defining and (exported := defining.loaded.exports.model) and not base:
                model_type = self._defined(defining, exported)
            for module in self._modules.load(self._concerning(self._model_sources, name)):
                added = module.loaded.exports.extension
                if model_type and added and added.name == name:
                    model_type = self._with_members(
                        model_type, added, ModulePart("", module, "extension", defining)
                    )
                elif model_type and module.problem and module.source.names:
                    if module.source.may_hold_checks():  # Without them, a method would run freely.
                        return Failure(module.problem)
                    model_type = replace(
                        model_type, warnings=(*model_type.warnings, module.problem)
                    )
            return Success(model_type)

        with self._lock:
            if base:
                return assembled(None)
            return self._first_giving(self._model_sources, name).bind(assembled)

    def report(self, name: str) -> Result[ReportType, str]:
        def built(module: Module | None) -> Result[ReportType, str]:
            if module and (report := module.loaded.exports.report):
                return Success(
                    ReportType(report.scope, report.labels, partial(self._calls.report, module))
                )
            known = (each for source in self._report_sources for each in source.names or ())
            broken = "".join(f". {problem}" for problem in self.problems())
            return Failure(f"there is no such report{did_you_mean(name, known)}{broken}")

        with self._lock:
            if name not in self._reports:
                self._reports[name] = self._first_giving(self._report_sources, name).bind(built)
            return self._reports[name]

    def type_names(self, *, is_thorough: bool) -> list[str]:
        """Thoroughly, every module is loaded. Otherwise their text must do."""
        with self._lock:
            if not is_thorough:
                return [name for source in self._model_sources for name in source.names or ()]
            models = (
                module.loaded.exports.model for module in self._modules.load(self._model_sources)
            )
            return [model.name for model in models if model]

    def problems(self) -> list[str]:
        return [module.problem for module in list(self._modules.known.values()) if module.problem]

    def close(self) -> None:
        self._hosts.close()

    @cached_property
    def _model_sources(self) -> list[Source]:
        return find_sources(self._layout, "models", self._cache)

    @cached_property
    def _report_sources(self) -> list[Source]:
        return find_sources(self._layout, "reports", self._cache)

    def _concerning(self, sources: list[Source], name: str) -> list[Source]:
        return [source for source in sources if source.names is None or name in source.names]

    def _first_giving(self, sources: list[Source], name: str) -> Result[Module | None, str]:
        """A broken module that names it is not passed over, or another would run in its place."""
        candidates = self._concerning(sources, name)
        self._modules.load([source for source in candidates if source.names], retries=True)
        for retries in (False, True):
            for module in self._modules.load(candidates, retries=retries):
                if module.problem and module.source.names and module.source.may_define:
                    return Failure(module.problem)
                if module.loaded.exports.defines(name):
                    return Success(module)
        return Success(None)

    def _defined(self, module: Module, exported: TypeExport) -> ModelType:
        bare = ModelType(
            exported.name,
            {},
            exported.version,
            specs={},
            global_arguments=parameters_of(exported.global_arguments),
            reports=exported.reports,
            upgrade=partial(self._calls.upgrade, module, exported),
        )
        return self._with_members(bare, exported, ModulePart("", module, "model", module))

    def _with_members(
        self, model_type: ModelType, added: TypeExport, home: ModulePart
    ) -> ModelType:
        """A name that is taken stays as it was, with a warning."""
        methods = {
            name: Method(
                parameters_of(each.arguments),
                partial(self._calls.method, replace(home, name=name)),
                each.description,
                each.kind or kind_by_name(name),
            )
            for name, each in added.methods.items()
        }
        checks = {
            name: Check(
                CheckScope(each.labels, each.applies_to),
                partial(self._calls.check, replace(home, name=name)),
            )
            for name, each in added.checks.items()
        }
        specs, own_specs = added.resources | added.files, model_type.specs
        taken = (
            *(f'the method "{name}"' for name in methods if name in model_type.methods),
            *(f'the check "{name}"' for name in checks if name in model_type.checks),
            *(f'the spec "{name}"' for name in specs if name in (own_specs or ())),
        )
        warnings = (f"{home.module.file}: {model_type.name} has {each} already" for each in taken)
        return replace(
            model_type,
            methods={**model_type.methods, **methods, **model_type.methods},
            checks={**model_type.checks, **checks, **model_type.checks},
            specs=None if own_specs is None else {**own_specs, **specs, **own_specs},
            warnings=(*model_type.warnings, *warnings),
        )
