"""The run log: its lines, and reading them back."""

import pytest
from run_records import at, job, key, run, step

from swamp_core.run.changes import (
    AttemptEnded,
    AttemptStarted,
    Decided,
    FinallyStarted,
    JobChanged,
    NextTry,
    OwnerLost,
    StepChanged,
)
from swamp_core.run.history import Commit
from swamp_core.run.log_lines import Labels, LogLine, lines_for, lines_for_commit, lines_labelled
from swamp_core.run.log_reading import LogReader

NOW = at(9)


def now(status, note=None, next_try=None, **fields):
    return StepChanged("main", step("a", status, **fields), note, next_try=next_try)


@pytest.mark.parametrize(
    ("change", "line"),
    [
        (AttemptStarted(NOW, "run", "ann"), "[INF] run (started by ann)"),
        (AttemptStarted(NOW, "resume", "ann"), "[INF] run (resumed by ann)"),
        (AttemptEnded(NOW, "failed"), "[ERR] run (failed)"),
        (AttemptEnded(NOW, "suspended"), "[INF] run (suspended)"),
        (FinallyStarted("failed"), "[INF] run (failed, and runs its finally jobs)"),
        (OwnerLost(), "[WRN] run (had been interrupted)"),
        (Decided("approve", NOW, "ann", "ok", "main", "a"), "[INF] main/a (approved by ann): ok"),
        (Decided("reject", job="main", step="a"), "[INF] main/a (rejected)"),
        (Decided("mark-done", NOW, "ann", None, "main", "a"), "[INF] main/a (marked done by ann)"),
        (Decided("cancel", reason="late"), "[INF] run (cancelled): late"),
        (Decided("recover", job="main"), "[INF] run (recovered)"),
        (now("running"), "[INF] main/a (started)"),
        (now("succeeded"), "[INF] main/a (succeeded)"),
        (now("skipped", "its guard holds"), "[INF] main/a (skipped): its guard holds"),
        (now("waiting_approval", approval_prompt="Go?"), "[INF] main/a (waits for approval): Go?"),
        (now("failed", error="boom"), "[ERR] main/a (failed): boom"),
        (now("failed", error="boom", allowed_failure=True), "[ERR] main/a (failed, allowed): boom"),
        (now("unknown"), "[WRN] main/a (outcome unknown)"),
        (
            now("failed", next_try=NextTry(2, 3, 1500), error="boom"),
            "[WRN] main/a (failed; try 2 of 3 in 1.5 s): boom",
        ),
    ],
)
def test_each_start_end_skip_and_decision_has_a_line(change, line):
    assert [each.written(NOW) for each in lines_for(change)] == [f"{NOW} {line}\n"]


@pytest.mark.parametrize("change", [now("pending"), JobChanged(job("main", "running"))])
def test_a_reset_or_a_change_to_a_job_has_no_line(change):
    assert list(lines_for(change)) == []


def test_of_the_steps_that_a_decision_changes_only_a_lost_one_has_a_line():
    commit = Commit((Decided("cancel"), now("failed"), now("unknown")), run("cancelled"))
    assert [line.remark for line in lines_for_commit(commit)] == ["cancelled", "outcome unknown"]


def test_each_line_of_a_text_is_labelled_unless_that_is_declined():
    line, label = LogLine("INF", key("a"), text="one\ntwo"), f"{NOW} [INF] main/a"
    assert line.written(NOW) == f"{label}: one\n{label}: two\n"
    assert line.written(NOW, labels_each_line=False) == f"{label}: one\ntwo\n"


def test_a_steps_lines_include_those_that_go_on_from_them_and_no_other_steps():
    wanted = [f"{NOW} [INF] main/a: one", "goes on", f"{NOW} [ERR] main/a (failed)"]
    others = [f"{NOW} [INF] main/a (arm): x", "goes on too", f"{NOW} [INF] main/b: main/a: x"]
    labels = Labels(("main/a:", "main/a ("), ("main/a (arm)",))
    assert list(lines_labelled(["no label", *wanted, *others], labels)) == wanted


def reader():
    names = "a", "a (arm)", "a: b"
    return LogReader(
        run("running", job("main", "running", *map(step, names)), job("main/eu", "running"))
    )


@pytest.mark.parametrize(
    "line",
    [
        LogLine("INF", key("a"), "started"),
        LogLine("DBG", key("a"), None, "one\ntwo"),
        LogLine("INF", key("a"), None, "its output says (started)"),
        LogLine("INF", key("a"), "stderr", "x (y): z"),
        LogLine("INF", key("a"), "approved"),
        LogLine("ERR", key("a (arm)"), "failed", "boom"),
        LogLine("WRN", key("a: b"), None, "text"),
        LogLine("INF", key("a (x86)"), "started"),
        LogLine("INF", key("new"), "skipped", "its guard holds"),
        LogLine("INF", key("new", "main/eu"), "started"),
    ],
)
def test_a_line_reads_back_as_it_was_written_whatever_its_step_is_called(line):
    assert reader().read(line.written(NOW, labels_each_line=False)[:-1]) == (NOW, line)


def test_a_step_that_the_record_lacks_is_known_from_its_first_line_on():
    log, output = reader(), f"{NOW} [INF] main/call > b: hello"
    assert log.read(output) is None
    log.read(f"{NOW} [INF] main/call > b (started)")
    assert log.read(output) == (NOW, LogLine("INF", key("call > b"), None, "hello"))


@pytest.mark.parametrize(
    "line", ["plain text", f"{NOW} [ERR] run (failed)", f"{NOW} [INF] other/a (started)"]
)
def test_a_line_that_is_about_no_step_of_the_run_is_not_read(line):
    assert reader().read(line) is None
