"""A temporary copy of the checkout, in which tests run with limits on time and memory."""

import gc
import multiprocessing
import os
import resource
import shutil
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from importlib.util import cache_from_source
from pathlib import Path
from typing import NamedTuple

import psutil
import pytest

from mutation.probes import CORE, take_marks

MEMORY = 4 << 30
SECONDS_TO_COLLECT = 120
_OWNER = "MUTATION_SANDBOX"

# Each trial is forked from a process that has the libraries loaded, but none of the product.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(
    [
        *("mutmut.mutation.file_mutation", "psutil", "pytest", "hypothesis.stateful", "pdb"),
        *("msgspec", "returns.result", "returns.pipeline", "yaml", "jsonschema_rs", "regex"),
    ]
)


class Ended(NamedTuple):
    test: str
    outcome: str
    """`passed`, `skipped`, `failed` or `hung`."""
    seconds: float = 0
    marks: tuple = ()


def copy_checkout(source, target):
    shutil.copytree(source, target, ignore=shutil.ignore_patterns(".*_cache", ".git", ".venv"))
    return target


class Sandbox:
    def __init__(self, checkout, folder):
        self.checkout = copy_checkout(checkout, folder / "checkout")
        self.marks = folder / "marks"

    @contextmanager
    def mutated(self, mutant):
        self._write(mutant.file, mutant.source)
        try:
            yield
        finally:
            self._write(mutant.file, mutant.original)

    def _write(self, file, text):
        path = self.checkout / CORE / file
        path.write_text(text)
        # Bytecode is matched by size and second, which two mutants can share.
        Path(cache_from_source(path)).unlink(missing_ok=True)

    def run(self, batches, seconds_for, *options):
        """How each test ended. The next batch is collected only if all so far have passed."""
        self.scratch = Path(tempfile.mkdtemp())
        self.scratch.chmod(0o711)  # The tests run PostgreSQL as another user.
        reports, sender = _PROCESSES.Pipe(duplex=False)
        process = _PROCESSES.Process(target=self._run_inside, args=(batches, options, sender))
        process.start()
        sender.close()
        try:
            return list(_until_the_end(reports, seconds_for))
        finally:
            process.kill()
            process.join()
            self._end_leftovers()
            shutil.rmtree(self.scratch, ignore_errors=True)

    def _end_leftovers(self):
        """Steps have sessions of their own, so only what they inherit shows whose they are."""
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get(_OWNER) == str(self.checkout):
                    process.kill()

    def _run_inside(self, batches, options, sender):
        gc.freeze()  # pytest collects as it ends, which would copy every page of the fork.
        os.setsid()
        os.chdir(self.checkout)
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
        product = [str(self.checkout / "core"), str(self.checkout / "shell")]
        sys.path[0:0] = product
        os.environ.update(
            {_OWNER: str(self.checkout)},
            PYTHONPATH=os.pathsep.join(product),
            TMPDIR=str(self.scratch),
            PROPERTY_NO_SHRINK="1",
            PYTEST_DISABLE_PLUGIN_AUTOLOAD="1",
        )
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        quick = ("--assert=plain", "--tb=no", "-p", "no:cacheprovider")
        for number, batch in enumerate(batches):
            folder = f"--basetemp={self.scratch / str(number)}"
            status = pytest.main(
                [*quick, folder, *options, *batch], [_Reporter(sender, self.marks)]
            )
            if status != pytest.ExitCode.OK:
                break
        sender.send(status)


class _Reporter:
    def __init__(self, sender, marks):
        self._sender, self._marks = sender, marks

    def _taken(self):
        return take_marks(self._marks) if self._marks.exists() else []

    def pytest_collection_finish(self):
        self._on_import = self._taken()

    def pytest_runtest_logstart(self, nodeid):
        self._sender.send(nodeid)
        self._began, self._outcome = time.monotonic(), "passed"

    def pytest_runtest_logreport(self, report):
        if not report.passed:
            self._outcome = report.outcome

    def pytest_runtest_logfinish(self, nodeid):
        seconds, marks = time.monotonic() - self._began, (*self._on_import, *self._taken())
        self._sender.send(Ended(nodeid, self._outcome, seconds, marks))


IMPORTING = "importing the tests"


def _until_the_end(reports, seconds_for):
    running = IMPORTING
    while reports.poll(SECONDS_TO_COLLECT if running == IMPORTING else seconds_for(running)):
        try:
            report = reports.recv()
        except EOFError:
            report = pytest.ExitCode.INTERNAL_ERROR
        match report:
            case Ended():
                running = IMPORTING
                yield report
            case str():
                running = report
            case pytest.ExitCode.OK | pytest.ExitCode.TESTS_FAILED:
                return
            case _:
                yield Ended(running, "failed")
                return
    yield Ended(running, "hung")
