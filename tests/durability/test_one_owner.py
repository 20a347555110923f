"""One owner per run, and readers that never get in its way."""

import fcntl
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from mishaps import beside_records, crashed_run, seen, start_blocked
from returns.pipeline import is_successful

from builders import gate, job, probe, traced
from project import eventually
from swamp_core.refusals import RunOwned
from swamp_shell.store.runs import FileRunStore


def at_once(*actions):
    barrier = Barrier(len(actions))

    def act(action):
        barrier.wait()
        return action()

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(act, actions))


def test_while_a_process_owns_a_run_every_other_writer_is_refused(project):
    project.define(job("main", traced("work"), gate("ask", needs="work")))
    run_id = project.failed_run("work")
    owner = start_blocked(project, "work", words=("resume", "flow"))
    for words in (["resume"], ["approve", "ask"], ["reject", "ask"], ["recover"]):
        with project.untouched():
            refusal = project.cli(words[0], "flow", *words[1:], "--run", run_id, status=1).stderr
        assert f"Run {run_id} is in use by another process" in refusal
        assert f"swamp workflow history get {run_id}" in refusal
    project.repair()
    assert owner.wait(30) == 0
    assert project.calls == {"work": 2}


def test_of_racing_processes_exactly_one_resumes(project):
    project.define(job("main", traced("work")))
    run_id = project.failed_run("work")
    project.block("work")
    racers = [
        project.start("swamp", "workflow", "resume", "flow", "--run", run_id) for _ in range(4)
    ]
    eventually(lambda: sum(racer.poll() is not None for racer in racers) == 3)
    project.repair()
    assert sorted(racer.wait(30) for racer in racers) == [0, 1, 1, 1]
    assert project.calls == {"work": 2}


def test_of_racing_decisions_exactly_one_is_recorded(project):
    project.define(job("main", gate("ask")))
    for _ in range(10):
        run_id = project.library.run("flow").unwrap().run.id

        def decide(approve, run_id=run_id):
            return lambda: project.library.decide("flow", "ask", approve=approve, run_id=run_id)

        results = at_once(*map(decide, [True, False, True, False]))
        (winner,) = (result.unwrap() for result in results if is_successful(result))
        assert seen(project, run_id)[1] == {"ask": "succeeded" if winner.approved else "failed"}


def test_the_checks_are_made_on_the_run_as_it_is_under_the_lock(project, monkeypatch):
    project.define(job("main", probe("work")))
    project.failed_run("work")
    own = FileRunStore.own

    def overtaken(store, ref):
        monkeypatch.setattr(FileRunStore, "own", own)
        project.library.resume("flow").unwrap()
        return own(store, ref)

    monkeypatch.setattr(FileRunStore, "own", overtaken)
    assert project.library.resume("flow").failure().status == "succeeded"
    assert project.calls == {"work": 2}


def test_a_listener_in_the_owners_own_process_is_refused_too(project):
    project.define(job("main", probe("work")))
    run_id = project.failed_run("work")
    answers = []
    project.library.resume(
        "flow", on_event=lambda _: answers.append(project.library.resume("flow", run_id=run_id))
    ).unwrap()
    assert isinstance(answers[0].failure(), RunOwned)
    assert project.calls == {"work": 2}


def test_a_reader_sees_a_live_runs_progress_and_at_rest_no_journal_is_left(project):
    project.define(job("main", traced("a"), traced("b", needs="a"), traced("c", needs="b")))
    owner = start_blocked(project, "b")
    assert project.record()["status"] == "running"
    assert project.record()["pid"] == owner.pid
    assert seen(project) == ("running", {"a": "succeeded", "b": "running", "c": "pending"})
    project.repair()
    assert owner.wait(30) == 0
    assert beside_records(project) == {".yaml", ".log", ".history"}


def test_busy_readers_never_refuse_an_owner_nor_take_it_for_dead(project):
    project.define(job("main", probe("work")))
    run_id = project.failed_run("work")
    project.sabotage("work")
    done = []

    def own():
        try:
            return [is_successful(project.library.resume("flow")) for _ in range(40)]
        finally:
            done.append(True)

    def read():
        statuses = set()
        while not done:
            statuses.add(seen(project, run_id)[0])
            project.library.plan_resume("flow")
            project.library.recover("flow", run_id=run_id, assess_only=True)
        return statuses

    resumed, *statuses = at_once(own, read, read)
    assert resumed == [True] * 40
    assert set.union(*statuses) <= {"running", "failed"}


@pytest.mark.parametrize("extension", [".yaml", ".journal"])
def test_a_reader_that_has_stalled_holds_up_neither_recover_nor_resume(project, extension):
    project.define(job("main", traced("work")))
    run_id = crashed_run(project, "work")
    with project.record_path(run_id).with_suffix(extension).open() as reader:
        fcntl.flock(reader, fcntl.LOCK_SH)
        project.library.recover("flow", acknowledge_unknown=True).unwrap()
        assert project.library.resume("flow").unwrap().run.status == "succeeded"
