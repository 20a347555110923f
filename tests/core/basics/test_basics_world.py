"""A decision knows only the answers that it was given, and says which it still needs."""

import pytest
from msgspec.structs import replace
from returns.result import Failure, Success

from builders import gate, job, nested, workflow
from swamp_core import questions as q
from swamp_core.data.stored import DataKey, Metadata, Version
from swamp_core.definition.model import Model
from swamp_core.definition.parse import parse_workflow
from swamp_core.refusals import UnknownWorkflow
from swamp_core.run.record import RunRef
from swamp_core.secrecy.kinds import KnownSecrets
from swamp_core.world import Concluded, Facts, Open, consult

RUN, KEY = RunRef("id-1", "release", "run-1"), DataKey("command/shell", "id-2", "result")
SERVER = Model("command/shell", "id-2", "server", file="models/server.yaml")
AUTOMATIC = Model("command/shell", "id-3", "made")
MODELS = {
    q.FiledModels(): {"server": Success(SERVER), "id-2": Success(SERVER), "torn": Failure("torn")},
    q.ModelNamed("made"): Success(AUTOMATIC),
    q.ModelNamed("sever"): Success(None),
    q.ModelNamed("team:db"): Success(None),
    q.TypeName("Command.Shell"): "command/shell",
    q.TypeName("test.Probe"): "test/probe",
    q.AutomaticModel("Command.Shell", "made"): Success(AUTOMATIC),
}


def test_one_pass_finds_every_open_question_once():
    def decision(world):
        world.draft("release"), world.run(RUN), world.draft("release")
        world.signature("command/shell", "execute"), world.secret("ops", "token")
        world.upgraded(SERVER), world.upgraded(AUTOMATIC), world.models()

    assert consult(Facts(MODELS), decision) == Open(
        (
            q.WorkflowNamed("release"),
            q.StoredRun(RUN),
            q.SignatureOf("command/shell", "execute"),
            q.VaultSecret("ops", "token"),
            q.UpgradedModel("command/shell", "server", is_filed=True),
            q.UpgradedModel("command/shell", "made", is_filed=False),
        )
    )


@pytest.mark.parametrize(
    ("question", "presumed"),
    [
        (q.WorkflowNamed("release"), Failure(UnknownWorkflow("release"))),
        (q.FiledModels(), {}),
        (q.ModelNames(), ()),
        (q.TypeName("Command.Shell"), "Command.Shell"),
        (q.VaultSecret("ops", "token"), Failure("it has not been answered yet")),
        (q.EverySecret(), ()),
        (q.SettingThatWorkersLack(), None),
        (q.StoredRun(RUN), Success(None)),
        (q.RunsOf("id-1"), Success(())),
        (q.DataPath(KEY, 1), ""),
    ],
)
def test_a_decision_goes_on_with_a_presumed_answer(question, presumed):
    seen = []
    outcome = consult(Facts(), lambda world: seen.append(world.ask(question)))
    assert (seen, outcome) == ([presumed], Open((question,)))


def test_a_decision_reads_the_environment_and_whether_the_run_is_stopping():
    def decision(world):
        return world.environment, world.is_stopping()

    facts = Facts(environment={"A": "1"})
    assert consult(facts, decision) == Concluded(({"A": "1"}, False))
    assert consult(facts, decision, lambda: True) == Concluded(({"A": "1"}, True))


def test_a_secret_is_masked_from_when_it_is_read_and_is_handed_on():
    def decision(world):
        before = world.secrets.redactor("data").text("old new")
        return before, world.secret("ops", "key"), world.secrets.redactor("data").text("old new")

    known = KnownSecrets().with_secret("declared", "old")
    facts = Facts({q.VaultSecret("ops", "key"): Success("new")}, secrets=known)
    assert consult(facts, decision) == Concluded(
        ("*** new", Success("new"), "*** ***"), (("declared", "new"),)
    )


def test_a_look_back_keeps_the_earlier_answers_and_adds_the_later_ones():
    a, b, c = map(q.TypeName, "abc")
    facts = Facts({a: "a now", b: "b now"})

    def decision(world):
        then = world.as_it_was({a: "a then"})
        return then.ask(a), then.ask(b), world.ask(a)

    assert consult(facts, decision) == Concluded(("a then", "b now", "a now"))
    assert consult(facts, lambda world: world.as_it_was({}).ask(c)) == Open((c,))


def test_children_are_reached_at_any_depth_through_cycles_and_missing_workflows():
    def calling(name, *children):
        steps = (nested(child, child) for child in children)
        return parse_workflow(workflow(job("main", gate("ask"), *steps), name=name))

    drafts = {"a": calling("a", "leaf"), "b": calling("b", "top"), "leaf": calling("leaf")}
    top = calling("top", "a", "b", "gone").workflow
    answers = {q.WorkflowNamed(name): Success(draft) for name, draft in drafts.items()}
    answers[q.WorkflowNamed("gone")] = Failure(UnknownWorkflow("gone"))
    assert consult(Facts(answers), lambda world: world.reachable_from([top])) == Concluded(
        {"top": top, "gone": None, **{name: draft.workflow for name, draft in drafts.items()}}
    )


def test_each_model_with_a_sound_file_is_listed_once():
    other = replace(SERVER, name="other", file="models/other.yaml")
    facts = Facts({q.FiledModels(): MODELS[q.FiledModels()] | {"other": Success(other)}})
    assert consult(facts, lambda world: world.models()) == Concluded([SERVER, other])


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("server", Success(SERVER)),
        ("id-2", Success(SERVER)),
        ("made", Success(AUTOMATIC)),
        ("torn", Failure("torn")),
        ("sever", Failure('there is no model "sever" (did you mean "server"?)')),
        (
            "team:db",
            Failure(
                '"team:db" is a namespaced model, and namespaces are not built: use one of this '
                "repository"
            ),
        ),
    ],
)
def test_a_model_is_found_by_its_name_or_id(name, found):
    assert consult(Facts(MODELS), lambda world: world.model(name)) == Concluded(found)


@pytest.mark.parametrize(
    ("written", "name", "found"),
    [
        ("Command.Shell", "server", Success(SERVER)),
        ("Command.Shell", "made", Success(AUTOMATIC)),
        ("Command.Shell", "torn", Failure("torn")),
        (
            "test.Probe",
            "server",
            Failure('the model "server" is a command/shell (models/server.yaml), not a test/probe'),
        ),
    ],
)
def test_a_step_that_names_a_type_gets_the_filed_model_or_an_automatic_one(written, name, found):
    assert consult(Facts(MODELS), lambda w: w.direct_model(written, name)) == Concluded(found)


def test_versions_are_chosen_by_the_value_of_a_tag():
    def tagged(**tags):
        kept = {"lifetime": "infinite", "garbage_collection": 1, "streaming": False}
        made = {"content_type": "text/plain", "owner_definition": {}, "created_at": ""}
        return Version(KEY, Metadata(id="1", name="result", version=1, tags=tags, **kept, **made))

    versions = [tagged(env="test"), tagged(env="live"), tagged(tier="live")]
    assert q.DataVersions("every").tagged(iter(versions)) == versions
    assert q.DataVersions("every", tag=("env", "live")).tagged(versions) == [tagged(env="live")]
