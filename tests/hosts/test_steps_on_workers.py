import os
import signal

import pytest
from fleet import KEY, ON_GPU

import modules
from builders import expr, gate, job, nested, shell, traced
from project import eventually
from swamp_shell.processes import is_running

WHERE = 'echo "on $SWAMP_WORKER in $(basename "$(dirname "$PWD")")"'


def test_each_key_comes_from_the_step_else_its_job_else_the_workflow(fleet):
    fleet.b.worker("fast", "--label", "zone=1")
    fleet.c.worker("plain", "--slots", "2", label="gpu=false")
    system = os.uname().sysname.lower()
    fleet.define(
        job(
            "main",
            shell("inherits", WHERE),
            shell("own", WHERE, labels={"gpu": False}, platform=system),
            shell("home", WHERE, labels={}),
        ),
        job(
            "fan", shell("to", WHERE, each="['fast', 'plain']", target=expr("self.item")), labels={}
        ),
        **ON_GPU,
    )
    printed = fleet.a.cli("run", "flow").stdout
    ran = {"inherits": "fast in b", "own": "plain in c", "home": " in a", "to-plain": "plain in c"}
    assert [name for name, place in ran.items() if f"/{name} | on {place}\n" not in printed] == []
    workers = [step.get("worker") for step in fleet.b.view()["jobs"][0]["steps"]]
    assert workers == ["fast", "plain", None]
    listed = fleet.a.ask("worker", "list")["workers"]
    assert [(w["name"], w["labels"], w["slots"], w["slotsInUse"], w["status"]) for w in listed] == [
        ("fast", {"gpu": "true", "zone": "1"}, 4, 0, "connected"),
        ("plain", {"gpu": "false"}, 2, 0, "connected"),
    ]
    assert fleet.query("SELECT count(*) FROM deliveries") == [(0,)]


def test_a_step_says_what_it_waits_for_and_never_runs_late(fleet):
    fleet.define(job("main", traced("a", queueTimeout=2, platform="darwin/aarch64", **ON_GPU)))
    printed = fleet.a.cli("run", "flow", status=1).stdout
    assert "(waiting for a worker with gpu=true on darwin/aarch64)" in printed
    assert "It waited 2.0 s for a worker with gpu=true on darwin/aarch64" in printed
    assert fleet.query("SELECT count(*) FROM procrastinate_jobs") == [(0,)]


def test_output_is_live_and_a_cancel_from_any_host_ends_the_step(fleet):
    fleet.c.worker()
    fleet.define(job("main", traced("a", "echo ready; sleep 600", **ON_GPU)))
    owner = fleet.a.run()
    eventually(lambda: "main/a | ready" in owner.output.read_text())
    assert "1/4" in fleet.b.sh("swamp worker list").stdout
    fleet.b.cli("cancel", "flow")
    assert (owner.wait(30), is_running(fleet.a.pid_of("a"))) == (1, False)
    assert 'on the worker "w1"' in fleet.b.cli("recover", "flow", status=1).stderr


def test_retry_timeouts_outputs_and_files_work_as_at_home(fleet):
    fleet.c.worker()
    flaky = traced(
        "flaky", 'echo "try $SWAMP_TRY"; test "$SWAMP_TRY" = 2', retry={"tries": 2, "delay": 0}
    )
    slow = shell("slow", "sleep 600", {"timeout": 100}, allowFailure=True)
    fleeting = shell(
        "fleeting",
        "echo brief",
        dataOutputOverrides=[{"specName": "result", "lifetime": "ephemeral"}],
    )
    path, brief = expr("model.flaky.file.log.log.path"), expr("steps.fleeting.outputs.stdout")
    reader = shell("reader", f'echo "{path} {brief}"; cat "{path}"', needs=["flaky", "fleeting"])
    fleet.define(job("main", flaky, slow, fleeting, reader), **ON_GPU)
    printed = fleet.a.cli("run", "flow").stdout
    assert "timed out after 100 ms" in printed and "reader | try 2" in printed
    assert f"reader | {fleet.c.root}/.swamp/cache/data/" in printed and " brief" in printed
    assert list(fleet.c.root.glob(".swamp/cache/data/*")) == []


@modules.needs_deno
def test_a_typescript_model_runs_from_the_workers_checkout(fleet):
    fleet.c.worker()
    modules.install(fleet.a, "return 'home'")
    fleet.define(job("main", modules.calling("a", **ON_GPU)))
    assert 'The worker "w1" did not run it' in fleet.a.cli("run", "flow", status=1).stdout
    modules.install(fleet.c, "return 'old'", version='"2025.01.01.1"')
    assert "it has version 2025.01.01.1" in fleet.a.cli("resume", "flow", status=1).stdout
    modules.install(fleet.c, "return Deno.env.get('SWAMP_WORKER')")
    fleet.a.cli("resume", "flow")
    assert fleet.b.json("history", "outputs", "flow")["outputs"] == {"a": {"value": "w1"}}


def test_steps_that_wait_for_workers_hold_up_no_local_step(fleet):
    fleet.a.env["SWAMP_MAX_CONCURRENT_STEPS"] = "1"
    fleet.define(job("main", traced("away", **ON_GPU), traced("home", weight=1)))
    owner = fleet.a.run()
    eventually(lambda: fleet.calls["home"])
    owner.send_signal(signal.SIGINT)
    assert owner.wait(30) == 1
    assert fleet.b.statuses()["away"] == "pending"


def test_a_worker_that_is_told_to_stop_finishes_its_steps_first(fleet):
    worker = fleet.c.worker()
    fleet.define(job("main", traced("a", **ON_GPU)))
    owner = fleet.run_until_held_at("a")
    worker.terminate()
    eventually(lambda: "Finishing" in worker.output.read_text())
    fleet.repair()
    assert (owner.wait(30), worker.wait(30)) == (0, 0)
    assert fleet.a.ask("worker", "list") == {"workers": []}


def test_a_ticket_that_is_lost_is_posted_again(fleet):
    fleet.define(job("main", traced("a", **ON_GPU)))
    owner = fleet.a.run()
    eventually(lambda: fleet.query("UPDATE procrastinate_jobs SET status = 'doing' RETURNING id"))
    fleet.c.worker()
    assert (owner.wait(30), fleet.calls) == (0, {"a": 1})


def test_a_name_is_for_one_worker(fleet):
    fleet.c.worker("w1")
    assert "connected already" in fleet.b.sh("swamp worker connect --name w1", status=1).stderr


@pytest.mark.parametrize("setting", ["SWAMP_DATASTORE", "SWAMP_WORKER_KEY"])
def test_without_a_setting_nothing_runs_even_before_a_placed_child(fleet, setting):
    fleet.define(job("main", traced("away", target="w1")), name="inner")
    fleet.define(job("main", traced("first"), nested("call", "inner", needs="first")))
    del fleet.a.env[setting]
    assert setting in fleet.a.cli("run", "flow", status=1).stderr
    assert setting in fleet.a.sh("swamp worker connect", status=1).stderr
    assert not fleet.calls


def test_a_worker_runs_nothing_that_fails_its_check(fleet):
    fleet.define(job("main", traced("a", target="w1")))
    fleet.b.env["SWAMP_WORKER_KEY"] = KEY.upper()
    owner = fleet.a.run()
    flip = "UPDATE deliveries SET parcel = set_bit(parcel, 999, 1 - get_bit(parcel, 999))"
    eventually(lambda: fleet.query(f"{flip} RETURNING id"))
    assert "another SWAMP_WORKER_KEY" in fleet.b.sh("swamp worker connect", status=1).stderr
    fleet.c.worker()
    assert (owner.wait(30), fleet.calls) == (1, {})
    assert "changed on the way" in owner.output.read_text()


def test_a_worker_that_cannot_begin_a_step_fails_it_with_the_cause(fleet):
    fleet.c.write(".swamp", "in the way")
    fleet.c.worker()
    reader = traced("b", f"cat {expr('model.a.file.log.log.path')}", needs="a", **ON_GPU)
    fleet.define(job("main", shell("a", "echo a"), reader))
    assert "did not run it: Not a directory" in fleet.a.cli("run", "flow", status=1).stdout


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (gate("a", target="w1"), "target: is only for a model_method step"),
        (traced("a", platform="windows"), '"windows" is not one of linux'),
        (traced("a", labels=["gpu"]), "labels: must be a map"),
        (traced("a", queueTimeout=0), "queueTimeout: must be above 0"),
        (traced("a", target=expr("nothing.here")), "nothing"),
    ],
)
def test_a_wrong_placement_is_an_error_in_the_file(project, step, cause):
    project.define(job("main", step))
    assert cause in project.cli("validate", "flow", status=1).stdout


def test_steps_that_write_one_ephemeral_name_at_once_keep_their_own_outputs(fleet):
    fleet.c.worker()
    fleeting = [{"specName": "result", "lifetime": "ephemeral"}]
    writers = [
        shell(name, f"echo {name}", model="one", dataOutputOverrides=fleeting, **ON_GPU)
        for name in "ab"
    ]
    both = expr("steps.a.outputs.stdout + steps.b.outputs.stdout")
    fleet.define(job("main", *writers, shell("read", f"echo {both}", needs=["a", "b"])))
    assert "read | ab" in fleet.a.cli("run", "flow").stdout
