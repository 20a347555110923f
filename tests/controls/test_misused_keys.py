"""`validate` names each misuse of the keys that control retries."""

import jsonschema_rs
import pytest

from builders import expr, gate, job, nested, probe, workflow
from outcomes import refusal_of, run, words
from swamp_core.definition.file_schema import workflow_schema

FINALLY = {"finally": True}


def with_retry(**retry):
    return [job("main", probe("a", retry=retry))]


def in_the_task():
    step = probe("a")
    step["task"]["retry"] = {"tries": 2}
    return [job("main", step)]


@pytest.mark.parametrize(
    ("jobs", "said"),
    [
        (with_retry(delay="1s"), "retry.tries: must be a whole number"),
        (with_retry(tries=0), "retry.tries: must be a whole number"),
        (with_retry(tries=True), "retry.tries: must be a whole number"),
        (with_retry(tries=2, delay="soon"), "retry.delay: must be a time"),
        (with_retry(tries=2, maxDelay=-1), "retry.maxDelay: must be a time"),
        (with_retry(tries=2, maxDelay="999999w"), "limit"),
        (with_retry(tries=2, backoff=0.5), "retry.backoff: must be a number, 1 or more"),
        (with_retry(tries=2, maxdelay=1), '"maxDelay"'),
        (with_retry(tries=2, when=expr("true")), "is bare CEL"),
        (with_retry(tries=2, when="error.code == 1"), 'error has no "code"'),
        (with_retry(tries=2, when="1 +"), "does not parse"),
        ([job("main", probe("a", retry=3))], "retry: must be a map"),
        (in_the_task(), "put it beside task"),
        ([job("main", probe("a", expr("error.message")))], '"error"'),
        ([job("main", gate("a", retry={"tries": 2}))], "only a model_method"),
        ([job("main", probe("a", keepSucceeded=True))], "only for a forEach or a workflow"),
        ([job("main", probe("a", failFast=True))], "only for a forEach"),
        ([job("main", probe("a", each="[1]", failFast=True, allowFailure=True))], "allowFailure"),
        ([job("main", probe("lock"), probe("a", undoes=["lokc"]))], 'did you mean "lock"'),
        ([job("main", probe("a", undoes=["a"]))], "itself"),
        ([job("main", probe("b"), probe("a", undoes="b"))], "must be a list"),
        ([job(j, probe("b")) for j in "xy"] + [job("z", probe("a", undoes=["b"]))], "ambiguous"),
        ([job("x", probe("a")), job("z", probe("b"), needs="x", **FINALLY)], "has no dependsOn"),
        ([job("x", probe("a"), needs="z"), job("z", probe("b"), **FINALLY)], "nothing can depend"),
        ([job("z", gate("a"), **FINALLY)], "cannot wait at a gate"),
        ([job("z", nested("a", "gated"), **FINALLY)], '"gated" has one'),
        ([job("main", probe("a", expr("run.outcome")))], "only a finally job"),
    ],
)
def test_a_misuse_is_named_and_nothing_runs(project, jobs, said):
    project.define(job("main", gate("ok")), name="gated")
    project.define(*jobs)
    assert said in words(refusal_of(project, "run", "flow"))


def test_every_key_in_its_place_fits_the_schema_and_earns_no_warning(project):
    retry = {"tries": 2, "delay": "500ms", "backoff": 1.5, "maxDelay": 60, "when": "true"}
    push = probe("push", each="[1]", retry=retry, failFast=True, keepSucceeded=True)
    tidy = probe("tidy", expr("run.outcome + steps.push.status"), undoes=["push"])
    jobs = job("main", push), job("last", tidy, **FINALLY)
    jsonschema_rs.validate(workflow_schema(), workflow(*jobs, exclusive=True))
    project.define(*jobs, exclusive=True)
    heard = []
    assert (run(project, on_event=heard.append), heard[0].file_warnings) == ("succeeded", ())
