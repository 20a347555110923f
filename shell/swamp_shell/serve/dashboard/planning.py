"""The plan's screen: the options of `resume`, from a URL or a form, and what they would do."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import Any

from multidict import MultiMapping
from returns.result import Result

from swamp_core.advice.wording import explain
from swamp_core.control.overview import Overview
from swamp_core.refusals import Refusal
from swamp_core.results import is_successful, or_none
from swamp_core.values import Document, Value, deep_merge, nested
from swamp_shell.operations.overview import GetOverview
from swamp_shell.operations.resume import PreviewResume, Resume
from swamp_shell.serve.dashboard.addresses import run_address
from swamp_shell.serve.dashboard.forms import PREFIX, inputs_in
from swamp_shell.serve.dashboard.nodes import Plan, cards_of
from swamp_shell.serve.dashboard.visit import Page, Visit
from swamp_shell.serve.request_runner import Ask

_MOST_OFFERED = 200
_MOST_TICKED = 12


class Choices(Value):
    """`job` goes with the steps that are named, as `--job` does."""

    origin: str | None
    job: str | None
    only: tuple[str, ...]
    mark: tuple[str, ...]
    reason: str | None
    keep: bool
    acknowledge: bool

    @classmethod
    def of(cls, given: MultiMapping[str]) -> Choices:
        only, mark = (tuple(given.getall(name, ())) for name in ("only", "mark"))
        # A select has one value, so a step whose name two jobs use comes with its job.
        origin, _, its_job = given.get("from", "").partition("\t")
        job = its_job or (given.get("job") if origin or only or mark else None)
        reason = given.get("reason") if mark else None
        return cls(origin or None, job or None, only, mark, reason, "keep" in given, "ack" in given)

    def fields(self, run_id: str, inputs: Document) -> dict[str, Any]:
        """As a request has them."""
        return {
            "run_id": run_id,
            "from_step": self.origin,
            "job": self.job,
            "inputs": inputs,
            "keep_succeeded": self.keep,
            "only": self.only,
            "mark_done": self.mark,
            "reason": self.reason,
            "acknowledge_unknown": self.acknowledge,
        }

    def address(self, run_id: str) -> str:
        """Inputs are never in it, since they are often credentials."""
        named = {"from": self.origin, "job": self.job, "only": self.only, "mark": self.mark}
        flags = {"keep": self.keep and 1, "ack": self.acknowledge and 1}
        return run_address(run_id, "plan", **named, reason=self.reason, **flags)


def plan(visit: Visit, ask: Ask) -> Result[Page, Refusal]:
    choices = Choices.of(visit.form or visit.query)

    def page(it: Overview) -> Page:
        workflow, inputs = it.run.workflow_name, inputs_in(visit.form, are_paths=True)
        fields = choices.fields(it.run.id, inputs.value_or({}))
        planned = inputs.bind(
            lambda _: ask(PreviewResume(workflow, **fields, presumes_inputs=True))
        )
        reply = or_none(planned)
        needed = reply.data.inputs_needed if reply else _asked_for_in(visit.form)
        for name in needed:
            fields["inputs"] = deep_merge(nested(tuple(name.split(".")), ""), fields["inputs"])
        values = {
            "it": it,
            "choices": choices,
            "own_address": choices.address(it.run.id),
            "cards": cards_of(it.sections, it.run.id, Plan(reply.data) if reply else None),
            "reply": reply,
            "needed": needed,
            "objection": None if is_successful(planned) else explain(planned.failure()),
            "command": Resume(workflow, **fields).command(),
            **_offered(it, choices),
        }
        return Page("plan", values, is_live=False)  # What is shown must not change unasked.

    return ask(GetOverview(visit.run_id)).map(page)


def _asked_for_in(form: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(key.removeprefix(PREFIX) for key in form if key.startswith(PREFIX))


def _offered(it: Overview, choices: Choices) -> dict[str, object]:
    """Of a large run, only some. A step's own page offers any."""
    parts = [(section.name, part) for section in it.sections for part in section.parts]
    uses = Counter(part.name for _, part in parts)
    origins = [
        (job, part.name, f"{part.name}\t{job}" if uses[part.name] > 1 else part.name)
        for index, (job, part) in enumerate(parts)
        if index < _MOST_OFFERED or part.name == choices.origin
    ]
    troubled = [
        (step.name, part.is_fanned_out)
        for _, part in parts
        for step in part.steps
        if step.status in ("failed", "unknown") and not step.allowed_failure
    ][:_MOST_TICKED]
    return {
        "origins": origins,
        "iterations": list(
            dict.fromkeys([*(n for n, is_one in troubled if is_one), *choices.only])
        ),
        "markable": list(dict.fromkeys([*(name for name, _ in troubled), *choices.mark])),
    }
