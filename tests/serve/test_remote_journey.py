"""Fail, run the printed command, verify: at home and through a server, with the same result."""

import json
import re
import shutil

import pytest
from serving import TOKEN, Server, final_run, retry_line

from builders import gate, job, nested, traced
from project import eventually
from swamp_shell.cli.app import run as swamp


@pytest.fixture(autouse=True)
def release(project):
    project.define(
        job("build", traced("compile", "echo built")),
        job("unit", traced("test"), needs="build"),
        job("scan", traced("audit"), traced("lint"), needs="build"),
        job("ship", traced("publish"), needs=["unit", "scan"]),
    )


@pytest.mark.parametrize("mode", ["log", "json"])
@pytest.mark.parametrize("where", ["--repo-dir", "--server", "SWAMP_SERVE_URL"])
def test_the_printed_command_retries_exactly_the_failed_steps(project, where, mode):
    target = str(project.root) if where == "--repo-dir" else Server(project).url
    project.env["SWAMP_SERVER_TOKEN"] = TOKEN
    options = [where, target] if where.startswith("--") else []
    project.env |= {} if options else {where: target}
    flags = ["--json"] if mode == "json" else []
    project.sabotage("test", "audit")
    failed = project.cli("run", "flow", *options, *flags, cwd=project.trace, status=1)
    before = project.record()
    if mode == "json":
        assert json.loads(failed.stdout)["status"] == "failed"
    else:
        assert "audit is sabotaged" in failed.stdout

    project.repair()
    project.env.pop("SWAMP_SERVE_URL", None)
    line = retry_line(failed.stderr if mode == "json" else failed.stdout)
    assert line.startswith(f"swamp workflow resume flow --run {before['id']} ")
    assert target in line
    retried = project.sh(" ".join([line, *flags]), cwd=project.trace)

    after = project.record()
    assert (after["id"], after["startedAt"]) == (before["id"], before["startedAt"])
    assert after["status"] == "succeeded"
    assert after["jobs"][0] == before["jobs"][0]
    assert project.calls == {"compile": 1, "lint": 1, "test": 2, "audit": 2, "publish": 1}
    assert "To retry" not in retried.stdout + retried.stderr
    if mode == "json":
        document = json.loads(retried.stdout)
        assert (document["id"], document["status"]) == (before["id"], "succeeded")
        assert "resumedFrom" not in document


def test_the_retry_line_keeps_the_server_and_no_credential(project, server):
    project.sabotage("test")
    url = server.url.replace("ws://", "http://user:hunter2@") + f"/?token={TOKEN}"
    failed = project.cli("run", "flow", "--server", url, status=1)
    assert retry_line(failed.stdout).endswith(f"--server http://127.0.0.1:{server.port}/")
    assert not re.search(f"user|hunter2|{TOKEN}", failed.stdout + failed.stderr)


@pytest.mark.parametrize("names_the_run", [False, True])
@pytest.mark.parametrize(
    ("choice", "status", "again"),
    [({}, "succeeded", {"test", "audit"}), ({"from": "lint"}, "failed", {"lint"})],
    ids=["automatic", "from"],
)
def test_a_resume_request_selects_its_steps(project, server, names_the_run, choice, status, again):
    run_id = project.failed_run("test", "audit")
    choice = choice | ({"runId": run_id} if names_the_run else {})
    run = final_run(server.ask("workflow.resume", workflowIdOrName="flow", **choice))
    assert (run["id"], run["status"]) == (run_id, status)
    assert {name for name, count in project.calls.items() if count == 2} == again


def test_a_suspended_run_still_waits_for_its_decision_and_then_goes_on(project, server):
    project.define(job("main", traced("a"), gate("ask", needs="a"), traced("b", needs="ask")))
    suspended = json.loads(server.cli("run", "flow", "--json").stdout)
    assert suspended["approvalRequired"] == {"stepId": "ask", "jobId": "main", "prompt": "Go on?"}
    assert "waiting for a decision" in server.cli("resume", "flow", status=1).stderr
    server.cli("approve", "flow", "ask")
    server.cli("resume", "flow")
    assert project.calls == {"a": 1, "b": 1}


def test_inputs_tags_and_the_origin_reach_the_record(project, server):
    (project.trace / "note.txt").write_text("from the client")
    server.cli("run", "flow", "--input", "note=@note.txt", "--input", "n:json=[1]", "--tag", "a=b")
    record = project.record()
    assert record["inputs"] == {"note": "from the client", "n": [1]}
    assert (record["tags"], record["triggerSource"]) == ({"a": "b"}, "api")


# Each with its exit code. All start from the same repository, restored before every command.
COMMANDS = {
    "run line": 1,
    "run line -q --fail-on high --input a=1": 1,
    "run gated": 0,
    "run missing": 1,
    "run broken": 1,
    "resume line": 1,
    "resume line --keep-succeeded": 1,
    "resume line --from a --job main": 1,
    "resume line --from typo": 1,
    "resume line --dry-run --keep-succeeded": 0,
    "resume line --run 00000000": 1,
    "resume gated": 1,
    "resume stopped": 1,
    "approve gated ask --reason fine": 0,
    "approve gated other": 1,
    "reject gated ask --reason no": 0,
    "reject line ask": 1,
    "approvals": 0,
    "validate line": 0,
    "validate": 1,
    "history get line": 0,
    "history get missing": 1,
    "history logs line --tail 2": 0,
    "history logs line --attempt 1 --step bad": 0,
    "history logs line --attempt 2": 1,
    "history attempts line": 0,
    "history attempts stopped": 0,
    "history prune --older-than 0 --keep 0": 0,
    "history outputs line": 0,
    "history search": 0,
    "history search --status failed --workflow line --limit 1": 0,
    "cancel gated --reason late": 0,
    "cancel --all": 0,
    "cancel line": 1,
    "recover stopped --assess-only": 0,
    "recover stopped": 1,
    "recover stopped --acknowledge-unknown": 0,
}
VARYING = r'[0-9a-f]{8}-[0-9a-f-]{27}|\d+ ms|\d+\.\d s|"duration": \d+|"decidedAt": "[^"]*"'


def test_every_command_gives_the_same_output_and_exit_code_as_at_home(
    project, server, capsys, monkeypatch
):
    project.define(job("inside", traced("ok"), traced("bad", needs="ok")), name="child")
    steps = traced("a", "echo hello"), nested("call", "child", needs="a")
    project.define(job("main", *steps), name="line")
    project.define(job("main", gate("ask")), name="gated")
    project.define(job("main", traced("slow")), name="stopped")
    project.define(job("main", traced("a", needs="nothing")), name="broken")
    project.sabotage("bad")
    project.block("slow")
    for name in ("line", "gated"):
        project.library.run(name).unwrap()
    owner = project.start("swamp", "workflow", "run", "stopped")
    eventually(lambda: project.calls["slow"])
    owner.terminate()
    owner.wait(30)
    state, saved = project.root / ".swamp", project.trace / "saved"
    shutil.copytree(state, saved)

    def outcome(words, folder):
        shutil.rmtree(state)
        shutil.copytree(saved, state)
        monkeypatch.chdir(folder)
        code, texts = swamp(["workflow", *words]), capsys.readouterr()
        return code, *(re.sub(VARYING, "_", text) for text in texts)

    for line, code in COMMANDS.items():
        for words in (line.split(), [*line.split(), "--json"]):
            home = outcome(words, project.root)
            away_code, *texts = outcome([*words, *server.options], project.trace)
            suffix = f" --server {server.url}"
            assert (away_code, *(text.replace(suffix, "") for text in texts)) == home, words
            assert away_code == code, words
            away = "".join(texts)
            assert away.count(":  swamp workflow") == away.count(suffix), words
