"""Breaks a temporary copy of the core, one fault at a time, and expects the properties to fail.

Run it as `python properties/mutation_check.py [TEXT]`; TEXT picks the faults that contain it.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import pytest

from mutants import MUTANTS

PROPERTIES = Path(__file__).resolve().parent
CORE = PROPERTIES.parent / "core" / "swamp_core"


def python(copy, *arguments):
    """With no bytecode, since a cache could not tell two quick edits of one file apart."""
    settings = {"PYTHONPATH": str(copy.parent), "PROPERTY_NO_SHRINK": "1"}
    command = [sys.executable, "-B", *arguments]
    return subprocess.run(
        command, env=os.environ | settings, cwd=copy.parent, capture_output=True, text=True
    )


def outcome_of(copy, tests):
    ended = python(copy, "-m", "pytest", "-x", "-p", "no:cacheprovider", str(PROPERTIES / tests))
    return pytest.ExitCode(ended.returncode)


@cache
def passes_unbroken(copy, tests):
    return outcome_of(copy, tests) == pytest.ExitCode.OK


def verdict(copy, mutant):
    path = copy / mutant.file
    source = path.read_text()
    if source.count(mutant.old) != 1:
        return f"STALE (its text is not in {mutant.file} exactly once)"
    if not passes_unbroken(copy, mutant.caught_by):
        return f"UNTESTED ({mutant.caught_by} fails without it)"
    broken = source.replace(mutant.old, mutant.new)
    compile(broken, path, "exec")
    path.write_text(broken)
    outcome = outcome_of(copy, mutant.caught_by)
    path.write_text(source)
    return "caught" if outcome == pytest.ExitCode.TESTS_FAILED else f"MISSED ({outcome.name})"


def main(wanted=""):
    chosen = [mutant for mutant in MUTANTS if wanted in mutant.fault]
    caught = 0
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / CORE.name
        shutil.copytree(CORE, copy, ignore=shutil.ignore_patterns("__pycache__"))
        imported = python(copy, "-c", "import swamp_core; print(swamp_core.__file__)").stdout
        assert imported.startswith(str(copy)), f"the copy is not the core in use: {imported}"
        for mutant in chosen:
            result = verdict(copy, mutant)
            caught += result == "caught"
            print(f"{result}: {mutant.fault}", flush=True)
    print(f"{caught} of {len(chosen)} caught")
    return 0 if caught == len(chosen) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
