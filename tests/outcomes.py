"""Short ways to ask the library for something, and to read what came of it."""

import re

from returns.pipeline import is_successful

from swamp_core import explain

LONG_AGO = "2020-01-01T00:00:00.000Z"


def run(project, name="flow", **options):
    """The status that the run ends in."""
    return _report(project.library.run(name, **options)).run.status


def resume(project, name="flow", **options):
    return _report(project.library.resume(name, **options)).run.status


def _report(result):
    assert is_successful(result), words(result.failure())
    return result.unwrap()


def approve(project, gate, name="flow", **options):
    return project.library.decide(name, gate, approve=True, **options).unwrap()


def reject(project, gate, name="flow", **options):
    return project.library.decide(name, gate, approve=False, **options).unwrap()


def refusal_of(project, verb, *operands, **options):
    """Asserts too that the refusal saved nothing and called nothing."""
    with project.untouched():
        return getattr(project.library, verb)(*operands, **options).failure()


def refused_resume(project, name="flow", **options):
    return refusal_of(project, "resume", name, **options)


def words(refusal):
    return explain(refusal).text()


def advice(report):
    return "\n".join(each.line() for each in report.advice)


def values(project, name="flow"):
    """What each succeeded `probe` of the latest run was given."""
    outputs = project.library.outputs(name).unwrap()
    return {step: found["value"] for step, found in outputs.items() if "value" in found}


def result_of(project, step, name="flow"):
    return project.library.outputs(name).unwrap()[step]


def reasons(project, name="flow", **options):
    with project.untouched():
        preview = project.library.plan_resume(name, **options).unwrap()
    return {each.step: each.reason for each in preview.reset}


def drop_keys(project, run_id, *keys):
    """Saves the record without those keys, on the run and on its steps."""
    with project.rewriting(run_id) as record:
        for holder in (record, *(step for job in record["jobs"] for step in job["steps"])):
            for key in keys:
                holder.pop(key, None)


def expire(project, *gates, name="flow"):
    with project.rewriting(project.record(name)["id"]) as record:
        for job in record["jobs"]:
            for step in job["steps"]:
                if step["stepName"] in gates:
                    step["startedAt"] = LONG_AGO


def files_holding(project, text):
    paths = (path for path in (project.root / ".swamp").rglob("*") if path.is_file())
    return [str(p.relative_to(project.root)) for p in paths if text.encode() in p.read_bytes()]


def errors(project, name="flow"):
    """Of the failed steps of the latest run."""
    steps = project.library.get_run(name).unwrap().jobs
    return {step.name: step.error for job in steps for step in job.steps if step.error}


def log_of(project, name="flow"):
    return "\n".join(project.library.logs(name).unwrap())


def printed_in_log(project, name="flow", **options):
    """What steps printed, without our own lines."""
    found = (
        re.fullmatch(r"\S+ \[\w+\] [^(]*?(?: \(stderr\))?: (.*)", line)
        for line in project.library.logs(name, **options).unwrap()
    )
    return [each[1] for each in found if each]


def save_as_swamp(project, *names):
    """Every record of those workflows loses the keys that swamp does not know."""
    on_runs = ("journalId", "attempts", "failOn", "isRedacted", "ancestors", "secretInputs")
    on_runs += ("forEachSteps", "callers", "past", "isClosed")
    on_steps = ("forEachTemplate", "itemDigest", "skippedByCondition", "childRejected", "childRun")
    for record in [record for name in names for record in project.records(name)]:
        drop_keys(project, record["id"], *on_runs, *on_steps)
