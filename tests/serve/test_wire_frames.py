"""The frames that swamp's own client sends and expects, and frames that are wrong."""

import json

import pytest
from serving import answer, events_in, final_run, receive, send
from websockets.exceptions import ConnectionClosed

from builders import assertion, expr, gate, job, shell

MIB = 1024 * 1024
# What swamp's client adds to every `workflow.run`.
USUAL = {"lastEvaluated": False, "verbose": False, "skipAllReports": False, "skipAllChecks": False}

STEP = {"jobId": str, "stepId": str}
METHOD = STEP | {"modelName": str, "methodName": str}
EVENTS = {
    "started": {"runId": str, "workflowName": str, "jobs": list},
    "job_started": {"jobId": str},
    "job_skipped": {"jobId": str},
    "job_completed": {"jobId": str, "status": str},
    "step_started": STEP,
    "model_resolved": METHOD | {"modelType": str, "modelId": str},
    "method_executing": METHOD,
    "method_output": METHOD | {"stream": str, "line": str},
    "assert_result": STEP | {"passed": bool, "message": str, "severity": str, "expr": str},
    "step_completed": STEP | {"dataHandles": list, "forEachTemplate": str, "forEachIndex": int},
    "step_failed": STEP | {"error": str},
    "completed": {"run": dict},
}
RUN = {"id": str, "workflowId": str, "workflowName": str, "status": str, "jobs": list, "path": str}


def assert_shape(value, shape):
    assert {key: type(value.get(key)) for key in shape} == shape


def data_of(server, kind, **payload):
    (frame,) = server.ask(kind, **payload)
    assert (frame["type"], frame["id"]) == (kind, "r1"), frame
    return frame["payload"]["data"]


@pytest.fixture(scope="module")
def server(shared_server):
    fan = shell("fan", f"echo {expr('self.item')}", each="['us', 'eu']")
    shared_server.project.define(
        job("main", fan, assertion("check", "false", needs="fan")),
        job("ship", shell("publish", "true"), needs="main"),
    )
    return shared_server


@pytest.fixture(scope="module")
def frames(server):
    return server.ask("workflow.run", workflowIdOrName="flow", inputs={"v": "2"}, **USUAL)


def test_a_run_is_numbered_events_under_the_requests_id_and_then_done(frames):
    events = events_in(frames)
    assert {frame["id"] for frame in frames} == {"r1"}
    assert frames[-1] == {"type": "done", "id": "r1"}
    assert [event["seq"] for event in events] == list(range(1, len(frames)))
    assert [event["kind"] for event in (*events[:3], events[-1])] == [
        "validating_inputs",
        "evaluating_workflow",
        "started",
        "completed",
    ]
    assert "null" not in json.dumps(frames)


@pytest.mark.parametrize("kind", EVENTS)
def test_each_event_has_the_fields_that_swamps_client_reads(frames, kind):
    found = [event for event in events_in(frames) if event["kind"] == kind]
    assert found
    for event in found:
        assert_shape(event, EVENTS[kind])


def test_a_completed_step_describes_its_data(frames):
    completed = next(event for event in events_in(frames) if event["kind"] == "step_completed")
    result, log = completed["dataHandles"]
    assert_shape(log, {"dataId": str, "version": int, "size": int, "tags": dict, "metadata": dict})
    assert (result["kind"], result["specName"], log["kind"]) == ("resource", "result", "file")
    assert completed["stepId"] == f"fan-{result['attributes']['stdout']}"


def test_the_events_outline_the_jobs_and_place_each_iteration(frames):
    events = events_in(frames)
    outline = [(each["id"], each["stepCount"], each["dependsOn"]) for each in events[2]["jobs"]]
    assert outline == [("main", 2, []), ("ship", 1, ["main"])]
    places = {
        event["stepId"]: (event.get("forEachTemplate"), event.get("forEachIndex"))
        for event in events
        if event["kind"] == "step_started"
    }
    assert places == {"fan-us": ("fan", 0), "fan-eu": ("fan", 1), "check": (None, None)}


def test_history_and_validate_reply_in_swamps_shapes(server, frames):
    run = final_run(frames)
    assert_shape(run, RUN | {"inputs": dict, "duration": int})
    assert data_of(server, "workflow.history.get", workflowIdOrName=run["id"]) == run

    logs = data_of(server, "workflow.history.logs", runIdOrWorkflow=run["id"])
    assert logs["type"] == "log"
    assert_shape(logs["log"], {"lines": list, "path": str})

    found = data_of(server, "workflow.history.search")
    (summary,) = (each for each in found["results"] if each["runId"] == run["id"])
    assert found["query"] == ""
    assert (summary["triggerSource"], summary["failedStep"]) == ("api", "check")
    assert_shape(summary, {"startedAt": str, "completedAt": str, "stepProgress": dict})

    verdict = data_of(server, "workflow.validate", workflowIdOrName="flow")
    assert_shape(verdict, {"workflowId": str, "passed": bool, "totalWarnings": int})
    assert_shape(verdict["validations"][0], {"name": str, "passed": bool})


@pytest.mark.parametrize(
    ("verb", "outcome"),
    [("approve", {"approved": True}), ("reject", {"approved": False, "runStatus": "failed"})],
)
def test_a_gate_is_asked_listed_and_decided_in_swamps_shapes(server, verb, outcome):
    server.project.define(job("main", gate("ask")), name=verb)
    events = events_in(server.ask("workflow.run", workflowIdOrName=verb, inputs={}, **USUAL))
    asked, suspended = events[-2:]
    assert (asked["kind"], suspended["kind"]) == ("approval_requested", "suspended")
    assert_shape(asked, STEP | {"runId": str, "prompt": str})
    assert_shape(suspended, STEP | {"run": dict, "prompt": str})

    which = {"workflowName": verb, "runId": asked["runId"], "stepName": "ask"}
    (listed,) = data_of(server, "workflow.approvals")["approvals"]
    assert listed.pop("suspendedAt").endswith("Z")
    assert listed == which | {"prompt": "Go on?", "inputs": {}}

    decided = data_of(server, f"workflow.{verb}", workflowIdOrName=verb, stepName="ask", reason="r")
    assert decided.pop("decidedBy")
    assert decided == which | outcome | {"reason": "r"}


def test_a_refusal_is_one_error_frame_with_a_code_for_the_request(server):
    (frame,) = server.ask("workflow.resume", workflowIdOrName="flow", runId="0" * 12)
    assert (frame["type"], frame["id"]) == ("error", "r1")
    assert frame["error"]["code"] == "workflow_resume_failed"
    assert frame["error"]["message"].startswith(f"Workflow run not found: {'0' * 12}")


def request(kind="workflow.run", **payload):
    return json.dumps({"type": kind, "id": "bad", "payload": payload})


BAD_FRAMES = {
    "not JSON": ("{", "unknown", "truncated"),
    "not UTF-8": (b'{"id": "\xff"}', "unknown", "UTF-8"),
    "a list": ("[]", "unknown", "object"),
    "no id": ('{"type": "workflow.approvals"}', "unknown", "id"),
    "no type": ('{"id": "bad"}', "bad", "type"),
    "an unknown type": (request("model.delete"), "bad", "model.delete"),
    "a missing field": (request(), "bad", "workflowIdOrName"),
    "a wrong type": (
        request("workflow.resume", workflowIdOrName="a", **{"from": 3}),
        "bad",
        "from",
    ),
    "an unknown option": (request("workflow.resume", dryRun=True), "bad", "dryRun"),
    "what is not built": (request(lastEvaluated=True), "bad", "lastEvaluated"),
    "an attach to nothing": (request("run.attach"), "bad", "runId"),
    "too deep": ('{"payload": ' + "[" * 100_000 + "]" * 100_000 + "}", "unknown", "limit"),
    "too large": (request(inputs={"text": "x" * 16 * MIB}), "bad", "limit of 16 MiB"),
}


@pytest.mark.parametrize("kind", BAD_FRAMES)
def test_a_bad_frame_gets_an_error_and_the_connection_carries_on(server, kind):
    frame, request_id, reason = BAD_FRAMES[kind]
    with server.connect() as socket, server.project.untouched():
        socket.send(frame)
        refusal = receive(socket)
        assert (refusal["type"], refusal["id"]) == ("error", request_id)
        assert refusal["error"]["code"] == "invalid_request"
        assert reason in refusal["error"]["message"]
        send(socket, "workflow.validate", workflowIdOrName="flow")
        assert answer(socket)[0]["payload"]["data"]["passed"]
    assert "Traceback" not in server.printed


def test_inputs_that_nest_past_the_limit_are_refused(server):
    deep = json.loads("[" * 150 + "]" * 150)
    with server.project.untouched():
        (frame,) = server.ask("workflow.run", workflowIdOrName="flow", inputs={"deep": deep})
    assert "limit of 100" in frame["error"]["message"]


def test_a_frame_far_past_the_limit_closes_only_its_own_connection(server):
    with server.connect() as bystander, server.connect() as socket:
        with pytest.raises(ConnectionClosed):
            socket.send("x" * 33 * MIB)
            receive(socket)
        send(bystander, "workflow.validate", workflowIdOrName="flow")
        assert answer(bystander)[0]["payload"]["data"]["passed"]


def test_our_client_names_the_limit_before_it_sends_too_much(server):
    half = server.project.write("half.txt", "x" * 9 * MIB)
    inputs = ("--input", f"a=@{half}", "--input", f"b=@{half}")
    assert "limit of 16 MiB" in server.cli("run", "flow", *inputs, status=1).stderr
