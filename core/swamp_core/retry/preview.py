"""A resume's plan, as `--dry-run` shows it."""

from __future__ import annotations

from typing import Literal, TypeAlias

from swamp_core.definition.workflow import StepKey
from swamp_core.run.record import Status
from swamp_core.values import Value

Reason: TypeAlias = Literal[
    "selected", "failed", "undone", "same-template", "dependent", "pending", "on-worker"
]

REASONS_IN_WORDS: dict[Reason, str] = {
    "selected": "it was chosen",
    "failed": "it failed",
    "undone": "it has been undone",
    "same-template": "another iteration of its forEach failed",
    "dependent": "it depends on a step that runs again",
    "pending": "it has not finished yet",
    "on-worker": "it was sent to a worker, and runs again only if none had taken it",
}
MARKED_DONE_IN_WORDS = "It wrote no data, and has no outputs."


class ResetStep(Value):
    job: str
    step: str
    status: Status
    reason: Reason
    template: str | None = None
    """If it is an iteration."""


class KeptStep(Value):
    job: str
    step: str
    status: Status
    allowed_failure: bool = False
    template: str | None = None


class Undecided(Value):
    """Something about a template that only execution can decide."""

    job: str
    step: str
    question: str


class ReplacedChild(Value):
    """A child run that a new one will replace, and its succeeded steps, whose effects repeat."""

    job: str
    step: str
    repeats: tuple[str, ...]


class Preview(Value):
    run_id: str
    workflow_name: str
    reset: tuple[ResetStep, ...]
    kept: tuple[KeptStep, ...]
    undecided: tuple[Undecided, ...] = ()
    children: tuple[Preview, ...] = ()
    """The plans of the child runs that go on in place."""
    replaced_children: tuple[ReplacedChild, ...] = ()
    marked_done: tuple[StepKey, ...] = ()
    """They are among those that are kept."""
    handlers: tuple[StepKey, ...] = ()
    """Those that ran after a failure or at the end, and do not say what they undo."""
    inputs_needed: tuple[str, ...] = ()
    """Those that were presumed, and must be given to the resume itself."""
    digest: str = ""
    """A resume that is given this is refused unless its plan, and the run, are still the same."""

    def all_handlers(self) -> tuple[StepKey, ...]:
        """With those of the children that go on in place."""
        below = (
            StepKey(f"{child.workflow_name} > {job}", step)
            for child in self.children
            for job, step in child.all_handlers()
        )
        return (*self.handlers, *below)

    def repeats(self) -> int:
        """How many steps that had succeeded it runs again, at every depth."""
        own = sum(step.status == "succeeded" for step in self.reset)
        in_replaced = sum(len(child.repeats) for child in self.replaced_children)
        return own + in_replaced + sum(child.repeats() for child in self.children)
