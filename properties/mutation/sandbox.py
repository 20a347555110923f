"""A temporary copy of the checkout, in which tests run with limits on time and memory."""

import multiprocessing
import os
import shutil
import signal
import tempfile
from contextlib import closing, contextmanager, suppress
from importlib.util import cache_from_source
from pathlib import Path

import psutil

from mutation.probes import CORE
from mutation.runner import IMPORTING, OWNER, Ended, Trial, serve

_SECONDS_TO_COLLECT = 120

# Each runner is forked from a process that has the libraries loaded, but none of the product.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(
    [
        *("mutmut.mutation.file_mutation", "psutil", "pytest", "hypothesis.stateful", "pdb"),
        *("msgspec", "returns.result", "returns.pipeline", "yaml", "jsonschema_rs", "regex"),
    ]
)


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

    def runner(self, files):
        """Imports those files of tests, and the product as it now stands in the sandbox."""
        return closing(Runner(self, files))


class Runner:
    """A process that has collected some tests, and forks to run any of them."""

    def __init__(self, sandbox, files):
        self._owner, self._scratch = str(sandbox.checkout), Path(tempfile.mkdtemp())
        self._scratch.chmod(0o711)  # The tests run PostgreSQL as another user.
        self._pipe, theirs = _PROCESSES.Pipe()
        self._process = _PROCESSES.Process(
            target=serve, args=(sandbox.checkout, sandbox.marks, self._scratch, files, theirs)
        )
        self._process.start()
        theirs.close()
        self.collected = self._receive(_SECONDS_TO_COLLECT)
        """None if the tests could not be imported."""

    def run(self, trial: Trial, seconds_for):
        """How each test ended."""
        if self.collected is None:
            return [Ended(IMPORTING, "failed")]
        self._pipe.send(trial)
        fork, running, ends = self._pipe.recv(), None, []
        while True:
            match self._receive(seconds_for(running) if running else _SECONDS_TO_COLLECT):
                case str(test):
                    running = test
                case Ended() as end:
                    running = None
                    ends.append(end)
                case None:
                    os.kill(fork, signal.SIGKILL)
                    self._end_leftovers()
                    ends.append(Ended(running or IMPORTING, "hung"))
                    running = None
                case _:  # The fork's exit status.
                    return ends + [Ended(running, "failed")] * (running is not None)

    def close(self):
        self._process.kill()
        self._process.join()
        self._end_leftovers()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _receive(self, seconds):
        with suppress(EOFError):
            return self._pipe.recv() if self._pipe.poll(seconds) else None

    def _end_leftovers(self):
        """Steps have sessions of their own, so only what they inherit shows whose they are."""
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get(OWNER) == self._owner:
                    process.kill()
