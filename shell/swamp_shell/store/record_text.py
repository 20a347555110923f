"""The text of a run's record.

A retry changes few steps, and the others keep the text they had. A step's small results take a line
each, where they would take dozens, which halves a record.
"""

from __future__ import annotations

import uuid
from contextlib import suppress
from itertools import chain

import msgspec

from swamp_core.run.codec import encode_run_with, encode_step
from swamp_core.run.record import Run, StepRun
from swamp_shell.store.documents import dump, one_line

_RESULTS = ("output", "dataArtifacts")  # In the order of a step's keys, as the gaps are filled.


class _Job(msgspec.Struct):
    steps: list[msgspec.Raw]


class _Record(msgspec.Struct):
    jobs: list[_Job]


class RecordText:
    def __init__(self) -> None:
        self._known: dict[int, tuple[StepRun, msgspec.Raw]] = {}
        """By the step's identity, which no other can take while it is held here."""

    def learn(self, run: Run, text: bytes) -> None:
        """`run` is what that text decodes to. Nothing is learnt from YAML that is not JSON."""
        with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
            spelt = msgspec.json.decode(text, type=_Record).jobs
            self._known = {
                id(step): (step, its_text)
                for job, spelt_job in zip(run.jobs, spelt, strict=True)
                for step, its_text in zip(job.steps, spelt_job.steps, strict=True)
            }

    def of(self, run: Run) -> bytes:
        gap = uuid.uuid4().hex
        fillings: list[bytes | msgspec.Raw] = []

        def to_fill(text: bytes | msgspec.Raw) -> str:
            fillings.append(text)
            return gap

        def encode(step: StepRun) -> object:
            if known := self._known.get(id(step)):
                return to_fill(known[1])
            document = encode_step(step)
            for key in _RESULTS:
                if key in document and (line := one_line(document[key])):
                    document[key] = to_fill(line)
            return document

        first, *rest = dump(encode_run_with(run, encode)).split(f'"{gap}"'.encode())
        return b"".join([first, *chain.from_iterable(zip(fillings, rest, strict=True))])
