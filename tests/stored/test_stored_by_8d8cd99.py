"""The folder `8d8cd99` is a repository as that commit left it. Never write to it again."""

import shutil
from pathlib import Path

import pytest


@pytest.fixture
def stored(project):
    shutil.copytree(Path(__file__).parent / "8d8cd99", project.root, dirs_exist_ok=True)
    project.write("mended", "")
    return project


def calls(project):
    return (project.root / "calls").read_text().splitlines()


def tries(project, name):
    attempts = project.library.attempts(name).unwrap().attempts
    return [(each.status, {s.step: (s.number, s.status) for s in each.steps}) for each in attempts]


def test_a_failed_run_keeps_its_iterations_its_outputs_and_its_withheld_input(stored):
    assert "token" in stored.cli("resume", "release", status=1).stderr
    stored.cli("resume", "release", "--keep-succeeded", "--input", "token=third")
    assert calls(stored) == ["push-us", "v7 third"]
    assert tries(stored, "release")[1] == (
        "succeeded",
        {"push-us": (2, "succeeded"), "tell": (1, "succeeded")},
    )
    assert (
        "v7" in stored.cli("history", "logs", "release", "--attempt", "1", "--step", "build").stdout
    )


def test_a_run_that_waits_for_its_child_goes_on(stored):
    stored.cli("approve", "inner", "ok")
    stored.cli("resume", "outer")
    assert calls(stored) == ["ship"]
    assert tries(stored, "outer") == [
        ("suspended", {"call": (1, "running")}),
        ("succeeded", {"call": (1, "succeeded")}),
    ]


def test_a_format_1_journal_replays_and_becomes_history(stored):
    crashed = ("interrupted", {"first": (1, "succeeded"), "second": (1, "unknown")})
    assert tries(stored, "crashed") == [crashed]
    stored.cli("recover", "crashed", "--acknowledge-unknown")
    stored.cli("resume", "crashed")
    assert calls(stored) == ["second"]
    assert tries(stored, "crashed") == [crashed, ("succeeded", {"second": (2, "succeeded")})]


def test_its_data_is_read(stored):
    assert stored.ask("data", "get", "m", "result", "--version", "1")["content"]["stdout"] == "v7"
