"""Under which name, tags and lifetime a method's write is stored."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from returns.result import Failure, Result, Success

from swamp_core.data.stored import JSON, DataKey, Kind, Metadata, Version
from swamp_core.definition.model import Model
from swamp_core.definition.output import Override, Spec, retention_problem
from swamp_core.definition.workflow import StepKey
from swamp_core.instants import Instant
from swamp_core.run.record import Run
from swamp_core.values import Document, Value, as_text, did_you_mean, uuid_named

_STEP_TAGS = ("source", "workflow", "workflowId", "workflowRunId", "job", "step")


class Provenance(Value):
    """Who writes: a step of a run, or a method that was called by itself."""

    tags: dict[str, str] = {}
    owner: dict[str, str] = {}


class NewVersion(Value, kw_only=True):
    key: DataKey
    content_type: str
    lifetime: str
    garbage_collection: int | str
    streaming: bool = False
    tags: dict[str, str]
    owner: Document
    lifecycle: str | None = None
    after: int = 0
    """Its number is above this too."""
    names_its_number: bool = True
    """False if its content is the same whatever the number, which may then be given later."""

    def as_version(self, number: int, now: Instant, size: int, checksum: str) -> Version:
        metadata = Metadata(
            id=data_id(self.key.model_id, self.key.name),
            name=self.key.name,
            version=number,
            content_type=self.content_type,
            lifetime=self.lifetime,
            garbage_collection=self.garbage_collection,
            streaming=self.streaming,
            tags=self.tags,
            owner_definition=self.owner,
            created_at=now,
            size=size,
            checksum=checksum,
            lifecycle=self.lifecycle,
        )
        return Version(self.key, metadata)


def data_id(model_id: str, name: str) -> str:
    """One for all the versions of a name, as in swamp."""
    return uuid_named(f"{model_id}/{name}")


def step_provenance(run: Run, step: StepKey) -> Provenance:
    origin = {"workflowId": run.workflow_id, "workflowRunId": run.id, "source": "step-output"}
    place = {"workflow": run.workflow_name, "job": step.job, "step": step.step}
    owner = {"workflowName": run.workflow_name, "jobName": step.job, "stepName": step.step}
    return Provenance(
        origin | place | own_provenance(run.initiated_by, run.tags).tags, origin | owner
    )


def own_provenance(user: str | None, tags: Mapping[str, str]) -> Provenance:
    """A run's tags cannot change what kind of data it is, or its spec: lookups go by those."""
    free = {name: value for name, value in tags.items() if name not in ("type", "specName")}
    return Provenance(({"initiatedBy": user} if user else {}) | free)


def owned_by(model_id: str, provenance: Provenance) -> Document:
    return {"ownerType": "model-method", "ownerRef": model_id, **provenance.owner}


def varied_name(name: str, values: Sequence[object]) -> str:
    return "-".join([name, *map(as_text, values)])


def find_spec(specs: Mapping[str, Spec] | None, kind: Kind, name: str) -> Result[Spec, str]:
    """A type that declares no specs may write under any."""
    if specs is None:
        return Success(Spec(kind, streaming=kind == "file"))
    spec = specs.get(name)
    if spec and spec.kind == kind:
        return Success(spec)
    known = [each for each in specs if specs[each].kind == kind]
    hint = did_you_mean(name, known) or f" (it has {', '.join(known) or 'none'})"
    return Failure(f'The model type declares no {kind} spec "{name}"{hint}')


def name_problem(name: str) -> str | None:
    if name in ("", "latest") or "/" in name or ".." in name or "\0" in name:
        return f'"{name}" cannot name data: a name is not empty or "latest", and has no "/" or ".."'
    return None


def plan_write(
    model: Model,
    spec: Spec,
    name: str,
    asked: Override,
    override: Override | None,
    provenance: Provenance,
) -> Result[NewVersion, str]:
    """The spec, overlaid by the definition, by what the method asked for, and by the step."""
    lifetime, kept = spec.lifetime, spec.garbage_collection
    for layer in (model.resources.get(asked.spec_name), asked, override):
        if layer:
            lifetime, kept = layer.lifetime or lifetime, layer.garbage_collection or kept
    if problem := retention_problem(lifetime, kept):
        return Failure(f'The data "{name}" cannot be stored: {problem}')
    own = {"specName": asked.spec_name, "modelName": model.name}
    tags = {"type": spec.kind, **model.tags, **spec.tags, **asked.tags, **own}
    default_type = JSON if spec.kind == "resource" else "text/plain"
    return Success(
        NewVersion(
            key=DataKey(
                model.type, model.id, varied_name(name, override.vary) if override else name
            ),
            content_type=asked.content_type or spec.content_type or default_type,
            lifetime=lifetime,
            garbage_collection=kept,
            streaming=spec.streaming if asked.streaming is None else asked.streaming,
            tags=tags | provenance.tags | (override.tags if override else {}),
            owner=owned_by(model.id, provenance),
        )
    )


def deletion_marker(
    last: Version, content: object, method: str, now: Instant, provenance: Provenance
) -> tuple[NewVersion, Document]:
    """The version that says a resource is deleted: its last content, and when and by what."""
    old = last.metadata
    new = NewVersion(
        key=DataKey(last.key.model_type, last.key.model_id, old.name),
        content_type=old.content_type,
        lifetime=old.lifetime,
        garbage_collection=old.garbage_collection,
        tags={k: v for k, v in old.tags.items() if k not in _STEP_TAGS} | provenance.tags,
        owner=owned_by(last.key.model_id, provenance),
        lifecycle="deleted",
    )
    kept = content if isinstance(content, dict) else {}
    return new, {**kept, "deletedAt": now, "deletedByMethod": method}
