"""A real repository in a temporary folder, whose store and model type record what is done."""

import json
import shutil
import tempfile
from pathlib import Path

from builders import PROBE_TYPE
from project import ProbeArguments
from swamp_core.run.codec import encode_run
from swamp_shell import MethodFailed, ModelType, Output, method
from swamp_shell.execute.stop import Stop
from swamp_shell.operations.request import Caller
from swamp_shell.store.documents import dump
from swamp_shell.store.layout import Layout
from swamp_shell.store.runs import RunStore
from swamp_shell.workspace import Workspace


class RecordingStore(RunStore):
    def __init__(self, layout, saved):
        super().__init__(layout)
        self.saved = saved

    def begin(self, run):
        self.saved.append(run)
        return super().begin(run)

    def save(self, run):
        self.saved.append(run)
        super().save(run)


class Site:
    def __init__(self, documents):
        self.root = Path(tempfile.mkdtemp())
        self.layout = Layout(str(self.root))
        self.failing, self.calls, self.saved, self.events = set(), [], [], []
        for name, document in documents.items():
            self.write(self.root / f"workflows/workflow-{name}.yaml", json.dumps(document).encode())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.remove()

    def remove(self):
        shutil.rmtree(self.root)

    def write(self, path, content):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(content)

    def store(self, runs):
        for run in runs:
            self.write(self.layout.run_file(run.ref, "yaml"), dump(encode_run(run)))

    def read(self, ref):
        return RunStore(self.layout).observe(ref).unwrap().run

    def perform(self, request):
        probe = ModelType(PROBE_TYPE, {"touch": method(ProbeArguments, self._touch)})
        workspace = Workspace(self.layout, [probe], runs=RecordingStore(self.layout, self.saved))
        return request.perform(workspace, Caller(self.events.append, Stop(None)))

    def traces(self):
        """All that a request could leave behind, but for a lock file."""
        paths = (path for path in self.root.rglob("*") if path.suffix != ".lock")
        files = {path: path.is_file() and path.read_bytes() for path in paths}
        return files, list(self.calls), list(self.saved), list(self.events)

    def _touch(self, arguments, context):
        self.calls.append(context.model_name)
        if context.model_name in self.failing:
            raise MethodFailed(f"{context.model_name} is sabotaged")
        return Output(resources={"result": {"value": arguments.value}})
