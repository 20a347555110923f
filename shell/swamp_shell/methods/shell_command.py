"""The built-in model type, `command/shell`."""

from __future__ import annotations

import os
import shlex
import subprocess
import time
from collections.abc import Collection, Iterator
from contextlib import closing
from functools import cache
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from swamp_core.definition.model import SHELL_TYPE
from swamp_core.definition.output import Spec
from swamp_core.expression.script import Script
from swamp_core.results import is_successful
from swamp_core.run.tries import StepTry
from swamp_core.scripts.shell_variables import place
from swamp_core.secrecy.redactor import Redactor
from swamp_core.values import Value, as_text
from swamp_shell.clock import now
from swamp_shell.methods.capture import Capture
from swamp_shell.methods.context import (
    CallFailed,
    CommandFailed,
    EngineFault,
    MethodContext,
    MethodNeverStarted,
    Stream,
)
from swamp_shell.methods.model_type import ModelType, Output, method
from swamp_shell.methods.piped_process import PipedProcess
from swamp_shell.shortages import is_shortage, patiently
from swamp_shell.store.files import describe

# The shell waits for a line that is sent only once its start is synced and its pid is in the
# journal. If we die first it reads end-of-file and leaves, so no script runs unrecorded.
_AWAIT_SUPERVISION = "read -r SWAMP_GO || exit; unset SWAMP_GO; exec </dev/null; "
# Any user can read a command line, so a script with a secret in it goes by the environment.
_SCRIPT_VARIABLE = "SWAMP_SCRIPT"
_FROM_THE_ENVIRONMENT = f'eval "unset {_SCRIPT_VARIABLE}; ${_SCRIPT_VARIABLE}"'
_RESULT_FIELDS = {
    "exitCode": {"type": "integer"},
    "executedAt": {"type": "string", "format": "date-time"},
    "durationMs": {"type": "integer"},
    **{name: {"type": "string"} for name in ("command", "stdout", "stderr")},
}


class Arguments(Value):
    run: Script
    working_dir: str | None = None
    timeout: Annotated[float, Meta(ge=0)] | None = None
    env: dict[str, str | int | float | bool | None] | None = None
    ignore_exit_code: bool = False


def execute(arguments: Arguments, context: MethodContext) -> Output:
    root = str(context.root)
    spill_folder = f"{root}/.swamp"
    captures: dict[Stream, Capture] = {
        "stdout": Capture(spill_folder),
        "stderr": Capture(spill_folder),
    }
    try:
        with (
            closing(_spawn(arguments, root, context)) as shell,
            context.supervising(shell.process.pid),
        ):
            began = time.monotonic()  # Only now may the script run.
            deadline = began + arguments.timeout / 1000 if arguments.timeout else None
            code = _supervise(shell, captures, context, deadline)
        if code is None:
            message = f"Command timed out after {as_text(arguments.timeout)} ms (code -1)"
            raise CommandFailed(message, -1, has_timed_out=True)
        if code and not arguments.ignore_exit_code:
            raise CommandFailed(f"Command exited with code {code}", code)
    except BaseException:
        for capture in captures.values():
            capture.close()
        raise
    result: dict[str, object] = {
        "exitCode": code,
        "executedAt": now(),
        "command": arguments.run.storable,
        "durationMs": round((time.monotonic() - began) * 1000),
    }
    for stream, capture in captures.items():
        if (text := capture.text()) is not None:
            result[stream] = text
    return Output(
        resources={"result": result}, files={"log": _log(captures, context.redactor("data"))}
    )


def _spawn(arguments: Arguments, root: str, context: MethodContext) -> PipedProcess:
    placed = place(arguments.run, sh_is_bash=_sh_is_bash())
    if not is_successful(placed):
        raise CallFailed(placed.failure())
    script = placed.unwrap()
    own = {name: as_text(value) for name, value in (arguments.env or {}).items()} | script.variables
    source, redactor = script.source, context.redactor("message")
    if arguments.run.is_hidden or redactor.finds_in(source):
        source, own[_SCRIPT_VARIABLE] = _FROM_THE_ENVIRONMENT, source
    is_inherited = not own and context.environment is os.environ  # Saves encoding it all again.
    opening = _AWAIT_SUPERVISION + _exports(context.step, own)
    words = [opening + source]
    if chosen := script.interpreter:
        words = [
            f'{opening}exec "$@"',
            "sh",
            chosen.program,
            *chosen.flags,
            "-c",
            source,
        ]

    def start() -> PipedProcess:
        return PipedProcess(
            ["sh", "-c", *words],
            None if is_inherited else {**context.environment, **own},
            executable="/bin/sh",
            takes_input=True,
            cwd=os.path.join(root, arguments.working_dir) if arguments.working_dir else root,
        )

    try:
        return patiently(start, lambda: context.is_stopping)
    except OSError as error:
        if is_shortage(error):
            raise MethodNeverStarted if context.is_stopping else EngineFault(error) from None
        error.filename = error.filename and redactor.text(str(error.filename))
        raise CallFailed(f"The command could not start: {describe(error)}") from None
    except ValueError as error:
        raise CallFailed(
            f"The command could not start with that text or environment: {error}"
        ) from None


def _exports(step: StepTry | None, own: Collection[str]) -> str:
    """In the script's text, since a process that inherits our environment starts sooner."""
    if step is None:
        return ""
    variables = {
        "SWAMP_RUN_ID": step.run_id,
        "SWAMP_STEP": step.name.replace("\0", " ").replace("\n", " "),
        "SWAMP_TRY": str(step.number),
        "SWAMP_IDEMPOTENCY_KEY": step.idempotency_key,
    }
    words = [f"{name}={shlex.quote(text)}" for name, text in variables.items() if name not in own]
    return f"export {' '.join(words)}; " if words else ""


@cache
def _sh_is_bash() -> bool:
    """Any other than dash is taken for bash, whose rules for values are the stricter."""
    return os.path.basename(os.path.realpath("/bin/sh")) != "dash"


def _supervise(
    shell: PipedProcess,
    captures: dict[Stream, Capture],
    context: MethodContext,
    deadline: float | None,
) -> int | None:
    """The exit code, or None on a timeout. A background child may hold the pipes for ever."""
    process = shell.process
    shell.end_input(b"\n")

    def take(stream: Stream, chunk: bytes) -> None:
        captures[stream].add(chunk)
        context.write(stream, chunk)

    try:
        shell.read(take)
        while shell.open and process.poll() is None:
            if deadline and time.monotonic() > deadline:
                break
            shell.read(take)
        code = process.wait(deadline and deadline - time.monotonic())
    except BaseException as error:
        from swamp_shell.processes import end_sessions

        end_sessions([process.pid])
        if not isinstance(error, subprocess.TimeoutExpired):
            raise
        code = None
    shell.drain(take)
    shell.abandon()
    return 128 - code if code and code < 0 else code


def _log(captures: dict[Stream, Capture], redactor: Redactor) -> Iterator[bytes]:
    separator = ""
    for stream, capture in captures.items():
        if capture.size:
            yield f"{separator}[{stream}]\n".encode()
            yield from redactor.stream(capture.chunks())
            separator = "\n"
        capture.close()


_EXECUTE = method(Arguments, execute, description="Run a shell script")
SHELL_COMMAND = ModelType(
    SHELL_TYPE,
    {"execute": replace(_EXECUTE, awaits_supervision=True)},
    "2026.02.09.1",
    {
        "result": Spec(schema={"type": "object", "properties": _RESULT_FIELDS}),
        "log": Spec("file", content_type="text/plain", streaming=True),
    },
)
