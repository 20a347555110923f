"""How stored steps stand to a workflow: their templates, conditions and tries."""

import hashlib
import uuid

import pytest
from run_records import job, key, run, step

from swamp_core.definition.workflow import Condition, ForEach, GateTask, Job, Step, Workflow
from swamp_core.run.conditions import holds, job_status, template_status
from swamp_core.run.record import Past
from swamp_core.run.templates import templates_of
from swamp_core.run.tries import StepTry, remembering, try_of

FAILED, SKIPPED, COMPLETED = Condition("failed"), Condition("skipped"), Condition("completed")


@pytest.mark.parametrize(
    ("condition", "statuses"),
    [
        (Condition("always"), "succeeded failed skipped"),
        (Condition("succeeded"), "succeeded"),
        (FAILED, "failed"),
        (SKIPPED, "skipped"),
        (COMPLETED, "succeeded failed"),
        (Condition("and", (COMPLETED, FAILED)), "failed"),
        (Condition("or", (SKIPPED, FAILED)), "failed skipped"),
        (Condition("not", (FAILED,)), "succeeded skipped"),
    ],
)
def test_a_condition_holds_for_these_statuses(condition, statuses):
    held = [status for status in ("succeeded", "failed", "skipped") if holds(condition, status)]
    assert held == statuses.split()


@pytest.mark.parametrize(
    ("iterations", "status"),
    [
        ("skipped skipped", "skipped"),
        ("skipped succeeded", "succeeded"),
        ("succeeded failed", "failed"),
        ("failed pending", "running"),
    ],
)
def test_a_template_is_failed_if_any_iteration_is_and_skipped_if_all_are(iterations, status):
    assert template_status([step("a", each) for each in iterations.split()]) == status


def test_a_job_fails_only_for_a_failure_that_is_not_allowed():
    allowed = step("a", "failed", allowed_failure=True)
    assert job_status([allowed]) == "succeeded"
    assert job_status([allowed, step("b", "failed")]) == "failed"


def template(name, is_fan_out=False):
    return Step(name, GateTask("Go?"), for_each=ForEach("item", []) if is_fan_out else None)


BUILD, PUSH, PUSH_EU = template("build"), template("push", True), template("push-eu", True)
PING = template("ping (${{ self.item }}).", True)
JOBS = Job("main", (BUILD, PUSH, PUSH_EU, PING)), Job("other", (BUILD,)), Job("last", (PUSH,))
FLOW = Workflow("flow-id", "flow", JOBS)


@pytest.mark.parametrize(
    ("stored", "its"),
    [
        (step("build"), BUILD),
        (step("push-eu"), PUSH_EU),
        (step("push-1"), PUSH),
        (step("ping (two\nlines)."), PING),
        (step("anything", for_each_template="push"), PUSH),
        (step("push-eu-1"), None),
        (step("pushed"), None),
        (step("build-1"), None),
        (step("ping (a)!"), None),
        (step("build-1", for_each_template="build"), None),
        (step("push-1", for_each_template="removed"), None),
    ],
)
def test_a_step_belongs_to_the_template_that_it_names_or_the_one_that_it_fits(stored, its):
    assert templates_of(FLOW).of("main", stored) == its


@pytest.mark.parametrize(
    ("record", "fits"),
    [
        (run("failed"), ["push", "push-eu"]),
        (run("failed", step("x", for_each_template="push")), ["push-eu"]),
        (run("failed", step("push-eu")), ["push"]),
        (run("failed", is_redacted=True, for_each_steps=(key("push"),)), ["push"]),
    ],
)
def test_no_name_fits_a_for_each_that_the_run_names_or_did_not_begin_with(record, fits):
    assert templates_of(FLOW, record).patterns_fitting("main", "push-eu-1") == fits


@pytest.mark.parametrize(
    ("name", "jobs"),
    [
        ("build", ["main", "other"]),
        ("push-1", ["main", "last"]),
        ("push-eu-1", ["last"]),
        ("x", []),
    ],
)
def test_a_name_is_looked_for_in_every_job(name, jobs):
    assert templates_of(FLOW).jobs_fitting(name) == jobs


def test_a_step_means_the_template_of_its_own_job_before_those_of_others():
    templates = templates_of(FLOW)
    assert templates.named_from("other", "build") == [key("build", "other")]
    assert templates.named_from("last", "build") == [key("build"), key("build", "other")]
    assert templates.named_from("last", "missing") == []


def test_a_templates_members_are_its_stored_steps_in_order():
    second, first, build = step("push-2"), step("push-1"), step("build")
    record = run(
        "failed", job("main", "failed", second, first), job("other", "failed", build, first)
    )
    members = {key("push"): [second, first], key("build", "other"): [build]}
    assert templates_of(FLOW, record).members(record) == members


def key_from(seed):
    return str(uuid.UUID(hashlib.sha256(seed).hexdigest()[:32], version=4))


def test_an_idempotency_key_comes_from_the_root_run_and_the_steps_path():
    past = {"main": {"a": Past(tries=2, key_changes=1)}}
    child = run("running", under=["root", "mid"], callers=(key("x"), key("y")), past=past)
    seed = b'["root",[["main","x"],["main","y"],["main","a"],1,"guard"]]'
    told = try_of(child, key("a"), step("a", "running", 1, tries=3), "guard")
    assert told == StepTry("r1", "a", 5, key_from(seed))


def test_a_step_with_no_past_is_on_its_first_try():
    told = try_of(run("running"), key("a"), step("a", "running", 1))
    assert told == StepTry("r1", "a", 1, key_from(b'["r1",[["main","a"],0,""]]'))


def test_a_run_remembers_only_the_steps_that_have_a_past():
    before = run("failed", past={"main": {"a": Past(1), "b": Past(2)}})
    after = remembering(before, [(key("b"), Past(3)), (key("c"), Past()), (key("a", "k"), Past(4))])
    assert after == run("failed", past={"main": {"a": Past(1), "b": Past(3)}, "k": {"a": Past(4)}})
    assert before.past == {"main": {"a": Past(1), "b": Past(2)}}
