"""The real operations over a store that records what is done, and can be made to fail.

Only the workflow files are on disk, unless the store is asked to be.
"""

import json
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

from builders import PROBE_TYPE
from memory_store import MemoryDataStore, MemoryRunStore
from project import ProbeArguments
from reference import Call, fails
from swamp_shell import MethodFailed, ModelType, Output, method
from swamp_shell.operations.request import Caller, perform
from swamp_shell.stop import Stop
from swamp_shell.store.layout import Layout
from swamp_shell.store.runs import FileRunStore


class _Watched:
    """A store, or a run that is owned in it."""

    def __init__(self, inner, site):
        self._inner, self._site = inner, site

    def __getattr__(self, name):
        return getattr(self._inner, name)

    @contextmanager
    def own(self, run):
        with self._inner.own(run) as owned:
            yield owned.map(lambda each: _Watched(each, self._site))

    def save(self, commit):
        self._site.spend_a_write()
        self._inner.save(commit)
        self._site.saved.append(commit.run)

    def append(self, changes, **options):
        self._site.spend_a_write()
        self._inner.append(changes, **options)


class Site:
    def __init__(self, documents, on_disk=False):
        self.root = Path(tempfile.mkdtemp())
        self.layout = Layout(str(self.root))
        self._runs, self.data = None if on_disk else MemoryRunStore(), MemoryDataStore()
        self.failing, self.calls, self.saved, self.events = set(), [], [], []
        self.writes_left = None
        (self.root / "workflows").mkdir()
        self.define(documents)

    def define(self, documents):
        for name, document in documents.items():
            (self.root / f"workflows/workflow-{name}.yaml").write_text(json.dumps(document))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.remove()

    @property
    def runs(self):
        return self._runs or FileRunStore(self.layout)

    def remove(self):
        shutil.rmtree(self.root)

    def spend_a_write(self):
        """Once none is left, the owner is as good as dead."""
        if self.writes_left == 0:
            raise OSError("the owner has crashed")
        self.writes_left = self.writes_left and self.writes_left - 1

    def store(self, runs):
        for run in runs:
            self.runs.put(run)

    def read(self, ref):
        return self.runs.load(ref).unwrap().run

    def perform(self, request):
        probe = ModelType(PROBE_TYPE, {"touch": method(ProbeArguments, self._touch)})
        caller, runs = Caller(self.events.append, Stop(None)), _Watched(self.runs, self)
        try:
            return perform(request, self.layout, caller, [probe], runs, self.data)
        finally:
            self.writes_left = None

    def traces(self):
        """All that a request could leave behind."""
        on_disk = {path: path.is_file() and path.read_bytes() for path in self.root.rglob("*")}
        stored = self.runs.contents(), self.data.contents()
        return on_disk, stored, list(self.calls), list(self.saved), list(self.events)

    def _touch(self, arguments, context):
        label, step = context.model_name, context.step
        self.calls.append(Call(label, step.number, step.idempotency_key, arguments.value))
        if fails(label, step.number, self.failing):
            raise MethodFailed(f"{label} is sabotaged")
        return Output(resources={"result": {"value": arguments.value}})
