"""A resume's plan, as text and as JSON."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypeVar

from msgspec.structs import replace

from swamp_core import limits
from swamp_core.retry.preview import (
    MARKED_DONE_IN_WORDS,
    REASONS_IN_WORDS,
    KeptStep,
    Preview,
    ResetStep,
)
from swamp_shell.cli.terminal import Channel
from swamp_shell.text import printable

Planned = TypeVar("Planned", ResetStep, KeptStep)


def plan_lines(preview: Preview, out: Channel, title: str = "Plan for run") -> Iterator[str]:
    yield out.paint(printable(f"{title} {preview.run_id} of {preview.workflow_name}"), "bold")
    for job, name in preview.marked_done:
        yield printable(f"To mark done: {job}/{name}. {MARKED_DONE_IN_WORDS}")
    yield f"To run ({len(preview.reset)}):"
    for label, step in _folded(preview.reset):
        line = printable(f"  {label} ({step.status}): {REASONS_IN_WORDS[step.reason]}")
        repeats = out.paint("; it had succeeded, so its effects repeat", "yellow")
        yield line + repeats if step.status == "succeeded" else line
    for old in preview.replaced_children:
        repeats = f"; these had succeeded, so their effects repeat: {', '.join(old.repeats)}"
        warning = out.paint(printable(repeats), "yellow") if old.repeats else ""
        yield printable(f"  {old.job}/{old.step} starts a new child run") + warning
    yield f"Kept ({len(preview.kept)}):"
    for label, kept in _folded(preview.kept):
        yield printable(f"  {label} ({'allowed to fail' if kept.allowed_failure else kept.status})")
    if preview.undecided:
        yield "Only execution can decide:"
        yield from (printable(f"  {u.job}/{u.step}: {u.question}") for u in preview.undecided)
    for child in preview.children:
        yield from (f"  {line}" for line in plan_lines(child, out, "Going on in place: child run"))


def _folded(steps: Sequence[Planned]) -> Iterator[tuple[str, Planned]]:
    """Many iterations that fare alike are one line."""
    kinds = [replace(step, step="") if step.template else step for step in steps]
    counts = Counter(kinds)
    many = {kind for kind, count in counts.items() if count > limits.ITERATIONS_LISTED_IN_A_PLAN}
    for step, kind in zip(steps, kinds, strict=True):
        if kind not in many:
            yield f"{step.job}/{step.step}", step
        elif count := counts.pop(kind, 0):
            yield f"{step.job}/{step.template}, {count:,} iterations", step


def plan_document(preview: Preview) -> object:
    plan = {
        "runId": preview.run_id,
        "reset": [replace(step, template=None) for step in preview.reset],
        "kept": [KeptStep(step.job, step.step, step.status) for step in preview.kept],
    }
    more = {
        "markedDone": [key._asdict() for key in preview.marked_done],
        "handlers": [key._asdict() for key in preview.handlers],
        "children": list(map(plan_document, preview.children)),
        "replacedChildren": preview.replaced_children,
    }
    return plan | {key: value for key, value in more.items() if value}
