"""The token, TLS, and requests that name files."""

import json
import socket
import stat

import pytest
import trustme
from serving import TOKEN, Server, final_run, retry_line
from websockets.exceptions import InvalidStatus

from builders import expr, job, shell, traced
from project import Project, eventually
from swamp_shell.serve.address import parse_address
from swamp_shell.serve.settings import server_settings

WRONG_HEADERS = [
    {},
    *({"Authorization": text} for text in ("Bearer", TOKEN, f"Basic {TOKEN}", "Bearer caf\xe9")),
    *({"Authorization": f"Bearer {near}"} for near in (TOKEN[:-1], TOKEN + "x", TOKEN.upper())),
]


@pytest.mark.parametrize("headers", WRONG_HEADERS, ids=str)
def test_without_the_token_only_health_answers(shared_server, headers):
    assert shared_server.http("GET", "/health", headers) == (200, {"status": "ok"})
    assert shared_server.http("POST", "/api/v1/cancel/workflow-run/x", headers)[0] == 401
    assert shared_server.http("GET", "/anything", headers)[0] == 401
    with pytest.raises(InvalidStatus) as refusal:
        shared_server.connect(headers, f"/?token={TOKEN}")
    assert refusal.value.response.status_code == 401


@pytest.mark.parametrize(
    ("options", "problem"), [([], "needs a token"), (["--token", "guess"], "refused the token")]
)
def test_a_client_is_told_that_its_token_is_the_problem(shared_server, options, problem):
    words = ("run", "flow", "--server", shared_server.url, *options)
    refusal = shared_server.project.cli(*words, status=1).stderr
    assert problem in refusal
    assert "SWAMP_SERVER_TOKEN" in refusal
    assert "guess" not in refusal


def test_a_generated_token_is_private_and_lasts_until_others_could_have_read_it(project):
    path = project.root.parent / "config/swamp/server-token"

    def token_of_a_new_server():
        server = Server(project, token=None)
        eventually(lambda: str(path) in server.printed)
        token = path.read_text().strip()
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        assert token not in server.printed
        cancel = ("POST", "/api/v1/cancel/workflow-run/x")
        assert server.http(*cancel, {"Authorization": f"Bearer {token}"})[0] == 404
        assert server.http(*cancel, {"Authorization": "Bearer "})[0] == 401
        return token

    first = token_of_a_new_server()
    assert len(first) >= 64
    assert token_of_a_new_server() == first
    path.chmod(0o644)
    assert token_of_a_new_server() != first


@pytest.mark.parametrize("is_served", [True, False])
def test_steps_expressions_and_logs_never_see_the_token(project, is_served):
    asks = expr("env.?SWAMP_SERVER_TOKEN.orValue('absent')")
    project.define(job("main", shell("all", "env"), shell("one", f"echo {asks}")))
    project.env["SWAMP_SERVER_TOKEN"] = TOKEN
    server = Server(project) if is_served else None
    shown = (server or project).cli("run", "flow").stdout
    assert f"TRACE={project.trace}" in shown
    assert "main/one | absent" in shown
    written = [path.read_text("latin-1") for path in project.root.rglob("*") if path.is_file()]
    assert TOKEN not in "".join([shown, server.printed if server else "", *written])


def test_over_tls_only_a_trusted_certificate_will_do(project):
    authority, files = trustme.CA(), project.trace
    issued = authority.issue_cert("127.0.0.1")
    issued.cert_chain_pems[0].write_to_path(files / "cert.pem")
    issued.private_key_pem.write_to_path(files / "key.pem")
    authority.cert_pem.write_to_path(files / "ca.pem")
    trustme.CA().cert_pem.write_to_path(files / "other.pem")
    project.define(job("main", traced("work")))
    server = Server(project, "--cert-file", files / "cert.pem", "--key-file", files / "key.pem")
    assert server.url.startswith("wss://")

    for options in ([], ["--ca-cert", "other.pem"]):
        refusal = server.cli("run", "flow", *options, status=1).stderr
        assert "certificate that is not trusted" in refusal
        assert ("other.pem did not issue it" if options else "with --ca-cert") in refusal
    assert "none.pem" in server.cli("run", "flow", "--ca-cert", "none.pem", status=1).stderr
    plain = ("--server", server.url.replace("wss:", "ws:"))
    assert "wss://" in project.cli("run", "flow", *plain, status=1).stderr
    assert project.calls == {}

    project.sabotage("work")
    failed = server.cli("run", "flow", "--ca-cert", "ca.pem", status=1)
    project.repair()
    project.env["SWAMP_SERVER_TOKEN"] = TOKEN
    project.sh(retry_line(failed.stdout))
    assert project.record()["status"] == "succeeded"


# These two judge the settings alone, so that nothing off loopback is ever bound or dialled.


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "server.invalid"])
def test_a_server_off_loopback_needs_tls(monkeypatch, host):
    monkeypatch.setenv("SWAMP_SERVER_TOKEN", TOKEN)
    assert "TLS is required" in server_settings(host, 0, None, None).failure().message


@pytest.mark.parametrize("scheme", ["ws", "http"])
def test_a_client_sends_no_token_in_the_clear_off_loopback(scheme):
    refusal = parse_address(f"{scheme}://me:hunter2@server.invalid", TOKEN, None).failure()
    assert "wss://" in refusal.message
    assert "hunter2" not in refusal.message


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["--cert-file", "cert.pem"], "--key-file"),
        (["--cert-file", "cert.pem", "--key-file", "key.pem"], "cert.pem"),
    ],
)
def test_a_server_with_unusable_tls_files_does_not_start(project, options, reason):
    assert reason in project.sh(["swamp", "serve", "--port", "0", *options], status=1).stderr


def test_a_port_that_is_taken_is_named(project, shared_server):
    refusal = project.sh(["swamp", "serve", "--port", str(shared_server.port)], status=1).stderr
    assert f"cannot listen on 127.0.0.1:{shared_server.port}" in refusal


def test_a_server_that_is_down_is_named_and_nothing_runs_at_home_instead(project):
    project.define(job("main", traced("work")))
    with socket.socket() as held, project.untouched():
        held.bind(("127.0.0.1", 0))  # Ours, and not listening.
        url = f"ws://127.0.0.1:{held.getsockname()[1]}"
        refusal = project.cli("run", "flow", "--server", url, "--json", status=1).stderr
    assert f"{url} cannot be reached" in json.loads(refusal)["error"]


def test_an_input_that_names_a_file_stays_text(project, server):
    project.define(job("main", shell("say", f"echo {expr('inputs.text')}")))
    private = project.write("private.txt", "not for clients")
    for text in ("@private.txt", f"@{private}"):
        run = final_run(server.ask("workflow.run", workflowIdOrName="flow", inputs={"text": text}))
        assert project.library.outputs(run["id"]).unwrap()["say"]["stdout"] == text
    for field in ("inputFile", "repoDir"):
        (frame,) = server.ask("workflow.run", workflowIdOrName="flow", **{field: str(private)})
        assert f'does not support the field "{field}"' in frame["error"]["message"]


def test_no_field_reaches_a_workflow_or_a_run_of_a_neighbouring_repository(project, server):
    (folder := project.root.parent / "next door").mkdir()
    neighbour = Project(folder)
    definition = neighbour.define(job("main", shell("work", "echo not for clients; exit 1")))
    record = neighbour.record_path(neighbour.library.run("flow").unwrap().run.id)
    project.define(job("main", traced("work")))
    project.failed_run("work")
    files = (definition, definition.with_suffix(""), record, record.with_suffix(""))
    paths = [f"{up}{path}" for path in files for up in ("", "../" * 20)] + ["a\0b", "x" * 5000]
    with project.untouched(), neighbour.untouched():
        for path in paths:
            for kind, payload in (
                ("run", {"workflowIdOrName": path}),
                ("validate", {"workflowIdOrName": path}),
                ("history.get", {"workflowIdOrName": path}),
                ("history.logs", {"runIdOrWorkflow": path}),
                ("resume", {"workflowIdOrName": "flow", "runId": path}),
                ("cancel", {"runId": path}),
            ):
                (frame,) = server.ask(f"workflow.{kind}", **payload)
                refusals = ("There is no workflow", "Workflow run not found")
                assert frame["error"]["message"].startswith(refusals), (kind, path)
