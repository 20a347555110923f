"""What must hold before a method is called: its checks, a vault, and a resource to act on."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

from swamp_core.data.stored import Version
from swamp_core.definition.model import Model
from swamp_core.definition.output import Spec
from swamp_core.definition.selection import Skips
from swamp_core.definition.signature import MethodKind
from swamp_core.values import Value

_ONLY_READING = ("read", "list")


class CheckScope(Value):
    labels: tuple[str, ...] = ()
    applies_to: tuple[str, ...] | None = None


def checks_to_run(
    checks: Mapping[str, CheckScope], model: Model, method: str, kind: MethodKind, skips: Skips
) -> list[str]:
    """The definition's `skip` and `require` beat the command's options."""
    required = model.checks.required(method)
    return [
        name
        for name, check in checks.items()
        if (method in check.applies_to if check.applies_to else kind not in _ONLY_READING)
        and name not in model.checks.skip
        and (name in required or not skips.skips_check(name, check.labels))
    ]


def checks_failed(model: Model, method: str, errors: Mapping[str, Sequence[str]]) -> str:
    lines = (
        f"\n  {name}:" + "".join(f"\n    - {error}" for error in each or ["it did not pass"])
        for name, each in errors.items()
    )
    return f'Pre-flight checks failed for "{model.name}" → {method}:{"".join(lines)}'


def vaults_needed(model: Model, specs: Mapping[str, Spec], kind: MethodKind) -> list[str | None]:
    """Asked first, or the method would act and then have nowhere to keep its secret."""
    if kind in _ONLY_READING:
        return []
    return [vault_named(model, name, spec) for name, spec in specs.items() if spec.needs_a_vault]


def vault_named(model: Model, spec_name: str, spec: Spec) -> str | None:
    """None for the repository's default."""
    override = model.resources.get(spec_name)
    return (override and override.vault_name) or spec.vault_name


def why_deleted(
    model: Model, method: str, kind: MethodKind, latest: Callable[[], Iterable[Version]]
) -> str | None:
    """A read or an update is refused while all the model's resources are deleted."""
    if kind not in ("read", "update"):
        return None
    resources = [version for version in latest() if version.metadata.kind == "resource"]
    if not resources or not all(version.metadata.is_deleted for version in resources):
        return None
    return f'The resources of "{model.name}" have been deleted, so {method} has nothing to act on'
