"""Calling a method, and turning what it returns or raises into the step's outcome."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path

from swamp_core.definition.model import Model
from swamp_core.definition.workflow import StepKey
from swamp_core.execution.signals import MethodCall, Raised, Returned
from swamp_core.run.outputs import method_output
from swamp_core.run.record import Run
from swamp_shell.events import MethodExecuting, ModelResolved
from swamp_shell.execute import results
from swamp_shell.execute.narrator import FailedMethod, Narrator
from swamp_shell.execute.step_output import StepOutput
from swamp_shell.execute.supervisor import JournalFailed, Supervisor
from swamp_shell.methods.model_type import MethodFailed, MethodStopped, Stream
from swamp_shell.store import swamp_caches
from swamp_shell.workspace import Workspace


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
            result = results.encode(output)
        except MethodStopped:
            return None
        except JournalFailed as failure:
            raise failure.cause from None
        except (Exception, SystemExit) as error:
            if context.is_stopping:  # The signal that stops us may well have killed it too.
                return None
            self.narrator.failed_methods[key] = FailedMethod(call.method, last_lines)
            return Raised(key, self._describe(key, error))
        try:
            return self._store(key, model, call.method, result)
        except results.FileFailed as failure:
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

    def _store(self, key: StepKey, model: Model, method: str, result: results.Encoded) -> Returned:
        stored = results.store(result, self._run, key, model, self.workspace.data)
        if complaint := swamp_caches.forget_data(
            self.workspace.layout, (each.key for each in stored)
        ):
            self.narrator.log("WRN", key, complaint)
        self.narrator.data_handles[key] = tuple(each.handle() for each in stored)
        output = method_output(
            model.name, method, (each.resource for each in stored if each.resource)
        )
        return Returned(key, output, tuple(each.artifact() for each in stored))
