"""Bringing runs to grief, and looking at what is left."""

import os
import signal
import sys
from collections import Counter

import psutil
import tripwire
import yaml

from builders import job, nested, traced
from project import eventually, steps_of
from swamp_core.run.changes import Adopted
from swamp_core.run.history import fold
from swamp_core.run.observation import without_its_owner
from swamp_shell.store.layout import Layout
from swamp_shell.store.runs import FileRunStore

STORABLE_FOR_RUNS = {"pending", "running", "succeeded", "failed", "suspended", "cancelled"}
STORABLE_FOR_STEPS = {"pending", "running", "succeeded", "failed", "waiting_approval", "skipped"}


def define_tree(project, concurrency=1, then="true"):
    """first, then a child run (inner, deep) beside a fan-out (fan-a, fan-b), then last."""
    child = job("inside", traced("inner"), traced("deep", then, needs="inner"))
    project.define(child, name="child")
    fan = traced("fan", then, each="['a', 'b']", needs="first", concurrency=concurrency)
    call = nested("call", "child", needs="first")
    project.define(
        job("main", traced("first"), call, fan, concurrency=concurrency),
        job("end", traced("last"), needs="main"),
    )


def with_mishap(project, mishap, *words, status=None):
    """Gives the finished process, with the counted lines of its log as `.reached`."""
    log = project.trace / "tripwire"
    command = [sys.executable, tripwire.__file__, str(log), mishap, "workflow", *words]
    result = project.sh(command, status=status)
    result.reached = Counter(log.read_text().splitlines())
    return result


def start_blocked(project, *steps, words=("run", "flow")):
    """Gives the owner of a run, once all those steps are in flight."""
    project.block(*steps)
    before = project.calls
    owner = project.start("swamp", "workflow", *words)
    eventually(lambda: all(project.calls[step] > before[step] for step in steps))
    return owner


def crashed_run(project, *steps):
    """Kills a run while those steps are in flight, lets them end, and gives its id."""
    kill(start_blocked(project, *steps))
    project.repair()
    await_steps(project)
    return project.records()[-1]["id"]


def kill(owner):
    owner.kill()
    assert owner.wait(30) == -signal.SIGKILL


def step_processes(project):
    """Whatever inherited the project's environment, apart from the commands that it started."""

    def is_ours(info):
        if not info["environ"]:  # It reads as empty during an exec.
            return info["cwd"] == str(project.root)
        return info["environ"].get("TRACE") == str(project.trace)

    owners = {process.pid for process in project._background} | {os.getpid()}
    return [
        process
        for process in psutil.process_iter(["environ", "cwd"])
        if process.pid not in owners and is_ours(process.info)
    ]


def await_steps(project):
    eventually(lambda: not step_processes(project))


def seen(project, target="flow"):
    """The run's status and its steps' statuses, as a reader is told them."""
    run = project.library.get_run(target).unwrap()
    return run.status, {step.name: step.status for each in run.jobs for step in each.steps}


def beside_records(project):
    """The extensions of the files in the runs' folders."""
    return {path.suffix for path in project.root.glob(".swamp/workflow-runs/*/workflow-run-*")}


def assert_records_open(project):
    """In a parser that is not ours, and with only the statuses that swamp knows."""
    for path in project.record_paths():
        record = yaml.load(path.read_bytes(), yaml.CSafeLoader)
        assert record["status"] in STORABLE_FOR_RUNS
        assert {step["status"] for step in steps_of(record).values()} <= STORABLE_FOR_STEPS


def assert_histories_fold(project):
    store = FileRunStore(Layout(str(project.root)))
    for summary in store.listing().runs:
        run, history = store.load(summary.ref).unwrap().run, store.history(summary.ref).unwrap()
        folded = fold(history.changes)
        assert history.is_whole and [type(each) for each in history.changes].count(Adopted) == 1
        assert (without_its_owner(folded) if run.status == "interrupted" else folded) == run


def tries_in_history(project):
    timelines = (
        project.library.attempts(run.run_id).unwrap() for run in project.library.history().unwrap()
    )
    return Counter(each.step for found in timelines for a in found.attempts for each in a.steps)


def recover_and_resume(project, **options):
    project.library.recover("flow", acknowledge_unknown=True).unwrap()
    return project.library.resume("flow", **options).unwrap().run.status


def printed(text, label):
    """The command that follows a label such as `To retry failed steps`."""
    (line,) = (line for line in text.splitlines() if line.startswith(label))
    return line.partition(":  ")[2]
