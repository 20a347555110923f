"""What a module exports, as the bridge describes it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from swamp_core.data.reports import ReportScope
from swamp_core.definition.model import normalised_type
from swamp_core.definition.output import Spec, retention_problem
from swamp_core.definition.signature import MethodKind
from swamp_core.values import Document, Value

_VERSION = r"\d{4}\.\d\d\.\d\d\.\d+"


class MethodExport(Value):
    arguments: Document
    description: str = ""
    kind: MethodKind | None = None


class CheckExport(Value):
    labels: tuple[str, ...] = ()
    applies_to: tuple[str, ...] | None = None


class TypeExport(Value):
    """A `model`, or an `extension`."""

    type: str
    version: str = ""
    global_arguments: Document = {}
    methods: dict[str, MethodExport] = {}
    checks: dict[str, CheckExport] = {}
    resources: dict[str, Spec] = {}
    files: dict[str, Spec] = {}
    upgrades: tuple[str, ...] = ()
    reports: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return normalised_type(self.type)


class ReportExport(Value):
    name: str
    scope: ReportScope
    labels: tuple[str, ...] = ()


class Exports(Value):
    model: TypeExport | None = None
    extension: TypeExport | None = None
    report: ReportExport | None = None

    def defines(self, name: str) -> bool:
        return any(each and each.name == name for each in (self.model, self.report))

    def problems(self) -> Iterator[str]:
        if model := self.model:
            if "/" not in model.name:
                yield f'its type "{model.type}" needs two segments, as in @acme/fleet'
            for version in (model.version, *model.upgrades):
                if not re.fullmatch(_VERSION, version):
                    yield f'its version "{version}" is not of the form YYYY.MM.DD.N'
            steps = [version_order(version) for version in model.upgrades]
            if steps and (steps != sorted(set(steps)) or model.upgrades[-1] != model.version):
                yield "its upgrades must ascend, and end at its version"
        for exported in filter(None, (self.model, self.extension)):
            for name, spec in (exported.resources | exported.files).items():
                if problem := retention_problem(spec.lifetime, spec.garbage_collection):
                    yield f'in its spec "{name}", {problem}'


def version_order(version: str | None) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"[0-9]+", version or "")))
