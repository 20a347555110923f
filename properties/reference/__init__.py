"""The documented behaviour, as a naive sequential interpreter of workflow documents.

It imports nothing from the product. It knows only the expressions that `workflows.py` writes.
Beside the stored statuses it has `allowed` and `rejected`, which are stored as `failed`; `marked`,
as `succeeded`; and `never`, for an iteration that `failFast` skipped.
"""

from reference.documents import (
    HOSTS,
    ITEM,
    SEVERITIES,
    TAG,
    dependents,
    depth,
    has_unique_names,
    iterations,
    templates,
)
from reference.executing import UNFINISHED, Call, fails
from reference.planning import BARE, Ask
from reference.resuming import Reference

__all__ = [
    "BARE",
    "HOSTS",
    "ITEM",
    "SEVERITIES",
    "TAG",
    "UNFINISHED",
    "Ask",
    "Call",
    "Reference",
    "dependents",
    "depth",
    "fails",
    "has_unique_names",
    "iterations",
    "templates",
]
