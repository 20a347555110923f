"""The one place where a refusal becomes words: what is wrong, where, and what to do next."""

from collections.abc import Iterable, Iterator, Sequence

from swamp_core import refusals as r
from swamp_core.advice.command import Advice, Command, on_run, to_inspect, to_start_anew
from swamp_core.run.record import RunRef
from swamp_core.values import Value

_LISTED = 20
_TAKES: dict[r.Purpose, str] = {
    "resume": "failed or suspended",
    "resume --from": "failed",
    "approve": "suspended",
    "reject": "suspended",
    "cancel": "running, suspended or interrupted",
    "recover": "interrupted or cancelled",
}


class Explanation(Value):
    message: str
    advice: tuple[Advice, ...] = ()

    def text(self, target: Sequence[str] = ()) -> str:
        return "\n".join([self.message, *(advice.line(target) for advice in self.advice)])


def explain(refusal: r.Refusal) -> Explanation:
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
                Advice("To list the workflows", Command("search")),
            )
        case r.InvalidDefinition(workflow, problems):
            lines = "".join(f"\n  {problem}" for problem in problems)
            return _say(f'The workflow "{workflow}" is not valid:{lines}')
        case r.InvalidInputs(workflow, errors):
            return _say(f'The inputs do not fit the workflow "{workflow}":{_list(errors)}')
        case r.RunNotFound(wanted, workflow):
            where = f' (in the workflow "{workflow}")' if workflow else ""
            return _say(f"Workflow run not found: {wanted}{where}", _to_list_runs(workflow))
        case r.UnreadableRecord(path, reason):
            return _say(
                f"The run record {path} cannot be read: {reason}",
                Advice("Mend it or move it away, or choose another run with --run."),
            )
        case r.NoCandidate(purpose, workflow, latest, next_action):
            if latest is None:
                return _say(f'The workflow "{workflow}" has no runs.', to_start_anew(workflow))
            return _say(
                f'The workflow "{workflow}" has no {_TAKES[purpose]} run. '
                f"Its latest, {latest.run_id}, is {latest.status}.",
                *next_action,
            )
        case r.AmbiguousRun():
            return _ambiguous_run(refusal)
        case r.WrongStatus(purpose, run, status, next_action):
            return _say(
                f"Run {run.run_id} is {status}; {purpose} takes a run that is {_TAKES[purpose]}.",
                *next_action,
            )
        case r.RunOwned(run):
            return _say(
                f"Run {run.run_id} is in use by another process.",
                Advice("To follow it", Command("history get", (run.run_id,))),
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
                Advice(
                    "Name the step to start from, and its job", Command("resume", (), ("--help",))
                ),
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
        case r.OutsideResetSet(run, step, status):
            state = "a rejected gate" if status == "failed" else status
            return _say(
                f"Run {run.run_id} cannot resume from there: {step} is {state}, and would not be "
                "reset. Resume from that step, or from one that it depends on.",
                *to_inspect(run),
            )
        case r.UnknownOutcome():
            return _unknown_outcome(refusal)
        case r.InputsNeeded(run, names):
            return _say(
                f"Run {run.run_id} needs inputs that an earlier resume supplied and that were not "
                f"stored: {', '.join(names)}.",
                Advice("Supply them again", on_run("resume", run, *input_options(names))),
            )
        case r.AwaitingApproval(run, gates):
            waiting = ", ".join(f'"{gate.step}"' for gate in gates[:_LISTED])
            return _say(
                f"Run {run.run_id} is waiting for a decision on {waiting}.",
                *to_decide(gates),
                Advice("Then, to go on", on_run("resume", run)),
            )
        case r.NotWaiting(run, step, next_action):
            return _say(
                f'Run {run.run_id} has no gate "{step}" waiting for approval.', *next_action
            )
        case r.ApprovalExpired(root, gate):
            return _say(
                f'The approval of "{gate.step}" in run {gate.run.run_id} has timed out.',
                Advice("To ask again, with a new deadline", on_run("resume", root)),
            )
        case r.ChildRefused(run, step, cause):
            inner = explain(cause)
            message = f"Run {run.run_id} is held up by the child run of {step}.\n{inner.message}"
            return _say(message, *inner.advice)
        case r.StepStillAlive(run, step, group):
            return _say(
                f"Run {run.run_id} cannot be recovered yet: {step} is still running, as process "
                f"group {group}. Wait for it to end.",
                Advice("Or, to end it", on_run("cancel", run)),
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


def to_decide(gates: Sequence[r.Gate]) -> Iterator[Advice]:
    for gate in gates[:_LISTED]:
        job = ("--job", gate.job) if gate.needs_job else ()
        yield Advice(f'Gate "{gate.step}" asks: {gate.prompt}')
        yield Advice("To approve", on_run("approve", gate.run, *job, step=gate.step))
        yield Advice("To reject", on_run("reject", gate.run, *job, step=gate.step))
    if len(gates) > _LISTED:
        yield Advice(f"To list the other {len(gates) - _LISTED} gates", Command("approvals"))


def input_options(names: Iterable[str]) -> list[str]:
    return [word for name in names for word in ("--input", f"{name}=VALUE")]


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
    command = on_run("resume", run, "--from", gate.step, "--job", gate.job)
    return _cannot_retry(
        run,
        f'{reason}, and the gate "{gate.step}" was rejected',
        Advice("To ask for a new decision", command),
    )


def _ambiguous_run(refusal: r.AmbiguousRun) -> Explanation:
    lines = "".join(
        f"\n  {run.run_id}  {run.status}  started {run.started_at}" for run in refusal.newest
    )
    rest = f"\n  and {refusal.others} more" if refusal.others else ""
    count = len(refusal.newest) + refusal.others
    if refusal.purpose is None:
        return _say(f"{count} runs have an id that starts that way. Give more of it:{lines}{rest}")
    return _say(f"{count} runs are {_TAKES[refusal.purpose]}. Choose one with --run:{lines}{rest}")


def _unknown_outcome(refusal: r.UnknownOutcome) -> Explanation:
    message = f"Run {refusal.run.run_id} stopped before it could record everything."
    if refusal.steps:
        message += (
            f" These steps may have had all, some or none of their effect:{_list(refusal.steps)}"
        )
    if not refusal.is_accounted_for:
        message += "\nNo whole journal vouches for it, so steps shown as pending may have run too."
    command = on_run("recover", refusal.run, "--acknowledge-unknown")
    return _say(
        message,
        *to_inspect(refusal.run),
        Advice("Check what they did. Then, to let them run again", command),
    )


def _to_list_runs(workflow: str | None) -> Advice:
    options = ("--workflow", workflow) if workflow else ()
    return Advice("To list the runs", Command("history search", (), options))


def _jobs(names: Sequence[str]) -> str:
    distinct = [f'"{name}"' for name in dict.fromkeys(names)]
    return f"job {distinct[0]}" if len(distinct) == 1 else f"jobs {' and '.join(distinct)}"


def _list(items: Sequence[object]) -> str:
    rest = [f"and {len(items) - _LISTED} more"] if len(items) > _LISTED else []
    return "".join(f"\n  {item}" for item in (*items[:_LISTED], *rest))
