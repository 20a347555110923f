"""`data get`, `list`, `versions` and `query`, and `report get`. Secrets stay references."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import msgspec
from returns.result import Failure, Result, Success

from swamp_core.cel.conversions import to_json
from swamp_core.cel.values import LazyMap, NoValue
from swamp_core.data.reports import WORKFLOW_DATA
from swamp_core.data.stored import JSON, DataKey, Version
from swamp_core.definition.model import Model
from swamp_core.evaluation.query import Query, parse_query, rows
from swamp_core.evaluation.records import record
from swamp_core.refusals import BadRequest, Refusal
from swamp_core.run.record import Run
from swamp_core.values import Document, Value, did_you_mean
from swamp_core.world import World
from swamp_shell.data.reads import every_version, newest
from swamp_shell.operations.finding import find_workflow
from swamp_shell.operations.history import load_run
from swamp_shell.operations.models import find_model
from swamp_shell.operations.request import Caller, Reply, Request, refused
from swamp_shell.workspace import Workspace

Answer = Result[Reply[Document], Refusal]
_NOT_FOUND = "data_not_found"


class _Item(Value):
    version: Version
    written_by: Document = {}
    """The job and the step, when a run is asked about."""


class _Holder(Value):
    """A model or a run, and the data that it has."""

    name: str
    about: Document
    items: list[_Item]


def _holder(
    workspace: Workspace, model: str | None, workflow: str | None, run_id: str | None
) -> Result[_Holder, Refusal]:
    if model is not None and not (workflow or run_id):
        return find_model(workspace, model).map(lambda found: _of_model(workspace, found))
    if not (target := run_id or workflow):
        return Failure(BadRequest("Name a model, or give --workflow or --run."))
    return load_run(workspace, target).map(lambda found: _of_run(workspace, found[0], model))


def _of_model(workspace: Workspace, model: Model) -> _Holder:
    versions = newest(workspace.data, workspace.data.keys(model.type, model.id))
    about = {"modelId": model.id, "modelName": model.name, "modelType": model.type}
    return _Holder(f'The model "{model.name}"', about, list(map(_Item, versions)))


def _of_run(workspace: Workspace, run: Run, model: str | None) -> _Holder:
    """A record lists its data by id, with no model; and retention may have removed some."""
    latest = newest(workspace.data, workspace.data.all_keys())
    keys_by_name: dict[object, list[DataKey]] = {}
    for version in latest:
        keys_by_name.setdefault(version.metadata.name, []).append(version.key)
    by_id = {version.metadata.id: version.key for version in latest}

    def items(artifacts: Sequence[Document] | None, written_by: Document) -> Iterator[_Item]:
        for each in artifacts or ():
            known = by_id.get(str(each.get("dataId")))
            for key in [known] if known else keys_by_name.get(each.get("name"), ()):
                version = workspace.data.find(key, msgspec.convert(each.get("version", 0), int))
                if version and version.metadata.id == each.get("dataId"):
                    yield _Item(version, written_by)

    found = [
        *(
            item
            for key, step in run.steps()
            for item in items(step.data_artifacts, {"jobName": key.job, "stepName": key.step})
        ),
        *items(run.workflow_data_artifacts, {}),
    ]
    wanted = [
        each for each in found if model is None or model in _owner(workspace, each.version).values()
    ]
    about = {
        "workflowId": run.workflow_id,
        "workflowName": run.workflow_name,
        "runId": run.id,
        "runStatus": run.status,
    }
    return _Holder(f"Run {run.id}", about, wanted)


def _owner(workspace: Workspace, version: Version) -> Document:
    key, name = version.key, version.metadata.tags.get("modelName")
    if name is None and key.model_type != WORKFLOW_DATA:
        name = find_model(workspace, key.model_id).map(lambda model: model.name).value_or(None)
    return {"modelId": key.model_id, "modelName": name or key.model_id, "modelType": key.model_type}


def _named(holder: _Holder, name: str) -> Result[Version, Refusal]:
    """Of several versions that a run wrote, the last."""
    found = [item.version for item in holder.items if item.version.metadata.name == name]
    if len({version.key for version in found}) > 1:
        why = f'{holder.name} has data "{name}" of several models: name the model too.'
        return Failure(BadRequest(why, "ambiguous_data"))
    if not found:
        hint = did_you_mean(name, (item.version.metadata.name for item in holder.items))
        return Failure(BadRequest(f'{holder.name} has no data "{name}"{hint}.', _NOT_FOUND))
    return Success(max(found, key=lambda version: version.number))


def _plain(value: object) -> Result[object, Refusal]:
    plain = to_json(value)
    return (
        Failure(BadRequest(plain.reason, "data_unreadable"))
        if isinstance(plain, NoValue)
        else Success(plain)
    )


def _content(workspace: Workspace, version: Version) -> Result[object, Refusal]:
    return workspace.decide(
        lambda world: _plain(record(version, world, resolves_secrets=False)["content"])
    )


class GetData(Request[Reply[Document]]):
    model: str | None
    name: str
    version: int | None = None
    workflow: str | None = None
    run_id: str | None = None
    with_content: bool = True

    def perform(self, workspace: Workspace, caller: Caller) -> Answer:
        def numbered(latest: Version) -> Result[Version, Refusal]:
            found = workspace.data.find(
                latest.key, latest.number if self.version is None else self.version
            )
            missing = BadRequest(
                f'The data "{self.name}" has no version {self.version}.', _NOT_FOUND
            )
            return Success(found) if found else Failure(missing)

        def described(version: Version) -> Answer:
            path = workspace.layout.relative(workspace.data.address(version.key, version.number))
            about = {
                **msgspec.to_builtins(version.metadata),
                **_owner(workspace, version),
                "contentPath": path,
            }
            if not self.with_content:
                return Success(Reply(about))
            return _content(workspace, version).map(
                lambda content: Reply({**about, "content": content})
            )

        holder = _holder(workspace, self.model, self.workflow, self.run_id)
        return holder.bind(lambda found: _named(found, self.name)).bind(numbered).bind(described)


class ListData(Request[Reply[Document]]):
    model: str | None
    kind_wanted: str | None = None
    workflow: str | None = None
    run_id: str | None = None

    def perform(self, workspace: Workspace, caller: Caller) -> Answer:
        def listed(holder: _Holder) -> Reply[Document]:
            groups: dict[str, list[Document]] = {"log": [], "file": [], "resource": []}
            for item in sorted(holder.items, key=lambda item: item.version.metadata.name):
                data = item.version.metadata
                kind = data.tags.get("type", data.kind)
                owner = _owner(workspace, item.version) if "runId" in holder.about else {}
                if self.kind_wanted in (None, kind):
                    groups.setdefault(kind, []).append(
                        {
                            **{"id": data.id, "name": data.name, "version": data.version},
                            **{"contentType": data.content_type, "type": kind},
                            **{"streaming": data.streaming, "size": data.size},
                            **{"createdAt": data.created_at, **owner, **item.written_by},
                        }
                    )
            filled = [{"type": kind, "items": items} for kind, items in groups.items() if items]
            return Reply(
                {**holder.about, "groups": filled, "total": sum(map(len, groups.values()))}
            )

        return _holder(workspace, self.model, self.workflow, self.run_id).map(listed)


class ListVersions(Request[Reply[Document]]):
    model: str
    name: str

    def perform(self, workspace: Workspace, caller: Caller) -> Answer:
        def listed(holder: _Holder, latest: Version) -> Reply[Document]:
            versions = [
                {
                    **{"version": each.number, "createdAt": each.metadata.created_at},
                    **{"size": each.metadata.size, "checksum": each.metadata.checksum},
                    "isLatest": each.number == latest.number,
                }
                for each in reversed(every_version(workspace.data, latest.key))
            ]
            return Reply(
                {
                    "dataName": self.name,
                    **holder.about,
                    "versions": versions,
                    "total": len(versions),
                }
            )

        return Result.do(
            listed(holder, latest)
            for holder in _holder(workspace, self.model, None, None)
            for latest in _named(holder, self.name)
        )


class QueryData(Request[Reply[Document]]):
    predicate: str
    select: str | None = None
    limit: int | None = None

    def perform(self, workspace: Workspace, caller: Caller) -> Answer:
        def answered(query: Query, world: World) -> Answer:
            found = list(rows(query, world, resolves_secrets=False))
            shown = [
                _as_listed(row) if isinstance(row, LazyMap) else row for row in found[: self.limit]
            ]
            head = {} if self.select else {"predicate": self.predicate}
            counts = {"total": len(shown), "limited": len(found) > len(shown)}
            return _plain(shown).map(lambda results: Reply({**head, "results": results, **counts}))

        parsed = refused(parse_query(self.predicate, self.select), "invalid_query")
        return parsed.bind(lambda query: workspace.decide(partial(answered, query)))


def _as_listed(row: LazyMap) -> Document:
    """A file's text may be long, so only `--select` gives it."""
    left_out = ("attributes",) if row["contentType"] == JSON else ("attributes", "content")
    return {field: row[field] for field in row if field not in left_out}


class GetReport(Request[Reply[Document]]):
    name: str
    model: str | None = None
    workflow: str | None = None

    def perform(self, workspace: Workspace, caller: Caller) -> Answer:
        def newest_report(keys: list[DataKey]) -> Result[Version, Refusal]:
            found = [
                version
                for version in newest(workspace.data, keys)
                if version.metadata.tags.get("reportName") == self.name
                and version.metadata.content_type != JSON
            ]
            if len({version.key.model_id for version in found}) > 1:
                why = f"There are several reports {self.name}: choose with --model or --workflow."
                return Failure(BadRequest(why, "ambiguous_data"))
            if not found:
                return Failure(BadRequest(f"No report {self.name} is stored there.", _NOT_FOUND))
            return Success(max(found, key=lambda version: version.metadata.created_at))

        return (
            self._keys(workspace)
            .bind(newest_report)
            .bind(lambda found: self._described(workspace, found))
        )

    def _keys(self, workspace: Workspace) -> Result[list[DataKey], Refusal]:
        data = workspace.data
        if self.model and self.workflow:
            return Failure(BadRequest("Give either --model or --workflow."))
        if self.model:
            return find_model(workspace, self.model).map(lambda m: data.keys(m.type, m.id))
        if self.workflow:
            return find_workflow(workspace, self.workflow).map(
                lambda w: data.keys(WORKFLOW_DATA, w.id)
            )
        return Success(data.all_keys())

    def _described(self, workspace: Workspace, version: Version) -> Answer:
        key, data = version.key, version.metadata
        twin = workspace.data.find(DataKey(key.model_type, key.model_id, f"{data.name}-json"))
        about = {
            **{"reportName": self.name, "reportScope": data.tags.get("reportScope")},
            **_owner(workspace, version),
            **{"version": data.version, "createdAt": data.created_at, "dataName": data.name},
        }
        return Result.do(
            Reply[Document]({**about, "markdown": markdown, "json": json})
            for markdown in _content(workspace, version)
            for json in (_content(workspace, twin) if twin else _plain({}))
        )
