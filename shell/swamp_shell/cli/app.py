"""From the words of a command line to an exit code."""

from copy import copy
from typing import Annotated

import typer

from swamp_core.values import is_unicode

# Importing a module registers its commands, and help lists them in this order.
# isort: off
from swamp_shell.cli import run_commands, control_commands, definition_commands  # noqa: F401
from swamp_shell.cli import history_commands, serve_command  # noqa: F401

# isort: on
from swamp_shell.cli.groups import root
from swamp_shell.cli.terminal import Terminal

_GLOBAL_FLAGS = ("--json", "-q", "--quiet", "--no-color", "--log", "--no-telemetry")
_USAGE_ERROR = 2


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"swamp-workflows {version('swamp-workflows')}")
        raise typer.Exit


@root.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None: ...


def run(words: list[str]) -> int:
    try:
        if not all(map(is_unicode, words)):
            raise typer.BadParameter("an argument is not UTF-8 text")
        words = _in_our_spelling(words)
        return _narrowed(root, words)(words, prog_name="swamp", standalone_mode=False) or 0
    except typer.TyperException as error:
        _report_usage(error, as_json="--json" in words)
        return _USAGE_ERROR


def _in_our_spelling(words: list[str]) -> list[str]:
    """swamp takes its global flags before the command too, and has `workflow run search`."""
    leading, rest = [], []
    for index, word in enumerate(words):
        if word in _GLOBAL_FLAGS:
            leading.append(word)
            continue
        rest.append(word)
        if word not in ("workflow", "history", "repo", "run"):
            rest += words[index + 1 :]
            break
    if rest[:3] in (["workflow", "run", "search"], ["workflow", "run", "list"]):
        rest[1] = "history"
    end = rest.index("--") if "--" in rest else len(rest)
    return [*rest[:end], *leading, *rest[end:]]


def _narrowed(group: typer.Typer, words: list[str]) -> typer.Typer:
    """Only the command that is named, if one is: typer would build all of them first."""
    commands = [each for each in group.registered_commands if [each.name] == words[:1]]
    groups = [copy(each) for each in group.registered_groups if [each.name] == words[:1]]
    if not commands and not groups:
        return group
    for each in groups:
        each.typer_instance = each.typer_instance and _narrowed(each.typer_instance, words[1:])
    narrowed = copy(group)
    narrowed.registered_commands, narrowed.registered_groups = commands, groups
    return narrowed


def _report_usage(error: typer.TyperException, *, as_json: bool) -> None:
    err, message = Terminal(allows_colour=False).err, error.format_message()
    context = getattr(error, "ctx", None)
    if as_json:
        err.json({"error": message})
    elif context is None or message.startswith("Usage:"):
        err.say(message)
    else:
        err.say(f"{message}\nFor help:  {context.command_path} --help")
