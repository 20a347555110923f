"""`model`."""

from collections.abc import Iterator
from typing import Annotated

import typer
from typer import Argument, Option

from swamp_core.instants import duration
from swamp_core.schemas import alternatives
from swamp_core.values import Document, as_text, mapping_at
from swamp_shell.cli import render
from swamp_shell.cli.arguments import gather_inputs, parse_inputs, parse_tags, parse_timeout
from swamp_shell.cli.following import stopping_on_signals
from swamp_shell.cli.groups import root
from swamp_shell.cli.invocation import Invocation
from swamp_shell.cli.options import (
    FromStdin,
    InputFile,
    Inputs,
    Query,
    Timeout,
    command,
    command_group,
)
from swamp_shell.cli.progress import is_detail, progress_lines
from swamp_shell.cli.terminal import Channel
from swamp_shell.events import Event
from swamp_shell.operations.method_run import MethodResult, RunMethod
from swamp_shell.operations.models import (
    CreateModel,
    DescribeType,
    GetModel,
    SearchModels,
    SearchTypes,
)
from swamp_shell.operations.request import Caller
from swamp_shell.stop import Stop
from swamp_shell.text import printable

model_group = command_group("Define models, and call their methods.")
method_group = command_group("Call a method with no workflow.")
type_group = command_group("Read what model types there are.")
root.add_typer(model_group, name="model")
model_group.add_typer(method_group, name="method")
model_group.add_typer(type_group, name="type")

TypeName = Annotated[str, Argument(metavar="TYPE", help="Such as @acme/fleet.")]


@command(
    model_group,
    "create",
    remote=False,
    examples=("swamp model create @acme/fleet fleet --global-arg region=south",),
)
def create(
    invocation: Invocation,
    model_type: TypeName,
    name: Annotated[str, Argument(metavar="NAME")],
    global_args: Annotated[
        list[str] | None, Option("--global-arg", metavar="K=V", help="A value, or an expression.")
    ] = None,
) -> None:
    """Write a model's definition file."""
    request = CreateModel(model_type, name, parse_inputs(global_args or (), "--global-arg"))
    invocation.answer(request, lambda made, _: [printable(f"Created {made['path']}")])


@command(model_group, "get", remote=False, examples=("swamp model get fleet",))
def get(invocation: Invocation, model: Annotated[str, Argument(metavar="MODEL")]) -> None:
    """Show a model's definition, and its methods."""

    def as_lines(found: Document, out: Channel) -> Iterator[str]:
        shown = ("name", "id", "type", "typeVersion", "tags", "globalArguments")
        yield from render.fields({key: found[key] for key in shown if found[key]})
        yield from _methods(found, out)

    invocation.answer(GetModel(model), as_lines)


@command(model_group, "search", "list", remote=False, examples=("swamp model search fleet",))
def search(invocation: Invocation, query: Query = "") -> None:
    """List the models that have a file."""
    columns = {"NAME": "name", "TYPE": "type", "ID": "id"}
    invocation.answer(
        SearchModels(query),
        lambda found, _: render.columns(
            columns, render.listed(found, "results"), "No model was found."
        ),
    )


@command(type_group, "search", "list", remote=False, examples=("swamp model type search acme",))
def search_types(invocation: Invocation, query: Query = "") -> None:
    """List the model types."""
    invocation.answer(
        SearchTypes(query),
        lambda found, _: render.columns(
            {"TYPE": "normalized"}, render.listed(found, "results"), "No type was found."
        ),
    )


@command(type_group, "describe", remote=False, examples=("swamp model type describe @acme/fleet",))
def describe(
    invocation: Invocation,
    model_type: TypeName,
    compact: Annotated[bool, Option("--compact", help="Of its data, only the names.")] = False,
) -> None:
    """Show a type's global arguments, its methods and the data that they write."""

    def as_lines(found: Document, out: Channel) -> Iterator[str]:
        yield out.paint(printable(f"{mapping_at(found, 'type')['raw']} {found['version']}"), "bold")
        if shared := list(_parameters(mapping_at(found, "globalArguments"))):
            yield from ("Global arguments:", *(f"  {line}" for line in shared))
        yield from _methods(found, out)
        if specs := render.listed(found, "dataOutputSpecs"):
            yield "Data:"
        for spec in specs:
            about = (
                spec
                if compact
                else f"{spec['specName']}  {spec['kind']}, lifetime {spec['lifetime']}"
            )
            yield printable(f"  {about}")

    invocation.answer(DescribeType(model_type, compact), as_lines)


def _methods(found: Document, out: Channel) -> Iterator[str]:
    yield "Methods:"
    for method in render.listed(found, "methods"):
        name = out.paint(printable(method["name"]), "cyan")
        yield f"  {name}  {printable(method['description'])}".rstrip()
        yield from (f"    {line}" for line in _parameters(method["arguments"]))


def _parameters(schema: Document) -> Iterator[str]:
    properties = mapping_at(schema, "properties")
    for name in properties:
        field = mapping_at(properties, name)
        kinds = (
            as_text(each.get("enum") or each.get("type")) for each in alternatives(field, schema)
        )
        notes = (
            " or ".join(kind for kind in kinds if kind not in ("", "null")),
            "required" if name in render.listed(schema, "required") else "",
            f"default {as_text(field['default'])}" if field.get("default") is not None else "",
            "sensitive" if field.get("sensitive") else "",
            as_text(field.get("description")),
        )
        yield printable(f"{name}  {', '.join(filter(None, notes))}".rstrip())


@command(
    method_group,
    "run",
    remote=False,
    skips=True,
    examples=(
        "swamp model method run fleet scan --input prefix=web",
        "swamp model method run @acme/fleet scan far --input region=north",
    ),
)
def run(
    invocation: Invocation,
    target: Annotated[str, Argument(metavar="MODEL|@TYPE")],
    method: Annotated[str, Argument(metavar="METHOD")],
    name: Annotated[str | None, Argument(metavar="[NAME]", help="After a type: the model.")] = None,
    inputs: Inputs = None,
    input_file: InputFile = None,
    stdin: FromStdin = False,
    tags: Annotated[list[str] | None, Option("--tag", metavar="K=V", help="Tag its data.")] = None,
    timeout: Timeout = None,
) -> None:
    """Call one method. With an array or NDJSON on --stdin, once for each item until one fails."""
    if name is None and target.startswith("@"):
        raise typer.BadParameter("after a type and a method, give the model's name")
    progress = invocation.terminal.err if invocation.is_json else invocation.out
    seconds, items = parse_timeout(timeout), gather_inputs(inputs, input_file, stdin)

    def listen(event: Event) -> None:
        if invocation.is_verbose or not (
            invocation.is_quiet or invocation.is_json or is_detail(event)
        ):
            progress.write("\n".join(progress_lines(event, progress)))

    for item in items:
        request = RunMethod(
            name or target,
            method,
            name and target,
            item,
            parse_tags(tags or ()),
            **invocation.skips,
        )
        with stopping_on_signals(stop := Stop(seconds)):
            result = invocation.value_of(invocation.perform(request, Caller(listen, stop)))
        if invocation.is_json:
            invocation.out.json(result, indent=-1 if items[1:] else 2)
        elif not invocation.is_quiet:
            invocation.out.write("\n".join(_summary(result, invocation.out)))


def _summary(result: MethodResult, out: Channel) -> Iterator[str]:
    yield from render.reports(result.reports.values(), out)
    called = printable(f"{result.model_name}.{result.method_name}")
    yield f"{out.mark('succeeded')} {called} succeeded in {duration(result.duration)}"
    yield from (printable(f"  {each.name}  {each.path}") for each in result.data_artifacts)
