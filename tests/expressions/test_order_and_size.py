"""An expression gives the same result every time, at any size, and can be stopped."""

import signal

import pytest

from builders import assertion, expr, job, nested, probe, shell, traced
from outcomes import errors, resume, run, values
from project import eventually
from swamp_core import limits

KEYS = list("qzmabxkd")


def test_a_map_keeps_its_order_in_macros_and_results_and_across_a_save(project):
    source = (
        "[inputs.m.map(k, k), steps.make.outputs.value.filter(k, true), {'z': 1, 'a': 2}.map(k, k)]"
    )
    project.define(
        job("main", probe("make", expr("dyn(inputs.m)")), probe("read", expr(source), needs="make"))
    )
    project.failed_run("read", inputs={"m": dict.fromkeys(KEYS, 1)})
    resume(project)
    assert values(project)["read"] == [KEYS, KEYS, ["z", "a"]]


def test_long_lists_and_nested_loops_are_ordinary(project):
    flat = assertion("flat", "inputs.many.map(x, x * 2).filter(x, x >= 0).size() == 60000")
    project.define(
        job("main", flat, assertion("nested", "inputs.few.all(x, inputs.few.exists(y, x == y))"))
    )
    assert (
        run(project, inputs={"many": list(range(60_000)), "few": list(range(400))}) == "succeeded"
    )


def test_the_limit_on_loops_is_exact_and_gives_way_to_nothing(project, monkeypatch):
    monkeypatch.setattr(limits, "EXPRESSION_LOOPS", 110)
    loops = "inputs.ten.all(x, inputs.ten.all(y, true))"
    project.define(
        job(
            "main",
            assertion("at", loops),
            assertion("past", f"({loops} && [1].all(x, true)) || true"),
        )
    )
    run(project, inputs={"ten": list(range(10))})
    assert list(errors(project)) == ["past"]
    assert "limit of 110" in errors(project)["past"]


@pytest.mark.parametrize(
    "source", ["(" * 500 + "1" + ")" * 500, "1" + " + 1" * 500, "!" * 5000 + "true"]
)
def test_deep_nesting_is_refused_by_its_limit(project, source):
    project.define(job("main", assertion("deep", source)))
    assert "limit" in project.cli("validate", status=1).stdout


SLOW = {
    "loop": "inputs.n.all(x, inputs.n.all(y, !inputs.text.contains('b')))",
    "match": "inputs.text.matches('^(a|aa)+(?=b)')",
}


@pytest.mark.parametrize("how", ["cancel", "ctrl-c"])
@pytest.mark.parametrize("slow", SLOW)
def test_a_stop_ends_a_slow_expression_and_keeps_the_result_before_it(project, slow, how):
    first = shell("first", 'touch "$TRACE/began"')
    project.define(job("main", first, assertion("slow", SLOW[slow], needs="first")))
    project.write("in.json", f'{{"n": {list(range(3000))}, "text": "{"a" * 1_000_000}"}}')
    process = project.start("swamp", "workflow", "run", "flow", "--input-file", "in.json")
    eventually(lambda: list(project.root.glob(".swamp/data/**/result/latest")))
    project.cli("cancel", "flow") if how == "cancel" else process.send_signal(signal.SIGINT)
    assert process.wait(60) == 1
    assert (project.record()["status"], project.statuses()) == (
        "cancelled",
        {"first": "succeeded", "slow": "pending"},
    )


@pytest.mark.parametrize("source", ["has(OUT.stdout)", "OUT.?stdout.orValue('') == ''"])
def test_a_stream_too_large_to_keep_does_not_read_as_absent(project, source):
    check = assertion("check", source.replace("OUT", "steps.big.outputs"), needs="big")
    project.define(job("main", shell("big", "head -c 17000000 /dev/zero"), check))
    assert run(project) == "failed" and "16 MiB" in errors(project)["check"]


def test_a_name_that_two_jobs_of_a_child_use_is_ambiguous(project):
    project.define(job("one", probe("a", 1)), job("two", probe("a", 2)), name="inner")
    read = probe("read", expr("steps.call.outputs.a.value"), needs="call")
    project.define(job("main", nested("call", "inner"), read))
    assert run(project) == "failed" and "ambiguous" in errors(project)["read"]


def test_iterations_read_a_finished_fan_out_and_a_large_output_as_one_step_would(project):
    hosts = "seq 3000 | paste -sd, | sed 's/.*/[&]/'"
    built = traced("build", "echo made", each="[1, 2]", allowFailure=True)
    reads = (
        "[steps.build.status, steps.build.error, size(steps.build.outputs),"
        " steps.build.outputs['build-2'].stdout, 'list' in steps.build.outputs,"
        " bytes(steps.list.outputs.stdout).json()[self.item]]"
    )
    reader = probe("read", expr(reads), each="[0, 2999]")
    project.define(job("first", built, shell("list", hosts)), job("then", reader, needs="first"))
    project.sabotage("build-1")
    assert run(project) == "succeeded"
    common = ["failed", "Command exited with code 7", 2, "made", False]
    assert values(project) == {"read-0": [*common, 1], "read-2999": [*common, 3000]}
