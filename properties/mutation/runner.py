"""What runs inside a sandbox: pytest, which collects once and then forks for each trial."""

import gc
import importlib
import os
import resource
import sys
import time
from operator import attrgetter
from types import CodeType
from typing import NamedTuple

import pytest

from mutation.probes import CORE, take_marks

IMPORTING = "importing the tests"
OWNER = "MUTATION_SANDBOX"
_MEMORY = 4 << 30


class Swap(NamedTuple):
    """A function that is to take its body from the file as it now is."""

    file: str
    function: str
    line: int


class Trial(NamedTuple):
    tests: list
    swap: Swap | None = None
    stops_at_a_failure: bool = True


class Collected(NamedTuple):
    tests: list
    marks: list


class Ended(NamedTuple):
    test: str
    outcome: str
    """`passed`, `skipped`, `failed` or `hung`."""
    seconds: float = 0
    marks: tuple = ()


def serve(checkout, marks, scratch, files, pipe):
    os.setsid()
    os.chdir(checkout)
    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
    product = [str(checkout / "core"), str(checkout / "shell")]
    sys.path[0:0] = product
    os.environ.update(
        {OWNER: str(checkout)},
        PYTHONPATH=os.pathsep.join(product),
        TMPDIR=str(scratch),
        PROPERTY_NO_SHRINK="1",
        PYTEST_DISABLE_PLUGIN_AUTOLOAD="1",
    )
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    quick = ("--assert=plain", "--tb=native", "-p", "no:cacheprovider", "-p", "no:logging")
    pytest.main([*quick, f"--basetemp={scratch / 'tests'}", *files], [_Plugin(pipe, marks)])


def _module(file):
    name = ".".join(("swamp_core", *file.removesuffix(".py").split("/")))
    return importlib.import_module(name.removesuffix(".__init__"))


def _swap(file, function, line):
    module = _module(file)
    with open(module.__file__) as source:
        whole = compile(source.read(), module.__file__, "exec")
    named = (
        code
        for outer in _codes_in(whole)
        for code in (outer, *_codes_in(outer))
        if code.co_name == function and "<locals>" not in code.co_qualname
    )
    new = max((code for code in named if code.co_firstlineno <= line), key=_first_line)
    old = attrgetter(new.co_qualname)(module)
    getattr(old, "__func__", old).__code__ = new


_first_line = attrgetter("co_firstlineno")


def _codes_in(code):
    return [each for each in code.co_consts if isinstance(each, CodeType)]


class _Plugin:
    def __init__(self, pipe, marks):
        self._pipe, self._marks = pipe, marks

    def _taken(self):
        return take_marks(self._marks) if self._marks.exists() else []

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session):
        if session.testsfailed:
            return (yield)
        core = session.config.rootpath / CORE
        for path in core.rglob("*.py"):
            _module(str(path.relative_to(core)))
        items = {item.nodeid: item for item in session.items}
        self._pipe.send(Collected(list(items), self._taken()))
        gc.freeze()  # Or a collection would copy every page of a fork.
        trial = self._fork_for_each_trial()
        try:
            if trial.swap:
                _swap(*trial.swap)
            session.items = [items[test] for test in trial.tests if test in items]
            session.config.option.maxfail = int(trial.stops_at_a_failure)
            yield
        finally:
            os._exit(0)

    def _fork_for_each_trial(self):
        """Returns only in a fork."""
        while True:
            trial = self._pipe.recv()
            if not (fork := os.fork()):
                self._pipe.send(os.getpid())
                return trial
            self._pipe.send(os.waitpid(fork, 0)[1])

    def pytest_runtest_logstart(self, nodeid):
        self._pipe.send(nodeid)
        self._began, self._outcome = time.monotonic(), "passed"

    def pytest_runtest_logreport(self, report):
        if not report.passed:
            self._outcome = report.outcome

    def pytest_runtest_logfinish(self, nodeid):
        seconds = time.monotonic() - self._began
        self._pipe.send(Ended(nodeid, self._outcome, seconds, tuple(self._taken())))
