"""Owners and workers that are killed, frozen or cut off, and a database that restarts."""

import os
import signal
import socket

import pytest
from fleet import ON_GPU

from builders import expr, gate, job, nested, shell, traced
from database_server import PASSWORD
from project import eventually
from swamp_shell.processes import end_sessions, is_running

ONCE = {"a": 1, "b": 1, "c": 1}


def chain(fleet, **placement):
    after = traced("c", f"echo got {expr('steps.b.outputs.stdout')}", needs="b")
    fleet.define(job("main", traced("a"), traced("b", "echo done", needs="a", **placement), after))


def kill(process):
    process.kill()
    process.wait()


def test_a_killed_owner_is_replaced_at_once_and_recover_names_its_host(fleet):
    fleet.a.env["SWAMP_LEASE"] = "1h"
    chain(fleet)
    kill(fleet.run_until_held_at("b"))
    fleet.b.wait_until("interrupted")
    assert "still running" in fleet.b.cli("recover", "flow", status=1).stderr
    fleet.query("UPDATE runs SET process_space = 'another', host = 'db-7'")
    assert "on the host db-7" in fleet.b.cli("recover", "flow", status=1).stderr
    fleet.repair()
    fleet.b.cli("resume", "flow", "--acknowledge-unknown")
    assert fleet.calls == ONCE | {"b": 2}


def test_a_frozen_owner_saves_and_starts_nothing_once_it_runs_again(fleet):
    chain(fleet)
    owner = fleet.run_until_held_at("b")
    owner.send_signal(signal.SIGSTOP)
    fleet.repair()
    fleet.b.wait_until("interrupted")
    before = fleet.query(
        "SELECT count(*) FROM changes UNION ALL SELECT count(*) FROM data_versions"
    )
    owner.send_signal(signal.SIGCONT)
    assert owner.wait(30) == 1 and "out of touch" in owner.output.read_text()
    assert (
        fleet.query("SELECT count(*) FROM changes UNION ALL SELECT count(*) FROM data_versions")
        == before
    )
    assert fleet.calls == {"a": 1, "b": 1}


def test_an_owner_that_is_cut_off_ends_its_steps_by_its_own_clock(fleet, cable):
    chain(fleet)
    owner = fleet.run_until_held_at("b")
    cable.cut()
    assert (owner.wait(30), is_running(fleet.a.pid_of("b"))) == (1, False)
    fleet.b.wait_until("interrupted")
    cable.mend()
    assert fleet.b.statuses() == {"a": "succeeded", "b": "unknown", "c": "pending"}


@pytest.mark.parametrize("placement", [{}, ON_GPU], ids=["at home", "on a worker"])
def test_a_restart_of_the_database_interrupts_a_run(fleet_with_its_own_server, placement):
    fleet = fleet_with_its_own_server
    chain(fleet, **placement)
    worker = fleet.c.worker()
    owner = fleet.run_until_held_at("b")
    fleet.server.crash()
    assert owner.wait(30) == 1
    said = owner.output.read_text() + fleet.b.cli("history", "search", status=1).stderr
    assert "swamp workflow recover" in said and "refused" in said and PASSWORD not in said
    eventually(lambda: not is_running(fleet.a.pid_of("b")))
    fleet.server.start()
    fleet.repair()
    fleet.b.cli("recover", "flow", status=1)
    fleet.b.cli("resume", "flow", "--acknowledge-unknown")
    assert (fleet.calls, worker.poll()) == (ONCE | {"b": 2}, None)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.parametrize("ends", ["before the resume", "during it"])
def test_a_step_outlives_its_owner_and_is_adopted(fleet, how, ends):
    chain(fleet, guard=expr("has(env.SKIP)"), **ON_GPU)
    fleet.c.worker()
    owner = fleet.run_until_held_at("b")
    owner.send_signal(how)
    fleet.b.wait_until("interrupted")
    assert "without repeating it" in fleet.b.cli("recover", "flow").stdout
    if ends == "before the resume":
        fleet.repair()
        eventually(lambda: fleet.query("SELECT true FROM deliveries WHERE stage = 'ended'"))
    fleet.b.env["SKIP"] = "1"
    heir = fleet.b.run("resume", "flow")
    eventually(lambda: "not repeated" in heir.output.read_text())
    fleet.repair()
    assert (heir.wait(30), fleet.calls) == (0, ONCE)
    assert "b | done" in heir.output.read_text() and "c | got done" in heir.output.read_text()


def test_a_step_that_no_worker_had_taken_is_withdrawn_with_its_owner(fleet):
    fleet.define(job("main", traced("a", 'echo "try $SWAMP_TRY"', **ON_GPU)))
    owner = fleet.a.run()
    eventually(lambda: fleet.query("SELECT id FROM procrastinate_jobs"))
    kill(owner)
    fleet.b.wait_until("interrupted")
    fleet.c.worker()
    eventually(lambda: not fleet.query("SELECT id FROM procrastinate_jobs"))
    assert not fleet.calls
    fleet.b.cli("recover", "flow")
    assert "a | try 1" in fleet.b.cli("resume", "flow").stdout
    assert fleet.calls == {"a": 1}


def test_cancelling_a_run_with_no_owner_ends_what_it_left_on_a_worker(fleet):
    chain(fleet, **ON_GPU)
    fleet.c.worker()
    kill(fleet.run_until_held_at("b"))
    fleet.b.wait_until("interrupted")
    fleet.query("UPDATE deliveries SET process_space = 'another'")
    fleet.b.cli("recover", "flow")
    fleet.b.cli("cancel", "flow")
    assert not is_running(fleet.a.pid_of("b"))
    assert 'step "b"' in fleet.b.cli("recover", "flow", status=1).stderr


def test_a_gate_is_not_rejected_over_a_step_that_is_still_on_a_worker(fleet):
    fleet.define(job("main", gate("ok"), traced("b", **ON_GPU)))
    fleet.c.worker()
    kill(fleet.run_until_held_at("b"))
    fleet.b.wait_until("interrupted")
    fleet.b.cli("recover", "flow")
    assert "left on a worker" in fleet.b.cli("reject", "flow", "ok", status=1).stderr
    fleet.repair()
    fleet.b.cli("resume", "flow")
    fleet.b.cli("reject", "flow", "ok")
    assert (fleet.b.statuses(), fleet.calls) == ({"ok": "failed", "b": "succeeded"}, {"b": 1})


def test_a_killed_worker_interrupts_the_parent_too_and_other_steps_finish(fleet):
    fleet.define(job("main", traced("b", retry={"tries": 3}, **ON_GPU)), name="inner")
    fleet.define(
        job("main", nested("call", "inner"), traced("home"), shell("z", "true", needs="home"))
    )
    worker = fleet.c.worker()
    fleet.block("home")
    owner = fleet.run_until_held_at("b")
    kill(worker)
    fleet.b.worker("w2")
    eventually(lambda: fleet.b.view("inner")["status"] == "interrupted")
    end_sessions([fleet.a.pid_of("b")])
    fleet.repair()
    assert (owner.wait(30), fleet.b.view()["status"]) == (1, "interrupted")
    assert fleet.b.statuses() == {"call": "unknown", "home": "succeeded", "z": "pending"}
    place = f'on the worker "w1" of the host {socket.gethostname()}'
    assert place in fleet.b.cli("recover", "flow", status=1).stderr
    assert [w["status"] for w in fleet.b.ask("worker", "list")["workers"]] == ["lost", "connected"]
    fleet.b.cli("resume", "flow", "--acknowledge-unknown")
    assert fleet.calls == {"b": 2, "home": 1}


@pytest.mark.parametrize("how", ["frozen", "cut off"])
def test_what_a_lost_worker_finishes_counts_for_nothing_and_it_joins_again(fleet, cable, how):
    chain(fleet, **ON_GPU)
    worker = fleet.a.worker()
    fleet.block("b")
    owner = fleet.b.run()
    eventually(lambda: fleet.calls["b"])
    os.kill(worker.pid, signal.SIGSTOP) if how == "frozen" else cable.cut()
    fleet.repair()
    assert owner.wait(30) == 1
    os.kill(worker.pid, signal.SIGCONT) if how == "frozen" else cable.mend()
    eventually(lambda: worker.output.read_text().count("is connected, with") == 2)
    assert fleet.b.statuses() == {"a": "succeeded", "b": "unknown", "c": "pending"}
    assert fleet.b.ask("data", "list", "b")["total"] == 0
    fleet.b.cli("resume", "flow", "--acknowledge-unknown")
    assert fleet.calls == ONCE | {"b": 2}


def test_a_lost_worker_withdraws_the_steps_that_still_wait(fleet):
    fleet.define(job("main", traced("a", each="[1, 2, 3]", **ON_GPU)), name="inner")
    fleet.define(job("main", nested("one", "inner"), nested("two", "inner")))
    worker = fleet.c.worker("w1", "--slots", "1")
    fleet.block("a-1", "a-2", "a-3")
    owner = fleet.a.run()
    eventually(lambda: fleet.calls and fleet.query("SELECT count(*) FROM deliveries") == [(6,)])
    kill(worker)
    assert owner.wait(30) == 1
    children = [step["child"]["jobs"][0]["steps"] for step in fleet.b.view()["jobs"][0]["steps"]]
    assert sorted(s["status"] for steps in children for s in steps) == ["pending"] * 5 + ["unknown"]


def test_a_plan_shows_what_it_adopts_and_refuses_to_change_its_inputs(fleet):
    deploy = traced("a", f"echo {expr('inputs.v')}", **ON_GPU)
    fleet.define(job("main", deploy), inputs={"v": {"default": "old"}, "other": {"default": ""}})
    fleet.c.worker()
    kill(fleet.run_until_held_at("a"))
    fleet.b.wait_until("interrupted")
    resume = ("resume", "flow", "--acknowledge-unknown", "--input")
    assert "with the old value" in fleet.b.cli(*resume, "v=new", status=1).stderr
    plan = fleet.b.json(*resume, "v=old", "--input", "other=new", "--dry-run")
    assert [step["reason"] for step in plan["reset"]] == ["on-worker"]


def test_a_cancel_ends_steps_that_the_resume_has_not_adopted_yet(fleet):
    fleet.define(job("main", traced("a", each="[1, 2]", **ON_GPU)))
    fleet.c.worker()
    fleet.block("a-2")
    owner = fleet.run_until_held_at("a-1")
    eventually(lambda: fleet.calls["a-2"])
    kill(owner)
    fleet.b.wait_until("interrupted")
    fleet.b.env["SWAMP_MAX_CONCURRENT_STEPS"] = "1"
    fleet.b.cli("resume", "flow", "--acknowledge-unknown", "--timeout", "3", status=1)
    assert [is_running(fleet.a.pid_of(step)) for step in ("a-1", "a-2")] == [False, False]


def test_a_cancel_says_when_a_worker_has_not_confirmed_it(fleet):
    chain(fleet, **ON_GPU)
    worker = fleet.c.worker()
    owner = fleet.run_until_held_at("b")
    kill(owner)
    kill(worker)
    fleet.b.wait_until("interrupted")
    said = fleet.b.cli("cancel", "flow").stderr
    assert 'step "b" in job "main" may still be running: the worker "w1"' in said
