"""What the graph shows of each job: its steps, folded to fit, and what a plan does to them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from heapq import nsmallest
from typing import Literal, TypeAlias

from msgspec.structs import replace

from swamp_core.control.overview import Part, Section
from swamp_core.instants import duration
from swamp_core.retry.preview import REASONS_IN_WORDS, Preview, ResetStep
from swamp_core.run.changes import decision_in_words
from swamp_core.run.conditions import overall_status
from swamp_core.run.view import StepView
from swamp_core.values import Value
from swamp_shell.serve.dashboard.addresses import run_address

Fate: TypeAlias = Literal["repeats", "runs", "marked", "kept"]

MOST_JOBS = 40
_MOST_STEPS = 12
_URGENCY = {"failed": 0, "unknown": 0, "waiting_approval": 1, "running": 1, "pending": 3}
_FATES: dict[Fate, str] = {
    "repeats": "repeats",
    "runs": "runs",
    "marked": "marked done",
    "kept": "kept",
}


class Node(Value):
    name: str
    status: str | None
    detail: str
    hint: str = ""
    href: str | None = None
    needs: dict[str, str] = {}
    fate: Fate | None = None
    badge: str = ""
    count: int = 0
    """Of the iterations that it stands for."""


class Card(Value):
    section: Section
    nodes: tuple[Node, ...]


class Plan:
    """A preview, indexed for drawing."""

    def __init__(self, preview: Preview) -> None:
        self._reset = {(step.job, step.step): step for step in preview.reset}
        self._marked = set(preview.marked_done)
        self._repeating = {(c.job, c.step) for c in preview.replaced_children if c.repeats}

    def reset_of(self, job: str, step: StepView) -> ResetStep | None:
        return self._reset.get((job, step.name))

    def fate_of(self, job: str, step: StepView) -> Fate:
        if self.reset_of(job, step) is None:
            return "marked" if (job, step.name) in self._marked else "kept"
        is_repeat = step.status == "succeeded" or (job, step.name) in self._repeating
        return "repeats" if is_repeat else "runs"


def cards_of(sections: Sequence[Section], run_id: str | None, plan: Plan | None) -> list[Card]:
    """Of many jobs, or of many steps in one, those that most need a look."""

    def urgency(job: str, steps: Iterable[StepView]) -> int:
        ranks = (
            _URGENCY.get(step.status, 2 if plan and plan.reset_of(job, step) else 4)
            for step in steps
        )
        return min(ranks, default=4)

    def card(section: Section) -> Card:
        ranks = [urgency(section.name, part.steps) for part in section.parts]
        shown = _most_urgent(ranks, _MOST_STEPS if len(ranks) <= _MOST_STEPS else _MOST_STEPS - 1)
        nodes = [_node(section.name, section.parts[index], run_id, plan) for index in shown]
        if rest := [part for index, part in enumerate(section.parts) if index not in shown]:
            nodes.append(_the_rest(section.name, rest, run_id, plan))
        return Card(section, tuple(nodes))

    ranks = [urgency(s.name, (step for p in s.parts for step in p.steps)) for s in sections]
    return [card(sections[index]) for index in _most_urgent(ranks, MOST_JOBS)]


def _most_urgent(ranks: Sequence[int], room: int) -> list[int]:
    return sorted(nsmallest(room, range(len(ranks)), key=ranks.__getitem__))


def _node(job: str, part: Part, run_id: str | None, plan: Plan | None) -> Node:
    if run_id is None:
        return Node(part.name, None, part.does, part.does, needs=part.needs)
    if part.is_fanned_out:
        href = run_address(run_id, "steps", job=job, of=part.name)
        node = _of_many(part.name, job, part.steps, href, plan)
        return replace(node, needs=part.needs, count=len(part.steps))
    step, href = part.steps[0], run_address(run_id, "step", job=job, name=part.name)
    tries = f"{step.tries} tries" if step.tries else ""
    detail = " · ".join(filter(None, (status_in_words(step), duration(step.duration), tries)))
    reset, fate = (plan.reset_of(job, step), plan.fate_of(job, step)) if plan else (None, None)
    hint = REASONS_IN_WORDS[reset.reason] if reset else step.error or part.does
    detail = (
        f"{status_in_words(step)} · {reset.reason}"
        if reset and reset.reason != "failed"
        else detail
    )
    return Node(
        part.name, look_of(step), detail, hint, href, part.needs, fate, _FATES[fate] if fate else ""
    )


def _the_rest(job: str, parts: Sequence[Part], run_id: str | None, plan: Plan | None) -> Node:
    name, steps = f"{len(parts):,} more", [step for part in parts for step in part.steps]
    if run_id is None:
        return Node(name, None, "")
    return _of_many(name, job, steps, run_address(run_id, "steps", job=job), plan)


def _of_many(
    name: str,
    job: str,
    steps: Sequence[StepView],
    href: str,
    plan: Plan | None,
) -> Node:
    statuses = Counter(step.status for step in steps)
    ordered = sorted(statuses, key=lambda status: _URGENCY.get(status, 2))
    counts = " · ".join(f"{statuses[s]:,} {s.replace('_approval', '')}" for s in ordered)
    status = overall_status(statuses)
    if plan is None:
        return Node(name, status, counts, counts, href)
    fates = Counter(plan.fate_of(job, step) for step in steps)
    fate = next(each for each in _FATES if fates[each])
    verbs = {"repeats": "repeat", "runs": "to run"}
    told = " · ".join(
        f"{fates[f]:,} {verbs.get(f, word)}" for f, word in _FATES.items() if fates[f]
    )
    return Node(name, status, told, counts, href, {}, fate, _FATES[fate])


def look_of(step: StepView) -> str:
    return "allowed" if step.allowed_failure and step.status == "failed" else step.status


def status_in_words(step: StepView) -> str:
    if step.next_try_at:
        return "waits to try again"
    if (decision := step.approval_decision) and look_of(step) != "allowed":
        return decision_in_words("approve" if decision.approved else "reject", decision.decided_by)
    words = {"allowed": "failed (allowed)", "waiting_approval": "waits for approval"}
    if step.left_on_a_worker:
        return "left on a worker"
    return "marked done" if step.marked_done else words.get(look_of(step), step.status)
