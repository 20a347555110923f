"""`history prune` removes what is over, and nothing that can go on."""

import pytest

from builders import gate, job, nested, probe, shell
from outcomes import refusal_of, resume, run, save_as_swamp
from swamp_core.refusals import UnreadableRecord


def prune(project, workflow=None, **options):
    removed = (
        project.library.prune(workflow, **{"older_than": 0, "keep": 0} | options).unwrap().removed
    )
    return [each.run_id for each in removed]


def ids(project, name="flow"):
    return [record["id"] for record in project.records(name)]


def test_only_old_closed_runs_beyond_the_newest_go_with_all_their_files(project):
    project.define(job("main", probe("a")))
    project.define(job("main", gate("ok")), name="gated")
    failed = project.failed_run("a")
    for name in ("flow", "flow", "flow", "gated", "gated"):
        run(project, name)
    project.library.cancel("gated", run_id=ids(project, "gated")[0]).unwrap()
    _, first, second, newest = ids(project)
    cancelled, waiting = ids(project, "gated")

    assert prune(project, older_than=3600) == prune(project, keep=10) == []
    with project.untouched():
        assert prune(project, keep=1, dry_run=True) == [first, second, cancelled]
    assert prune(project, "flow", keep=1) == [first, second]
    assert (ids(project), ids(project, "gated")) == ([failed, newest], [cancelled, waiting])
    assert list(project.root.glob(f".swamp/workflow-runs/*/*{first}*")) == []
    assert [each.run_id for each in project.library.history("flow").unwrap()] == [newest, failed]


@pytest.fixture
def family(project):
    project.define(job("main", probe("deep")), name="inner")
    project.define(job("main", nested("call", "inner"), probe("last", needs="call")))
    return project


def test_the_child_of_a_run_that_can_be_retried_stays(family):
    family.failed_run("last")
    assert prune(family) == prune(family, "inner") == []


def test_children_go_with_their_parent_even_one_that_a_retry_replaced(family):
    family.failed_run("deep")
    resume(family)
    assert prune(family, "inner") == []
    assert (len(prune(family, "flow")), family.record_paths()) == (3, [])


def test_a_child_that_can_still_be_resumed_keeps_its_family(family):
    family.define(job("main", nested("call", "inner", allowFailure=True)))
    family.sabotage("deep")
    assert (run(family), prune(family)) == ("succeeded", [])


def test_a_record_that_cannot_be_read_may_be_a_parent_so_nothing_goes(family):
    run_id = family.failed_run("last")
    family.record_path(run_id).write_text("{")
    assert isinstance(refusal_of(family, "prune", older_than=0, keep=0), UnreadableRecord)


@pytest.mark.parametrize(
    "options", [[], ["--older-than", "soon"], ["--older-than", "1d", "--keep", "-1"]]
)
def test_the_age_must_be_given_and_make_sense(project, options):
    assert "--" in project.cli("history", "prune", *options, status=2).stderr


def test_a_child_stays_with_its_parent_though_swamp_has_saved_both(family):
    family.failed_run("last")
    save_as_swamp(family, "flow", "inner")
    assert prune(family) == []


def test_the_data_of_a_child_that_a_retry_replaced_stays_while_its_parent_may_go_on(project):
    only_one = [{"specName": "result", "garbageCollection": 1}]
    project.define(job("main", shell("deep", "true", dataOutputOverrides=only_one)), name="inner")
    project.define(job("main", nested("call", "inner"), shell("last", "false", needs="call")))
    run(project)
    resume(project, from_step="call")
    assert project.ask("data", "gc", "--dry-run")["versionsDeleted"] == 0
