"""A resume's inputs are used, never stored, and never replaced by the old values in silence."""

import pytest
import yaml

from builders import assertion, expr, gate, job, model_task, nested, probe, shell, step
from outcomes import (
    advice,
    approve,
    drop_keys,
    files_holding,
    refused_resume,
    resume,
    run,
    values,
    words,
)
from swamp_core import refusals

SECRET = "fresh-s3cret"
FRESH = {"token": SECRET}
TOKEN = expr("inputs.token")
SAVE = 'echo "{}" >> "$TRACE/seen"'


def seen(project):
    return (project.trace / "seen").read_text().split()


def define_model(project, run, **keys):
    methods = {"execute": {"arguments": {"run": run}}}
    document = {"type": "command/shell", "name": "filed", "methods": methods, **keys}
    project.write("models/filed.yaml", yaml.safe_dump(document))


def call_model(name="filed", **inputs):
    return step("use", model_task(name, inputs=inputs))


def after_first(project, *steps):
    """A failed run whose `steps` have yet to run."""
    project.define(job("first", probe("a")), job("later", *steps, needs="first"))
    old = {"token": "stale", "db": {"user": "me", "password": "stale"}, "key": "token"}
    return project.failed_run("a", inputs=old)


def fail_again(project, inputs):
    project.sabotage("a")
    report = project.library.resume("flow", inputs=inputs).unwrap()
    project.repair()
    return report


@pytest.fixture
def callees(project):
    define_model(project, SAVE.format(TOKEN))
    project.define(job("main", shell("leaf-use", SAVE.format(TOKEN))), name="leaf")
    project.define(job("main", nested("down", "leaf", {"token": TOKEN})), name="child")


USES = {
    "script": shell("use", SAVE.format(TOKEN)),
    "computed": shell("use", SAVE.format(expr("inputs[inputs.key]"))),
    "run.inputs": shell("use", SAVE.format(expr("run.inputs.token"))),
    "optional": shell("use", SAVE.format(expr("inputs.?token.orValue('')"))),
    "whole script": shell("use", expr("'echo ' + inputs.token + ' >> \"$TRACE/seen\"'")),
    "env": shell("use", SAVE.format("$T"), {"env": {"T": TOKEN}}),
    "item": shell("use", SAVE.format(expr("self.item.t")), model="m", each="[{'t': inputs.token}]"),
    "model": call_model(),
    "chosen model": call_model(expr("'fi' + 'led'")),
    "step input": call_model(token=expr("inputs.token + ''")),
    "grandchild": nested("use", "child", {"token": TOKEN}),
    "all inputs": nested("use", "child", expr("inputs")),
}


@pytest.mark.parametrize("use", USES)
def test_a_value_is_needed_again_then_used_and_never_on_disk(project, callees, use):
    after_first(project, USES[use])
    assert "--input token=" in advice(fail_again(project, FRESH))
    assert refused_resume(project).names == ("token",)
    assert resume(project, inputs=FRESH) == "succeeded"
    assert seen(project) == [SECRET]
    assert project.record()["resumeInputs"] == ["token"]
    assert files_holding(project, SECRET) == []


def test_a_value_stays_off_disk_through_a_models_global_arguments(project):
    run_line = SAVE.format(expr("self.globalArguments.auth"))
    define_model(project, run_line, globalArguments={"auth": TOKEN})
    after_first(project, call_model())
    assert resume(project, inputs=FRESH) == "succeeded"
    assert (seen(project), files_holding(project, SECRET)) == ([SECRET], [])


def test_a_value_is_off_disk_while_the_run_is_live_too(project):
    search = f'! grep -rl -e "{TOKEN}" .swamp'
    after_first(project, shell("use", f'test -n "{TOKEN}"'), shell("look", search, needs="use"))
    assert resume(project, inputs=FRESH) == "succeeded"


LEAKS = {
    "message": assertion("use", "false", f"bad {TOKEN}"),
    "missing key": probe("use", expr("{'a': 1}[inputs.token]")),
    "conversion": probe("use", expr("timestamp(inputs.token)")),
    "folder": shell("use", "true", {"workingDir": TOKEN}),
    "argument type": shell("use", "true", {"timeout": TOKEN}),
    "arithmetic": shell("use", f"echo $(( {TOKEN} ))"),
    "child's schema": nested("use", "strict", {"n": TOKEN}),
    "nested item": shell(
        "use", "true", {"workingDir": expr("self.item.path")}, model="m", each="inputs.hosts"
    ),
}


@pytest.mark.parametrize("leak", LEAKS)
def test_a_value_stays_out_of_messages_and_errors(project, leak):
    project.define(job("main", probe("x")), name="strict", inputs={"n": {"enum": ["a"]}})
    after_first(project, LEAKS[leak])
    inputs = {"hosts": [{"path": SECRET}]} if leak == "nested item" else FRESH
    assert resume(project, inputs=inputs) == "failed"
    assert files_holding(project, SECRET) == []


def test_a_gate_asks_about_the_new_value(project):
    after_first(project, gate("use", f"Use {TOKEN}?"))
    assert project.library.resume("flow", inputs=FRESH).unwrap().prompt == f"Use {SECRET}?"


@pytest.mark.parametrize("secret", [987654321, 'fresh"s3cret', "fresh\ns3cret"])
@pytest.mark.parametrize("source", ["{'a': 1}[inputs.token]", "'/no/' + string(inputs.token)"])
def test_a_value_of_any_spelling_stays_out_of_errors(project, source, secret):
    after_first(project, shell("use", "true", {"workingDir": expr(source)}))
    assert resume(project, inputs={"token": secret}) == "failed"
    assert files_holding(project, str(secret)[-6:]) == []


def test_an_override_is_merged_deeply_and_only_its_own_key_is_needed_again(project):
    after_first(project, probe("use", expr("inputs.db")))
    fail_again(project, {"db": {"password": "new"}})
    assert "--input db.password=" in words(refused_resume(project))
    assert refused_resume(project, inputs={"db": {"user": "you"}}).names == ("db.password",)
    assert resume(project, inputs={"db": {"password": "newer"}}) == "succeeded"
    assert values(project)["use"] == {"user": "me", "password": "newer"}
    assert project.record()["resumeInputs"] == ["db"]


def test_a_sibling_key_can_be_read_without_the_withheld_one(project):
    after_first(project, probe("use", expr("inputs.db.user")))
    fail_again(project, {"db": {"password": SECRET}})
    assert resume(project) == "succeeded"
    assert values(project)["use"] == "me"


@pytest.mark.parametrize("partial", [{}, {"user": "you"}])
def test_supplying_part_of_a_map_does_not_bring_back_the_old_rest(project, partial):
    after_first(project, probe("use", expr("inputs.db.password")))
    fail_again(project, {"db": {"password": SECRET}})
    assert isinstance(refused_resume(project, inputs={"db": partial}), refusals.InputsNeeded)


def test_the_whole_input_is_needed_once_swamp_has_dropped_our_detail(project):
    run_id = after_first(project, probe("use", expr("inputs.db.password")))
    fail_again(project, {"db": {"password": SECRET}})
    drop_keys(project, run_id, "resumeInputPaths")
    assert refused_resume(project).names == ("db",)
    assert isinstance(refused_resume(project, inputs={"db": {"user": "x"}}), refusals.InputsNeeded)
    assert resume(project, inputs={"db": {"user": "x", "password": "new"}}) == "succeeded"


def test_an_input_that_only_finished_steps_read_is_not_needed_again(project):
    project.define(job("main", probe("use", TOKEN), probe("a", needs="use")))
    project.failed_run("use", inputs={"token": "stale"})
    assert "--input" not in advice(fail_again(project, {"token": "new"}))
    assert resume(project) == "succeeded"


def test_a_model_that_reads_the_steps_own_input_does_not_need_the_runs(project, callees):
    after_first(project, call_model(token="literal"))
    fail_again(project, FRESH)
    assert resume(project) == "succeeded"
    assert seen(project) == ["literal"]


@pytest.mark.parametrize(
    "reader",
    [
        probe("use", guard=expr("inputs.token == ''")),
        probe("use", each="[size(inputs.token)]"),
        probe("use", expr("size(inputs)")),
        assertion("use", "inputs.token != ''"),
    ],
)
def test_guards_collections_and_asserts_count_as_reads(project, reader):
    after_first(project, reader)
    fail_again(project, FRESH)
    assert refused_resume(project).names == ("token",)


def test_the_inputs_of_several_resumes_add_up(project):
    after_first(project, probe("use", expr("inputs.db.password")))
    fail_again(project, FRESH)
    project.define(
        job("first", probe("a")), job("later", probe("use", expr("inputs")), needs="first")
    )
    fail_again(project, FRESH | {"extra": 1})
    assert refused_resume(project).names == ("extra", "token")


def test_a_value_is_needed_again_after_a_gate(project):
    after_first(project, gate("ask"), shell("use", SAVE.format(TOKEN), needs="ask"))
    assert "--input token=" in advice(project.library.resume("flow", inputs=FRESH).unwrap())
    approve(project, "ask")
    assert refused_resume(project).names == ("token",)
    assert resume(project, inputs=FRESH) == "succeeded"
    assert seen(project) == [SECRET]


def test_a_suspended_child_gets_the_value_that_its_parent_is_resumed_with(project):
    steps = gate("ask"), shell("use", SAVE.format(TOKEN), needs="ask")
    project.define(job("main", *steps), name="child")
    project.define(job("main", nested("call", "child", {"token": TOKEN})))
    run(project, inputs={"token": "stale"})
    approve(project, "ask", "child")
    assert resume(project, inputs=FRESH) == "succeeded"
    assert (seen(project), files_holding(project, SECRET)) == ([SECRET], [])
    assert project.record("child")["resumeInputs"] == ["token"]


def test_a_child_never_falls_back_to_its_default_and_can_be_continued(project):
    steps = probe("b"), probe("c", needs="b"), shell("save", SAVE.format(TOKEN), needs="c")
    schema = {"token": {"type": "string", "default": "fallback", "required": True}}
    project.define(job("main", *steps), name="child", inputs=schema)
    after_first(project, nested("use", "child", {"token": TOKEN}))
    project.sabotage("c")
    assert resume(project, inputs=FRESH) == "failed"
    project.repair()
    assert refused_resume(project, "child").names == ("token",)
    assert resume(project, inputs=FRESH, keep_succeeded=True) == "succeeded"
    assert (seen(project), project.calls["b"]) == ([SECRET], 1)
    assert files_holding(project, SECRET) == []


def test_the_merged_inputs_are_validated_without_quoting_a_value(project):
    project.define(job("main", probe("a", expr("inputs.n"))), inputs={"n": {"type": "integer"}})
    project.failed_run("a", inputs={"n": 1})
    text = words(refused_resume(project, inputs={"n": SECRET}))
    assert 'input "n"' in text
    assert SECRET not in text
    assert resume(project, inputs={"n": "2"}) == "succeeded"
    assert values(project) == {"a": 2}
