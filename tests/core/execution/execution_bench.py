"""A repository in memory, and one attempt that a test drives signal by signal."""

from functools import partial, reduce

from msgspec.structs import replace
from returns.result import Failure, Success

from builders import PROBE_TYPE, job, workflow
from swamp_core import questions
from swamp_core.definition.model import Model
from swamp_core.definition.parse import parse_workflow
from swamp_core.definition.signature import Signature, parameters_of
from swamp_core.definition.workflow import StepKey
from swamp_core.evaluation.scope import Scope
from swamp_core.execution import signals
from swamp_core.execution.attempt_ends import concluded
from swamp_core.execution.launch import Origin, plan_run
from swamp_core.execution.scheduler import advance
from swamp_core.execution.state import State
from swamp_core.refusals import UnknownWorkflow
from swamp_core.run.changes import JobChanged, StepChanged
from swamp_core.run.record import JobRun, Run, StepRun
from swamp_core.secrecy.kinds import KnownSecrets
from swamp_core.validation.checks import read_workflow
from swamp_core.world import Facts, Open, consult

LONG_AGO, BEFORE, NOW, LATER = (f"2026-01-01T00:0{minute}:00.000Z" for minute in range(4))
FLOW_ID = "11111111-1111-4111-8111-111111111111"
TEXT, SENSITIVE = {"type": "string"}, {"type": "string", "sensitive": True}


def taking(**properties):
    return parameters_of({"properties": properties})


SIGNATURES = {
    (PROBE_TYPE, "touch"): Signature(taking(value={})),
    ("command/shell", "execute"): Signature(taking(run=TEXT, env={}, workingDir=TEXT, timeout={})),
    ("cloud/vm", "create"): Signature(
        taking(size={}, region=TEXT, password=SENSITIVE, env={}),
        taking(region=TEXT, endpoint={}, token=SENSITIVE),
    ),
    ("cloud/vm", "get"): Signature(taking(), taking(token=SENSITIVE)),
    ("cloud/key", "create"): Signature(taking(password=SENSITIVE)),
    ("cloud/any", "create"): Signature(parameters_of({})),
}


class Site:
    """Answers the core's questions. Its vault `ops` holds `token`, which is `from-the-vault`."""

    def __init__(self, *workflows, models=(), runs=(), secrets=(), env=None, answers=None):
        self.drafts = {each["name"]: parse_workflow(each) for each in workflows}
        self.models = {model.name: model for model in models}
        self.runs = {run.ref: run for run in runs}
        known = reduce(lambda k, text: k.with_secret("declared", text), secrets, KnownSecrets())
        self.facts = Facts(answers or {}, env or {}, known)

    def decide(self, decision, **options):
        facts, self.rounds = self.facts, []
        while isinstance(outcome := consult(facts, decision, **options), Open):
            self.rounds.append(outcome.questions)
            answers = {each: self._answer(each) for each in outcome.questions}
            facts = replace(facts, answers={**facts.answers, **answers})
        self.secrets_met = set(outcome.secrets)
        return outcome.value

    def evaluate(self, decision, secrecy=None, /, **names):
        """What the decision makes of a scope with those names, or the reason why it fails."""
        result = self.decide(lambda world: decision(Scope.of(world, secrecy, **names)))
        return result.lash(lambda why: Success(why.reason)).unwrap()

    def _answer(self, question):
        match question:
            case questions.WorkflowNamed(name):
                found = self.drafts.get(name)
                return Success(found) if found else Failure(UnknownWorkflow(name))
            case questions.FiledModels():
                return {name: Success(model) for name, model in self.models.items() if model.file}
            case questions.ModelNamed(name):
                return Success(self.models.get(name))
            case questions.AutomaticModel(kind, name) | questions.UpgradedModel(kind, name):
                return Success(self.models.get(name) or Model(kind, f"id-{name}", name))
            case questions.TypeName(written):
                return written
            case questions.SignatureOf(kind, method):
                found = SIGNATURES.get((kind, method))
                return Success(found) if found else Failure(f"{kind} has no method {method}")
            case questions.VaultSecret(_, name):
                return Success("from-the-vault") if name == "token" else Failure("no such secret")
            case questions.StoredRun(ref):
                return Success(self.runs.get(ref))
            case questions.SettingThatWorkersLack():
                return None
        raise NotImplementedError(question)


def key(step, job="main"):
    return StepKey(job, step)


def flow(*steps, **keys):
    """A workflow whose one job is `main`."""
    return workflow(job("main", *steps), id=FLOW_ID, **keys)


def defined(document):
    return read_workflow(document).unwrap()


def template(step):
    return defined(flow(step)).jobs[0].steps[0]


def stored(*steps, name="main", status="running", started_at=BEFORE, **fields):
    """A job as an earlier attempt left it."""
    return JobRun(job_name=name, status=status, started_at=started_at, steps=steps, **fields)


def run_of(*jobs, name="flow", **fields):
    usual = {"id": f"{name}-run", "workflow_id": f"{name}-id", "status": "running"}
    return Run(workflow_name=name, jobs=jobs, **usual | fields)


def failed_now(name, error, **fields):
    return StepRun(name, "failed", **{"started_at": NOW} | fields, completed_at=NOW, error=error)


def returned(name, job="main"):
    return signals.Returned(key(name, job), {}, ())


class Attempt:
    """`jobs` and `fields` replace those of a new run, whose id is `run-1`."""

    def __init__(self, document, *jobs, site=None, given=None, lacking=None, **fields):
        self.site = site or Site()
        plan = partial(plan_run, defined(document), given or {}, Origin(), run_id="run-1")
        launch = self.site.decide(partial(plan, now=LONG_AGO)).unwrap()
        opened = {"status": "running", "journal_id": "journal-1", "jobs": jobs or launch.run.jobs}
        run = replace(launch.run, **opened | fields)
        self.launch = replace(launch, run=run, lacking=lacking or {})
        self.state = State.of(self.launch)

    def tell(self, *told, now=NOW, **options):
        """The changes, and then the effects, that the last of the signals brings."""
        for signal in told:
            self.progress = self.site.decide(partial(advance, self.state, signal, now), **options)
            self.state = self.progress.state
        return [*self.progress.changes, *self.progress.effects]

    def start(self, name, job="main"):
        return self.tell(signals.Begin(), signals.Granted(key(name, job)))

    def play(self, *failing):
        """Answers each effect in turn until none is left, and tells what changed."""
        story, owed = [], [signals.Begin()]
        while owed:
            assert self.state.lane_status == "busy"
            self.tell(owed.pop(0))
            story += filter(None, map(_in_words, self.progress.changes))
            owed += filter(None, (_answer(effect, failing) for effect in self.progress.effects))
        assert self.state.lane_status != "busy"
        return story

    def step(self, name, job="main"):
        return self.state.live.steps[key(name, job)]

    def conclude(self):
        return self.site.decide(partial(concluded, self.state, LATER)).run


def _answer(effect, failing):
    match effect:
        case signals.Acquire(step):
            return signals.Granted(step)
        case signals.Wait(step):
            return signals.Waited(step)
        case signals.Call(step) if step.step in failing:
            return signals.Raised(step, "boom")
        case signals.Call(step):
            return signals.Returned(step, {}, ())
    return None


def _in_words(change):
    match change:
        case StepChanged(_, step, note):
            why = note or step.error
            status = "failed, allowed" if step.allowed_failure else step.status
            return f"{step.step_name} {status}" + (f": {why}" if why else "")
        case JobChanged(job_run):
            return f"job {job_run.job_name} {job_run.status}" * (job_run.job_name != "main")
    return f"{' '.join(change.replaces)} -> {' '.join(change.names)}"


def ran(*names):
    """The story of steps that ran side by side, and succeeded."""
    return [f"{name} {status}" for status in ("running", "succeeded") for name in names]
