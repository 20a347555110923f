"""How a method's data is kept: a model type's specs, and what may override them."""

from __future__ import annotations

import re
from functools import cached_property
from typing import Literal

from swamp_core.definition.fields import Fields
from swamp_core.secrecy.sensitive import marks_anything
from swamp_core.values import Document, Value

_DAY = 24 * 3600
_SECONDS = {"m": 60, "h": 3600, "d": _DAY, "w": 7 * _DAY, "mo": 30 * _DAY, "y": 365 * _DAY}
_NAMED_LIFETIMES = ("infinite", "ephemeral", "workflow", "job")
OVERRIDE_KEYS = ("specName", "lifetime", "garbageCollection", "tags", "vary")


class Spec(Value, dict=True):
    """One sort of data that a model type writes."""

    kind: Literal["resource", "file", "report"] = "resource"
    lifetime: str = "infinite"
    garbage_collection: int | str = 10
    """How many versions `data gc` keeps, or for how long."""
    description: str | None = None
    tags: dict[str, str] = {}
    schema: Document = {}
    """Of a resource. The fields that it marks as sensitive go to a vault."""
    sensitive_output: bool = False
    """Marks every top-level field."""
    vault_name: str | None = None
    content_type: str | None = None
    streaming: bool = False

    @cached_property
    def needs_a_vault(self) -> bool:
        return self.sensitive_output or marks_anything(self.schema)


class Override(Value):
    """Changes to one spec, by a definition, a step or the method itself."""

    spec_name: str
    lifetime: str | None = None
    garbage_collection: int | str | None = None
    tags: dict[str, str] = {}
    vary: tuple[str, ...] = ()
    """The inputs whose values join the name; in a call, those values."""
    vault_name: str | None = None
    content_type: str | None = None
    streaming: bool | None = None


def seconds_in(span: str) -> int | None:
    found = re.fullmatch(r"([0-9]{1,9})(m|h|d|w|mo|y)", span)
    return int(found[1]) * _SECONDS[found[2]] if found else None


def retention_problem(lifetime: object, kept: object) -> str | None:
    span = "a number with m, h, d, w, mo or y"
    if lifetime not in (None, *_NAMED_LIFETIMES) and seconds_in(str(lifetime)) is None:
        return f"lifetime must be {', '.join(_NAMED_LIFETIMES)}, or {span}"
    if kept is not None and not (type(kept) is int and kept > 0) and not seconds_in(str(kept)):
        return f"garbageCollection must be a count of versions above 0, or {span}"
    return None


def read_override(fields: Fields, spec_name: str) -> Override:
    lifetime, kept = fields.text("lifetime") or None, fields.values.get("garbageCollection")
    if problem := retention_problem(lifetime, kept):
        fields.report("", problem)
    return Override(
        spec_name,
        lifetime,
        kept if isinstance(kept, int | str) else None,
        fields.tags(),
        fields.texts("vary"),
        fields.text("vaultName") or None,
    )
