"""Facts about one model, `app`, and its data; and expressions evaluated against them."""

from cel_cases import assert_each
from returns.result import Success

from swamp_core import questions
from swamp_core.cel.values import NoValue
from swamp_core.data.stored import JSON, DataKey, Metadata, Version
from swamp_core.definition.model import Model
from swamp_core.evaluation.scope import Scope
from swamp_core.expression.analysis import analyse
from swamp_core.secrecy.kinds import KnownSecrets
from swamp_core.world import Facts, Open, consult

APP = Model("acme/app", "app-id", "app", 3, {"team": "ops"}, {"region": "eu"}, {"type": "object"})
OF_APP = ("acme/app", "app-id")
MODELS = {
    questions.FiledModels(): {"app": Success(APP)},
    questions.ModelNamed("nobody"): Success(None),
}
REFERENCE = "${{ vault.get('ops', 'acme-app-app-id-login-password-1') }}"
"""What is stored in place of app's sensitive field `password`."""
PASSWORD = questions.VaultSecret("ops", "acme-app-app-id-login-password-1")


def key(name):
    return DataKey(*OF_APP, name)


def version(name, number=1, content_type=JSON, tags=None, size=None, owner=None):
    metadata = Metadata(
        id=f"{name}-id",
        name=name,
        version=number,
        content_type=content_type,
        lifetime="7d",
        garbage_collection=10,
        streaming=False,
        tags=tags or {},
        owner_definition=owner or {},
        created_at="2026-03-04T05:06:07.000Z",
        size=size,
    )
    return Version(key(name), metadata)


def content(name, raw, number=1, is_masked=False):
    return {questions.DataContent(key(name), number, is_masked): Success(raw)}


def known(**secrets):
    """By kind."""
    found = KnownSecrets()
    for kind, text in secrets.items():
        found = found.with_secret(kind.replace("_", " "), text)
    return found


def decided(decision, answers=None, **facts):
    """Its value; or the questions that are open, so that a wrong one shows."""
    outcome = consult(Facts(MODELS | (answers or {}), **facts), decision)
    return outcome if isinstance(outcome, Open) else outcome.value


def value_in(scope, source):
    """A failure is given without the expression that its message begins with."""
    result = scope.evaluate(analyse(source))
    if isinstance(result, Success):
        return result.unwrap()
    failure = result.failure()
    return NoValue(failure.reason.removeprefix("${{ " + source + " }}: "), ending=failure.ending)


def assert_reads(answers, table, **facts):
    def read(source):
        return decided(lambda world: value_in(Scope.of(world), source), answers, **facts)

    assert_each(read, table)


def fatal(reason):
    return NoValue(reason, ending="fatal")
