"""A served run and its clients: attaching, cancelling, losing each other, and load."""

import json
import re
import signal
from collections import Counter

import psutil
import pytest
from serving import (
    TOKEN,
    Server,
    answer,
    events_in,
    final_run,
    receive,
    send,
    start_run,
    status_of,
)

from builders import expr, job, nested, shell, traced
from project import eventually, steps_of

MIB = 1024 * 1024
HEALTHY = (200, {"status": "ok"})


@pytest.fixture(autouse=True)
def blocked(project):
    project.define(job("inside", traced("slow", "echo at last")), name="child")
    project.define(job("main", traced("first"), nested("call", "child", needs="first")))
    project.block("slow")


def await_slow(project, calls=1):
    """Gives the process of the blocked step."""
    eventually(lambda: project.calls["slow"] == calls)
    return psutil.Process(int((project.trace / "slow.pid").read_text()))


def test_a_run_outlives_its_client_and_another_attaches_where_it_left_off(project, server):
    with server.connect() as first:
        run_id = start_run(first)
        heard = [receive(first)["event"] for _ in range(3)]
    with server.connect() as second:
        send(second, "run.attach", "a1", runId=run_id, afterSeq=heard[-1]["seq"])
        attached = receive(second)
        project.repair()
        rest = answer(second)
    assert attached == {"type": "run.attached", "id": "a1", "payload": {"runId": run_id}}
    assert final_run(rest)["status"] == "succeeded"
    whole = events_in(server.ask("run.attach", runId=run_id))
    assert whole[2]["kind"] == "started"
    assert whole[3:] == heard + events_in(rest)


def test_attaching_to_or_cancelling_an_unknown_run_says_not_found(server):
    (frame,) = server.ask("run.attach", runId="nothing")
    assert frame["error"]["code"] == "not_found"
    assert server.http("POST", "/api/v1/cancel/workflow-run/nothing") == (
        404,
        {"status": "not_found", "message": "Workflow run not found: nothing"},
    )


@pytest.mark.parametrize("how", ["frame", "http", "remote command", "local command"])
def test_a_cancel_ends_that_run_alone_and_leaves_the_server_up(project, server, how):
    project.define(job("main", traced("other")), name="other")
    project.block("other")
    with server.connect() as socket, server.connect() as bystander:
        run_id, _ = start_run(socket), start_run(bystander, workflow="other")
        step = await_slow(project)
        if how == "frame":
            socket.send(json.dumps({"type": "cancel", "id": "r1"}))
        elif how == "http":
            assert server.http("POST", f"/api/v1/cancel/workflow-run/{run_id}") == (
                200,
                {"status": "cancelled", "executionType": "workflow-run", "executionId": run_id},
            )
        else:
            (server if how == "remote command" else project).cli("cancel", "flow")
        assert final_run(answer(socket))["status"] == "cancelled"
        assert not step.is_running()
        assert [project.record(name)["status"] for name in ("flow", "child")] == ["cancelled"] * 2
        assert server.http("POST", f"/api/v1/cancel/workflow-run/{run_id}")[0] == 404
        project.repair()
        assert final_run(answer(bystander))["status"] == "succeeded"


def test_ctrl_c_on_a_client_cancels_its_run(project, server):
    client = server.start_client("run", "flow")
    step = await_slow(project)
    client.send_signal(signal.SIGINT)
    assert client.wait(30) == 1
    assert not step.is_running()
    assert project.record()["status"] == "cancelled"
    recover = f"recover flow --run {project.record()['id']} --server {server.url}"
    assert recover in client.output.read_text()


def test_a_clients_timeout_cancels_its_run(project, server):
    assert "timed out after 2s" in server.cli("run", "flow", "--timeout", "2", status=1).stdout
    assert project.record()["status"] == "cancelled"


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGHUP])
def test_any_other_end_of_a_client_leaves_its_run_going(project, server, number):
    client = server.start_client("run", "flow")
    eventually(lambda: "slow started" in client.output.read_text())
    client.send_signal(number)
    assert client.wait(30) == (-number if number == signal.SIGKILL else 1)
    project.repair()
    run_id = project.record()["id"]
    assert final_run(server.ask("run.attach", runId=run_id))["status"] == "succeeded"
    if number != signal.SIGKILL:
        assert f"history get {run_id} --server {server.url}" in client.output.read_text()


def test_a_lost_connection_says_how_to_follow_the_run_and_a_new_server_recovers_it(project, server):
    client = server.start_client("run", "flow")
    eventually(lambda: "slow started" in client.output.read_text())
    await_slow(project)
    server.process.kill()
    assert client.wait(30) == 1
    shown = client.output.read_text()
    assert "The connection was lost" in shown
    follow = re.search(r"To follow it:  (.*)", shown)[1]
    assert follow == f"swamp workflow history get {project.record()['id']} --server {server.url}"

    project.repair()
    successor = Server(project)
    followed = project.sh(f"{follow.replace(server.url, successor.url)} --token {TOKEN}")
    assert "interrupted" in followed.stdout
    recover = ("recover", "flow", "--acknowledge-unknown")
    eventually(lambda: successor.cli(*recover, status=None).returncode == 0)
    successor.cli("resume", "flow")
    assert project.calls == {"first": 1, "slow": 2}


@pytest.mark.parametrize(
    ("number", "status"),
    [(signal.SIGTERM, "interrupted"), (signal.SIGHUP, "interrupted"), (signal.SIGINT, "cancelled")],
)
def test_a_signal_stops_the_server_its_steps_and_tells_its_clients(project, server, number, status):
    with server.connect() as socket, server.connect():
        run_id = start_run(socket)
        step = await_slow(project)
        server.process.send_signal(number)
        assert final_run(answer(socket))["status"] == status
        assert server.process.wait(30) == 0
    assert not step.is_running()
    assert status_of(project, run_id) == status
    assert server.printed.splitlines()[3].endswith(f"run={run_id} outcome={status}")
    assert len(server.printed.splitlines()) == 4


def test_a_run_has_one_owner_across_servers_and_the_command_line(project, server):
    run_id = project.failed_run("first")
    project.block("slow")
    with server.connect() as socket:
        send(socket, "workflow.resume", workflowIdOrName="flow")
        await_slow(project)
        for rival in (server, Server(project), project):
            assert "is in use" in rival.cli("resume", "flow", "--run", run_id, status=1).stderr
        project.repair()
        assert final_run(answer(socket))["status"] == "succeeded"
    assert project.calls == {"first": 2, "slow": 1}


def test_a_second_request_with_an_open_id_is_refused_and_starts_nothing(project, server):
    with server.connect() as socket:
        start_run(socket)
        send(socket, "workflow.run", workflowIdOrName="flow")
        assert "still open" in answer(socket)[-1]["error"]["message"]
        project.repair()
        assert final_run(answer(socket))["status"] == "succeeded"
    assert project.calls == {"first": 1, "slow": 1}


def test_fifty_runs_at_once_all_get_their_own_results_while_health_answers(project, server):
    number = expr("inputs.n")
    wait = f'echo {number} >> "$TRACE/calls"; read go < "$TRACE/gate"'
    say = shell("say", f"echo {number}; test $(({number} % 5)) != 0", needs="wait")
    project.define(job("main", shell("wait", wait), say))
    project.sh('mkfifo "$TRACE/gate"')
    with server.connect() as socket, (project.trace / "gate").open("r+b", buffering=0) as gate:
        for n in range(50):
            send(socket, "workflow.run", str(n), workflowIdOrName="flow", inputs={"n": n})
        eventually(lambda: server.http("GET", "/health") == HEALTHY and len(project.calls) == 50)
        gate.write(b"\n" * 50)
        frames = []
        for _ in range(50):
            frames += answer(socket)
            assert server.http("GET", "/health") == HEALTHY

    expected = {n: "succeeded" if n % 5 else "failed" for n in range(50)}
    for n, status in expected.items():
        own = [frame for frame in frames if frame["id"] == str(n)]
        assert [event["line"] for event in events_in(own) if "line" in event] == [str(n)]
        assert final_run(own)["status"] == status
    records = project.records()
    assert {record["inputs"]["n"]: record["status"] for record in records} == expected
    versions = (steps_of(record)["wait"]["dataArtifacts"][0]["version"] for record in records)
    assert sorted(versions) == list(range(1, 51))
    assert project.calls == Counter(map(str, range(50)))


@pytest.mark.parametrize("then", ["reads on", "the server stops"])
def test_a_client_that_stops_reading_holds_nothing_back_and_costs_little(project, server, then):
    """Each step prints as much as is sent of it, and fails, so that no result is held either."""
    loud = "yes $(printf %04000d 0) | head -n 3000; exit 1"
    project.define(job("main", shell("loud", loud, each="[1, 2, 3, 4, 5, 6]", concurrency=1)))
    memory = psutil.Process(server.process.pid).memory_info
    before = memory().rss
    with server.connect(max_queue=1) as socket:
        run_id = start_run(socket)
        eventually(lambda: status_of(project, run_id) == "failed")
        assert server.http("GET", "/health") == HEALTHY
        assert memory().rss - before < 48 * MIB, "the events come to 72 MB"
        if then == "reads on":
            assert sum("line" in event for event in events_in(answer(socket))) == 6 * 3000
        else:
            server.process.terminate()
            assert server.process.wait(30) == 0
    project.record_path(run_id).with_suffix(".log").unlink()  # pytest keeps its temporary folders.


def test_an_http_cancel_that_cannot_be_carried_out_is_not_called_not_found(project, server):
    project.repair()
    run_id = final_run(server.ask("workflow.run", workflowIdOrName="flow"))["id"]
    assert server.http("POST", f"/api/v1/cancel/workflow-run/{run_id}")[0] == 404
    with project.rewriting(run_id) as record:
        record |= {"status": "running", "pid": server.process.pid}
    status, body = server.http("POST", f"/api/v1/cancel/workflow-run/{run_id}")
    assert (status, body["status"]) == (409, "not_cancelled")


def test_a_connection_has_a_limit_of_open_requests(server):
    with server.connect() as socket:
        run_id = start_run(socket)
        for number in range(100):
            send(socket, "run.attach", str(number), runId=run_id, afterSeq=1000)
        while (frame := receive(socket))["type"] != "error":
            pass
    assert frame["id"] == "99"
    assert "limit" in frame["error"]["message"]
