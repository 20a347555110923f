"""Named tokens, the request log, and what else a team asks of its server."""

import json
import re

import pytest
from serving import answer, receive, send, start_run
from websockets.exceptions import ConnectionClosed, InvalidStatus

from builders import expr, gate, job, shell, traced
from project import Project, eventually


def token(project, *words):
    return project.sh(["swamp", "token", "create", *words]).stdout.removesuffix("\n")


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def as_member(server, secret, *words, **options):
    return server.project.cli(*words, "--server", server.url, "--token", secret, **options)


def test_a_token_is_printed_once_and_stored_only_as_a_private_digest_outside(project, tmp_path):
    with project.untouched():
        secret = token(project, "oncall", "--read-only")
    assert re.fullmatch(r"oncall\.[0-9a-f]{64}", secret)
    (stored,) = (tmp_path / "config").rglob("*.json")
    assert secret[-64:] not in stored.read_text() and stored.stat().st_mode & 0o077 == 0
    (listed,) = project.ask("token", "list")["tokens"]
    assert (listed["name"], listed["readOnly"]) == ("oncall", True)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["create", "oncall"], "already"),
        (["create", "../x"], "cannot be a token's name"),
        (["revoke", "oncal"], 'did you mean "oncall"'),
    ],
)
def test_a_bad_token_command_is_refused(project, words, said):
    token(project, "oncall")
    assert said in project.sh(["swamp", "token", *words], status=1).stderr


def test_a_token_holds_for_one_repository(project, server, tmp_path_factory):
    other = Project(tmp_path_factory.mktemp("other"))
    other.env["XDG_CONFIG_HOME"] = project.env["XDG_CONFIG_HOME"]
    with pytest.raises(InvalidStatus, match="401"):
        server.connect(bearer(token(other, "oncall")))


def test_its_name_is_recorded_as_who_started_resumed_and_decided(project, server):
    project.define(job("main", gate("ok"), traced("a", needs="ok")))
    ada, bo, cy = (token(project, name) for name in ("ada", "bo", "cy"))
    as_member(server, ada, "run", "flow")
    as_member(server, bo, "approve", "flow", "ok")
    project.block("a")
    as_member(server, cy, "resume", "flow", "--detach")
    eventually(lambda: project.calls)
    as_member(server, bo, "cancel", "flow")
    timeline = project.library.attempts("flow").unwrap()
    assert [each.by for each in (*timeline.attempts, *timeline.decisions)] == [
        "ada",
        "cy",
        "bo",
        "bo",
    ]
    assert project.record()["initiatedBy"] == "ada"


def test_a_read_only_token_reads_and_previews_and_is_refused_the_rest_by_name(project, server):
    project.define(job("main", traced("a")))
    run_id, viewer = project.failed_run("a"), token(project, "viewer", "--read-only")
    for words in (
        "history get flow",
        "history logs flow --follow",
        "history attempts flow",
        "history prune --older-than 1d --dry-run",
        "run search",
        "resume flow --dry-run",
        "approvals",
        "validate",
        "get flow",
        "get flow --graph",
        "search",
    ):
        there = as_member(server, viewer, *words.split()).stdout
        assert there.replace(f" --server {server.url}", "") == project.cli(*words.split()).stdout
    with project.untouched():
        for words in (
            "run flow",
            "run flow --detach",
            "resume flow",
            f"cancel flow --run {run_id}",
            "recover flow",
            "reject flow ok",
            "history prune --older-than 0",
        ):
            said = as_member(server, viewer, *words.split(), status=1).stderr
            assert '"viewer" is read-only' in said and words.split()[0] in said
        assert (
            server.http("POST", f"/api/v1/cancel/workflow-run/{run_id}", bearer(viewer))[0] == 403
        )


def test_a_read_only_token_cannot_cancel_a_run_that_it_has_attached_to(project, server):
    project.define(job("main", traced("a")))
    project.block("a")
    with server.connect() as owner, server.connect(bearer(token(project, "v", "--read-only"))) as v:
        send(v, "run.attach", runId=start_run(owner))
        assert receive(v)["type"] == "run.attached"
        v.send(json.dumps({"type": "cancel", "id": "r1"}))
        assert answer(v)[-1]["error"]["code"] == "read_only"
        project.repair()
        assert answer(owner)[-2]["event"]["run"]["status"] == "succeeded"


def test_a_revoked_token_loses_its_open_connection_and_its_run_goes_on(project, server):
    project.define(job("main", traced("a")))
    project.block("a")
    secret = token(project, "leaver")
    with server.connect(bearer(secret)) as socket:
        start_run(socket)
        project.sh("swamp token revoke leaver && swamp token create leaver")
        assert answer(socket)[-1]["error"]["code"] == "unauthorized"
        with pytest.raises(ConnectionClosed):
            receive(socket)
    as_member(server, secret, "approvals", status=1)
    project.repair()
    assert server.cli("watch", "flow").returncode == 0


def test_each_request_is_one_line_with_no_inputs_value(project, server):
    project.define(job("main", shell("a", f"test {expr('inputs.x')} = y")))
    secret = token(project, "ada")
    as_member(server, secret, "run", "flow", "--input", "x=a-private-value", status=1)
    as_member(server, secret, "resume", "no\nsuch", "--input", "x=a-private-value", status=1)
    lines = eventually(
        lambda: (found := re.findall(r"(?m)^\S+Z (name.*)", server.printed))[2:] and found
    )
    assert lines == [
        f"name=ada type=workflow.run workflow=flow run={project.record()['id']} outcome=started",
        f"name=ada type=workflow.run workflow=flow run={project.record()['id']} outcome=failed",
        r"name=ada type=workflow.resume workflow=no\nsuch run=- outcome=refused:unknown_workflow",
    ]
    assert "a-private-value" not in server.printed and secret not in server.printed


def test_a_follower_is_one_line_that_names_its_run(project, server):
    project.define(job("main", traced("a")))
    run_id = project.failed_run("a")
    frames = [
        server.ask("x.workflow.history.logs", runIdOrWorkflow=run_id, followFrom=position)
        for position in (0, 10, 20)
    ]
    assert [each[-1]["type"] for each in frames] == ["x.workflow.history.logs"] * 3
    server.ask("workflow.approvals")
    eventually(lambda: "workflow.approvals" in server.printed)
    assert re.findall(r"history.logs (.*)", server.printed) == [
        f"workflow=- run={run_id} outcome=ok"
    ]


def test_swamps_own_requests_for_workflows_and_runs_are_answered(project, server):
    project.define(job("main", traced("a")))
    run_id = project.failed_run("a")

    def data(kind, **payload):
        return server.ask(kind, **payload)[-1]["payload"]["data"]

    assert data("workflow.get", workflowIdOrName="flow") == project.json("get", "flow")
    assert data("workflow.search", query="fl") == project.json("search", "fl")
    found = data("workflow.run.search", since="1h", status="failed", workflow="flow", limit=5)
    assert [each["runId"] for each in found["results"]] == [run_id]
    assert data("workflow.run.search", since="2999-01-01")["results"] == []
