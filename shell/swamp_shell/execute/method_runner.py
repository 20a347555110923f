"""Calling a method, and storing what it returns."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path

import msgspec

from swamp_core.definition.model import Model
from swamp_core.definition.workflow import StepKey
from swamp_core.execution.signals import MethodCall, Raised, Returned
from swamp_core.run.outputs import Resource, method_output
from swamp_core.run.record import Run
from swamp_core.values import Document
from swamp_shell.events import MethodExecuting, ModelResolved
from swamp_shell.execute.narrator import FailedMethod, Narrator
from swamp_shell.execute.step_output import StepOutput
from swamp_shell.execute.supervisor import JournalFailed, Supervisor
from swamp_shell.methods.model_type import MethodFailed, MethodStopped, Output, Stream
from swamp_shell.store import swamp_caches
from swamp_shell.store.data import DataKey, Metadata, NewData
from swamp_shell.workspace import Workspace

# Attributes up to this size are kept in the record too, where retention cannot remove them.
LARGEST_INLINE_BYTES = 4096


class _FileFailed(Exception):
    """A method's own iterator raised, which is the step's failure and not the disk's."""

    def __init__(self, cause: Exception) -> None:
        self.cause = cause


class _Context:
    def __init__(self, runner: "MethodRunner", key: StepKey, call: MethodCall) -> None:
        self.root = runner.root
        self.model_name = call.model.name
        self.environment: Mapping[str, str] = runner.workspace.environment
        self.output = StepOutput(key, call, runner.narrator)
        self._key = key
        self._supervisor = runner.supervisor

    @property
    def is_stopping(self) -> bool:
        return self._supervisor.is_stopping

    def log(self, line: str) -> None:
        self.write("stdout", f"{line}\n".encode(errors="replace"))

    def write(self, stream: Stream, chunk: bytes) -> None:
        self.output.write(stream, chunk)

    def supervising(self, pid: int) -> AbstractContextManager[None]:
        return self._supervisor.supervising(self._key, pid)


class MethodRunner:
    def __init__(
        self, workspace: Workspace, run: Run, narrator: Narrator, supervisor: Supervisor
    ) -> None:
        self.workspace = workspace
        self.narrator = narrator
        self.supervisor = supervisor
        self.root = Path(workspace.layout.root)
        self._run = run

    def call(self, key: StepKey, call: MethodCall) -> Returned | Raised | None:
        """None if it was stopped. Raises OSError if its result cannot be stored."""
        model_type = self.workspace.types.model_type(call.model.type).unwrap()
        model = self.workspace.catalog.model_files.store(call.model, model_type.version)
        self._announce(key, model, call.method)
        context = _Context(self, key, call)
        try:
            try:
                output = model_type.methods[call.method].invoke(call, context)
            finally:
                last_lines = context.output.close()
            resources = _encode_resources(output)
        except MethodStopped:
            return None
        except JournalFailed as failure:
            raise failure.cause from None
        except (Exception, SystemExit) as error:
            if context.is_stopping:
                return None
            self.narrator.failed_methods[key] = FailedMethod(call.method, last_lines)
            return Raised(key, self._describe(key, error))
        try:
            return self._store(key, model, call.method, resources, output.files)
        except _FileFailed as failure:
            return Raised(key, self._describe(key, failure.cause))

    def _announce(self, key: StepKey, model: Model, method: str) -> None:
        job, step = key
        self.narrator.tell(
            ModelResolved(
                job_id=job,
                step_id=step,
                model_name=model.name,
                model_type=model.type,
                model_id=model.id,
                method_name=method,
            )
        )
        self.narrator.tell(
            MethodExecuting(job_id=job, step_id=step, model_name=model.name, method_name=method)
        )

    def _describe(self, key: StepKey, error: BaseException) -> str:
        text = str(error).encode(errors="replace").decode()
        if isinstance(error, MethodFailed):
            return text
        import traceback

        # The frames alone: the message goes into the record, where withheld inputs are masked.
        self.narrator.log("ERR", key, "".join(traceback.format_tb(error.__traceback__)).rstrip())
        return f"{type(error).__name__}: {text}"

    def _store(
        self,
        key: StepKey,
        model: Model,
        method: str,
        resources: Mapping[str, bytes],
        files: Mapping[str, bytes | Iterable[bytes]],
    ) -> Returned:
        # Files go first, so that a guard which finds the resource finds the whole result.
        file_data = [
            self._write(key, model, name, "file", _chunks(content))
            for name, content in files.items()
        ]
        resource_data, references = [], []
        for name, raw in resources.items():
            is_inline = len(raw) <= LARGEST_INLINE_BYTES
            written = self._write(key, model, name, "resource", [raw], is_sole_copy=not is_inline)
            attributes = msgspec.json.decode(raw) if is_inline else None
            resource_data.append(written)
            references.append(Resource(name, written.version, model.type, model.id, attributes))
        keys = (DataKey(model.type, model.id, name) for name in (*resources, *files))
        if complaint := swamp_caches.forget_data(self.workspace.layout, keys):
            self.narrator.log("WRN", key, complaint)
        artifacts = tuple(map(self._artifact, (*resource_data, *file_data)))
        return Returned(key, method_output(model.name, method, references), artifacts)

    def _write(
        self,
        key: StepKey,
        model: Model,
        name: str,
        kind: str,
        chunks: Iterable[bytes],
        *,
        is_sole_copy: bool = False,
    ) -> Metadata:
        run = self._run
        origin = {"workflowId": run.workflow_id, "workflowRunId": run.id, "source": "step-output"}
        tags = {
            **run.tags,
            **{"type": kind, "specName": name, "modelName": model.name, **origin},
            **{"workflow": run.workflow_name, "job": key.job, "step": key.step},
        }
        owner = {
            **{"ownerType": "model-method", "ownerRef": model.id, **origin},
            **{"workflowName": run.workflow_name, "jobName": key.job, "stepName": key.step},
        }
        content_type = "application/json" if kind == "resource" else "text/plain"
        data = NewData(chunks, content_type, tags, owner, is_sole_copy)
        return self.workspace.data.write(DataKey(model.type, model.id, name), data)

    def _artifact(self, written: Metadata) -> Document:
        initiated_by = {"initiatedBy": self._run.initiated_by} if self._run.initiated_by else {}
        tags = written.tags | initiated_by
        return {
            "dataId": written.id,
            "name": written.name,
            "version": written.version,
            "tags": tags,
        }


def _chunks(content: bytes | Iterable[bytes]) -> Iterator[bytes]:
    try:
        yield from [content] if isinstance(content, bytes) else (b"" + chunk for chunk in content)
    except Exception as error:
        raise _FileFailed(error) from None


def _encode_resources(output: Output) -> dict[str, bytes]:
    """All before any is written, so that a method with a bad result leaves no data."""
    if not isinstance(output, Output):
        raise MethodFailed(f"The method must return an Output, not {type(output).__name__}")
    if clash := output.resources.keys() & output.files.keys():
        raise MethodFailed(f'"{min(clash)}" names both a resource and a file')
    for name, content in output.files.items():
        if isinstance(content, str):
            raise MethodFailed(f'The file "{name}" must be bytes, not text')
    encoded = {name: msgspec.json.encode(value) for name, value in output.resources.items()}
    for name, raw in encoded.items():
        if not raw.startswith(b"{"):
            raise MethodFailed(f'The resource "{name}" must be a struct or a mapping')
    return encoded
