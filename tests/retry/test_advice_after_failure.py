"""What is said beneath a failure, and in a refusal, is true and enough to act on."""

from builders import expr, gate, job, nested, probe
from outcomes import advice, refused_resume, resume, run, words


def test_the_retry_line_counts_the_repeats_at_every_depth(project):
    project.define(job("main", probe("a"), probe("b", needs="a")), name="inner")
    project.define(job("main", nested("call", "inner"), probe("push", each="[1, 2, 3]")))
    project.sabotage("b", "push-1")
    told = advice(project.library.run("flow").unwrap())
    assert "That repeats 3 steps that had succeeded" in told and "--keep-succeeded" in told


def test_after_a_rejection_the_printed_command_works(project):
    project.define(job("main", gate("ok"), gate("again", needs="ok")))
    run(project)
    printed = project.cli("reject", "flow", "ok").stdout
    assert "refused" not in printed
    project.sh(printed.splitlines()[-1].partition(":  ")[2])
    assert project.statuses() == {"ok": "waiting_approval", "again": "pending"}


def test_a_repeated_name_does_not_point_to_from(project):
    project.define(job("one", probe("a")), job("two", probe("a")))
    project.failed_run("a")
    assert "--from" not in words(refused_resume(project))


def test_candidates_are_listed_with_something_to_choose_by(project):
    project.define(job("main", probe("a"), probe("b")))
    project.failed_run("a", inputs={"zone": "eu"})
    project.failed_run("b", inputs={"zone": "us"})
    newest, oldest = words(refused_resume(project)).splitlines()[1:]
    assert "zone=us" in newest and 'failed at "b"' in newest and "started 20" in newest
    assert "zone=eu" in oldest and 'failed at "a"' in oldest


def test_a_guard_that_skips_a_retried_step_names_what_that_cost(project):
    either = {"type": "or", "conditions": [{"type": "succeeded"}, {"type": "skipped"}]}
    steps = (probe("deploy", needs="upload"), probe("tell", needs="deploy"))
    upload = probe("upload", guard=expr("inputs.?there"))
    project.define(job("main", upload, *steps, probe("check", needs={"upload": either})))
    project.failed_run("upload")
    notes = project.library.resume("flow", inputs={"there": True}).unwrap().notes
    assert [note.split('"')[1] for note in notes] == ["upload", "deploy", "tell"]
    assert project.statuses()["check"] == "succeeded"


def test_a_removed_step_is_no_iteration_though_its_name_fits(project):
    deploy, ship = probe("deploy", each="['a']"), probe("ship", needs="deploy")
    project.define(job("main", deploy, probe("deploy-lint", allowFailure=True), ship))
    project.failed_run("deploy-lint", "ship")
    project.define(job("main", deploy, ship))
    for options in ({}, {"from_step": "ship"}):
        assert '"deploy-lint" in job "main" was removed' in words(
            refused_resume(project, **options)
        )


def test_a_child_that_a_retry_replaced_is_no_candidate(project):
    project.define(job("main", probe("a")), name="inner")
    project.define(job("main", nested("call", "inner")))
    project.failed_run("a")
    assert resume(project) == "succeeded"
    assert "no failed or suspended run" in words(refused_resume(project, "inner"))
