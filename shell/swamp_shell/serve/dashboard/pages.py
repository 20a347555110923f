"""Each screen, from the requests that it makes."""

from __future__ import annotations

from typing import get_args

from returns.result import Failure, Result

from swamp_core.control.overview import Overview
from swamp_core.definition.workflow import StepKey
from swamp_core.refusals import BadRequest, Refusal, UnknownStep
from swamp_core.run.record import RunRef, RunStatus
from swamp_core.values import leaves
from swamp_shell.operations.authoring import SearchWorkflows
from swamp_shell.operations.gates import ListApprovals
from swamp_shell.operations.history import GetAttempts, GetOutputs, SearchRuns
from swamp_shell.operations.logs import GetLogs
from swamp_shell.operations.overview import GetOutline, GetOverview
from swamp_shell.operations.validate import Validate
from swamp_shell.serve.dashboard.forms import fields_of
from swamp_shell.serve.dashboard.nodes import cards_of
from swamp_shell.serve.dashboard.timeline import rows_of
from swamp_shell.serve.dashboard.visit import Page, Visit
from swamp_shell.serve.request_runner import Ask

PAGE_SIZE = 50
LOG_LINES = 1000


def runs(visit: Visit, ask: Ask) -> Result[Page, Refusal]:
    statuses: tuple[RunStatus, ...] = get_args(RunStatus)
    status = next((each for each in statuses if each == visit.text("status")), None)
    workflow, number = visit.text("workflow"), visit.number("page") or 1
    search = SearchRuns("", status, workflow, limit=PAGE_SIZE + 1, offset=(number - 1) * PAGE_SIZE)
    return Result.do(
        Page(
            "runs",
            {
                "runs": found.data.results[:PAGE_SIZE],
                "has_more": len(found.data.results) > PAGE_SIZE,
                "notes": found.advice,
                "gates": sorted(  # Oldest first, so that a new one moves no button.
                    (g for g in gates.data.approvals if workflow in (None, g.workflow_name)),
                    key=lambda gate: gate.suspended_at or "",
                ),
                "names": sorted(
                    {*(each.name for each in known.data.results), *filter(None, [workflow])}
                ),
                "statuses": [each for each in statuses if each != "pending"],
                "chosen": {"workflow": workflow, "status": status},
                "number": number,
            },
        )
        for found in ask(search)
        for gates in ask(ListApprovals())
        for known in ask(SearchWorkflows())
    )


def run(visit: Visit, ask: Ask) -> Result[Page, Refusal]:
    return Result.do(
        Page("run", {"it": it, "cards": cards_of(it.sections, it.run.id, None)})
        for it in ask(GetOverview(visit.run_id))
    )


def attempts(visit: Visit, ask: Ask) -> Result[Page, Refusal]:
    return Result.do(
        Page("attempts", {"it": it, "rows": rows_of(timeline.data), "notes": timeline.advice})
        for it in ask(GetOverview(visit.run_id))
        for timeline in ask(GetAttempts(it.run.id))
    )


def log(visit: Visit, ask: Ask) -> Result[Page, Refusal]:
    chosen = {"attempt": visit.number("attempt"), "step": visit.text("step")}
    return Result.do(
        Page("log", {"it": it, "lines": logs.data.log.lines, "most": LOG_LINES, "chosen": chosen})
        for it in ask(GetOverview(visit.run_id))
        for logs in ask(GetLogs(it.run.id, LOG_LINES, visit.number("attempt"), visit.text("step")))
    )


def steps(visit: Visit, ask: Ask) -> Result[Page, Refusal]:
    """Those that the graph has folded."""
    job, part, number = visit.text("job"), visit.text("of"), visit.number("page") or 1

    def page(it: Overview) -> Page:
        found = [
            (section.name, step)
            for section in it.sections
            for each in section.parts
            if job in (None, section.name) and part in (None, each.name)
            for step in each.steps
        ]
        found.sort(key=lambda pair: pair[1].status not in ("failed", "unknown", "running"))
        shown = found[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
        paging = {"number": number, "has_more": len(found) > number * PAGE_SIZE}
        chosen = {"job": job, "of": part}
        return Page(
            "steps", {"it": it, "steps": shown, "count": len(found), "chosen": chosen, **paging}
        )

    return ask(GetOverview(visit.run_id)).map(page)


def step(visit: Visit, ask: Ask) -> Result[Page, Refusal]:
    key = StepKey(visit.text("job") or "", visit.text("name") or "")

    def page(it: Overview) -> Result[Page, Refusal]:
        parts = (part for each in it.sections if each.name == key.job for part in each.parts)
        found = next(((p, s) for p in parts for s in p.steps if s.name == key.step), None)
        if found is None:
            ref = RunRef(it.run.workflow_id, it.run.workflow_name, it.run.id)
            return Failure(UnknownStep(ref, key.step, key.job, None))
        about = {"it": it, "job": key.job, "part": found[0], "step": found[1], "most": LOG_LINES}
        return Result.do(
            Page(
                "step",
                {
                    **about,
                    "child": it.children.get(key),
                    "rows": rows_of(timeline.data, key),
                    "lines": logs.data.log.lines,
                    "outputs": [
                        (".".join(path[1:]), value)
                        for path, value in leaves(outputs.data.outputs)
                        if path[1:]
                    ],
                },
            )
            for timeline in ask(GetAttempts(it.run.id))
            for logs in ask(GetLogs(it.run.id, LOG_LINES, step="/".join(key)))
            for outputs in ask(GetOutputs(it.run.id, key))
        )

    return ask(GetOverview(visit.run_id)).bind(page)


def workflows(_: Visit, ask: Ask) -> Result[Page, Refusal]:
    return Result.do(
        Page("workflows", {"workflows": found.data.results, "notes": found.advice}, is_live=False)
        for found in ask(SearchWorkflows())
    )


def workflow(visit: Visit, ask: Ask) -> Result[Page, Refusal]:
    name = visit.text("name") or ""
    return Result.do(
        Page(
            "workflow",
            {
                "workflow": outline.workflow,
                "cards": cards_of(outline.sections, None, None),
                "fields": fields_of(outline.workflow.inputs),
                "verdict": verdict.data,
                "runs": found.data.results,
            },
        )
        for outline in ask(GetOutline(name))
        for verdict in ask(Validate(name))
        for found in ask(SearchRuns(workflow=name, limit=10))
    )


def nothing(_: Visit, _ask: Ask) -> Result[Page, Refusal]:
    return Failure(BadRequest("There is no such page."))
