"""A retry erases nothing."""

import re

import pytest
from returns.pipeline import is_successful

from builders import expr, gate, job, nested, probe, shell, traced
from outcomes import approve, drop_keys, files_holding, reject, result_of, resume, run
from project import eventually
from swamp_shell.store import files


def timeline(project, name="flow"):
    return project.library.attempts(name).unwrap()


def tries(project, name="flow"):
    attempts = timeline(project, name).attempts
    return [(each.status, {s.step: (s.number, s.status) for s in each.steps}) for each in attempts]


def decisions(project, name="flow"):
    return [(made.action, made.reason, made.step) for made in timeline(project, name).decisions]


def history_of(project):
    (path,) = project.root.glob(".swamp/workflow-runs/*/*.history")
    return path


@pytest.fixture
def retried(project):
    project.define(job("main", traced("a"), traced("b", needs="a"), traced("c", needs="b")))
    project.failed_run("b")
    project.cli("resume", "flow", "--input", "ticket=7")
    return project


FIRST = ("failed", {"a": (1, "succeeded"), "b": (1, "failed"), "c": (None, "skipped")})
SECOND = ("succeeded", {"b": (2, "succeeded"), "c": (1, "succeeded")})


def test_an_attempt_lists_its_tries_and_skips_and_not_what_it_kept(retried):
    assert tries(retried) == [FIRST, SECOND]
    first, second = retried.json("history", "attempts", "flow")["attempts"]
    assert (first["command"], first["inputs"], second["command"], second["inputs"]) == (
        "run",
        [],
        "resume",
        ["ticket"],
    )
    assert first["steps"][1].keys() == {
        "job",
        "step",
        "try",
        "status",
        "startedAt",
        "endedAt",
        "error",
        "lastLines",
    }
    assert first["steps"][1]["lastLines"] == ["b is sabotaged"]
    assert first["by"] and first["startedAt"] <= first["endedAt"] <= second["startedAt"]


def test_the_count_of_attempts_is_in_get_and_search(retried):
    assert "2 attempts" in retried.cli("history", "get", "flow").stdout
    header, row = retried.cli("history", "search").stdout.splitlines()
    assert row[header.index("ATTEMPTS")] == "2"


def test_a_veto_outlives_a_later_approval(project):
    project.define(job("main", gate("ok"), probe("go", needs="ok")))
    run(project)
    reject(project, "ok", reason="freeze")
    resume(project, from_step="ok")
    approve(project, "ok", reason="ticket 77")
    resume(project)
    assert decisions(project) == [("reject", "freeze", "ok"), ("approve", "ticket 77", "ok")]
    assert tries(project) == [
        ("suspended", {"ok": (1, "failed")}),
        ("suspended", {"ok": (2, "succeeded")}),
        ("succeeded", {"go": (1, "succeeded")}),
    ]
    shown = project.cli("history", "attempts", "flow").stdout
    marks = ("Attempt 1", "rejected by", "Attempt 2", "approved by", "Attempt 3")
    assert sorted(marks, key=shown.index) == list(marks)
    assert re.search(r"approved by \S+: ticket 77", project.cli("history", "get", "flow").stdout)


def test_a_gate_that_asks_again_after_its_timeout_is_a_new_try(project):
    project.define(job("main", gate("ok", timeout=0.001)))
    run(project)
    eventually(lambda: project.json("approvals")["approvals"][0].get("expired"))
    resume(project)
    assert [steps for _, steps in tries(project)] == [
        {"ok": (n, "waiting_approval")} for n in (1, 2)
    ]


def test_a_cancel_says_who_and_why_and_a_recovery_follows_it(project):
    project.define(job("main", traced("a")))
    project.block("a")
    owner = project.start("swamp", "workflow", "run", "flow")
    eventually(lambda: project.calls)
    assert tries(project) == [("running", {"a": (1, "running")})]
    project.sh("LOGNAME=colleague swamp workflow cancel flow --reason 'wrong build'")
    owner.wait(30)
    project.repair()
    project.cli("recover", "flow", "--acknowledge-unknown")
    project.cli("resume", "flow")
    assert tries(project) == [
        ("cancelled", {"a": (1, "unknown")}),
        ("succeeded", {"a": (2, "succeeded")}),
    ]
    assert decisions(project) == [("cancel", "wrong build", None), ("recover", None, None)]
    assert timeline(project).decisions[0].by == "colleague"


def test_a_guards_call_is_no_try_of_its_own(project):
    guard = expr("model.method('check', 'execute', {'run': 'true'}).exitCode != 0")
    project.write("models/check.yaml", "{type: command/shell, name: check}")
    project.define(job("main", shell("a", "true", guard=guard)))
    run(project)
    assert tries(project) == [("succeeded", {"a": (1, "succeeded")})]


def test_history_survives_swamp_saving_the_record(project):
    project.define(job("main", probe("a")))
    run_id = project.failed_run("a")
    project.sabotage("a")
    resume(project)
    drop_keys(project, run_id, "attempts", "isRedacted")
    assert project.library.get_run("flow").unwrap().attempts == 2
    project.repair()
    resume(project)
    assert [steps["a"] for _, steps in tries(project)] == [
        (1, "failed"),
        (2, "failed"),
        (3, "succeeded"),
    ]
    assert project.record()["attempts"] == 3


def test_what_swamp_did_in_between_is_inferred_from_its_record(project):
    project.define(job("main", gate("ok"), probe("a", needs="ok")))
    run(project)
    later = "2999-01-01T00:00:00.000Z"
    with project.rewriting(project.record()["id"]) as record:
        ok, a = record["jobs"][0]["steps"]
        ok |= {
            "status": "succeeded",
            "completedAt": later,
            "approvalDecision": {"approved": True, "reason": "there"},
        }
        a |= {"status": "failed", "startedAt": later, "completedAt": later}
        record["status"] = record["jobs"][0]["status"] = "failed"
        del record["attempts"]
    resume(project)
    assert tries(project) == [
        ("suspended", {"ok": (1, "succeeded")}),
        ("failed", {"a": (1, "failed")}),
        ("succeeded", {"a": (2, "succeeded")}),
    ]
    assert decisions(project) == [("approve", "there", "ok")]


@pytest.mark.parametrize("damage", ["a line", "a torn end", "all"])
def test_a_damaged_history_never_gets_in_the_way_of_a_retry(project, damage):
    project.define(job("main", probe("a")))
    project.failed_run("a")
    content = history_of(project).read_bytes()
    damaged = {
        "a line": content.replace(b'{"type":"job"', b"{oops", 1),
        "a torn end": content + b'{"type":"st',
        "all": b"\0\xff",
    }
    history_of(project).write_bytes(damaged[damage])
    assert resume(project) == "succeeded"
    assert [steps["a"] for _, steps in tries(project)] == [(1, "failed"), (2, "succeeded")]
    assert ("damaged" in project.cli("history", "attempts", "flow").stdout) == (damage == "a line")


def test_a_decision_whose_record_was_never_saved_is_not_history(project, monkeypatch):
    project.define(job("main", gate("ok")))
    run(project)
    with monkeypatch.context() as patch:
        patch.setattr(files, "replace", lambda *_, **__: open("/no/such/folder"))  # noqa: SIM115
        assert not is_successful(project.library.decide("flow", "ok", approve=False))
    assert decisions(project) == []
    approve(project, "ok")
    assert decisions(project) == [("approve", None, "ok")]


def test_a_resume_reads_only_the_end_of_the_history(project, monkeypatch):
    project.define(job("main", probe("a")))
    project.failed_run("a")
    project.sabotage("a")
    for _ in range(10):
        resume(project)
    whole, parts = [], []
    monkeypatch.setattr(
        files,
        "read_bytes",
        lambda path, *more, read=files.read_bytes: whole.append(path) or read(path, *more),
    )
    monkeypatch.setattr(
        files,
        "read_range",
        lambda path, a, b, read=files.read_range: parts.append(b - a) or read(path, a, b),
    )
    resume(project)
    assert str(history_of(project)) not in whole
    assert 0 < sum(parts) < history_of(project).stat().st_size / 4


def test_a_childs_steps_and_id_are_under_its_parents_step(project):
    project.define(job("inside", probe("deep")), name="inner")
    project.define(job("main", nested("call", "inner")))
    project.failed_run("deep")
    child = project.json("history", "get", "flow")["jobs"][0]["steps"][0]["child"]
    assert (child["id"], child["jobs"][0]["steps"][0]["name"]) == (
        project.record("inner")["id"],
        "deep",
    )
    shown = project.cli("history", "get", "flow").stdout
    assert shown.index("call") < shown.index(child["id"]) < shown.index("✗ deep")


def test_what_a_retry_keeps_of_a_fan_out_is_not_written_again(project):
    project.define(job("main", probe("push", "kept-output", each="['a', 'b']")))
    project.failed_run("push-b")
    project.sabotage("push-b")
    for _ in range(3):
        resume(project, keep_succeeded=True)
    (history,) = project.root.glob(".swamp/workflow-runs/*/*.history")
    assert history.read_text().count("kept-output") == 1


def test_a_likely_secret_stays_out_of_the_history_though_a_steps_data_keeps_it(
    project, monkeypatch
):
    monkeypatch.setenv("MY_TOKEN", "dummy-2222-token")
    project.define(job("main", shell("a", 'echo "$MY_TOKEN"'), gate("ok", needs="a")))
    run(project)
    reject(project, "ok", reason="it printed dummy-2222-token")
    assert result_of(project, "a")["stdout"] == "dummy-2222-token"
    assert not [path for path in files_holding(project, "2222-token") if "workflow-runs" in path]
