"""The options that commands share, and the decorator that turns them into an Invocation."""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, ClassVar, cast

import typer
from typer import Argument, Option
from typer.core import TyperCommand

from swamp_core.advice.command import Explanation
from swamp_shell.cli.arguments import BadArgument, WrongUsage
from swamp_shell.cli.invocation import Invocation, LogLevel

Body = Callable[..., None]
Names = list[str] | None

WorkflowName = Annotated[str, Argument(metavar="WORKFLOW", help="Its name or id.")]
Target = Annotated[
    str, Argument(metavar="RUN", help="A run's id, a unique prefix of one, or a workflow's latest.")
]
RunId = Annotated[
    str | None, Option("--run", metavar="ID", help="The run, when there are several.")
]
Reason = Annotated[str | None, Option("--reason", metavar="TEXT", help="Why, for the record.")]
Query = Annotated[str, Argument(metavar="[TEXT]", help="Show only what mentions this.")]
Inputs = Annotated[
    list[str] | None,
    Option("--input", metavar="K=V", help="Also a.b=v, k:json=JSON, k=@file or a JSON object."),
]
InputFile = Annotated[
    str | None, Option("--input-file", metavar="FILE", help="Inputs in YAML or JSON.")
]
DetachFlag = Annotated[
    bool, Option("--detach", help="With --server: return as soon as it has started.")
]
FromStdin = Annotated[bool, Option("--stdin", help="Read inputs from standard input.")]
Timeout = Annotated[
    str | None, Option("--timeout", metavar="TIME", help="Cancel after this long: 90, 30s, 5m, 1d.")
]


def _common(
    json: Annotated[bool, Option("--json", help="Print one JSON document.")] = False,
    quiet: Annotated[bool, Option("--quiet", "-q", help="Print no progress.")] = False,
    no_color: Annotated[bool, Option("--no-color", help="Print no colour.")] = False,
    log: Annotated[bool, Option("--log", help="Print plain lines, even on a terminal.")] = False,
    verbose: Annotated[bool, Option("--verbose", "-v", help="Show debug lines too.")] = False,
    log_level: Annotated[
        LogLevel, Option(metavar="LEVEL", help="As -v from debug down; as -q from warning up.")
    ] = "info",
    no_telemetry: Annotated[bool, Option("--no-telemetry", hidden=True)] = False,
    repo_dir: Annotated[
        str | None, Option(metavar="DIR", help="The repository (or SWAMP_REPO_DIR).")
    ] = None,
) -> None: ...


def _remote(
    server: Annotated[
        str | None, Option(metavar="URL", help="Do it on this server (or SWAMP_SERVE_URL).")
    ] = None,
    token: Annotated[
        str | None, Option(metavar="TEXT", help="The server's token (or SWAMP_SERVER_TOKEN).")
    ] = None,
    ca_cert: Annotated[
        str | None, Option(metavar="FILE", help="A certificate to trust (or SWAMP_CA_CERT).")
    ] = None,
) -> None: ...


def _skips(
    skip_all_checks: Annotated[
        bool, Option("--skip-checks", help="Skip pre-flight checks.")
    ] = False,
    skip_check_names: Annotated[
        Names, Option("--skip-check", metavar="NAME", help="Skip this one.")
    ] = None,
    skip_check_labels: Annotated[
        Names, Option("--skip-check-label", metavar="LABEL", help="Skip these.")
    ] = None,
    skip_all_reports: Annotated[bool, Option("--skip-reports", help="Run no report.")] = False,
    skip_report_names: Annotated[
        Names, Option("--skip-report", metavar="NAME", help="Skip this one.")
    ] = None,
    skip_report_labels: Annotated[
        Names, Option("--skip-report-label", metavar="LABEL", help="Skip these.")
    ] = None,
    report_names: Annotated[
        Names, Option("--report", metavar="NAME", help="Run only this report.")
    ] = None,
    report_labels: Annotated[
        Names, Option("--report-label", metavar="LABEL", help="Run only these.")
    ] = None,
) -> None: ...


class _Command(TyperCommand):
    """Adds the shared options, and gives its function an Invocation that is set up from them."""

    context_class = Invocation
    shared: ClassVar[tuple[Body, ...]] = (_common,)

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.params += [each for options in self.shared for each in _declared_by(options).params]

    def invoke(self, invocation: Any) -> None:
        given: dict[Body, dict[str, Any]] = {
            options: {
                str(each.name): invocation.params.pop(each.name)
                for each in _declared_by(options).params
            }
            for options in self.shared
        }
        del given[_common]["no_telemetry"]  # Accepted for swamp's scripts: nothing is ever sent.
        skips = {name: value for name, value in given.get(_skips, {}).items() if value}
        invocation.set_up(
            **given[_common], **given.get(_remote, {}), may_be_remote=_remote in given, skips=skips
        )
        try:
            super().invoke(invocation)
        except WrongUsage as error:
            raise typer.BadParameter(str(error), invocation) from None
        except BadArgument as error:
            invocation.refuse(Explanation(str(error), code="bad_argument"))
        if fault := invocation.out.fault:
            message = f"The output could not be written: {fault.strerror}"
            invocation.refuse(Explanation(message, code="output_failed"))


def command(
    group: typer.Typer,
    name: str,
    *aliases: str,
    remote: bool = True,
    skips: bool = False,
    examples: tuple[str, ...],
) -> Callable[[Body], Body]:
    """The body takes an Invocation first, then its own arguments and options."""

    class Command(_Command):
        shared = (*[_skips] * skips, _common, *[_remote] * remote)

    def register(body: Body) -> Body:
        epilog = "\b\nExamples:\n" + "\n".join(f"  {example}" for example in examples)
        for each in (name, *aliases):
            group.command(each, cls=Command, epilog=epilog, hidden=each != name)(body)
        return body

    return register


def command_group(description: str) -> typer.Typer:
    return typer.Typer(
        help=description,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


@cache
def _declared_by(options: Body) -> TyperCommand:
    holder = typer.Typer(add_completion=False)
    holder.command()(options)
    return cast(TyperCommand, typer.main.get_command(holder))
