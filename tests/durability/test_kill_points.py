"""SIGKILL at each point of saving and executing, then recover and resume.

A point is the moment before or after one call of a function in `tripwire.POINTS`. The suite tries
one call of each for each side; with EVERY_KILL_POINT=1 it tries them all.
"""

import os
import signal
from collections import Counter
from functools import cache

import pytest
from mishaps import (
    assert_histories_fold,
    assert_records_open,
    await_steps,
    crashed_run,
    define_tree,
    seen,
    tries_in_history,
    with_mishap,
)
from tripwire import POINTS, TRIPPED

from builders import gate, job, traced
from project import Project

COMMANDS = {
    "run": ("run", "flow"),
    "parallel run": ("run", "flow"),
    "resume": ("resume", "flow"),
    "resume in place": ("resume", "flow", "--keep-succeeded"),
    "recover": ("recover", "flow", "--acknowledge-unknown"),
    "tries and finally": ("run", "flow"),
    "reject and finally": ("reject", "flow", "ok"),
}
ONCE = Counter(["first", "inner", "deep", "fan-a", "fan-b", "last"])
CALLS_UNHARMED = {
    "run": ONCE,
    "parallel run": ONCE,
    "resume": ONCE + Counter(["inner", "deep", "fan-a", "fan-b"]),
    "resume in place": ONCE + Counter(["deep", "fan-b"]),
    "recover": ONCE + Counter(["deep", "fan-a", "fan-b"]),
}
CALLED = {
    "run": POINTS,
    # Results that arrive together share a sync, so only these are called a fixed number of times.
    "parallel run": ["FileDataStore.write", "Popen.__init__", "Popen.wait"],
    "resume": POINTS,
    "resume in place": POINTS,
    "recover": [
        "OwnedRunFiles.save",
        "files.append",
        "files.replace",
        "os.replace",
        "os.fsync",
        "os.unlink",
    ],
}
CASES = [
    (scene, point, side)
    for scene, points in CALLED.items()
    for point in points
    for side in ("before", "after")
]


CONTROL_CASES = [
    (scene, point, side)
    for scene in ("tries and finally", "reject and finally")
    for point in POINTS
    for side in ("before", "after")
]


def define_controls(project, has_gate):
    """A step that succeeds from its second try, then perhaps a gate, and a `finally` job."""
    note = 'echo "$SWAMP_TRY $SWAMP_IDEMPOTENCY_KEY" >> "$TRACE/told"; test "$SWAMP_TRY" != 1'
    flaky = traced("flaky", note, retry={"tries": 2, "delay": "20ms"})
    gated = [gate("ok", needs="flaky"), traced("vetoed", needs={"ok": "always"})] * has_gate
    project.define(job("main", flaky, *gated), job("last", traced("tidy"), **{"finally": True}))
    if has_gate:
        project.library.run("flow").unwrap()


def kills(cases, case, count, record_property):
    """The cases start at different calls, so that together they cover the whole command."""
    assert count, "the point is never reached"
    one = cases.index(case) * 5 % count + 1
    numbers = range(1, count + 1) if os.environ.get("EVERY_KILL_POINT") else [one]
    record_property("kills", len(numbers))
    return [f"kill:{case[1]}:{case[2]}:{number}" for number in numbers]


def kill_at(project, mishap, scene):
    killed = with_mishap(project, mishap, *COMMANDS[scene], status=-signal.SIGKILL)
    assert killed.reached[TRIPPED] == 1, mishap
    await_steps(project)
    assert_records_open(project)
    assert_histories_fold(project)
    return killed


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    def stage(scene, monkeypatch):
        project = Project(tmp_path_factory.mktemp("kill"))
        monkeypatch.setenv("TRACE", str(project.trace))
        if scene.endswith("finally"):
            define_controls(project, has_gate=scene.startswith("reject"))
            return project
        define_tree(project, concurrency=0 if scene in ("parallel run", "recover") else 1)
        if scene.startswith("resume"):
            project.failed_run("deep", "fan-b")
        elif scene == "recover":
            crashed_run(project, "deep", "fan-a", "fan-b")
        return project

    return stage


@pytest.fixture(scope="module")
def census(stage):
    @cache
    def calls_in(scene):
        with pytest.MonkeyPatch.context() as monkeypatch:
            project = stage(scene, monkeypatch)
            return with_mishap(project, "count", *COMMANDS[scene], status=0).reached

    return calls_in


def steps_now(project):
    """Of every run but a failed one, which the killed command has not touched."""
    runs = [seen(project, run.run_id) for run in project.library.history().unwrap()]
    return {k: v for status, steps in runs if status != "failed" for k, v in steps.items()}


def finish(project, scene):
    """Does what an operator would, for the state that the run is found in."""
    library = project.library
    if not project.records():
        return library.run("flow").unwrap().run.status
    status, _ = seen(project)
    if status == "interrupted":
        library.recover("flow", acknowledge_unknown=True).unwrap()
    if status == "succeeded":
        return status
    in_place = status == "failed" and scene == "resume in place"
    return library.resume("flow", keep_succeeded=in_place).unwrap().run.status


@pytest.mark.parametrize(("scene", "point", "side"), CASES)
@pytest.mark.usefixtures("project")
def test_a_kill_loses_no_finished_step_and_hides_no_started_one(
    stage, census, monkeypatch, record_property, scene, point, side
):
    for mishap in kills(CASES, (scene, point, side), census(scene)[point], record_property):
        project = stage(scene, monkeypatch)
        earlier = project.calls
        killed = kill_at(project, mishap, scene)
        steps, ran = steps_now(project), project.calls - earlier
        unrecorded = [name for name in ran if steps.get(name) not in ("unknown", "succeeded")]
        assert unrecorded == [], mishap
        announced = {name for name in ONCE if f"{name} succeeded" in killed.stdout}
        assert {steps[name] for name in announced} <= {"succeeded"}, mishap

        assert finish(project, scene) == "succeeded", mishap
        in_flight = Counter(name for name in ran if steps[name] == "unknown")
        assert project.calls == CALLS_UNHARMED[scene] + in_flight, mishap
        assert scene == "parallel run" or in_flight.total() <= 1, mishap
        assert_histories_fold(project)
        assert tries_in_history(project) >= project.calls, mishap
        children = [child["status"] for child in project.records("child")]
        assert children == ["failed"] * (scene == "resume") + ["succeeded"], mishap


@pytest.mark.parametrize(("scene", "point", "side"), CONTROL_CASES)
@pytest.mark.usefixtures("project")
def test_a_kill_loses_no_try_no_rejection_and_no_finally_job(
    stage, census, monkeypatch, record_property, scene, point, side
):
    for mishap in kills(CONTROL_CASES, (scene, point, side), census(scene)[point], record_property):
        project = stage(scene, monkeypatch)
        kill_at(project, mishap, scene)
        assert tries_in_history(project) >= project.calls, mishap
        status, steps = seen(project) if project.records() else (None, {})
        before = project.calls

        if status == "interrupted":
            project.library.resume("flow", acknowledge_unknown=True).unwrap()
        elif status in (None, "suspended"):
            project.cli(*COMMANDS[scene])
        assert seen(project)[0] == ("failed" if scene.startswith("reject") else "succeeded"), mishap
        assert seen(project)[1]["tidy"] == "succeeded" and not project.calls["vetoed"], mishap
        assert steps.get("flaky") != "succeeded" or project.calls["flaky"] == before["flaky"], (
            mishap
        )
        told = [line.split() for line in (project.trace / "told").read_text().splitlines()]
        numbers = [int(number) for number, _ in told]
        assert numbers == sorted(set(numbers)) and len({key for _, key in told}) == 1, mishap
        assert_histories_fold(project)
