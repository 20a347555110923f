"""Where a call is made from: a step, or the command line."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path

from swamp_core.data.writes import Provenance
from swamp_core.definition.selection import Selection, Skips
from swamp_core.run.tries import StepTry
from swamp_core.secrecy.kinds import Sink
from swamp_core.secrecy.redactor import Redactor
from swamp_core.values import Value
from swamp_shell.calling.step_output import StepOutput
from swamp_shell.calling.supervisor import Supervisor
from swamp_shell.methods.context import LogLevel, Stream
from swamp_shell.workspace import Workspace

_as_path = cache(Path)


class Site(Value):
    workspace: Workspace
    output: StepOutput
    supervisor: Supervisor
    provenance: Provenance
    skips: Skips
    workflow_reports: Selection = Selection()
    callers: tuple[str, ...] = ()
    """The methods, if any, that are waiting for this one."""
    step: StepTry | None = None


class SiteConsole:
    """The Console of a method or a report."""

    def __init__(self, site: Site) -> None:
        self.site = site

    @property
    def root(self) -> Path:
        return _as_path(self.site.workspace.layout.root)

    @property
    def environment(self) -> Mapping[str, str]:
        return self.site.workspace.environment

    @property
    def is_stopping(self) -> bool:
        return self.site.supervisor.is_stopping

    def log(self, line: str, level: LogLevel = "info") -> None:
        self.site.output.log(line, level)

    def write(self, stream: Stream, chunk: bytes) -> None:
        self.site.output.write(stream, chunk)

    def supervising(self, pid: int) -> AbstractContextManager[None]:
        return self.site.supervisor.supervising(self.site.output.key, pid)

    def keep_secret(self, value: str) -> None:
        self.site.workspace.secrets.learn("declared", value)

    def redactor(self, sink: Sink) -> Redactor:
        return self.site.workspace.secrets.redactor(sink)
