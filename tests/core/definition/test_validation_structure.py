"""Whether jobs, steps and their controls make something that can run."""

import pytest
from definition_cases import FILE, STEP, Repository, by_name, error, flow_of, parsed, warning
from msgspec.structs import replace
from returns.result import Failure, Success

from builders import assertion, expr, gate, job, nested, workflow
from swamp_core import limits
from swamp_core.refusals import InvalidDefinition
from swamp_core.validation.checks import read_workflow
from swamp_core.validation.controls import control_problems
from swamp_core.validation.structure import structure_problems

LAST = {"finally": True}
EACH = {"forEach": {"item": "n", "in": [1]}}


def check(name, **keys):
    return assertion(name, "true", **keys)


def lone(name, **keys):
    return job(name, check(f"in-{name}"), **keys)


@pytest.mark.parametrize(
    ("jobs", "path", "message"),
    [
        ([lone("a"), lone("b"), lone("a")], "jobs[2].name", 'the job name "a" is repeated'),
        (
            [lone("a"), job("b", gate("x"), gate("x"))],
            "jobs[1].steps[1].name",
            'the step name "x" is repeated',
        ),
        (
            [lone("build"), lone("b", needs=["build", "biuld"])],
            "jobs[1].dependsOn[1].job",
            'unknown job "biuld" (did you mean "build"?)',
        ),
        (
            [job("a", gate("x", needs="in-b")), lone("b")],
            f"{STEP}.dependsOn[0].step",
            'unknown step "in-b"',
        ),
        (
            [lone("a", needs="b"), lone("b", needs="a")],
            "jobs",
            "jobs depend on one another in a cycle: a -> b -> a",
        ),
        (
            [job("a", gate("x", needs="x"))],
            "jobs[0].steps",
            "steps depend on one another in a cycle: x -> x",
        ),
    ],
)
def test_a_graph_that_cannot_run_is_an_error(jobs, path, message):
    assert Repository().problems(workflow(*jobs)) == [error(path, message)]


def test_names_that_are_missing_are_not_also_called_repeated_or_unknown():
    document = workflow(lone(""), lone(""), job("c", gate("x", needs=[""])))
    assert list(structure_problems(parsed(document))) == []


def test_no_more_than_twenty_cycles_are_listed():
    document = flow_of(*(gate(f"s{n}", needs=f"s{n}") for n in range(21)))
    assert len(list(structure_problems(parsed(document)))) == 20


def test_the_steps_of_all_jobs_count_against_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "STEPS_PER_RUN", 2)
    assert list(structure_problems(parsed(workflow(lone("a"), lone("b"))))) == []
    too_many = parsed(workflow(lone("a"), job("b", gate("x"), gate("y"))))
    assert list(structure_problems(too_many)) == [
        error("jobs", "passes the limit of 2 steps a run")
    ]


@pytest.mark.parametrize(
    ("document", "key", "message"),
    [
        (gate("a", retry={"tries": 2}), "retry", "only a model_method step can be tried again"),
        (
            by_name() | {"retry": {"tries": 2, "when": "error.timedOut || error.code == inputs.n"}},
            "retry.when",
            'error has no "code": it has message, exitCode, timedOut, lastLines',
        ),
        (
            gate("a", keepSucceeded=True),
            "keepSucceeded",
            "is only for a forEach or a workflow step",
        ),
        (gate("a", failFast=True), "failFast", "is only for a forEach"),
        (
            gate("a", failFast=True, allowFailure=True, **EACH),
            "failFast",
            "cannot go with allowFailure: the run would succeed with items left out",
        ),
        (gate("a", undoes=["a"]), "undoes[0]", "a step cannot undo itself"),
        (
            gate("a", undoes=["deploy", "deplyo"]),
            "undoes[1]",
            'unknown step "deplyo" (did you mean "deploy"?)',
        ),
        (
            gate("a", undoes=["lock"]),
            "undoes[0]",
            'the step "lock" is ambiguous: several other jobs have one',
        ),
    ],
)
def test_a_control_on_the_wrong_step_is_an_error(document, key, message):
    others = job("eu", gate("deploy"), gate("lock")), job("us", gate("lock"))
    draft = parsed(workflow(job("main", document), *others))
    assert list(control_problems(draft)) == [error(f"{STEP}.{key}", message)]


def test_controls_on_the_right_steps_are_no_error():
    main = job(
        "main",
        by_name() | {"retry": {"tries": 2}, "allowFailure": True},
        gate("b", keepSucceeded=True, failFast=True, **EACH),
        nested("c", "child", keepSucceeded=True, undoes=["b"]),
    )
    assert list(control_problems(parsed(workflow(main, job("tidy", check("b"), **LAST))))) == []


def test_a_finally_job_has_no_dependencies_no_dependents_and_no_gate():
    tidy = job("tidy", check("x"), gate("y"), needs="a", **LAST)
    assert Repository().problems(workflow(lone("a"), tidy, lone("b", needs=["a", "tidy"]))) == [
        error(
            "jobs[1].dependsOn", "a finally job runs after all the others, so it has no dependsOn"
        ),
        error("jobs[1].steps[1].task", "a finally job cannot wait at a gate"),
        error("jobs[2].dependsOn[1].job", 'nothing can depend on the finally job "tidy"'),
    ]


def test_a_document_alone_is_checked_for_its_shape_its_graph_and_its_controls():
    document = flow_of(gate("a", needs="b", failFast=True), zzz=1, trigger="daily")
    errors = (
        error("zzz", 'unknown key "zzz"', file=""),
        error(f"{STEP}.dependsOn[0].step", 'unknown step "b"', file=""),
        error(f"{STEP}.failFast", "is only for a forEach", file=""),
    )
    assert read_workflow(document) == Failure(InvalidDefinition("flow", errors))


def test_a_document_alone_may_name_what_does_not_exist_and_keeps_its_warnings():
    document = flow_of(nested("a", "absent", guard=expr("nothing")), trigger="daily")
    findings = (warning("trigger", "is accepted and ignored", file=""),)
    assert read_workflow(document) == Success(replace(parsed(document).workflow, findings=findings))


def reader(name, **keys):
    return gate("r", expr(f"steps['{name}'].status + steps['{name}'].error"), **keys)


UNORDERED = "but does not depend on it, so it may not have run yet"


@pytest.mark.parametrize(
    ("jobs", "doubt"),
    [
        ([job("j", reader("x"), check("x"))], UNORDERED),
        ([job("j", reader("x", needs="y"), check("y", needs="x"), check("x"))], None),
        ([job("j", reader("x"), needs="k"), lone("k", needs="l"), job("l", check("x"))], None),
        ([job("j", reader("x")), job("k", check("x"))], UNORDERED),
        ([job("j", reader("x")), job("k", check("x"), **LAST)], UNORDERED),
        ([job("j", reader("x"))], "which does not exist"),
        (
            [job("j", reader("x")), job("k", check("x")), job("l", check("x"))],
            "which several other jobs have",
        ),
    ],
)
def test_a_read_of_a_step_that_may_not_have_run_is_a_warning(jobs, doubt):
    expected = [warning(f"{STEP}.task.prompt", f'reads the step "x", {doubt}')] if doubt else []
    assert Repository().problems(workflow(*jobs)) == expected


def test_an_iteration_may_be_read_by_what_depends_on_its_for_each():
    assert Repository().problems(flow_of(reader("x-1", needs="x"), check("x", **EACH))) == []


def test_a_finally_job_may_read_any_job_but_another_of_its_kind():
    tidy = job("tidy", assertion("r", "steps.x.status == steps.y.status"), **LAST)
    document = workflow(tidy, job("main", check("x")), job("other", check("y"), **LAST))
    doubt = warning(f"{STEP}.task.expr", f'reads the step "y", {UNORDERED}', FILE)
    assert Repository().problems(document) == [doubt]


def test_a_read_that_names_no_step_is_no_warning():
    assert Repository().problems(flow_of(gate("a", expr("steps[inputs.which]")))) == []


def test_reads_are_not_doubted_until_the_errors_are_mended():
    document = flow_of(reader("x"), zzz=1)
    assert Repository().problems(document) == [error("zzz", 'unknown key "zzz"')]
