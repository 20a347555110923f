"""Small documents, the problems that they have, and a repository that is only values."""

from returns.result import Failure, Success

from builders import direct_task, job, step, workflow
from swamp_core import questions
from swamp_core.definition.model import automatic_model, normalised_type, parse_model
from swamp_core.definition.output import Spec
from swamp_core.definition.parse import parse_workflow
from swamp_core.definition.problem import Problem
from swamp_core.definition.signature import Signature, parameters_of
from swamp_core.refusals import UnknownWorkflow
from swamp_core.validation.checks import find_problems
from swamp_core.world import Facts, Open, consult

FILE, MODEL_FILE = "flow.yaml", "models/db.yaml"
STEP = "jobs[0].steps[0]"
AN_ID = "0a1b2c3d-0000-4000-8000-00000000abcd"
TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
SECRET = {"type": "string", "sensitive": True}


def error(path, message, file=FILE, unless=None):
    return Problem(file, path, message, False, unless)


def warning(path, message, file=FILE):
    return Problem(file, path, message, True)


def taking(*required, **properties):
    return parameters_of({"properties": properties, "required": list(required)})


SHELL = Signature(taking("run", run=TEXT, workingDir=TEXT, timeout=WHOLE), specs={"result": Spec()})
SIGNATURES = {
    ("command/shell", "execute"): SHELL,
    ("acme/db", "backup"): Signature(
        taking(bucket=TEXT, copies=WHOLE, passphrase=SECRET),
        taking(region=TEXT, port=WHOLE, token=SECRET),
    ),
    ("acme/db", "restore"): Signature(taking(source=TEXT), taking(region=TEXT, token=SECRET)),
}


def flow_of(*steps, **keys):
    return workflow(job("main", *steps), **keys)


def parsed(document):
    return parse_workflow(document, FILE)


def direct(inputs=None, model_type="acme/db", model="db", method="backup", **keys):
    """A step that names its model's type. `keys` are the task's."""
    return step("a", direct_task(model_type, model, method, inputs or {}) | keys)


def by_name(inputs=None, model="db", method="backup", **keys):
    """A step that calls a model by its name. `keys` are the task's."""
    task = {"type": "model_method", "modelIdOrName": model, "methodName": method}
    return step("a", task | {"inputs": inputs or {}} | keys)


def filed(name="db", model_type="acme/db", **keys):
    model, problems = parse_model({"type": model_type, "name": name, **keys}, f"models/{name}.yaml")
    assert problems == []
    return model


def methods(**arguments):
    return {method: {"arguments": given} for method, given in arguments.items()}


class Repository:
    """Answers the core's questions as the shell would. `answers` are taken first."""

    def __init__(self, *workflows, models=(), stored=(), signatures=None, answers=None):
        self.drafts = {w["name"]: parse_workflow(w, f"{w['name']}.yaml") for w in workflows}
        self.filed = {model.name: Success(model) for model in models}
        self.stored = {model.name: model for model in stored}
        self.signatures = SIGNATURES | (signatures or {})
        self.answers = dict(answers or {})
        self.rounds = []

    def decide(self, decision):
        while isinstance(outcome := consult(Facts(self.answers), decision), Open):
            self.rounds.append(set(outcome.questions))
            self.answers |= {question: self.answer(question) for question in outcome.questions}
        return outcome.value

    def problems(self, document):
        return self.decide(lambda world: list(find_problems(parsed(document), world)))

    def answer(self, question):
        match question:
            case questions.WorkflowNamed(name) if name in self.drafts:
                return Success(self.drafts[name])
            case questions.WorkflowNamed(name):
                return Failure(UnknownWorkflow(name))
            case questions.FiledModels():
                return self.filed
            case questions.ModelNamed(name):
                return self.filed.get(name, Success(self.stored.get(name)))
            case questions.UpgradedModel(_, name, True):
                return self.filed[name]
            case questions.AutomaticModel(kind, name) | questions.UpgradedModel(kind, name):
                return Success(self.stored.get(name) or automatic_model(kind, name))
            case questions.TypeName(written):
                return normalised_type(written)
            case questions.SignatureOf(kind, method):
                found = self.signatures.get((normalised_type(kind), method))
                return Success(found) if found else Failure(f'{kind} has no method "{method}"')
            case questions.VaultType():
                return Success("local_encryption")
        raise NotImplementedError(question)


def problems_of(*steps, inputs=None, **repository):
    """Of a workflow with one job, which has those steps."""
    return Repository(**repository).problems(flow_of(*steps, inputs=inputs))
