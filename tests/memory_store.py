"""Runs and data in memory: a second implementation of the storage protocols."""

import hashlib
import threading
from contextlib import contextmanager

import msgspec
from returns.pipeline import is_successful
from returns.result import Failure, Success

from swamp_core.control.listing import Listing
from swamp_core.refusals import RunOwned, UnreadableRecord
from swamp_core.run.changes import Adopted
from swamp_core.run.journal import encode_lines, header_for
from swamp_core.run.observation import Journal, observe
from swamp_core.run.summary import summarise
from swamp_shell.clock import now
from swamp_shell.data.reads import select_by_reading
from swamp_shell.storage import DataUnreadable, History


class _Kept:
    def __init__(self):
        self.record, self.changes, self.progress, self.log = None, [], [], b""
        self.is_owned = self.is_in_an_attempt = self.is_damaged = False
        self.cancel = None


class MemoryRunStore:
    def __init__(self):
        self._runs, self._admissions, self._lock = {}, {}, threading.Lock()

    def put(self, run, *, is_damaged=False):
        """As if someone else had saved it."""
        kept = self._kept(run.ref)
        kept.record, kept.changes, kept.is_damaged = run, [Adopted(run)], is_damaged

    def contents(self):
        kept = self._runs.items()
        return {key: (k.record, [*k.changes, *k.progress], k.log) for key, k in kept if k.record}

    @contextmanager
    def own(self, run):
        kept = self._kept(run)
        with self._lock:
            is_taken, kept.is_owned = kept.is_owned, True
        if is_taken:
            yield Failure(RunOwned(run))
            return
        try:
            yield Success(_Owned(self, run, kept))
        finally:
            kept.is_owned = kept.is_in_an_attempt = False

    def load(self, run):
        kept = self._kept(run)
        if kept.is_damaged:
            return Failure(UnreadableRecord(f"workflow-run-{run.run_id}", "it is damaged"))
        if (record := kept.record) is None:
            return Success(None)
        lines = encode_lines([header_for(record), *kept.progress]) if record.journal_id else b""
        return Success(observe(record, Journal(lines, kept.is_in_an_attempt)))

    def history(self, run):
        kept = self._kept(run)
        return Success(History([*kept.changes, *kept.progress]))

    def find(self, run_id, workflow_id=None):
        refs = (ref for ref in self._refs(workflow_id) if ref.run_id == run_id)
        return next(refs, None)

    def listing(self, workflow_id=None, *, afresh=False):
        loaded = [self.load(ref) for ref in self._refs(workflow_id)]
        return Listing(
            [summarise(each.unwrap().run) for each in loaded if is_successful(each)],
            [each.failure() for each in loaded if not is_successful(each)],
        )

    def search(self, wanted, limit=None, offset=0):
        return self.listing().narrowed(wanted, limit, offset)

    @contextmanager
    def admission(self, workflow_id):
        with self._admissions.setdefault(workflow_id, threading.Lock()):
            yield

    def remember_listings(self):
        pass

    def ask_to_cancel(self, run, request):
        self._kept(run).cancel = request

    def add_to_log(self, run, text):
        self._kept(run).log += text.encode()

    def log_length(self, run):
        return len(self._kept(run).log)

    def read_log(self, run, start, end):
        return self._kept(run).log[start:end]

    def address(self, run, part):
        return f"memory:{run.run_id}/{part}"

    def _kept(self, run):
        return self._runs.setdefault((run.workflow_id, run.run_id), _Kept())

    def _refs(self, workflow_id):
        records = (kept.record for kept in list(self._runs.values()) if kept.record)
        return [run.ref for run in records if workflow_id in (None, run.workflow_id)]


class _Owned:
    def __init__(self, store, run, kept):
        self._store, self._run, self._kept = store, run, kept
        self._logging = threading.Lock()

    def load(self):
        return self._store.load(self._run)

    def save(self, commit):
        kept = self._kept
        kept.changes += [*kept.progress, *commit.changes]
        kept.is_in_an_attempt = commit.run.status == "running"
        kept.record, kept.progress, kept.cancel = commit.run, [], None

    def append(self, changes):
        self._kept.progress += changes

    def sync(self):
        pass

    def note_process(self, started):
        self.append([started])

    def loss(self):
        return None

    def log(self, text):
        with self._logging:
            self._kept.log += text.encode()

    def cancel_request(self):
        return self._kept.cancel

    def delete(self):
        kept = self._kept
        kept.record, kept.changes, kept.progress, kept.log = None, [], [], b""


class MemoryDataStore:
    def __init__(self):
        self._names, self._lock = {}, threading.Lock()

    def contents(self):
        return {key: list(versions) for key, versions in self._names.items()}

    def write(self, new, content, *, durably=False, secrets=None):
        with self._lock:
            versions = self._names.setdefault(new.key, {})
            number = max(new.after, max(versions, default=0)) + 1
            raw = b"".join(content(number))
            version = new.as_version(number, now(), len(raw), hashlib.sha256(raw).hexdigest())
            versions[number] = version, raw, b"".join(secrets.stream([raw])) if secrets else raw
        return version

    def reserve(self, key, after):
        return max(after, self.latest(key) or 0) + 1

    def remove(self, key, numbers=None):
        for number in self.versions(key) if numbers is None else numbers:
            del self._names[key][number]

    def keys(self, model_type, model_id):
        return [k for k in self.all_keys() if (k.model_type, k.model_id) == (model_type, model_id)]

    def all_keys(self):
        keys = (key for key, versions in list(self._names.items()) if versions)
        return sorted(keys, key=msgspec.structs.astuple)

    def select(self, wanted):
        return select_by_reading(self, wanted)

    def versions(self, key):
        return sorted(self._names.get(key, ()))

    def latest(self, key):
        return max(self.versions(key), default=None)

    def find(self, key, number=None):
        versions = self._names.get(key, {})
        return versions.get(max(versions, default=0) if number is None else number, [None])[0]

    def content(self, key, number):
        if not self.find(key, number):
            raise DataUnreadable(f"{self.address(key, number)} is gone")
        return self._names[key][number][1]

    def shown_content(self, version):
        return self._names[version.key][version.number][2]

    def address(self, key, number):
        return f"memory:{key.name}/{number}"

    path = address
