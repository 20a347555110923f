"""From the words of a command line to an exit code."""

from importlib import import_module
from typing import Annotated

import typer

from swamp_core.values import is_unicode
from swamp_shell.cli.groups import root
from swamp_shell.cli.terminal import Terminal

# Importing a module registers its commands. Only those that the first words can name are imported.
_MODULES: dict[tuple[str, ...], str] = {
    **{("workflow", verb): f"{verb}_command" for verb in ("run", "resume", "watch")},
    **{
        ("workflow", verb): "control_commands"
        for verb in ("approve", "reject", "approvals", "cancel", "recover")
    },
    ("workflow", "validate"): "definition_commands",
    ("repo", "init"): "definition_commands",
    ("workflow", "history"): "history_commands",
    **{
        (noun,): f"{noun}_commands"
        for noun in ("model", "data", "vault", "report", "token", "datastore", "worker")
    },
    ("serve",): "serve_command",
}
_GLOBAL_FLAGS = (
    *("--json", "-q", "--quiet", "-v", "--verbose"),
    *("--no-color", "--log", "--no-telemetry"),
)
_GROUPS = (
    *("workflow", "history", "repo", "run", "schema"),
    *("model", "method", "type", "data", "vault", "report", "token", "datastore", "worker"),
)
_USAGE_ERROR = 2


def commands_for(words: list[str]) -> typer.Typer:
    """With no words, or ones that name no command, all of them, in the order of the help."""
    named = _MODULES.get(tuple(words[:2])) or _MODULES.get(tuple(words[:1]))
    for module in [named] if named else _MODULES.values():
        import_module(f"swamp_shell.cli.{module}")
    return root


def _print_version(wanted: bool) -> None:
    if wanted:
        from swamp_shell.cli.definition_commands import installed_version

        typer.echo(f"swamp-workflows {installed_version()}")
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
        return commands_for(words)(words, prog_name="swamp", standalone_mode=False) or 0
    except typer.Abort:  # Ctrl-C or end of file, at a question.
        return 1
    except typer.TyperException as error:
        _report_usage(error, as_json="--json" in words)
        return _USAGE_ERROR


def _in_our_spelling(words: list[str]) -> list[str]:
    """swamp takes its global flags before the command too, and has `workflow run search`."""
    leading: list[str] = []
    rest: list[str] = []
    for index, word in enumerate(words):
        is_level = word.startswith("--log-level") or leading[-1:] == ["--log-level"]
        if word in _GLOBAL_FLAGS or is_level:
            leading.append(word)
            continue
        rest.append(word)
        if word not in _GROUPS:
            rest += words[index + 1 :]
            break
    if rest[:3] in (["workflow", "run", "search"], ["workflow", "run", "list"]):
        rest[1] = "history"
    end = rest.index("--") if "--" in rest else len(rest)
    return [*rest[:end], *leading, *rest[end:]]


def _report_usage(error: typer.TyperException, *, as_json: bool) -> None:
    err, message = Terminal(allows_colour=False).err, error.format_message()
    context = getattr(error, "ctx", None)
    if as_json:
        err.json({"error": message, "code": "usage"})
    elif context is None or message.startswith("Usage:"):
        err.say(message)
    else:
        err.say(f"{message}\nFor help:  {context.command_path} --help")
