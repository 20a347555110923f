"""Which checks and reports a definition asks for, and which the operator skips."""

from __future__ import annotations

from collections.abc import Collection

from swamp_core.definition.fields import Fields
from swamp_core.values import Value


class Required(Value):
    name: str
    methods: tuple[str, ...] = ()
    """Empty for every method."""


class Selection(Value):
    """The `checks` or `reports` of a model or workflow."""

    require: tuple[Required, ...] = ()
    skip: tuple[str, ...] = ()

    def required(self, method: str | None) -> list[str]:
        return [each.name for each in self.require if not each.methods or method in each.methods]


class Skips(Value, kw_only=True):
    """The command's options, named as swamp's client sends them."""

    skip_all_checks: bool = False
    skip_check_names: tuple[str, ...] = ()
    skip_check_labels: tuple[str, ...] = ()
    skip_all_reports: bool = False
    skip_report_names: tuple[str, ...] = ()
    skip_report_labels: tuple[str, ...] = ()
    report_names: tuple[str, ...] = ()
    report_labels: tuple[str, ...] = ()

    def skips_check(self, name: str, labels: Collection[str]) -> bool:
        is_named = _is_among(name, labels, self.skip_check_names, self.skip_check_labels)
        return self.skip_all_checks or is_named

    def skips_report(self, name: str, labels: Collection[str] | None) -> bool:
        """`labels` is None until the report is loaded, when they may still choose it."""
        is_named = _is_among(name, labels or (), self.skip_report_names, self.skip_report_labels)
        is_wanted = (
            not (self.report_names or self.report_labels)
            or (labels is None and bool(self.report_labels))
            or _is_among(name, labels or (), self.report_names, self.report_labels)
        )
        return self.skip_all_reports or is_named or not is_wanted


def _is_among(
    name: str, labels: Collection[str], names: Collection[str], wanted: Collection[str]
) -> bool:
    return name in names or any(label in wanted for label in labels)


def read_selection(parent: Fields, key: str) -> Selection:
    if not parent.has(key):
        return Selection()
    fields = parent.child(key)
    fields.allow(("require", "skip"), {})
    required = []
    for entry in fields.children("require", text_as="name"):
        entry.allow(("name", "methods"), {})
        required.append(Required(entry.name("name"), entry.texts("methods")))
    return Selection(tuple(required), fields.texts("skip"))
