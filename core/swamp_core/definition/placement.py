"""Which workers may run a step."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, product

from msgspec.structs import replace

from swamp_core import limits
from swamp_core.definition.fields import Fields
from swamp_core.expression.template import OPENER
from swamp_core.values import Value, digest

KEYS = ("target", "labels", "platform", "queueTimeout")
PLATFORMS = tuple(map("".join, product(("linux", "darwin"), ("", "/x86_64", "/aarch64"))))


class Placement(Value):
    """It is false if it asks for no worker. In a definition, its texts may hold expressions."""

    target: str | None = None
    labels: dict[str, str] = {}
    platform: str | None = None
    queue_timeout: float = limits.DEFAULT_QUEUE_SECONDS

    def __bool__(self) -> bool:
        return bool(self.target or self.labels or self.platform)

    @property
    def queue(self) -> str:
        return digest([self.target, sorted(self.labels.items()), self.platform], salt="")[:32]

    def in_words(self) -> str:
        labels = ", ".join(f"{name}={value}" for name, value in self.labels.items())
        parts = (
            f'the worker "{self.target}"' if self.target else "a worker",
            labels and f"with {labels}",
            self.platform and f"on {self.platform}",
        )
        return " ".join(filter(None, parts))


class WorkerTraits(Value):
    name: str
    labels: dict[str, str]
    platform: str
    """With its processor."""

    def queues(self) -> Iterator[str]:
        """Those of every placement that it fits."""
        subsets = (
            dict(some)
            for size in range(len(self.labels) + 1)
            for some in combinations(self.labels.items(), size)
        )
        platforms = (None, self.platform.partition("/")[0], self.platform)
        placements = (Placement(*each) for each in product((None, self.name), subsets, platforms))
        return (placement.queue for placement in placements if placement)


def read_placement(fields: Fields, inherited: Placement) -> Placement:
    """Each key that the map has replaces the inherited one."""
    if fields.values.keys().isdisjoint(KEYS):
        return inherited
    own: dict[str, object] = {}
    if fields.has("target"):
        own["target"] = fields.name("target")
    if fields.has("labels"):
        own["labels"] = labels = fields.tags("labels")
        if len(labels) > limits.WORKER_LABELS:
            fields.report("labels", f"passes the limit of {limits.WORKER_LABELS}")
    if fields.has("platform"):
        is_computed = OPENER in str(fields.values["platform"])
        own["platform"] = (
            fields.text("platform") if is_computed else fields.choice("platform", PLATFORMS, None)
        )
    if fields.has("queueTimeout"):
        own["queue_timeout"] = fields.seconds("queueTimeout", 0)
        if not own["queue_timeout"]:
            fields.report("queueTimeout", "must be above 0")
    return replace(inherited, **own)
