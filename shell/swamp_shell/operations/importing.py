"""Copying a repository's files into its datastore. The files are left as they are."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice

from swamp_core.advice.wording import explain
from swamp_core.control.importing import digest_of_run, digest_of_version, families, why_it_stays
from swamp_core.data.stored import DataKey, Version
from swamp_core.data.vaulted import references
from swamp_core.results import all_of, is_successful, or_none
from swamp_core.run.observation import Observation
from swamp_core.run.record import Run, RunRef
from swamp_shell.data.reads import json_content
from swamp_shell.operations.reading import RunLoader
from swamp_shell.postgres import imports, run_logs
from swamp_shell.postgres.database import Database
from swamp_shell.storage import DataUnreadable
from swamp_shell.workspace import Workspace

_LOG_LINES_AT_ONCE = 1000


class Importer:
    def __init__(self, local: Workspace, shared: Workspace, database: Database) -> None:
        self._local = local
        self._database = database
        self._secrets = shared.secrets
        self._runs = database.runs(local.fit_to_show)
        self._data = database.data(shared.layout, shared.secrets)
        self._without_their_data: set[str] = set()
        self.runs = self.versions = self.already_there = 0
        self.left_out: list[str] = []

    def copy_everything(self) -> None:
        """Runs come last, so that none is there before its data. They are listed first."""
        listing = self._local.runs.listing()
        self.left_out += (f"{each.path}: {each.reason}" for each in listing.unreadable)
        digests = {ref: self._digest(ref) for ref in (run.ref for run in listing.runs)}
        self._secrets.learn_every_vault()
        other_ids = set(self._copy_models())
        for key in self._local.data.all_keys():
            self._copy_data(key, is_unreachable=key.model_id in other_ids)
        for family in families(listing.runs):
            self._copy_family(family, digests)
        imports.make_durable(self._database.session)

    def _digest(self, ref: RunRef) -> str | None:
        seen = or_none(self._local.runs.load(ref))
        return digest_of_run(seen.run) if seen else None

    def _copy_models(self) -> Iterator[str]:
        """Gives the ids of those that are left out."""
        for model in self._local.model_files.automatic_ones():
            if self._secrets.redactor("data").finds_in(model.global_arguments):
                why = "its globalArguments hold a secret"
            elif self._database.automatic_models.create(model).id != model.id:
                why = "the datastore has another of that name"
            else:
                continue
            self.left_out.append(f'The model "{model.name}": {why}')
            yield model.id
        self.left_out += self._local.model_files.problems()

    def _copy_data(self, key: DataKey, *, is_unreachable: bool) -> None:
        """A version that was imported and has been removed since is not brought back."""
        own, done = self._local.data, imports.versions(self._database.session, key)
        numbers = own.versions(key)
        collides = set(self._data.versions(key)) & set(numbers) - done.keys()
        for number in numbers:
            version = None
            try:
                if version := own.find(key, number):
                    self._copy_once(version, done.get(number), is_unreachable or bool(collides))
            except DataUnreadable as error:
                why = f"The data {key.model_type}/{key.model_id}/{key.name}: {error}"
                if self.left_out[-1:] != [why]:
                    self.left_out.append(why)
                if version:
                    self._without_their_data.add(version.metadata.owner("workflowRunId"))

    def _copy_once(self, version: Version, as_imported: str | None, is_taken: bool) -> None:
        if (digest := digest_of_version(version)) == as_imported:
            return
        if is_taken or as_imported:
            raise DataUnreadable("the datastore has other data of that name, or lacks its model")
        with self._database.session.transaction():
            self._copy_version(version)
            imports.add_version(self._database.session, version.key, version.number, digest)
        self.versions += 1

    def _copy_version(self, version: Version) -> None:
        data = self._local.data
        content = json_content(data, version) if version.metadata.kind == "resource" else None
        for _, vault, key in references(content, version.key):
            if not is_successful(value := self._local.secrets.look_up(vault, key)):
                raise DataUnreadable(value.failure())
            self._database.fields.write(vault, key, value.unwrap())
        if content is None and self._hides_more_than_we_can(version):
            raise DataUnreadable("it holds a secret that no vault has now")
        with open(data.path(version.key, version.number), "rb") as file:
            self._data.add(version, file)

    def _hides_more_than_we_can(self, version: Version) -> bool:
        data = self._local.data
        raw, shown = data.content(version.key, version.number), data.shown_content(version)
        return shown != raw and shown != b"".join(self._secrets.redactor("data").stream([raw]))

    def _copy_family(self, family: list[RunRef], digests: dict[RunRef, str | None]) -> None:
        """A run and its children go together, or not at all."""
        session, root = self._database.session, family[0].run_id
        earlier = imports.runs(session, [ref.run_id for ref in family])
        with ExitStack() as locks:
            found = all_of(map(RunLoader(self._local, locks).read, family))
            if not is_successful(found):
                self.left_out.append(f"Run {root}: {explain(found.failure()).message}")
            elif why := why_it_stays(found.unwrap(), digests, earlier, self._without_their_data):
                self.left_out.append(f"Run {root}: {why}")
            elif earlier:
                self.already_there += len(family)
            else:
                self._copy_runs(found.unwrap())

    def _copy_runs(self, family: list[Observation]) -> None:
        try:
            with self._database.session.transaction():
                for seen in family:
                    self._copy_run(seen.run)
            self.runs += len(family)
        except DataUnreadable as error:
            self.left_out.append(f"Run {family[0].run.id}: {error}")

    def _copy_run(self, run: Run) -> None:
        history = self._local.runs.history(run.ref)
        if not is_successful(history):
            raise DataUnreadable(history.failure().reason)
        imports.add_run(self._database.session, run.id, digest_of_run(run))
        self._runs.put(run, history.unwrap().changes)
        lines = self._log_of(run)
        while some := b"".join(islice(lines, _LOG_LINES_AT_ONCE)):
            run_logs.add_to_log(self._database.session, run.id, some)

    def _log_of(self, run: Run) -> Iterator[bytes]:
        """swamp's may hold secrets. A line keeps its length, since the history has positions."""
        redactor, runs = self._secrets.redactor("output"), self._local.runs
        if runs.log_length(run.ref):
            with open(self._local.layout.path(runs.address(run.ref, "log")), "rb") as log:
                for line in log:
                    text = line.removesuffix(b"\n")
                    masked = text if run.is_redacted else b"".join(redactor.stream([text]))
                    yield masked.ljust(len(text)) + b"\n"
