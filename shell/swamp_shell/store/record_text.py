"""The text of a run's record. A retry changes few steps, and the others keep the text they had."""

from __future__ import annotations

import uuid
from contextlib import suppress
from itertools import chain

import msgspec

from swamp_core.run.codec import encode_run_with, encode_step
from swamp_core.run.record import Run, StepRun
from swamp_shell.store.documents import dump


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
        gap, kept = uuid.uuid4().hex, []

        def encode(step: StepRun) -> object:
            if known := self._known.get(id(step)):
                kept.append(known[1])
            return gap if known else encode_step(step)

        text = dump(encode_run_with(run, encode))
        if not kept:
            return text
        first, *rest = text.split(f'"{gap}"'.encode())
        return b"".join([first, *chain.from_iterable(zip(kept, rest, strict=True))])
