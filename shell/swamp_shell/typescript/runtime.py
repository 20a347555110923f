"""Finding Deno."""

from __future__ import annotations

import os
import shutil
from importlib.util import find_spec

from swamp_shell.methods.context import CallFailed

BRIDGE = os.path.join(os.path.dirname(__file__), "bridge")
# Without these, Deno would write a lock file and `node_modules` beside the sources.
QUIET_FLAGS = ("--quiet", "--no-lock", "--node-modules-dir=none")


def deno() -> str:
    """The one from PyPI, else the one on PATH. Raises CallFailed."""
    if find_spec("deno"):
        from deno import find_deno_bin

        return str(find_deno_bin())
    if found := shutil.which("deno"):
        return found
    raise CallFailed(
        "TypeScript needs Deno, which is not installed. "
        "To install it, in a clone of this project:  pip install '.[typescript]'"
    )
