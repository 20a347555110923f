"""A workflow is checked with every workflow that it calls."""

import pytest
from definition_cases import (
    STEP,
    TEXT,
    Repository,
    by_name,
    direct,
    error,
    filed,
    flow_of,
    parsed,
    warning,
)
from msgspec.structs import replace
from returns.result import Failure, Success

from builders import assertion, expr, gate, job, nested, shell, workflow
from swamp_core.questions import FiledModels, ModelNamed, SignatureOf, UpgradedModel, WorkflowNamed
from swamp_core.refusals import BadRequest, InvalidDefinition, UnknownWorkflow
from swamp_core.validation.checks import find_problems, load_workflow
from swamp_core.world import Facts, World

TARGET, X = f"{STEP}.task.workflowIdOrName", expr("inputs.x")
BROKEN = error("", "is not YAML", "broken.yaml")
IGNORED = warning("trigger", "is accepted and ignored")
READS_A_SLIP = flow_of(gate("a", expr("inputs.dryrun")), name="child", inputs={"dryRun": TEXT})
SLIP = '${{ inputs.dryrun }} reads the input "dryrun": did you mean "dryRun"?'


def calling(name, *children):
    return flow_of(*(nested(f"s{n}", child) for n, child in enumerate(children)), name=name)


def load(document):
    return Repository(document).decide(lambda world: load_workflow("flow", world))


def test_a_workflow_loads_with_its_warnings_and_the_errors_that_an_input_would_mend():
    document = READS_A_SLIP | {"name": "flow", "trigger": "daily"}
    findings = (IGNORED, error(f"{STEP}.task.prompt", SLIP, unless="dryrun"))
    assert load(document) == Success(replace(parsed(document).workflow, findings=findings))


def test_a_workflow_with_an_error_is_refused_for_its_errors_alone():
    errors = (error(TARGET, 'the workflow "child" does not exist'),)
    document = calling("flow", "child") | {"trigger": "daily"}
    assert load(document) == Failure(InvalidDefinition("flow", errors))
    assert load(calling("other", "child")) == Failure(UnknownWorkflow("flow"))


@pytest.mark.parametrize(
    ("refusal", "why", "others"),
    [
        (
            UnknownWorkflow("child", "chill", (BROKEN,)),
            'does not exist (did you mean "chill"?)',
            [BROKEN],
        ),
        (InvalidDefinition("child", (BROKEN,)), "cannot be loaded", [BROKEN]),
        (BadRequest("no"), "cannot be loaded", []),
    ],
)
def test_a_child_that_cannot_be_had_is_an_error_beside_the_files_at_fault(refusal, why, others):
    repository = Repository(answers={WorkflowNamed("child"): Failure(refusal)})
    expected = [error(TARGET, f'the workflow "child" {why}'), *others]
    assert repository.problems(calling("flow", "child")) == expected


def test_an_error_in_a_child_is_reported_once_in_its_own_file():
    repository = Repository(calling("mid", "leaf"), flow_of(gate("a"), name="leaf", zzz=1))
    problems = repository.problems(calling("flow", "mid", "leaf", "leaf", X))
    assert problems == [error("zzz", 'unknown key "zzz"', "leaf.yaml")]


def test_workflows_cannot_call_one_another_in_a_cycle():
    repository = Repository(calling("flow", "mid"), calling("mid", "flow"))
    why = "workflows call one another in a cycle: flow -> mid -> flow"
    assert repository.problems(calling("flow", "mid")) == [error(TARGET, why, "mid.yaml")]


def test_workflows_nest_ten_deep_by_the_longest_way_to_each():
    chain = [calling(f"w{n}", f"w{n + 1}") for n in range(1, 11)]
    repository = Repository(*chain, flow_of(gate("a"), name="w11"))
    assert repository.problems(calling("flow", "w2")) == []
    way = "flow -> w1 -> w2 -> w3 -> w4 -> w5 -> w6 -> w7 -> w8 -> w9 -> w10 -> w11"
    why = f"workflows nest past the limit of 10: {way}"
    assert repository.problems(calling("flow", "w2", "w1")) == [error(TARGET, why, "w10.yaml")]


@pytest.mark.parametrize(
    ("given", "is_error"),
    [({}, True), ({"dryRun": "y"}, True), ({"dryrun": "y"}, False), (X, False)],
)
def test_a_childs_read_of_a_near_miss_is_settled_by_what_its_step_gives(given, is_error):
    problems = Repository(READS_A_SLIP).problems(flow_of(nested("a", "child", given)))
    assert problems == [error(f"{STEP}.task.prompt", SLIP, "child.yaml")] * is_error


def test_a_near_miss_among_the_inputs_for_a_child_is_an_error_once_the_child_is_sound():
    child = flow_of(by_name(), name="child", inputs={"dryRun": TEXT})
    parent = flow_of(nested("a", "child", {"dry_run": "y"}))
    why = 'in "child", there is no input "dry_run": did you mean "dryRun"?'
    assert Repository(child, models=[filed()]).problems(parent) == [
        error(f"{STEP}.task.inputs", why)
    ]
    assert Repository(child).problems(parent) == [
        error(f"{STEP}.task", 'there is no model "db"', "child.yaml")
    ]


@pytest.mark.parametrize(("child", "has_one"), [("asks", 1), ("mid", 1), ("quiet", 0), (X, 0)])
def test_a_finally_job_cannot_call_a_workflow_with_a_gate_at_any_depth(child, has_one):
    quiet, asks = flow_of(assertion("a", "true"), name="quiet"), flow_of(gate("a"), name="asks")
    repository = Repository(quiet, asks, calling("mid", "quiet", "quiet", "asks"))
    tidy = job("tidy", nested("a", child), **{"finally": True})
    why = f'a finally job cannot wait at a gate, and "{child}" has one'
    problems = repository.problems(workflow(tidy, job("main", nested("b", "asks"))))
    assert problems == [error(TARGET, why)] * has_one
    assert WorkflowNamed(X) not in repository.answers


def test_the_search_for_a_gate_ends_at_a_cycle_or_a_missing_workflow():
    tidy = job("tidy", nested("a", "loop"), **{"finally": True})
    problems = Repository(calling("loop", "loop", "absent")).problems(workflow(tidy))
    assert [problem.message for problem in problems] == [
        "workflows call one another in a cycle: flow -> loop -> loop",
        'the workflow "absent" does not exist',
    ]


def test_all_that_does_not_hang_on_another_answer_is_asked_at_once():
    steps = [by_name(), direct(model="new", method="restore"), nested("a", "child")]
    steps += [by_name(model=X), by_name(method=X), direct(model_type=X), nested("a", X)]
    repository = Repository(flow_of(shell("s", "true"), name="child"), models=[filed()])
    problems = repository.problems(flow_of(*(s | {"name": f"s{n}"} for n, s in enumerate(steps))))
    assert problems == []
    assert repository.rounds[:3] == [
        {
            FiledModels(),
            ModelNamed("db"),
            SignatureOf("acme/db", "restore"),
            WorkflowNamed("child"),
        },
        {SignatureOf("acme/db", "backup"), SignatureOf("command/shell", "execute")},
        {UpgradedModel("acme/db", "db", is_filed=True)},
    ]


def test_a_workflow_does_not_pass_for_sound_while_a_question_about_it_is_open():
    problems = find_problems(parsed(flow_of(gate("a"))), World(Facts(), lambda: False))
    assert problems == (error("", "has not been checked yet"),)
