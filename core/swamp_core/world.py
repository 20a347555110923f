"""What a decision knows of the outside: the answers that it was given, and nothing else.

The core never calls out. `consult(facts, decision)` makes the decision against `facts`, and gives
either its result or the questions that the facts leave open. The shell answers those, and consults
again. So equal facts give equal results, and a decision can be replayed from its facts alone.

An open question gets a presumed answer meanwhile, so one pass finds all the questions that do not
depend on one another. Whatever that pass concluded is thrown away.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from typing import Any, Generic, TypeAlias, TypeVar, cast

from returns.result import Failure, Result, Success

from swamp_core import questions
from swamp_core.definition.model import Model, is_namespaced, namespaces_not_built
from swamp_core.definition.signature import Signature
from swamp_core.definition.workflow import Draft, Workflow, WorkflowTask
from swamp_core.questions import ModelIndex, Question
from swamp_core.refusals import Refusal
from swamp_core.results import or_none
from swamp_core.run.record import Run, RunRef
from swamp_core.secrecy.kinds import Kind, KnownSecrets, Sink, texts_in
from swamp_core.secrecy.redactor import Redactor
from swamp_core.values import Value, did_you_mean

T = TypeVar("T")

Answers: TypeAlias = Mapping[Question[Any], object]


class Facts(Value):
    answers: Answers = {}
    environment: Mapping[str, str] = {}
    secrets: KnownSecrets = KnownSecrets()


class Concluded(Value, Generic[T]):
    value: T
    secrets: tuple[tuple[Kind, str], ...] = ()
    """Those that it met, which must be masked from now on."""


class Open(Value):
    questions: tuple[Question[Any], ...]


def consult(
    facts: Facts, decision: Callable[[World], T], is_stopping: Callable[[], bool] = lambda: False
) -> Concluded[T] | Open:
    """`is_stopping` only cuts a long expression short. The result must hold nothing lazy."""
    world = World(facts, is_stopping)
    value = decision(world)
    if world.is_waiting:
        return Open(tuple(dict.fromkeys(world.presumed)))
    return Concluded(value, tuple(world.secrets.met))


class SecretsAtHand:
    """Those of the facts, and those that the decision has met since."""

    def __init__(self, known: KnownSecrets) -> None:
        self._known = known
        self.met: list[tuple[Kind, str]] = []

    def learn(self, kind: Kind, value: object) -> None:
        for text in texts_in(value, kind):
            self._known = self._known.with_secret(kind, text)
            self.met.append((kind, text))

    def redactor(self, sink: Sink) -> Redactor:
        return self._known.redactor(sink)


class World:
    """The facts as one pass of a decision reads them. It never outlives `consult`."""

    def __init__(self, facts: Facts, is_stopping: Callable[[], bool]) -> None:
        self.answers = facts.answers
        self.environment = facts.environment
        self.secrets = SecretsAtHand(facts.secrets)
        self.presumed: list[Question[Any]] = []
        self.is_stopping = is_stopping

    @property
    def is_waiting(self) -> bool:
        """Whether an answer was presumed, so that this pass only serves to find questions."""
        return bool(self.presumed)

    def ask(self, question: Question[T]) -> T:
        if (answer := self.answers.get(question, _UNASKED)) is not _UNASKED:
            return cast(T, answer)
        self.presumed.append(question)
        return question.presumed()

    def as_it_was(self, earlier: Answers) -> World:
        """The same, but that the questions which were answered then keep those answers."""
        world = copy(self)
        world.answers = ChainMap(cast(Any, earlier), cast(Any, self.answers))
        return world

    def draft(self, name_or_id: str) -> Result[Draft, Refusal]:
        return self.ask(questions.WorkflowNamed(name_or_id))

    def reachable_from(self, workflows: Iterable[Workflow]) -> dict[str, Workflow | None]:
        """Those and their children at any depth, by the names that their steps write."""
        found: dict[str, Workflow | None] = {workflow.name: workflow for workflow in workflows}
        unread = list(filter(None, found.values()))
        while unread:
            for task in (step.task for job in unread.pop().jobs for step in job.steps):
                if isinstance(task, WorkflowTask) and task.workflow not in found:
                    draft = or_none(self.draft(task.workflow))
                    found[task.workflow] = draft.workflow if draft else None
                    unread += [draft.workflow] if draft else []
        return found

    def run(self, ref: RunRef) -> Result[Run | None, Refusal]:
        return self.ask(questions.StoredRun(ref))

    def signature(self, model_type: str, method: str) -> Result[Signature, str]:
        return self.ask(questions.SignatureOf(model_type, method))

    def secret(self, vault: str, key: str) -> Result[str, str]:
        found = self.ask(questions.VaultSecret(vault, key))
        self.secrets.learn("declared", or_none(found))
        return found

    def models(self) -> list[Model]:
        """Those that have a file, with no errors in it."""
        return valid_models(self.ask(_FILED_MODELS))

    def known_model(self, name_or_id: str) -> Result[Model | None, str]:
        """None only if there is certainly no such model."""
        return self.ask(_FILED_MODELS).get(name_or_id) or self.ask(questions.ModelNamed(name_or_id))

    def model(self, name_or_id: str) -> Result[Model, str]:
        def missing() -> Result[Model, str]:
            if is_namespaced(name_or_id):
                return Failure(namespaces_not_built(name_or_id))
            hint = did_you_mean(name_or_id, (model.name for model in self.models()))
            return Failure(f'there is no model "{name_or_id}"{hint}')

        return self.known_model(name_or_id).bind(
            lambda model: Success(model) if model else missing()
        )

    def has_model_file(self, name: str) -> bool:
        return name in self.ask(_FILED_MODELS)

    def filed_model(self, model_type: str, name: str) -> Result[Model | None, str]:
        """For a step that names its model's type, and so needs no file: the file's, if any."""
        if (found := self.ask(_FILED_MODELS).get(name)) is None:
            return _NO_FILE
        model, wanted = or_none(found), self.ask(questions.TypeName(model_type))
        if model and model.type != wanted:
            return Failure(f'the model "{name}" is a {model.type} ({model.file}), not a {wanted}')
        return found

    def direct_model(self, model_type: str, name: str) -> Result[Model, str]:
        """That, else the automatic definition."""
        return self.filed_model(model_type, name).bind(
            lambda filed: (
                Success(filed) if filed else self.ask(questions.AutomaticModel(model_type, name))
            )
        )

    def upgraded(self, model: Model) -> Result[Model, str]:
        return self.ask(questions.UpgradedModel(model.type, model.name, is_filed=bool(model.file)))


_UNASKED = object()
_FILED_MODELS = questions.FiledModels()
_NO_FILE = Success(None)


def valid_models(index: ModelIndex) -> list[Model]:
    return list(
        {model.file: model for model in filter(None, map(or_none, index.values()))}.values()
    )
