"""What has been synced at the moment of each effect: all that a power cut is sure to leave."""

import errno
import json
import os
import time
from pathlib import Path
from stat import S_ISREG

import pytest

from builders import job, nested, probe, shell, traced
from outcomes import result_of, run
from swamp_core import refusals
from swamp_shell import events, library
from swamp_shell.execute.slots import Slots
from swamp_shell.methods import shell_command
from swamp_shell.stop import Stop
from swamp_shell.store.owned_run import OwnedRunFiles

SYNCS = ("fsync", "fdatasync")


@pytest.fixture
def synced(monkeypatch):
    """How much had been written to each file, by its inode, when it was last synced."""
    sizes = {}

    def noting(real):
        def sync(descriptor):
            status = os.fstat(descriptor)
            written = os.lseek(descriptor, 0, os.SEEK_CUR) if S_ISREG(status.st_mode) else 0
            real(descriptor)
            sizes[status.st_ino] = written

        return sync

    for name in SYNCS:
        monkeypatch.setattr(os, name, noting(getattr(os, name)))
    return sizes


def durable_steps(project, synced):
    steps = {}
    for journal in project.root.glob(".swamp/workflow-runs/*/*.journal"):
        lines = journal.read_bytes()[: synced[journal.stat().st_ino]].splitlines()
        changes = (entry["step"] for entry in map(json.loads, lines) if entry["type"] == "step")
        steps |= {step["stepName"]: step for step in changes}
    return steps


def durable_at_each_call(project, synced, name="flow"):
    """`method_executing` is told from the calling thread, just before the call."""
    found = {}

    def look(event):
        if isinstance(event, events.MethodExecuting):
            found[event.model_name] = durable_steps(project, synced)

    assert project.library.run(name, on_event=look).unwrap().run.status == "succeeded"
    return found


@pytest.mark.parametrize(
    "jobs",
    [
        [job("main", probe("a"), probe("b", needs="a"))],
        [job("one", probe("a")), job("two", probe("b"), needs="one")],
        [job("main", probe("a"), probe("b"), concurrency=1)],
    ],
    ids=["a dependent step", "a dependent job", "a reused slot"],
)
def test_a_start_and_the_result_before_it_are_synced_before_the_call(project, synced, jobs):
    project.define(*jobs)
    found = durable_at_each_call(project, synced)
    assert {call: {k: v["status"] for k, v in steps.items()} for call, steps in found.items()} == {
        "a": {"a": "running"},
        "b": {"a": "succeeded", "b": "running"},
    }


@pytest.mark.parametrize("second", [{"needs": "a"}, {}], ids=["a dependent step", "a reused slot"])
def test_a_script_is_held_back_until_those_are_synced(project, synced, monkeypatch, second):
    project.define(job("main", shell("a", "true"), shell("b", "true", **second), concurrency=1))
    found, real = [], shell_command._supervise

    def releasing(*arguments):
        found.append({name: s["status"] for name, s in durable_steps(project, synced).items()})
        return real(*arguments)

    monkeypatch.setattr(shell_command, "_supervise", releasing)
    project.library.run("flow").unwrap()
    assert found == [{"a": "running"}, {"a": "succeeded", "b": "running"}]


def test_a_method_that_starts_beside_a_script_is_not_called_before_the_sync(project, synced):
    project.define(job("main", shell("script", "true"), probe("method")))
    assert durable_at_each_call(project, synced)["method"]["method"]["status"] == "running"


def test_no_script_runs_once_a_sync_has_failed_though_later_ones_succeed(project, monkeypatch):
    project.define(job("main", traced("a", each="[1, 2, 3]")))
    real, failures = os.fdatasync, [OSError(errno.EIO, "Input/output error")]

    def sync(descriptor):
        journals = project.root.glob(".swamp/workflow-runs/*/*.journal")
        if failures and any(os.path.samestat(os.fstat(descriptor), j.stat()) for j in journals):
            raise failures.pop()
        real(descriptor)

    monkeypatch.setattr(os, "fdatasync", sync)
    assert isinstance(project.library.run("flow").failure(), refusals.StorageFailed)
    assert not project.calls


@pytest.fixture
def during_the_sync(monkeypatch):
    """Sets what happens while a shell is held for the journal's sync."""

    def arrange(happening):
        real = OwnedRunFiles.note_process
        monkeypatch.setattr(OwnedRunFiles, "note_process", lambda *a: (real(*a), happening()))

    return arrange


@pytest.fixture
def stop(monkeypatch):
    """That of the library's next run."""
    made = Stop()
    monkeypatch.setattr(library, "Stop", lambda *_: made)
    return made


def test_the_sync_takes_none_of_a_scripts_time(project, during_the_sync, monkeypatch):
    real, skipped = time.monotonic, []
    monkeypatch.setattr(time, "monotonic", lambda: real() + sum(skipped))
    during_the_sync(lambda: skipped.append(3600))
    project.define(job("main", shell("a", "echo one; sleep 0.01", {"timeout": 60_000})))
    assert run(project) == "succeeded"
    assert result_of(project, "a")["durationMs"] < 60_000


def test_a_script_never_runs_if_a_cancel_comes_during_the_sync(project, during_the_sync, stop):
    during_the_sync(stop.cancel)
    project.define(job("main", traced("a")))
    assert (run(project), project.calls) == ("cancelled", {})


def test_a_method_is_never_called_if_a_cancel_comes_as_its_start_is_told(project, stop):
    project.define(job("main", probe("a")))

    def cancel(event):
        if isinstance(event, events.StepStarted):
            stop.cancel()

    assert (run(project, on_event=cancel), project.calls) == ("cancelled", {})
    assert project.statuses() == {"a": "pending"}


def test_no_other_run_can_have_a_slot_before_its_result_is_synced(project, synced, monkeypatch):
    project.define(job("main", shell("a", "true"), shell("b", "true", needs="a")))
    found, real = [], Slots.give_back

    def give_back(slots):
        found.append({name: s["status"] for name, s in durable_steps(project, synced).items()})
        real(slots)

    monkeypatch.setattr(Slots, "give_back", give_back)
    run(project)
    assert found == [{"a": "succeeded", "b": "running"}, {"a": "succeeded", "b": "succeeded"}]


def test_a_childs_id_is_synced_before_its_first_step_is_called(project, synced):
    project.define(job("inside", probe("inner")), name="child")
    project.define(job("main", nested("call", "child")))
    call = durable_at_each_call(project, synced)["inner"]["call"]
    assert call["childRun"]["run"]["runId"] == project.record("child")["id"]


def test_a_result_too_large_for_the_journal_is_synced_before_a_dependent(project, synced):
    project.define(job("main", shell("big", "printf %05000d 0"), probe("next", needs="big")))
    sizes = []

    def look(event):
        if isinstance(event, events.MethodExecuting) and event.model_name == "next":
            (raw,) = project.root.glob(".swamp/data/command/shell/*/result/1/raw")
            sizes.extend([synced.get(raw.stat().st_ino), raw.stat().st_size])

    project.library.run("flow", on_event=look).unwrap()
    assert sizes[0] == sizes[1] > 5000


def test_files_are_synced_before_they_appear_and_the_journal_goes_last(project, monkeypatch):
    project.define(job("main", probe("a")))
    project.library.run("flow").unwrap()
    folder = project.record_paths()[0].parent
    order = []

    def watch(name, describe):
        real = getattr(os, name)

        def watched(*arguments, **keywords):
            if (what := describe(*arguments)) and order[-1:] != [what]:
                order.append(what)
            return real(*arguments, **keywords)

        monkeypatch.setattr(os, name, watched)

    def syncing(descriptor):
        status = os.fstat(descriptor)
        for path in (folder, *folder.iterdir()):
            if os.path.samestat(status, path.stat()):
                return f"sync {path.suffix or 'folder'}"
        return None

    for name in SYNCS:
        watch(name, syncing)
    watch("replace", lambda _, to: Path(to).parent == folder and f"place {Path(to).suffix}")
    watch("unlink", lambda path: str(path).endswith(".journal") and "remove .journal")
    project.library.run("flow").unwrap()

    saving = ["sync .tmp", "place .yaml", "sync folder"]
    opening = ["sync .history", "sync .tmp", "place .journal", *saving]
    assert order == [*opening, "sync .journal", "sync .history", *saving, "remove .journal"]
