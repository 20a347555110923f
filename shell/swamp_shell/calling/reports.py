"""Running reports, after a call or after a run. One that fails or is missing is only a warning."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator

import msgspec
from msgspec.structs import replace

from swamp_core.data.reports import (
    WORKFLOW_DATA,
    ReportResult,
    ReportScope,
    report_versions,
    wanted_reports,
)
from swamp_core.data.resources import resources_of
from swamp_core.data.stored import DataKey
from swamp_core.definition.workflow import MethodTask, StepKey, Workflow
from swamp_core.results import is_successful, or_none
from swamp_core.run.record import Run, StepRun
from swamp_core.run.templates import templates_of
from swamp_core.values import Document, Value, mapping_at
from swamp_shell.calling.called import Called
from swamp_shell.calling.site import Site, SiteConsole
from swamp_shell.methods.context import EngineFault, Handle, MethodFailed, MethodStopped
from swamp_shell.methods.model_type import ReportType
from swamp_shell.storage import DataUnreadable
from swamp_shell.workspace import Workspace


class Reported(Value):
    results: list[ReportResult] = []
    handles: list[Handle] = []


class _Subject(Value):
    """What is reported on, and whose data the result becomes."""

    owner_type: str
    owner_id: str
    scopes: Collection[ReportScope]
    facts: Callable[[], Document]
    iteration: str | None = None


def report_on_call(names: list[str], called: Called, site: Site) -> Called:
    call, succeeded = called.call, called.error is None

    def facts() -> Document:
        return {
            **called.facts(site.workspace.secrets.redactor("message")),
            "definition": call.model.identity,
            "methodName": call.method,
            "executionStatus": "succeeded" if succeeded else "failed",
            "dataHandles": [handle.described() for handle in called.handles],
            **({} if succeeded else {"errorMessage": called.error}),
        }

    scopes: list[ReportScope] = ["method", "model"] if succeeded else ["method"]
    # Those that only the workflow requires are missed once, after the run.
    own = [name for name in names if name not in site.workflow_reports.required(call.method)]
    subject = _Subject(call.model.type, call.model.id, scopes, facts, call.iteration)
    done = _run_all(names, own, subject, site)
    return replace(called, reports=tuple(done.results), report_handles=tuple(done.handles))


def report_on_run(run: Run, workflow: Workflow, site: Site) -> Reported:
    def facts() -> Document:
        return {
            "workflowId": run.workflow_id,
            "workflowRunId": run.id,
            "workflowName": run.workflow_name,
            "workflowStatus": run.status,
            "inputs": site.workspace.fit_to_show(run).current_inputs(),
            "stepExecutions": list(_executions(run, workflow, site.workspace)),
        }

    every = [each.name for each in workflow.reports.require]
    names = wanted_reports(every, [workflow.reports], None, site.skips)
    return _run_all(
        names, names, _Subject(WORKFLOW_DATA, run.workflow_id, ["workflow"], facts), site
    )


def _run_all(names: list[str], if_missing: list[str], subject: _Subject, site: Site) -> Reported:
    done = Reported()
    for name in names:
        found = site.workspace.types.extensions.report(name)
        if not is_successful(found):
            if name in if_missing:
                done.results.append(ReportResult(name, None, False, error=found.failure()))
                site.output.warn(f"The report {name} did not run: {found.failure()}")
        elif (report := found.unwrap()).scope in subject.scopes and not site.skips.skips_report(
            name, report.labels
        ):
            _run_one(name, report, subject, site, done)
    return done


def _run_one(name: str, report: ReportType, subject: _Subject, site: Site, done: Reported) -> None:
    secrets = site.workspace.secrets
    try:
        markdown, json = report.execute(
            {**subject.facts(), "scope": report.scope}, SiteConsole(site)
        )
        markdown, json = (
            secrets.redactor("output").text(markdown),
            secrets.redactor("output").value(json),
        )
        if markdown:
            done.handles.extend(_store(name, report.scope, markdown, json, subject, site.workspace))
            done.results.append(ReportResult(name, report.scope, True, markdown, json))
    except (MethodFailed, MethodStopped, DataUnreadable, EngineFault, OSError) as error:
        why = "it was stopped" if isinstance(error, MethodStopped) else str(error)
        why = secrets.redactor("message").text(why)
        done.results.append(ReportResult(name, report.scope, False, error=why))
        site.output.warn(f"The report {name} failed: {why}")


def _store(
    name: str, scope: ReportScope, markdown: str, json: object, of: _Subject, workspace: Workspace
) -> list[Handle]:
    as_text, as_json = report_versions(name, scope, of.owner_type, of.owner_id, of.iteration)
    encoded = msgspec.json.format(msgspec.json.encode(json), indent=2)
    versions = [
        workspace.data.write(as_text, lambda _: [markdown.encode()]),
        workspace.data.write(as_json, lambda _: [encoded]),
    ]
    workspace.catalog.forget(version.key for version in versions)
    return [Handle(version) for version in versions]


def _executions(run: Run, workflow: Workflow, workspace: Workspace) -> Iterator[Document]:
    """Every method step that ran, in this attempt or an earlier one."""
    templates = templates_of(workflow, run)
    for key, step in run.steps_in("succeeded", "failed"):
        template = templates.of(key.job, step)
        if template and isinstance(template.task, MethodTask):
            yield _execution(key, step, template.task, workspace)


def _execution(key: StepKey, step: StepRun, task: MethodTask, workspace: Workspace) -> Document:
    output = step.output if isinstance(step.output, dict) else {}
    name = str(output.get("model", task.model))
    model = or_none(workspace.model_files.known(name))
    model_type = str(output.get("modelType", model.type if model else task.model_type or ""))
    model_id = str(output.get("modelId", model.id if model else ""))
    attributes = {resource.name: resource.attributes for resource in resources_of(output)}
    versions = (
        workspace.data.find(DataKey(model_type, model_id, str(each.get("name"))), number)
        for each in step.data_artifacts or ()
        if isinstance(number := each.get("version"), int)
    )
    return {
        "jobName": key.job,
        "stepName": key.step,
        "modelName": name,
        "modelType": model_type,
        "modelId": model_id,
        "methodName": output.get("method", task.method),
        "status": step.status,
        "dataHandles": [
            Handle(version, attributes.get(version.key.name)).described()
            for version in versions
            if version and version.metadata.kind != "report"
        ],
        "methodArgs": mapping_at(output, "methodArgs"),
        "globalArgs": mapping_at(output, "globalArgs"),
    }
