"""Runs made by the real scheduler, with no disk, thread or clock, in a seeded order."""

import random
import uuid
from collections import Counter
from functools import partial
from itertools import count
from typing import NamedTuple

from msgspec.structs import replace
from returns.pipeline import is_successful
from returns.result import Success

from reference import BARE, Ask, Call, Reference, fails
from swamp_core import questions
from swamp_core.control.approval import decide
from swamp_core.control.finally_jobs import plan_finally
from swamp_core.control.resume import ResumeOptions, continue_child, plan_resume
from swamp_core.definition.model import automatic_model
from swamp_core.definition.parse import parse_workflow
from swamp_core.definition.signature import Parameters, Signature
from swamp_core.evaluation.scope import Scope
from swamp_core.execution import signals
from swamp_core.execution.attempt_ends import concluded, finally_commit, finally_jobs_after
from swamp_core.execution.launch import Launch, Origin, plan_run
from swamp_core.execution.scheduler import advance
from swamp_core.execution.state import State
from swamp_core.run import transitions
from swamp_core.run.record import ApprovalDecision, Run
from swamp_core.validation.checks import load_workflow
from swamp_core.world import Facts, Open, consult


class MemoryWorld:
    """Answers the core's questions from workflows and runs, with no data and no vault."""

    def __init__(self, documents):
        self.runs, self.consulted = {}, []
        self.define(documents)

    def define(self, documents):
        drafts = [parse_workflow(document) for document in documents.values()]
        self.drafts = {key: d for d in drafts for key in (d.workflow.name, d.workflow.id)}
        self._settled = {}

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
            case questions.SettingThatWorkersLack():
                return None
            case questions.RunsOf():
                return Success(())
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

    def reload(self):
        """After an edit to the case's documents, which the reference model shares."""
        self.world.define(self.model.documents)
        self.workflow = self.world.decide(partial(load_workflow, "flow")).unwrap()

    def plan(self, ask=BARE):
        fields = fields_of(ask)
        options = ResumeOptions(acknowledges_unknown=fields.pop("acknowledge_unknown"), **fields)
        return self.world.decide(
            partial(plan_resume, self.workflow, self.run, options, now=self.now())
        )

    def resume(self, ask=BARE):
        self.execute(self.plan(ask).unwrap().launch)
        self.model.reset(ask)
        self.expected_calls += self.model.attempt(self.failing)

    def child(self, caller):
        return self.world.runs[dict(self.run.steps())[caller].child.run_id]

    def decide(self, caller, gate, approve):
        run, (job, step) = self.child(caller) if caller else self.run, gate
        workflow = self.world.drafts[run.workflow_id].workflow
        decided = self.world.decide(
            partial(decide, workflow, run, step, job, ApprovalDecision(approve), now=self.now())
        ).unwrap()
        last = self.world.decide(partial(plan_finally, run, decided.run))
        self.world.runs[run.id] = decided.run
        if is_successful(last):
            opened = finally_commit(decided, pid=1, journal_id=self._id()).run
            self.world.runs[run.id] = self._loop(replace(last.unwrap(), run=opened), [], []).run
        self.run = self.world.runs[self.run.id]
        self.expected_calls += self.model.decide(caller, gate, approve, self.failing)

    def finish(self, approve=True):
        """Approves every gate until the run ends, or rejects the first."""
        while self.run.status == "suspended":
            gates = self.model.gates() if not self.model.rejected_below() else []
            for caller, gate in gates if approve else gates[:1]:
                self.decide(caller, gate, approve)
            if self.run.status == "suspended":
                self.resume(Ask(inputs={n: self.model.inputs[n] for n in self.model.withheld}))
        return self

    def execute(self, launch):
        self.attempts.append(self._attempt(launch))
        self.run = self.attempts[-1].ended

    def _id(self):
        return str(uuid.UUID(int=next(self.ticks), version=4))

    def _attempt(self, launch):
        opened = transitions.open_run(launch.run, pid=1, journal_id=self._id(), log_file="run.log")
        launch, changes, called = replace(launch, run=opened), [], []
        ended = self._loop(launch, changes, called)
        if last := finally_jobs_after(ended, launch):
            ended = self._loop(last.launch, changes, called)
        self.world.runs[opened.id] = ended.run
        return Attempt(opened, changes, called, ended.run)

    def _loop(self, launch, all_changes, called):
        state, owed, signal = State.of(launch), [], signals.Begin()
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
        return self.world.decide(partial(concluded, state, self.now()))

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
            case signals.Wait(key):
                return signals.Waited(key)
            case signals.Call(key, signals.MethodCall(model, step=step, arguments=arguments)):
                value = arguments.get("value")
                self.calls.append(Call(model.name, step.number, step.idempotency_key, value))
                if fails(model.name, step.number, self.failing):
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


def fields_of(ask):
    """As a request has them."""
    job, _ = ask.origin or ask.only or ask.mark or (None, None)
    return {
        "from_step": ask.origin and ask.origin[1],
        "job": job,
        "inputs": ask.inputs,
        "keep_succeeded": ask.keep,
        "only": ask.only[1:] if ask.only else (),
        "mark_done": ask.mark[1:] if ask.mark else (),
        "reason": ask.mark and "by hand",
        "acknowledge_unknown": ask.acknowledges,
    }


def tally(calls):
    """Each call's label, try and argument, and how many other keys that label has had."""
    keys, counted = {}, Counter()
    for label, number, key, value in calls:
        known = keys.setdefault(label, {})
        counted[label, number, value, known.setdefault(key, len(known))] += 1
    return counted


def status_of(step):
    """In the reference model's words."""
    if step.allowed_failure:
        return "allowed"
    if step.is_marked_done or step.skipped_after:
        return "marked" if step.is_marked_done else "never"
    is_refused = step.approval_decision and not step.approval_decision.approved
    return "rejected" if is_refused or step.child_rejected else step.status


def outcome(run):
    steps = {tuple(key): status_of(step) for key, step in run.steps()}
    return _outcome(
        "closed" if run.is_closed else run.status,
        {job.job_name: job.status for job in run.jobs},
        steps,
    )


def expected_outcome(model):
    return _outcome(model.status, model.jobs, model.statuses())


def _outcome(status, jobs, steps):
    """How a forEach is stored before it expands is the product's own affair."""
    return status, jobs, {key: status for key, status in steps.items() if status != "pending"}


def template_of(key, step):
    return (key[0], step.for_each_template or key[1])
