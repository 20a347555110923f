"""When something runs short, work waits its turn. Our own faults are never a step's failure."""

import errno
import os
import subprocess
import threading

import pytest

from builders import job, nested, probe, shell, traced
from outcomes import run
from project import eventually
from swamp_core import refusals
from swamp_core.execution.capacity import capacity
from swamp_shell.methods import capture
from swamp_shell.store import files


@pytest.mark.parametrize("limit", ["-n 64", "-v 700000"])
def test_nested_fan_outs_finish_under_a_tight_limit(project, limit):
    items = str(list(range(6)))
    project.define(job("main", traced("s")), name="host")
    project.define(job("main", nested("h", "host", each=items)), name="region")
    project.define(job("main", nested("r", "region", each=items)))
    project.sh(f"ulimit {limit}; swamp workflow run flow -q")
    assert project.calls == {"s": 36}


def test_the_usual_limit_leaves_room_for_every_method_slot():
    room = capacity(64, 1024, 2**60)
    assert (room.methods, room.children_at(0), room.children_at(10)) == (64, 60, 1)


def failing_at_first(action, error, times):
    left = [error] * times

    def attempt(*arguments, **keywords):
        if left:
            raise left.pop()
        return action(*arguments, **keywords)

    return attempt


@pytest.mark.parametrize("number", [errno.EMFILE, errno.EAGAIN, errno.ENOMEM])
def test_a_script_that_cannot_start_yet_waits(project, monkeypatch, number):
    short = OSError(number, os.strerror(number))
    monkeypatch.setattr(subprocess, "Popen", failing_at_first(subprocess.Popen, short, 3))
    project.define(job("main", shell("a", "true")))
    assert run(project) == "succeeded"


def test_with_no_thread_to_spare_steps_take_turns(project, monkeypatch):
    start, started = threading.Thread.start, []

    def only_one(thread):
        if started:
            raise RuntimeError("can't start new thread")
        started.append(start(thread))

    monkeypatch.setattr(threading.Thread, "start", only_one)
    project.define(job("main", probe("a", each="[1, 2, 3]")))
    assert (run(project), project.calls.total()) == ("succeeded", 3)


@pytest.mark.parametrize(("ending", "status"), [("true", "unknown"), ("false", "failed")])
def test_a_step_whose_output_cannot_be_kept_still_finishes(project, monkeypatch, ending, status):
    full = OSError(errno.ENOSPC, "No space left on device")
    monkeypatch.setattr(capture, "write_all", failing_at_first(files.write_all, full, 1))
    project.define(job("main", shell("a", f"head -c 3000000 /dev/zero; touch finished; {ending}")))
    project.library.run("flow")
    assert (project.root / "finished").exists()
    assert project.library.get_run("flow").unwrap().jobs[0].steps[0].status == status


def test_running_out_of_memory_interrupts_the_run(project, monkeypatch):
    monkeypatch.setattr(capture.Capture, "text", failing_at_first(None, MemoryError(), 1))
    project.define(job("main", shell("a", "true")))
    assert isinstance(project.library.run("flow").failure(), refusals.StorageFailed)
    assert project.library.get_run("flow").unwrap().jobs[0].steps[0].status == "unknown"


def test_a_background_child_may_print_after_we_have_left(project):
    child = '(while [ -e "$TRACE/a.blocked" ]; do sleep 0.02; done; seq 99999 && touch printed) &'
    project.define(job("main", shell("a", child)))
    project.block("a")
    project.cli("run", "flow")
    project.repair()
    eventually((project.root / "printed").exists)


def test_a_full_sync_is_used_where_there_is_one(monkeypatch):
    asked = []
    monkeypatch.setattr(files.fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(files.fcntl, "fcntl", lambda *arguments: asked.append(arguments))
    files.sync(7)
    assert asked == [(7, 51)]
