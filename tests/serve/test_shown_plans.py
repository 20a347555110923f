"""`planDigest` and `attempt` hold a request to what its sender was shown."""

import pytest

from builders import job, nested, traced
from outcomes import resume, run

CHANGES = {
    "nothing": lambda project: None,
    "a later run": lambda project: run(project),
    "a script": lambda project: project.define(
        job("main", nested("call", "inner"), traced("b", "echo edited", needs="call"))
    ),
    "a child's steps": lambda project: project.define(
        job("main", traced("a"), traced("new")), name="inner"
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_resume_is_refused_after_any_change_to_what_was_shown(project, server, change):
    project.define(job("main", traced("a")), name="inner")
    project.define(job("main", nested("call", "inner"), traced("b", needs="call")))
    about = {"workflowIdOrName": "flow", "runId": project.failed_run("a")}
    digest = server.ask("x.workflow.resume.preview", **about)[-1]["payload"]["data"]["digest"]
    CHANGES[change](project)
    last = server.ask("x.workflow.resume", **about, planDigest=digest)[-1]
    if change == "nothing":
        assert last["type"] == "done"
    else:
        assert "no longer the one that was shown" in last["error"]["message"]


def test_a_run_that_has_failed_again_is_not_closed_unseen(project, server):
    project.define(job("main", traced("a")))
    about = {"workflowIdOrName": "flow", "runId": project.failed_run("a")}
    project.sabotage("a")
    resume(project)
    refused = server.ask("x.workflow.cancel", **about, attempt=1)[-1]
    assert "has been resumed since" in refused["error"]["message"]
    server.ask("x.workflow.cancel", **about, attempt=2)
    assert project.record()["status"] == "cancelled"
