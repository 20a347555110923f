"""Advice, and the commands that we print in it for the operator to run."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Iterator, Sequence

from swamp_core import limits
from swamp_core.definition.workflow import StepKey
from swamp_core.refusals import Gate
from swamp_core.run.record import RunRef
from swamp_core.values import Value


class Command(Value):
    """The words after `swamp workflow`. Where it runs is added when it is printed."""

    verb: str
    operands: tuple[str, ...] = ()
    options: tuple[str, ...] = ()

    def line(self, target: Sequence[str] = ()) -> str:
        head, options = ["swamp", "workflow", *self.verb.split()], [*self.options, *target]
        is_alias = self.verb == "run" and self.operands in (("search",), ("list",))
        if is_alias or any(operand.startswith("-") for operand in self.operands):
            return shlex.join([*head, *options, "--", *self.operands])
        return shlex.join([*head, *self.operands, *options])


class Advice(Value):
    text: str
    command: Command | None = None

    def line(self, target: Sequence[str] = ()) -> str:
        """`target` is the `--repo-dir` or `--server` option to keep in the command."""
        return f"{self.text}:  {self.command.line(target)}" if self.command else self.text


def on_run(verb: str, run: RunRef, *options: str, step: str | None = None) -> Command:
    operands = (run.workflow_name,) if step is None else (run.workflow_name, step)
    return Command(verb, operands, ("--run", run.run_id, *options))


def to_inspect(run: RunRef) -> tuple[Advice, ...]:
    return (
        Advice("To see its history", Command("history get", (run.run_id,))),
        Advice("To read its log", Command("history logs", (run.run_id,))),
    )


def to_start_anew(workflow_name: str) -> Advice:
    return Advice("To start a new run", Command("run", (workflow_name,)))


def to_retry(run: RunRef) -> Advice:
    return Advice("To retry failed steps", on_run("resume", run))


def to_ask_again(run: RunRef, gate: StepKey, text: str = "To ask for a new decision") -> Advice:
    return Advice(text, on_run("resume", run, "--from", gate.step, "--job", gate.job))


def to_recover(run: RunRef) -> Advice:
    return Advice("To see what is unknown and recover", on_run("recover", run))


def to_finish_recovery(run: RunRef, *, needs_acknowledgement: bool) -> Advice:
    option = ("--acknowledge-unknown",) if needs_acknowledgement else ()
    return Advice("To recover", on_run("recover", run, *option))


def to_follow(run_id: str) -> Advice:
    return Advice("To follow it", Command("history get", (run_id,)))


def to_list_runs(workflow: str | None = None) -> Advice:
    options = ("--workflow", workflow) if workflow else ()
    return Advice("To list the runs", Command("history search", (), options))


def to_decide(gates: Sequence[Gate]) -> Iterator[Advice]:
    for gate in gates[: limits.LISTED_IN_A_MESSAGE]:
        job = ("--job", gate.job) if gate.needs_job else ()
        yield Advice(f'Gate "{gate.step}" asks: {gate.prompt}')
        yield Advice("To approve", on_run("approve", gate.run, *job, step=gate.step))
        yield Advice("To reject", on_run("reject", gate.run, *job, step=gate.step))
    if len(gates) > limits.LISTED_IN_A_MESSAGE:
        yield Advice(
            f"To list the other {len(gates) - limits.LISTED_IN_A_MESSAGE} gates",
            Command("approvals"),
        )


def input_words(names: Iterable[str]) -> list[str]:
    return [word for name in names for word in ("--input", f"{name}=VALUE")]


def input_options(names: Iterable[str]) -> str:
    return shlex.join(input_words(names))


class Explanation(Value):
    message: str
    advice: tuple[Advice, ...] = ()
    code: str = "error"
    """For programs. It stays the same whatever becomes of the words."""

    def text(self, target: Sequence[str] = ()) -> str:
        return "\n".join([self.message, *(advice.line(target) for advice in self.advice)])
