"""`swamp worker`."""

import os
import signal
from collections.abc import Iterator
from typing import Annotated

from typer import Option

from swamp_core import limits
from swamp_core.advice.command import Explanation
from swamp_core.definition.placement import WorkerTraits
from swamp_core.values import Document, mapping_at
from swamp_shell.cli import render
from swamp_shell.cli.arguments import WrongUsage
from swamp_shell.cli.groups import root
from swamp_shell.cli.invocation import Invocation
from swamp_shell.cli.options import command, command_group
from swamp_shell.cli.terminal import Channel
from swamp_shell.clock import now
from swamp_shell.datastore import KEY_VARIABLE
from swamp_shell.operations.datastore import datastore_of
from swamp_shell.operations.workers import ListWorkers
from swamp_shell.stop import Stop, heeded_signals
from swamp_shell.store.faults import refusing_on_a_fault

worker_group = command_group("Run steps for the owners of runs on other hosts.")
root.add_typer(worker_group, name="worker")

_PROCESSORS = {"arm64": "aarch64", "amd64": "x86_64"}


@command(
    worker_group,
    "connect",
    remote=False,
    examples=("swamp worker connect", "swamp worker connect --name b1 --label gpu=true --slots 8"),
)
def connect(
    invocation: Invocation,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="By default, the host's.")
    ] = None,
    labels: Annotated[
        list[str] | None, Option("--label", metavar="K=V", help="What steps can ask for.")
    ] = None,
    slots: Annotated[int, Option(min=1, max=1024, metavar="N", help="Steps at once.")] = 4,
) -> None:
    """Run the steps that fit this worker, in this checkout, until it is stopped."""
    traits, layout, stop = _traits(name, labels or []), invocation.layout(), Stop()
    datastore = invocation.accept(datastore_of(layout))
    if not datastore.key:
        why = f"A worker needs {KEY_VARIABLE}, as the owners of runs have it."
        invocation.refuse(Explanation(why, code="no_worker_key"))
    from swamp_shell.worker.connection import work

    def say(text: str) -> None:
        if invocation.is_json:
            invocation.out.json({"at": now(), "message": text}, indent=-1)
        elif not invocation.is_quiet:
            invocation.out.say(f"{now()} {text}")

    os.environ["SWAMP_WORKER"] = traits.name
    for number in heeded_signals():
        signal.signal(number, lambda *_: stop.cancel())
    invocation.accept(
        refusing_on_a_fault(lambda: work(layout, datastore, traits, slots, stop, say))
    )


@command(worker_group, "list", remote=False, examples=("swamp worker list",))
def list_workers(invocation: Invocation) -> None:
    """List the workers, with what they are doing."""

    def row(worker: Document) -> Document:
        labels = ",".join(f"{k}={v}" for k, v in mapping_at(worker, "labels").items())
        return {**worker, "labels": labels, "slots": f"{worker['slotsInUse']}/{worker['slots']}"}

    def as_text(workers: list[Document], _: Channel) -> Iterator[str]:
        keys = {
            key.upper(): key for key in ("name", "status", "host", "labels", "platform", "slots")
        }
        keys["LAST HEARD"] = "lastHeardAt"
        return render.columns(keys, map(row, workers), "There is no worker.")

    invocation.answer(ListWorkers(), as_text, lambda workers: {"workers": workers})


def _traits(name: str | None, labels: list[str]) -> WorkerTraits:
    system, pairs = os.uname(), [label.partition("=") for label in labels]
    name = system.nodename if name is None else name
    if not (name and name.isprintable()):
        raise WrongUsage("--name must be printable text")
    if not all(key and equals for key, equals, _ in pairs):
        raise WrongUsage("--label takes K=V, such as gpu=true")
    by_name = {key: value for key, _, value in pairs}
    if len(by_name) < len(pairs) or len(pairs) > limits.WORKER_LABELS:
        raise WrongUsage(f"a worker has up to {limits.WORKER_LABELS} labels, each with one value")
    processor = _PROCESSORS.get(system.machine, system.machine)
    return WorkerTraits(name, by_name, f"{system.sysname.lower()}/{processor}")
