"""The one place where a refusal becomes words: what is wrong, where, and what to do next."""

from __future__ import annotations

import re
from collections.abc import Sequence

from swamp_core import limits
from swamp_core import refusals as r
from swamp_core.advice.command import (
    Advice,
    Command,
    Explanation,
    input_options,
    input_words,
    on_run,
    to_ask_again,
    to_decide,
    to_follow,
    to_inspect,
    to_list_runs,
    to_recover,
    to_start_anew,
)
from swamp_core.advice.next_action import advice_in
from swamp_core.run.record import RunRef
from swamp_core.run.summary import RunSummary
from swamp_core.values import as_text, leaves

_UNMARKABLE: dict[r.Unmarkable, str] = {
    "a gate": "it is a gate, which only a new decision can pass.",
    "an assert": "it is an assert, which has no work to do by hand.",
    "a workflow step": (
        "it is a workflow step. Mark the step that failed in its child run, and then resume this "
        "one with --keep-succeeded, or a new child repeats that step."
    ),
    "not failed": "only one that has failed, or whose outcome is unknown, can be.",
    "in a finally job": "it is in a finally job, which every attempt runs again.",
    "ending": "the run's finally jobs must finish first. Resume it without --mark-done, then mark.",
    "reset by another": "another failure, or a rollback, resets it.",
}


def explain(refusal: r.Refusal) -> Explanation:
    words, name = _words(refusal), type(refusal).__name__
    own = refusal.code if isinstance(refusal, r.BadRequest) else None
    return Explanation(
        words.message, words.advice, own or re.sub(r"\B([A-Z])", r"_\1", name).lower()
    )


def next_action(situation: r.Situation) -> tuple[Advice, ...]:
    """What the operator should do next with a run, whatever its status."""
    return tuple(advice_in(situation, explain))


def _words(refusal: r.Refusal) -> Explanation:
    match refusal:
        case r.BadRequest(message):
            return _say(message)
        case r.BadRepository(path, reason):
            return _say(f"{path} {reason}")
        case r.UnknownWorkflow(name, closest, problems):
            hint = f' Did you mean "{closest}"?' if closest else ""
            unreadable = f"\nThese files could not be read:{_list(problems)}" if problems else ""
            return _say(
                f'There is no workflow "{name}".{hint}{unreadable}',
                Advice("To list and check the workflows", Command("validate")),
            )
        case r.InvalidDefinition(workflow, problems):
            lines = "".join(f"\n  {problem}" for problem in problems)
            return _say(f'The workflow "{workflow}" is not valid:{lines}')
        case r.InvalidInputs(workflow, errors):
            return _say(f'The inputs do not fit the workflow "{workflow}":{_list(errors)}')
        case r.RunNotFound(wanted, workflow):
            where = f' (in the workflow "{workflow}")' if workflow else ""
            return _say(f"Workflow run not found: {wanted}{where}", to_list_runs(workflow))
        case r.UnreadableRecord(path, reason):
            return _say(
                f"The run record {path} cannot be read: {reason}",
                Advice("Mend it or move it away, or choose another run with --run."),
            )
        case r.NoRuns(workflow):
            return _say(f'The workflow "{workflow}" has no runs.', to_start_anew(workflow))
        case r.NoCandidate(purpose, workflow, latest, situation):
            return _say(
                f'The workflow "{workflow}" has no {_accepted(purpose)} run. '
                f"Its latest, {latest.run_id}, is {latest.status}"
                + (
                    ", and a retry has replaced it, or its parent is closed."
                    if latest.status in r.ACCEPTED[purpose] and not latest.is_closed
                    else "."
                ),
                *(next_action(situation) if situation else ()),
            )
        case r.AmbiguousRun():
            return _ambiguous_run(refusal)
        case r.WrongStatus(purpose, run, status, situation):
            return _say(
                f"Run {run.run_id} is {status}, and {purpose} takes a run that is "
                f"{_accepted(purpose)}.",
                *next_action(situation or r.Situation(run, status)),
            )
        case r.RunOwned(run):
            return _say(
                f"Run {run.run_id} is in use by another process.",
                to_follow(run.run_id),
            )
        case r.UnfinishedWork():
            return _unfinished_work(refusal)
        case r.NoFailedStep(run, job):
            what = f'job "{job}" failed with no failed step' if job else "it has no failed step"
            return _cannot_retry(run, what)
        case r.UnknownTemplate(run, step, None):
            return _cannot_retry(
                run,
                f"the failed {step} is no longer in the workflow",
                Advice("Restore the workflow file, or start a new run."),
            )
        case r.UnknownTemplate(run, step, template):
            return _cannot_retry(
                run,
                f"the record does not say which forEach the failed {step} came from",
                Advice(
                    f'To run every iteration of "{template}" again',
                    on_run("resume", run, "--from", str(template), "--job", step.job),
                ),
            )
        case r.RepeatedStepName(run, step, jobs):
            return _cannot_retry(
                run,
                f'the step name "{step}" is repeated, in {_jobs(jobs)}',
                Advice("Give the steps names of their own, so that later runs can be retried."),
                to_start_anew(run.workflow_name),
            )
        case r.StructureChanged(run, changes):
            return _say(
                f"The workflow no longer matches run {run.run_id}:{_list(changes)}",
                Advice(
                    "Restore the workflow file. Or, to start a new run",
                    Command("run", (run.workflow_name,)),
                ),
                *to_inspect(run),
            )
        case r.ItemDisplaced(run, step, template):
            command = on_run("resume", run, "--from", template, "--job", step.job)
            return _cannot_retry(
                run,
                f"the item of the failed {step} has left the collection",
                Advice("Restore the item. Or, to drop it and run the others again", command),
            )
        case r.UnknownStep(run, step, job, closest):
            where = f'Job "{job}" of the workflow' if job else "The workflow"
            hint = f' Did you mean "{closest}"?' if closest else ""
            message = f'{where} "{run.workflow_name}" has no step "{step}".{hint}'
            return _say(message, *to_inspect(run))
        case r.AmbiguousStep(run, step, jobs):
            return _say(f'There is a step "{step}" in {_jobs(jobs)}. Choose one with --job.')
        case r.WrongKindOfStep():
            return _wrong_kind_of_step(refusal)
        case r.CannotMarkDone(run, step, reason):
            return _say(
                f"The {step} cannot be marked done: {_UNMARKABLE[reason]}", *to_inspect(run)
            )
        case r.PlanChanged(run):
            return _say(
                f"Run {run.run_id} was not resumed: its plan is no longer the one that was shown. "
                "Someone has resumed it, started a later run, or changed a workflow.",
                Advice("Look at the plan again."),
            )
        case r.GateAskedAgain(gate):
            return _say(
                f'Nothing was decided: the gate "{gate.step}" has asked again since it was shown.',
                *to_decide([gate]),
            )
        case r.RunClosed(run):
            return _say(
                f"Run {run.run_id} had failed, and was then closed by a cancel. That is final.",
                to_start_anew(run.workflow_name),
            )
        case r.AnotherRunIsUnfinished(other, status):
            return _say(
                f'The workflow "{other.workflow_name}" is exclusive, and its run {other.run_id} is '
                f"{status}.",
                Advice("To see what that needs", Command("history get", (other.run_id,))),
                Advice("To cancel it", on_run("cancel", other)),
            )
        case r.OutsideResetSet(run, step, status):
            state = "a rejected gate" if status == "failed" else status
            return _say(
                f"Run {run.run_id} cannot resume from there: {step} is {state}, and would not be "
                "reset. Resume from that step, or from one that it depends on.",
                *to_inspect(run),
            )
        case r.UnknownOutcome():
            return _unknown_outcome(refusal)
        case r.NoWorkers(workflow, step, missing):
            return _say(
                f'The {step} of "{workflow}" runs on a worker, and {missing} is not set.',
                Advice("Set it as the workers have it, or remove the target, labels and platform."),
            )
        case r.StillOnAWorker(run, step, names) if names:
            return _say(
                f"Run {run.run_id} cannot take a new {', '.join(names)}: the {step} was sent to a "
                "worker with the old value.",
                Advice("To take over its result, repeat this command without that input."),
                Advice("Or, to stop it, and then recover the run", on_run("cancel", run)),
            )
        case r.StillOnAWorker(run, step):
            return _say(
                f"Nothing was decided: the {step} of run {run.run_id} was left on a worker.",
                Advice("First, to take over its result", on_run("resume", run)),
            )
        case r.InputsNeeded(run, names, supplied):
            # No whole command: without the operator's own options it would do something else.
            return _say(
                f"Run {run.run_id} needs inputs that were never stored: {', '.join(names)}.",
                Advice(f"Repeat this command with {input_options((*supplied, *names))}"),
            )
        case r.AwaitingApproval(run, gates):
            waiting = ", ".join(f'"{gate.step}"' for gate in gates[: limits.LISTED_IN_A_MESSAGE])
            return _say(
                f"Run {run.run_id} is waiting for a decision on {waiting}.",
                *to_decide(gates),
                Advice("Then repeat this command."),
            )
        case r.NotWaiting(run, step, situation):
            return _say(
                f'Run {run.run_id} has no gate "{step}" waiting for approval.',
                *next_action(situation),
            )
        case r.GivenUp(run, situation):
            return _say(
                f"Run {run.run_id} cannot go on: its parent no longer waits for it, so its steps "
                "would run unasked.",
                *next_action(situation),
            )
        case r.ApprovalExpired(root, gate):
            return _say(
                f'The approval of "{gate.step}" in run {gate.run.run_id} has timed out.',
                Advice("To ask again, with a new deadline", on_run("resume", root)),
            )
        case r.ApprovalOutdated(run, gate, template):
            message = (
                f"Run {run.run_id} cannot take those inputs: they change what the gate "
                f'"{gate.step}" asked, and its approval covers only that.'
            )
            if template is None:
                keep = Advice("Resume with the values that were approved.")
                return _say(message, keep, to_start_anew(run.workflow_name))
            return _say(message, to_ask_again(run, template, "With the same --input, to ask again"))
        case r.ChildRefused(run, step, cause):
            inner = explain(cause)
            message = f"Run {run.run_id} is held up by the child run of {step}.\n{inner.message}"
            if isinstance(cause, r.InputsNeeded):  # They were given to it, and not by its parent.
                resume = on_run("resume", cause.run, *input_words((*cause.supplied, *cause.names)))
                then = Advice("Then repeat this command.")
                return _say(message, Advice("To give them to the child", resume), then)
            return _say(message, *inner.advice)
        case r.StepStillAlive(run, step, group):
            return _say(
                f"Run {run.run_id} cannot be recovered yet: {step} is still running, as process "
                f"group {group}. Wait for it to end.",
                Advice("Or, to end it", on_run("cancel", run)),
            )
        case r.CannotCancel():
            return _cannot_cancel(refusal)
        case r.LogTooLong(address):
            return _say(
                f"That is past the limit of {limits.LOG_READ_BYTES // limits.MIB} MiB.",
                Advice(f"Use --tail, or open {address}."),
            )
        case r.StorageFailed(reason, None):
            return _say(f"The repository could not be read or written: {reason}")
        case r.StorageFailed(reason, run):
            assert run is not None
            return _say(
                f"Run {run.run_id} stopped, because its progress could not be saved: {reason}\n"
                "What was saved before is intact.",
                Advice("Once that is mended", on_run("recover", run)),
            )


def _say(message: str, *advice: Advice) -> Explanation:
    return Explanation(message, advice)


def _cannot_retry(run: RunRef, reason: str, *advice: Advice) -> Explanation:
    return _say(
        f"Run {run.run_id} cannot be retried as it is: {reason}.", *advice, *to_inspect(run)
    )


def _unfinished_work(refusal: r.UnfinishedWork) -> Explanation:
    run, gate = refusal.run, refusal.rejected_gate
    job = f'job "{refusal.job}"'
    subject = f'step "{refusal.step}" in {job}' if refusal.step else job
    reason = f"{subject} is {refusal.status}"
    if gate is None:
        return _cannot_retry(run, reason)
    reason += f', and the gate "{gate.step}" was rejected'
    return _cannot_retry(run, reason, to_ask_again(run, gate))


def _wrong_kind_of_step(refusal: r.WrongKindOfStep) -> Explanation:
    run, (job, name), template = refusal.run, refusal.step, refusal.template
    whole = on_run("resume", run, "--from", template, "--job", job)
    if refusal.iteration:
        return _say(
            f'"{name}" is a forEach. Name its iterations, such as "{refusal.iteration}".',
            Advice("To run all of them again", whole),
        )
    if template == name:
        return _say(f'"{name}" is no iteration of a forEach.', Advice("To run it again", whole))
    return _say(
        f'"{name}" is an iteration of "{template}", and --from takes a step of the workflow.',
        Advice("To run only it again", on_run("resume", run, "--only", name, "--job", job)),
        Advice("To run every iteration again", whole),
    )


def _ambiguous_run(refusal: r.AmbiguousRun) -> Explanation:
    lines = "".join(f"\n  {_candidate(run)}" for run in refusal.newest)
    rest = f"\n  and {refusal.others} more" if refusal.others else ""
    count = len(refusal.newest) + refusal.others
    if refusal.purpose is None:
        return _say(f"{count} runs have an id that starts that way. Give more of it:{lines}{rest}")
    return _say(
        f"{count} runs are {_accepted(refusal.purpose)}. Choose one with --run:{lines}{rest}"
    )


def _candidate(run: RunSummary) -> str:
    inputs = (
        f"{'.'.join(path)}={_shortened(as_text(value), 40)}" for path, value in leaves(run.inputs)
    )
    facts = (
        *(run.run_id, run.status, f"started {run.started_at}", _shortened(" ".join(inputs), 160)),
        run.failed_step and f'failed at "{run.failed_step}"',
    )
    return "  ".join(filter(None, facts))


def _shortened(text: str, most: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most - 1]}…"


def _unknown_outcome(refusal: r.UnknownOutcome) -> Explanation:
    message = f"Run {refusal.run.run_id} stopped before it could record everything."
    if refusal.steps:
        steps = [
            f"{key}, {refusal.places[key]}" if key in refusal.places else key
            for key in refusal.steps
        ]
        message += f" These steps may have had all, some or none of their effect:{_list(steps)}"
    if not refusal.has_complete_journal:
        message += (
            "\nIts journal is missing or damaged, so steps shown as pending may have run too."
        )
    command = on_run("recover", refusal.run, "--acknowledge-unknown")
    return _say(
        message,
        *to_inspect(refusal.run),
        Advice("Check what they did. Then, to let them run again", command),
        Advice("Or, to resume as well", on_run("resume", refusal.run, "--acknowledge-unknown")),
    )


def _cannot_cancel(refusal: r.CannotCancel) -> Explanation:
    run = refusal.run
    match refusal.reason:
        case "swamp owns it":
            owner = f"Run {run.run_id} belongs to swamp itself, in process {refusal.pid}"
            return _say(f"{owner}. Cancel it with swamp, or end that process.")
        case "its journal is incomplete":
            return _say(
                f"Run {run.run_id} was not cancelled: it has stopped already, and its journal is "
                "missing or damaged. Recover it first, and cancel it after that.",
                to_recover(run),
            )
        case "it has been resumed":
            message = f"Run {run.run_id} was not cancelled: it has been resumed since it was shown."
            return _say(message, to_follow(run.run_id))
        case "its owner is silent":
            message = f"Run {run.run_id} was asked to stop, and its owner has not answered yet."
            return _say(message, to_follow(run.run_id))


def _accepted(purpose: r.Purpose) -> str:
    *others, last = r.ACCEPTED[purpose]
    return f"{', '.join(others)} or {last}" if others else last


def _jobs(names: Sequence[str]) -> str:
    distinct = [f'"{name}"' for name in dict.fromkeys(names)]
    return f"job {distinct[0]}" if len(distinct) == 1 else f"jobs {' and '.join(distinct)}"


def _list(items: Sequence[object]) -> str:
    rest = (
        [f"and {len(items) - limits.LISTED_IN_A_MESSAGE} more"]
        if len(items) > limits.LISTED_IN_A_MESSAGE
        else []
    )
    return "".join(f"\n  {item}" for item in (*items[: limits.LISTED_IN_A_MESSAGE], *rest))
