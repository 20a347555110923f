"""A full disk, a read-only repository and a closed pipe: a clear error or a finished run."""

import os
import sys
from collections import Counter

import pytest
from mishaps import assert_records_open, define_tree, printed, seen, step_processes, with_mishap
from tripwire import TRIPPED

from builders import gate, job, shell, traced

# Python ignores SIGXFSZ, so a write past the limit fails as it would on a full disk.
WITH_SMALL_FILES = (
    "import resource as r, sys; r.setrlimit(r.RLIMIT_FSIZE, (int(sys.argv.pop(1)),) * 2); "
    "from swamp_shell.cli.main import main; main()"
)


def with_small_files(project, size, *words):
    command = [sys.executable, "-c", WITH_SMALL_FILES, str(size), "workflow", *words]
    return project.sh(command, status=1)


@pytest.mark.parametrize("write", [1, 2, 3, 5, 7, 12, 16, 22, 41])
def test_a_disk_that_fills_stops_the_run_with_its_record_intact(project, write):
    define_tree(project, then="echo some output")
    stopped = with_mishap(project, f"full:{write}", "run", "flow", status=1)
    assert stopped.reached[TRIPPED]
    assert "No space left on device" in stopped.stderr
    assert step_processes(project) == []
    assert_records_open(project)
    if not project.records():
        assert project.calls == {}
        return

    runs = [seen(project, run.run_id) for run in project.library.history().unwrap()]
    steps = {name: status for _, each in runs for name, status in each.items()}
    assert {steps[name] for name in project.calls} <= {"succeeded", "unknown"}
    repeated = Counter(name for name in project.calls if steps[name] == "unknown")
    assert printed(stopped.stderr, "Once that is mended").startswith("swamp workflow recover flow")
    project.library.recover("flow", acknowledge_unknown=True).unwrap()
    assert project.library.resume("flow").unwrap().run.status == "succeeded"
    assert project.calls == Counter(["first", "inner", "deep", "fan-a", "fan-b", "last"]) + repeated


@pytest.mark.parametrize(
    "words", [["resume", "flow"], ["approve", "gated", "ask"], ["cancel", "gated"]]
)
def test_a_record_that_does_not_fit_leaves_the_old_one_usable(project, words):
    project.define(job("main", traced("work")))
    project.define(job("main", gate("ask")), name="gated")
    project.failed_run("work")
    project.library.run("gated").unwrap()
    before = [path.read_bytes() for path in project.record_paths()]
    assert "File too large" in with_small_files(project, 300, *words).stderr
    assert [path.read_bytes() for path in project.record_paths()] == before
    assert project.calls == {"work": 1}
    assert list(project.root.rglob("*.tmp")) == []
    project.cli(*words)


@pytest.mark.parametrize("size", [100_000, 3_000_000], ids=["in memory", "spilled"])
def test_output_that_cannot_be_kept_is_never_a_success(project, size):
    project.define(
        job("main", shell("loud", f"yes | head -c {size}"), traced("next", needs="loud"))
    )
    assert "File too large" in with_small_files(project, 50_000, "run", "flow", "-q").stderr
    assert seen(project)[0] == "interrupted"
    assert project.calls == {}


@pytest.mark.parametrize("verb", ["run", "resume"])
def test_a_read_only_repository_refuses_before_any_step(project, verb):
    project.define(job("main", traced("work")))
    project.failed_run("work")
    with project.untouched():
        refusal = with_mishap(project, "read-only", verb, "flow", status=1).stderr
    assert f"Read-only file system: {project.root}/.swamp" in refusal


@pytest.mark.parametrize(
    "words", [["history", "search"], ["history", "get", "flow"], ["resume", "flow", "--dry-run"]]
)
def test_a_read_only_repository_can_still_be_read(project, words):
    project.define(job("main", traced("work")))
    run_id = project.failed_run("work")
    with project.rewriting(run_id):  # The cache is now stale, and cannot be renewed.
        pass
    with project.untouched():
        assert run_id in with_mishap(project, "read-only", *words, status=0).stdout


@pytest.mark.parametrize("redirect", ["| head -n 1", "2>&1 | true", ">&- 2>&-"])
def test_a_run_finishes_when_nobody_reads_its_output(project, redirect):
    loud = shell("loud", "yes a line of output | head -n 10000")
    project.define(job("main", loud, traced("next", needs="loud")))
    assert project.sh(f"swamp workflow run flow {redirect}").stderr == ""
    assert seen(project) == ("succeeded", {"loud": "succeeded", "next": "succeeded"})
    assert project.sh(f"swamp workflow history logs flow {redirect}").stderr == ""


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
def test_output_that_cannot_be_written_is_an_error_but_the_run_finishes(project):
    project.define(job("main", traced("work")))
    result = project.sh("swamp workflow run flow --json > /dev/full", status=1)
    assert "No space left on device" in result.stderr
    assert project.record()["status"] == "succeeded"
