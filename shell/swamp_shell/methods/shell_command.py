"""The built-in model type, `command/shell`."""

import os
import select
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated

from msgspec import Meta
from returns.pipeline import is_successful

from swamp_core.expression.placement import place
from swamp_core.expression.script import Script
from swamp_core.values import Value, as_text
from swamp_shell.clock import now
from swamp_shell.methods.capture import Capture
from swamp_shell.methods.model_type import (
    MethodContext,
    MethodFailed,
    ModelType,
    Output,
    Stream,
    method,
)
from swamp_shell.store.files import describe

# The shell waits for a line that is sent only once its pid is in the journal. If we die first
# it reads end-of-file and leaves, so no script ever runs that `recover` cannot find.
_AWAIT_SUPERVISION = "read -r SWAMP_GO || exit; unset SWAMP_GO; exec </dev/null; "
_EXIT_CHECK_MS = 50
_READ_BYTES = 64 * 1024
_LARGEST_PIPE = 1024 * 1024


class Arguments(Value):
    run: Script
    working_dir: str | None = None
    timeout: Annotated[float, Meta(ge=0)] | None = None
    env: dict[str, str | int | float | bool | None] | None = None
    ignore_exit_code: bool = False


def execute(arguments: Arguments, context: MethodContext) -> Output:
    began = time.monotonic()
    deadline = began + arguments.timeout / 1000 if arguments.timeout else None
    spill_folder = context.root / ".swamp"
    captures: dict[Stream, Capture] = {
        "stdout": Capture(spill_folder),
        "stderr": Capture(spill_folder),
    }
    try:
        with _spawn(arguments, context) as process, context.supervising(process.pid):
            code = _supervise(process, captures, context, deadline)
        if code is None:
            raise MethodFailed(f"Command timed out after {as_text(arguments.timeout)} ms (code -1)")
        if code and not arguments.ignore_exit_code:
            raise MethodFailed(f"Command exited with code {code}")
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
    return Output(resources={"result": result}, files={"log": _log(captures)})


def _spawn(arguments: Arguments, context: MethodContext) -> subprocess.Popen[bytes]:
    placed = place(arguments.run)
    if not is_successful(placed):
        raise MethodFailed(placed.failure())
    script = placed.unwrap()
    own = {name: as_text(value) for name, value in (arguments.env or {}).items()} | script.variables
    is_inherited = not own and context.environment is os.environ  # Saves encoding it all again.
    try:
        return subprocess.Popen(
            ["sh", "-c", _AWAIT_SUPERVISION + script.source],
            executable="/bin/sh",
            cwd=os.path.join(context.root, arguments.working_dir or ""),
            env=None if is_inherited else {**context.environment, **own},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )
    except OSError as error:
        raise MethodFailed(f"The command could not start: {describe(error)}") from None
    except ValueError as error:
        raise MethodFailed(
            f"The command could not start with that text or environment: {error}"
        ) from None


def _supervise(
    process: subprocess.Popen[bytes],
    captures: dict[Stream, Capture],
    context: MethodContext,
    deadline: float | None,
) -> int | None:
    """The exit code, or None on a timeout. A background child may hold the pipes for ever."""
    assert process.stdin and process.stdout and process.stderr
    with suppress(BrokenPipeError):  # It has left already, over a syntax error.
        process.stdin.write(b"\n")
    streams: dict[int, Stream] = {
        process.stdout.fileno(): "stdout",
        process.stderr.fileno(): "stderr",
    }
    pipes = select.poll()
    for descriptor in streams:
        pipes.register(descriptor, select.POLLIN)

    def read_ready(wait_ms: int, size: int) -> None:
        for descriptor, _ in pipes.poll(wait_ms):
            if chunk := os.read(descriptor, size):
                captures[streams[descriptor]].add(chunk)
                context.write(streams[descriptor], chunk)
            else:
                pipes.unregister(descriptor)
                del streams[descriptor]

    try:
        while streams and process.poll() is None:
            read_ready(_EXIT_CHECK_MS, _READ_BYTES)
            if deadline and time.monotonic() > deadline:
                break
        code = process.wait(deadline and deadline - time.monotonic())
    except BaseException as error:
        from swamp_shell.processes import end_sessions

        end_sessions([process.pid])
        if not isinstance(error, subprocess.TimeoutExpired):
            raise
        code = None
    if streams:
        read_ready(0, _LARGEST_PIPE)
    return 128 - code if code and code < 0 else code


def _log(captures: dict[Stream, Capture]) -> Iterator[bytes]:
    separator = ""
    for stream, capture in captures.items():
        if capture.size:
            yield f"{separator}[{stream}]\n".encode()
            yield from capture.chunks()
            separator = "\n"
        capture.close()


SHELL_COMMAND = ModelType("command/shell", {"execute": method(Arguments, execute)}, "2026.02.09.1")
