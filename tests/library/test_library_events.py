import pytest

from builders import assertion, gate, job, nested, probe, shell
from swamp_shell import events


def heard(call, *workflow):
    seen = []
    report = call(*workflow, on_event=seen.append).unwrap()
    assert seen[-1] == report
    return seen


def of_kind(kind, seen):
    return [event for event in seen if isinstance(event, kind)]


def test_a_run_tells_its_story_in_order(project):
    project.define(
        job("one", shell("say", "echo hello >&2"), assertion("check", "false", needs="say")),
        job("two", probe("never"), needs="one"),
    )
    seen = heard(project.library.run, "flow")
    assert [type(event).__name__ for event in seen] == [
        *("Started", "JobStarted"),
        *("StepStarted", "ModelResolved", "MethodExecuting", "MethodOutput", "StepCompleted"),
        *("StepStarted", "AssertJudged", "StepFailed"),
        *("JobCompleted", "StepSkipped", "JobSkipped", "Completed"),
    ]
    (said,) = of_kind(events.MethodOutput, seen)
    assert (said.job_id, said.step_id, said.stream, said.line) == ("one", "say", "stderr", "hello")


def test_a_resume_tells_only_of_what_runs_again(project):
    project.define(job("main", probe("good"), probe("bad")))
    run_id = project.failed_run("bad")
    seen = heard(project.library.resume, "flow")
    assert (seen[0].run_id, seen[0].is_resume) == (run_id, True)
    assert {event.step_id for event in of_kind(events.StepEvent, seen)} == {"bad"}


def test_a_gate_ends_the_events_with_what_it_asks(project):
    project.define(job("main", gate("ok", "Ship it?")))
    seen = heard(project.library.run, "flow")
    assert [event.prompt for event in of_kind(events.ApprovalRequested, seen)] == ["Ship it?"]
    assert isinstance(seen[-1], events.Suspended)
    assert (seen[-1].step_id, seen[-1].prompt) == ("ok", "Ship it?")


def test_a_child_step_is_named_by_its_path(project):
    project.define(job("inner", probe("build")), name="child")
    project.define(job("main", nested("call", "child")))
    started = of_kind(events.StepStarted, heard(project.library.run, "flow"))
    assert [(e.job_id, e.step_id) for e in started] == [("main", "call"), ("main", "call > build")]


def test_a_refusal_has_no_events(project):
    project.define(job("main", probe("a")))
    seen = []
    project.library.resume("flow", on_event=seen.append).failure()
    assert seen == []


def test_a_callback_can_read_the_live_run(project):
    project.define(job("main", probe("a")))
    statuses = []

    def look(event):
        if isinstance(event, events.MethodExecuting):
            run = project.library.get_run("flow").unwrap()
            statuses.append((run.status, run.jobs[0].steps[0].status))

    project.library.run("flow", on_event=look).unwrap()
    assert statuses == [("running", "running")]


@pytest.mark.parametrize("error", [ValueError("mine"), OSError("mine")], ids=repr)
@pytest.mark.parametrize("kind", [events.Started, events.MethodOutput, events.Completed])
def test_a_callback_that_raises_is_dropped_and_its_error_follows_the_finished_run(
    project, kind, error
):
    project.define(job("main", shell("a", "echo hello"), probe("b", needs="a")))
    seen = []

    def listen(event):
        seen.append(event)
        if isinstance(event, kind):
            raise error

    with pytest.raises(type(error), match="mine"):
        project.library.run("flow", on_event=listen)
    assert isinstance(seen[-1], kind)
    assert project.statuses() == {"a": "succeeded", "b": "succeeded"}
