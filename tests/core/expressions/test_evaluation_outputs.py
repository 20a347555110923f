"""What `steps.<name>.outputs` holds, for a method and for a child run."""

import pytest
from evaluation_cases import OF_APP, PASSWORD, REFERENCE, content, decided, key, value_in
from msgspec.structs import replace
from returns.result import Failure, Success

from swamp_core.cel.values import NoValue
from swamp_core.data.resources import Resource, child_output, method_output
from swamp_core.evaluation.outputs import attributes_of, outputs_of, readable_part
from swamp_core.evaluation.scope import Scope
from swamp_core.questions import DataContent, StoredRun
from swamp_core.refusals import UnknownWorkflow
from swamp_core.run.record import JobRun, Run, StepRun


def wrote(name="ship", template=None, **resources):
    """Attributes of None are only in the data store."""
    written = [("spec", Resource(each, 2, *OF_APP, resources[each])) for each in resources]
    output = method_output("app", "run", written)
    return StepRun(name, "succeeded", for_each_template=template, output=output)


def called(**jobs):
    """A step that ran a child with these jobs, and the answer that has that child's record."""
    runs = tuple(JobRun(job_name=job, status="succeeded", steps=jobs[job]) for job in jobs)
    child = Run(id="run-2", workflow_id="w", workflow_name="child", status="succeeded", jobs=runs)
    return StepRun("call", "succeeded", output=child_output(child)), {
        StoredRun(child.ref): Success(child)
    }


def readable(step, answers=None, **options):
    return decided(lambda world: readable_part(outputs_of(step, world, **options)), answers)


def read(source, step, answers=None):
    return decided(lambda w: value_in(Scope.of(w, outputs=outputs_of(step, w)), source), answers)


def test_outputs_are_the_attributes_of_all_the_resources_in_the_record_or_the_store():
    step = wrote(a={"x": 1, "y": [2]}, b=None, c=None)
    answers = content("b", b'{"z": 3}', 2) | content("c", b'["no map"]', 2)
    assert readable(step, answers) == ({"x": 1, "y": [2], "z": 3}, [])


def test_a_field_that_no_resource_has_is_absent():
    assert read("outputs.y", wrote(a={"x": 1})) == NoValue('outputs has no "y"')


def test_a_step_that_did_not_succeed_or_wrote_nothing_has_no_outputs():
    assert readable(replace(wrote(a={"x": 1}), status="failed")) == ({}, [])
    assert readable(StepRun("gate", "succeeded")) == ({}, [])


@pytest.mark.parametrize(
    ("names", "named"), [("ab", '"a" and "b"'), ("abcd", '"a" and "b", and 2 more,')]
)
def test_a_field_that_several_resources_have_is_ambiguous(names, named):
    step = wrote(**{name: {"x": 1} for name in names}, own={"y": 2})
    why = f'The output "x" is ambiguous: the resources {named} each have one'
    assert readable(step) == ({"y": 2}, [why])
    assert read("outputs.x == 1 || true", step) == NoValue(why, ending="fatal")


def test_outputs_whose_data_was_removed_say_so():
    step, answers = wrote(a=None), {DataContent(key("a"), 2): Failure("no such file")}
    why = 'The outputs of step "ship" are gone: the data "a" cannot be read: no such file'
    assert read("outputs", step, answers) == NoValue(why, ending="fatal")
    assert readable(step, answers) == (None, [why])


@pytest.mark.parametrize(
    ("options", "password"), [({}, "hunter2"), ({"resolves_secrets": False}, REFERENCE)]
)
def test_a_sensitive_field_is_resolved_at_any_depth_unless_it_is_for_showing(options, password):
    login, raw = {"password": REFERENCE}, f'{{"password": "{REFERENCE}"}}'.encode()
    step, answers = called(main=(wrote("one", a=login), wrote("each-1", "each", a=None)))
    answers |= {PASSWORD: Success("hunter2")} | content("a", raw, 2, is_masked=bool(options))
    wanted = {"password": password}
    assert readable(step, answers, **options) == ({"one": wanted, "each": {"each-1": wanted}}, [])
    resource = Resource("a", 2, *OF_APP, login)
    assert decided(lambda w: dict(attributes_of(resource, w, **options)), answers) == wanted


def test_a_child_has_its_steps_with_a_for_each_under_its_own_name():
    each = [wrote(f"each-{n}", "each", a={"x": n}) for n in (2, 1)]
    named = wrote("to-eu", "to-${{ self.zone }}", a={"x": 3})
    step, answers = called(main=tuple(each), last=(named,))
    outputs = {"each": {"each-2": {"x": 2}, "each-1": {"x": 1}}, "to-eu": {"x": 3}}
    assert readable(step, answers) == (outputs, [])
    assert read("[outputs['each-1'].x, has(outputs.other)]", step, answers) == [1, False]


def test_a_name_that_two_jobs_of_the_child_use_is_ambiguous():
    why = 'The child\'s step "ship" is ambiguous: the jobs "eu" and "us" each have one'
    assert readable(*called(eu=(wrote(),), us=(wrote(),))) == ({}, [why])


@pytest.mark.parametrize("answer", [Success(None), Failure(UnknownWorkflow("child"))])
def test_a_child_without_a_record_has_only_the_outputs_that_its_parent_stored(answer):
    step, answers = called()
    answers = dict.fromkeys(answers, answer)
    why = "The record of the child run run-2 is gone or unreadable"
    assert read("outputs", step, answers) == NoValue(why, ending="fatal")
    stored = replace(step, output={**step.output, "outputs": {"ship": {"x": 1}}})
    assert readable(stored, answers) == ({"ship": {"x": 1}}, [])


def test_readable_outputs_can_be_changed_without_changing_the_record():
    outputs = {"hosts": [["a"]]}
    readable_part(outputs)[0]["hosts"][0].append("b")
    assert outputs == {"hosts": [["a"]]}
