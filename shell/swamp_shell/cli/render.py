"""Results as text for people."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from swamp_core import limits
from swamp_core.data.reports import ReportResult
from swamp_core.instants import duration, milliseconds_between
from swamp_core.run.changes import decision_in_words
from swamp_core.run.view import JobView, RunView, StepView
from swamp_core.values import Document, as_text, counted, leaves
from swamp_shell.cli.terminal import AGAIN, LOOKS, Channel
from swamp_shell.clock import now
from swamp_shell.events import Report
from swamp_shell.text import printable

if TYPE_CHECKING:
    from swamp_core.control.recovery import Assessment
    from swamp_shell.operations.validate import Verdict

_ORDER = (
    *("succeeded", "failed", "failed (allowed)", "unknown"),
    *("running", "waiting_approval", "skipped", "pending"),
)


def closing_summary(report: Report, out: Channel) -> Iterator[str]:
    run = report.run
    yield from reports((each for each in report.reports if each.scope == "workflow"), out)
    statuses = Counter(
        _status(step.status, step.allowed_failure) for job in run.jobs for step in job.steps
    )
    counts = ", ".join(
        f"{statuses[status]} {status}" for status in sorted(statuses, key=_ORDER.index)
    )
    yield f"{_headline(run, out)}. Steps: {counts}"
    tried = [(job, step) for job in run.jobs for step in job.steps if step.tries]
    for job, step in tried[: limits.LISTED_IN_A_MESSAGE]:
        status = _status(step.status, step.allowed_failure)
        told = f"{job.name}/{step.name} {status} after {step.tries} tries"
        yield f"{out.paint(AGAIN, 'yellow')} {printable(told)}"
    for failure in report.failures:
        yield f"{out.mark('failed')} {printable(f'{failure.job}/{failure.step}: {failure.error}')}"
        yield from (f"    {out.paint('|', 'dim')} {printable(line)}" for line in failure.last_lines)
    yield from map(printable, report.notes)


def reports(results: Iterable[ReportResult], out: Channel) -> Iterator[str]:
    for result in results:
        if result.markdown:
            yield out.paint(printable(f"Report {result.name}"), "bold")
            yield printable(result.markdown.rstrip(), keeps_lines=True) + "\n"


class Branch(NamedTuple):
    label: str
    """Printable already."""
    twigs: Sequence[Branch] = ()


def tree(branches: Iterable[Branch]) -> Iterator[str]:
    """rich would draw this and `table` too, but slowly: see the manual's page on performance."""
    branches = list(branches)
    for number, (label, twigs) in enumerate(branches, 1):
        fork, trunk = ("└── ", "    ") if number == len(branches) else ("├── ", "│   ")
        yield fork + label
        yield from (trunk + line for line in tree(twigs))


def fields(document: Document) -> Iterator[str]:
    """A line for each value, under its dotted path."""
    return (printable(f"{'.'.join(path)}: {as_text(value)}") for path, value in leaves(document))


def run_tree(run: RunView, out: Channel) -> Iterator[str]:
    attempts = counted(run.attempts, "attempt")
    yield f"{_headline(run, out)} ({', '.join(filter(None, (duration(run.duration), attempts)))})"
    if run.cancel_reason:
        yield printable(f"Reason: {run.cancel_reason}")
    yield from tree(_of_job(job, out) for job in run.jobs)


def _of_job(job: JobView, out: Channel) -> Branch:
    label = f"{out.mark(job.status)} {words(job.name, job.status, duration(job.duration))}"
    return Branch(label, [_of_step(step, out) for step in job.steps])


def _of_step(step: StepView, out: Channel) -> Branch:
    why, child = step.error or step.skip_reason or "marked done" * step.marked_done, step.child
    why = why or "left on a worker" * step.left_on_a_worker
    tries = f"{step.tries} tries" if step.tries else ""
    if (wait := milliseconds_between(now(), step.next_try_at)) is not None:
        tries = f"try {(step.tries or 1) + 1} in {duration(max(0, wait))}"
    if made := step.approval_decision:
        decided = decision_in_words("approve" if made.approved else "reject", made.decided_by)
        why = f"{decided}: {made.reason}" if made.reason else decided
    label = words(
        step.name, _status(step.status, step.allowed_failure), duration(step.duration), tries, why
    )
    below = [Branch(_headline(child, out), [_of_job(j, out) for j in child.jobs])] if child else []
    return Branch(f"{out.mark(step.status, step.allowed_failure)} {label}", below)


def unknown_steps(assessment: Assessment, out: Channel) -> Iterator[str]:
    if not assessment.unknown_steps:
        yield "No step was recorded as in flight."
    for step in assessment.unknown_steps:
        where = (
            ""
            if step.run_id == assessment.run_id
            else f" (in run {step.run_id} of {step.workflow_name})"
        )
        what = (
            "its outcome is unknown" if step.needs_acknowledgement else "its child run will go on"
        )
        if step.will_be_adopted:
            what = "it was sent to a worker, and a resume takes it up without repeating it"
        elif step.place and step.needs_acknowledgement:
            what += printable(f"; it ran {step.place}")
        if step.live_process_group is not None:
            what = f"still running, as process group {step.live_process_group}"
        yield f"{out.mark('unknown')} {printable(f'{step.job}/{step.step}{where}')}: {what}"


def verdict_lines(verdict: Verdict, out: Channel) -> Iterator[str]:
    if verdict.workflows is not None:
        for each in verdict.workflows:
            yield from verdict_lines(each, out)
        if not verdict.workflows:
            yield "There are no workflows."
        return
    mark = out.mark("succeeded" if verdict.passed else "failed")
    name = printable(verdict.workflow_name or "")
    yield f"{mark} {name} is {'valid' if verdict.passed else 'not valid'}"
    for validation in verdict.validations or ():
        if not validation.passed:
            yield f"  {out.paint('error', 'red')}: {printable(validation.error or validation.name)}"
        elif validation.warning:
            yield f"  {out.paint('warning', 'yellow')}: {printable(validation.warning)}"


def table(header: Sequence[str], rows: Sequence[Sequence[str]], if_empty: str) -> Iterator[str]:
    if not rows:
        yield if_empty
        return
    cells = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()


def columns(keys: Mapping[str, str], rows: Iterable[Document], if_empty: str) -> Iterator[str]:
    """A table of those keys of each row, under their headings."""
    cells = [[as_text(row.get(key)) for key in keys.values()] for row in rows]
    return table(list(keys), cells, if_empty)


def listed(document: Document, key: str) -> list[Any]:
    return items if isinstance(items := document.get(key), list) else []


def _headline(run: RunView, out: Channel) -> str:
    status = out.paint(run.status, LOOKS[run.status][1])
    return f"{printable(f'Run {run.id} of {run.workflow_name}')} {status}"


def _status(status: str, is_allowed: bool) -> str:
    return "failed (allowed)" if is_allowed and status == "failed" else status


def words(*parts: str) -> str:
    return printable("  ".join(filter(None, parts)))
