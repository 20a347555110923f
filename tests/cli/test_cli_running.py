"""What `run` and `resume` print, and how they exit."""

import json
import re
from xml.etree import ElementTree

import pytest

from builders import assertion, gate, job, nested, shell, traced


def test_a_run_prints_each_step_and_closes_with_its_failures_and_the_retry_line(project):
    project.define(
        job(
            "one", shell("good", "echo hello"), shell("bad", "echo oh no >&2; exit 3", needs="good")
        ),
        job("two", shell("later", "true"), needs="one"),
    )
    result = project.cli("run", "flow", status=1)
    run_id = project.record()["id"]
    progress, summary = (part.splitlines() for part in result.stdout.split("\n\n"))
    assert [re.sub(r" in [\d.]+ m?s$", "", line) for line in progress] == [
        f"Starting run {run_id} of flow",
        "▸ one/good started",
        "  one/good | hello",
        "✓ one/good succeeded",
        "▸ one/bad started",
        "  one/bad | oh no",
        "✗ one/bad failed: Command exited with code 3",
        '- two/later skipped: job "one" failed',
    ]
    assert summary == [
        f"Run {run_id} of flow failed. Steps: 1 succeeded, 1 failed, 1 skipped",
        "✗ one/bad: Command exited with code 3",
        "    | oh no",
        f"To retry failed steps:  swamp workflow resume flow --run {run_id}",
    ]
    assert result.stderr == ""


def test_the_summary_has_the_end_of_the_output_of_a_step_that_failed_in_a_child(project):
    project.define(job("inner", shell("build", "seq 1000; exit 1")), name="child")
    project.define(job("main", nested("call", "child"), shell("soft", "exit 1", allowFailure=True)))
    shown = project.cli("run", "flow", "-q", status=1).stdout
    assert re.findall(r"✗ (.*):", shown) == ["main/call > build"]
    assert "    | 1000\n" in shown
    assert "    | 1\n" not in shown
    assert "1 failed (allowed)" in shown


def test_quiet_prints_only_what_needs_attention(project):
    project.define(job("main", traced("a", "echo hello")))
    project.sabotage("a")
    assert project.cli("run", "flow", "-q", status=1).stdout.startswith("Run ")
    project.repair()
    result = project.cli("resume", "flow", "--quiet")
    assert (result.stdout, result.stderr) == ("", "")


def test_json_keeps_standard_output_for_the_document(project):
    project.define(job("main", shell("a", "echo noise; exit 1")))
    result = project.cli("run", "flow", "--json", status=1)
    run = json.loads(result.stdout)
    assert (run["status"], run["jobs"][0]["steps"][0]["status"]) == ("failed", "failed")
    assert (
        result.stderr == f"To retry failed steps:  swamp workflow resume flow --run {run['id']}\n"
    )


@pytest.mark.parametrize("by", ["option", "environment"])
def test_the_retry_line_keeps_the_repository_and_runs_as_printed(project, tmp_path, by):
    project.define(job("main", traced("a")))
    project.sabotage("a")
    words = ["--repo-dir", project.root.name] if by == "option" else []
    project.env["SWAMP_REPO_DIR"] = "overridden" if words else project.root.name
    shown = project.cli("run", "flow", *words, cwd=tmp_path, status=1).stdout
    project.repair()
    del project.env["SWAMP_REPO_DIR"]
    project.sh(shown.partition("To retry failed steps:")[2], cwd=project.trace)
    assert project.record()["status"] == "succeeded"


def test_an_explicit_repository_beats_a_server_in_the_environment(project):
    project.define(job("main", traced("a")))
    project.env["SWAMP_SERVE_URL"] = "not a url"
    project.cli("run", "flow", "--repo-dir", ".")
    assert project.calls == {"a": 1}


def test_a_dry_run_says_what_repeats_what_is_kept_and_what_is_undecided(project):
    cleanup = traced("clean", needs={"bad": "always"}, guard="${{ false }}")
    project.define(job("main", traced("good"), traced("bad"), cleanup))
    run_id = project.failed_run("bad")
    with project.untouched():
        lines = project.cli("resume", "flow", "--dry-run").stdout.splitlines()
        plan = project.json("resume", "flow", "--dry-run", "--from", "good", "--job", "main")
    assert lines[:7] == [
        f"Plan for run {run_id} of flow",
        "To run (2):",
        "  main/bad (failed): it failed",
        "  main/clean (succeeded): it depends on a step that runs again; "
        "it had succeeded, so its effects repeat",
        "Kept (1):",
        "  main/good (succeeded)",
        "Only execution can decide:",
    ]
    assert "  main/clean: whether its guard skips it" in lines
    assert plan == {
        "runId": run_id,
        "reset": [{"job": "main", "step": "good", "status": "succeeded", "reason": "selected"}],
        "kept": [
            {"job": "main", "step": "bad", "status": "failed"},
            {"job": "main", "step": "clean", "status": "succeeded"},
        ],
    }


def test_a_suspended_run_exits_0_and_names_its_gate(project):
    project.define(job("main", gate("ok", "Ship it?")))
    run = project.json("run", "flow")
    assert run["status"] == "suspended"
    assert run["approvalRequired"] == {"stepId": "ok", "jobId": "main", "prompt": "Ship it?"}


@pytest.mark.parametrize(("command", "timeout"), [("run", "0.2"), ("resume", "0.2s")])
def test_a_timeout_cancels_and_exits_1(project, command, timeout):
    project.define(job("main", traced("slow")))
    project.failed_run("slow")
    project.block("slow")
    assert project.json(command, "flow", "--timeout", timeout, status=1)["status"] == "cancelled"


def test_an_interrupted_run_exits_1_and_names_recover(project):
    project.define(job("main", shell("a", "kill -TERM $PPID; exec sleep 60")))
    shown = project.cli("run", "flow", status=1).stdout
    assert "of flow interrupted" in shown
    assert "swamp workflow recover flow" in shown


@pytest.mark.parametrize(("level", "status"), [("low", 1), ("medium", 1), ("high", 0)])
def test_fail_on_sets_which_asserts_fail_the_run(project, level, status):
    project.define(job("main", assertion("a", "false", severity="medium")))
    run = project.json("run", "flow", "--fail-on", level, status=status)
    assert run["jobs"][0]["steps"][0].get("allowedFailure", False) is (status == 0)


def test_junit_reports_asserts_and_other_failures(project):
    steps = assertion("holds", "true"), assertion("broken", "1 > 2", "a <b> & c", "medium")
    project.define(job("main", *steps, shell("fine", "echo noise"), shell("crash", "exit 1")))
    result = project.cli("run", "flow", "--junit", status=1)
    suites = ElementTree.fromstring(result.stdout)
    assert suites.attrib == {"tests": "3", "failures": "1", "errors": "1"}
    assert {
        case.get("name"): [(found.tag, found.get("message")) for found in case]
        for case in suites.iter("testcase")
    } == {
        "holds": [],
        "broken": [("failure", "a <b> & c")],
        "crash": [("error", "Command exited with code 1")],
    }
    assert "To retry failed steps" in result.stderr


def test_junit_writes_a_whole_batch_to_a_file(project):
    project.define(job("main", assertion("positive", "inputs.n > 0")))
    words = "--junit", "--out", "report.xml", "--stdin"
    result = project.cli("run", "flow", *words, stdin='[{"n": 1}, {"n": 0}]', status=1)
    suites = ElementTree.parse(project.root / "report.xml").getroot()
    assert suites.attrib == {"tests": "2", "failures": "1", "errors": "0"}
    assert "<testsuite" not in result.stdout


def test_a_report_that_cannot_be_written_is_an_error(project):
    project.define(job("main", assertion("a", "true")))
    result = project.cli("run", "flow", "--junit", "--out", "absent/report.xml", status=1)
    assert "--out absent/report.xml: No such file" in result.stderr
