"""Runs made by the real scheduler, with no disk, thread or clock, in a seeded order."""

import random
import uuid
from functools import partial
from itertools import count
from typing import NamedTuple

from returns.result import Success

from reference import Reference
from swamp_core import questions
from swamp_core.control.approval import decide
from swamp_core.control.resume import ResumeOptions, continue_child, plan_resume
from swamp_core.definition.model import automatic_model
from swamp_core.definition.parse import parse_workflow
from swamp_core.definition.signature import Parameters, Signature
from swamp_core.evaluation.scope import Scope
from swamp_core.execution import signals
from swamp_core.execution.launch import Launch, Origin, plan_run
from swamp_core.execution.scheduler import advance, conclude
from swamp_core.execution.state import State
from swamp_core.run import transitions
from swamp_core.run.record import ApprovalDecision, Run
from swamp_core.validation.checks import load_workflow
from swamp_core.world import Facts, Open, consult


class MemoryWorld:
    """Answers the core's questions from workflows and runs, with no data and no vault."""

    def __init__(self, documents):
        drafts = [parse_workflow(document) for document in documents.values()]
        self.drafts = {key: d for d in drafts for key in (d.workflow.name, d.workflow.id)}
        self.runs, self.consulted, self._settled = {}, [], {}

    def decide(self, decision):
        facts = Facts(self._settled)
        while isinstance(outcome := consult(facts, decision), Open):
            facts = Facts(facts.answers | {each: self._answer(each) for each in outcome.questions})
        self._settled = {each: answer for each, answer in facts.answers.items() if each.is_settled}
        self.consulted.append((facts, decision, outcome))
        return outcome.value

    def _answer(self, question):
        match question:
            case questions.WorkflowNamed(name):
                return Success(self.drafts[name])
            case questions.FiledModels():
                return {}
            case questions.AutomaticModel(model_type, name) | questions.UpgradedModel(
                model_type, name
            ):
                return Success(automatic_model(model_type, name))
            case questions.SignatureOf():
                return Success(
                    Signature(Parameters(frozenset({"value"}), frozenset(), lambda *_: None))
                )
            case questions.StoredRun(ref):
                return Success(self.runs.get(ref.run_id))
        raise NotImplementedError(question)


def evaluated(expression, **names):
    return consult(Facts(), lambda world: Scope.of(world, **names).evaluate(expression)).value


class Attempt(NamedTuple):
    opened: Run
    changes: list
    called: list
    """The keys of the steps that called a method or a child."""
    ended: Run


class Simulation:
    """One run of the case, with the reference model kept in step beside it."""

    def __init__(self, case, seed=0):
        self.failing = case.failing
        self.world = MemoryWorld(case.documents)
        self.workflow = self.world.decide(partial(load_workflow, "flow")).unwrap()
        self.order = random.Random(seed)
        self.ticks = count(1)
        self.calls, self.attempts = [], []
        self.model = Reference(case.documents, case.fail_on)
        self.expected_calls = list(self.model.attempt(self.failing))
        origin = Origin("someone", "manual", {"team": "ops"}, case.fail_on)
        plan = partial(plan_run, self.workflow, {}, origin, run_id=self._id(), now=self.now())
        self.execute(self.world.decide(plan).unwrap())

    def now(self):
        seconds, milliseconds = divmod(next(self.ticks), 1000)
        return f"2026-01-01T00:00:{seconds:02}.{milliseconds:03}Z"

    def plan(self, origin=None, keep=False):
        job, step = origin or (None, None)
        options = ResumeOptions(step, job, keep_succeeded=keep)
        return self.world.decide(
            partial(plan_resume, self.workflow, self.run, options, now=self.now())
        )

    def resume(self, origin=None, keep=False):
        self.execute(self.plan(origin, keep).unwrap().launch)
        self.model.reset(origin, keep)
        self.expected_calls += self.model.attempt(self.failing)

    def decide(self, gate, approve):
        (job, step), decision = gate, ApprovalDecision(approve)
        decided = self.world.decide(
            partial(decide, self.workflow, self.run, step, job, decision, now=self.now())
        )
        self.run = self.world.runs[self.run.id] = decided.unwrap().run
        self.model.decide(gate, approve)

    def finish(self, approve=True):
        """Approves every gate until the run ends, or rejects the first."""
        while self.run.status == "suspended":
            gates = self.model.having("waiting_approval")
            for gate in gates if approve else gates[:1]:
                self.decide(gate, approve)
            if approve:
                self.resume()
        return self

    def execute(self, launch):
        self.attempts.append(self._attempt(launch))
        self.run = self.attempts[-1].ended

    def _id(self):
        return str(uuid.UUID(int=next(self.ticks), version=4))

    def _attempt(self, launch):
        opened = transitions.open_run(launch.run, pid=1, journal_id=self._id(), log_file="run.log")
        state = State.of(Launch(launch.workflow, opened, launch.inputs))
        all_changes, called, owed = [], [], []
        signal = signals.Begin()
        while True:
            progress = self.world.decide(partial(advance, state, signal, self.now()))
            state, changes, effects = progress.state, progress.changes, progress.effects
            all_changes += changes
            called += [effect.step for effect in effects if isinstance(effect, signals.Call)]
            owed += [effect for effect in effects if not isinstance(effect, signals.Release)]
            assert bool(owed) == (state.lane_status == "busy"), (
                "it hangs, or ends with work in flight"
            )
            if not owed:
                break
            signal = self._answer(self._next_of(owed))
        ended = self.world.runs[opened.id] = self.world.decide(partial(conclude, state, self.now()))
        return Attempt(opened, all_changes, called, ended)

    def _next_of(self, owed):
        """Calls end in any order. Slots are granted first come, first served, as in the shell."""
        chosen = self.order.choice(owed)
        if isinstance(chosen, signals.Acquire):
            chosen = next(effect for effect in owed if isinstance(effect, signals.Acquire))
        owed.remove(chosen)
        return chosen

    def _answer(self, effect):
        match effect:
            case signals.Acquire(key):
                return signals.Granted(key)
            case signals.Call(key, signals.MethodCall(model)):
                self.calls.append(model.name)
                if model.name in self.failing:
                    return signals.Raised(key, f"{model.name} is sabotaged")
                return signals.Returned(key, {"by": model.name}, ({"name": "result"},))
            case signals.Call(key, Launch() as launch):
                return signals.ChildStopped(key, self._attempt(launch).ended)
            case signals.Call(key, continuation):
                launch = self.world.decide(
                    partial(continue_child, key, continuation, now=self.now())
                )
                if not isinstance(launch, Launch):
                    return launch
                return signals.ChildStopped(key, self._attempt(launch).ended)


def status_of(step):
    """In the reference model's words."""
    if step.allowed_failure:
        return "allowed"
    decision = step.approval_decision
    return "rejected" if decision and not decision.approved else step.status


def outcome(run):
    steps = {tuple(key): status_of(step) for key, step in run.steps()}
    return _outcome(run.status, {job.job_name: job.status for job in run.jobs}, steps)


def expected_outcome(model):
    return _outcome(model.status, model.jobs, model.statuses())


def _outcome(status, jobs, steps):
    """How a forEach is stored before it expands is the product's own affair."""
    return status, jobs, {key: status for key, status in steps.items() if status != "pending"}


def template_of(key, step):
    return (key[0], step.for_each_template or key[1])
