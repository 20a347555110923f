"""What swamp writes is read as swamp reads it, and what we write is for us alone."""

import signal

import pytest
import yaml

from builders import expr, job, model_task, probe, shell, step, traced
from outcomes import result_of, resume, values
from project import eventually


@pytest.mark.parametrize("text", ["09", "012345678901", "0o7", "09.5", "-.5", "01e3"])
def test_unquoted_text_in_a_record_or_a_model_stays_text(project, text):
    project.write(
        "models/m.yaml",
        f"{{type: command/shell, name: m, tags: {{t: {text}}}, globalArguments: {{a: {text}}}}}",
    )
    script = f"echo {expr('self.globalArguments.a')} {expr('self.tags.t')}"
    project.define(
        job(
            "main", probe("a", expr("inputs.x")), step("b", model_task("m", inputs={"run": script}))
        )
    )
    run_id = project.failed_run("a", inputs={"x": "MARK"}, tags={"month": "MARK"})
    path = project.record_path(run_id)
    path.write_text(yaml.safe_dump(project.record()).replace("MARK", text))
    assert resume(project) == "succeeded"
    assert (values(project), project.record()["tags"]) == ({"a": text}, {"month": text})
    assert result_of(project, "b")["stdout"] == f"{text} {text}"


def test_swamps_cancel_of_our_live_run_loses_no_finished_step(project):
    project.define(job("main", traced("a"), traced("b", needs="a")))
    project.block("b")
    process = project.start("swamp", "workflow", "run", "flow")
    eventually(lambda: project.calls["b"])
    with project.rewriting(project.record()["id"]) as record:
        del record["journalId"]
        record["status"] = "cancelled"
    assert project.library.get_run("flow").unwrap().status == "running"
    process.send_signal(signal.SIGTERM)
    process.wait(30)
    project.repair()
    project.cli("recover", "flow", status=1)
    project.cli("recover", "flow", "--acknowledge-unknown")
    project.cli("resume", "flow")
    assert project.calls == {"a": 1, "b": 2}


@pytest.mark.parametrize(("umask", "group"), [("000", 0o060), ("027", 0o040), ("077", 0)])
def test_nothing_stored_is_open_to_others_and_the_umask_decides_for_the_group(
    project, umask, group
):
    project.define(job("main", shell("a", "echo hello"), shell("b", "false")))
    project.sh(f"umask {umask}; swamp workflow run flow; swamp workflow history search")
    assert [p for p in (project.root / ".swamp").rglob("*") if p.stat().st_mode & 0o007] == []
    assert project.record_paths()[0].stat().st_mode & 0o070 == group
