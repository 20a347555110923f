"""`swamp token`."""

from typing import Annotated

from returns.result import Success
from typer import Argument, Option

from swamp_shell.cli import render
from swamp_shell.cli.groups import root
from swamp_shell.cli.invocation import Invocation
from swamp_shell.cli.options import command, command_group
from swamp_shell.serve.tokens import Tokens
from swamp_shell.store.faults import refusing_on_a_fault

token_group = command_group("Manage who may use this repository's server.")
root.add_typer(token_group, name="token")

Name = Annotated[str, Argument(metavar="NAME", help="Recorded as who started or decided.")]


@command(
    token_group,
    "create",
    remote=False,
    examples=("swamp token create oncall", "swamp token create status-page --read-only"),
)
def create(
    invocation: Invocation,
    name: Name,
    read_only: Annotated[bool, Option("--read-only", help="It can read and preview.")] = False,
) -> None:
    """Make a token, and print it this once."""
    tokens = Tokens(invocation.layout())
    token = invocation.accept(refusing_on_a_fault(lambda: tokens.create(name, read_only=read_only)))
    if invocation.is_json:
        invocation.out.json({"name": name, "readOnly": read_only, "token": token})
    else:
        invocation.out.write(token)


@command(token_group, "list", remote=False, examples=("swamp token list",))
def list_tokens(invocation: Invocation) -> None:
    """List the tokens by name."""
    tokens = Tokens(invocation.layout())
    members = invocation.accept(refusing_on_a_fault(lambda: Success(tokens.members())))
    if invocation.is_json:
        listed = [
            {"name": m.name, "readOnly": m.read_only, "createdAt": m.created_at} for m in members
        ]
        invocation.out.json({"tokens": listed})
        return
    rows = [(m.name or "", "read-only" if m.read_only else "full", m.created_at) for m in members]
    invocation.out.write(
        "\n".join(render.table(("NAME", "ACCESS", "CREATED"), rows, "There is no token."))
    )


@command(token_group, "revoke", remote=False, examples=("swamp token revoke oncall",))
def revoke(invocation: Invocation, name: Name) -> None:
    """Revoke a token, on open connections and dashboard sessions too."""
    tokens = Tokens(invocation.layout())
    invocation.accept(refusing_on_a_fault(lambda: tokens.revoke(name)))
    if invocation.is_json:
        invocation.out.json({"revoked": name})
    else:
        invocation.out.say(f'Revoked the token "{name}".')
