"""`swamp token`."""

from typing import Annotated

from returns.result import Success
from typer import Argument, Option

from swamp_shell.cli import render
from swamp_shell.cli.groups import root
from swamp_shell.cli.options import command, command_group
from swamp_shell.cli.session import Session
from swamp_shell.serve.tokens import Tokens
from swamp_shell.workspace import guarded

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
    session: Session,
    name: Name,
    read_only: Annotated[bool, Option("--read-only", help="It can read and preview.")] = False,
) -> None:
    """Make a token, and print it this once."""
    tokens = Tokens(session.layout())
    token = session.accept(guarded(lambda: tokens.create(name, read_only=read_only)))
    if session.is_json:
        session.out.json({"name": name, "readOnly": read_only, "token": token})
    else:
        session.out.write(token)


@command(token_group, "list", remote=False, examples=("swamp token list",))
def list_tokens(session: Session) -> None:
    """List the tokens by name."""
    tokens = Tokens(session.layout())
    members = session.accept(guarded(lambda: Success(tokens.members())))
    if session.is_json:
        listed = [
            {"name": m.name, "readOnly": m.read_only, "createdAt": m.created_at} for m in members
        ]
        session.out.json({"tokens": listed})
        return
    rows = [(m.name or "", "read-only" if m.read_only else "full", m.created_at) for m in members]
    session.out.write(
        "\n".join(render.table(("NAME", "ACCESS", "CREATED"), rows, "There is no token."))
    )


@command(token_group, "revoke", remote=False, examples=("swamp token revoke oncall",))
def revoke(session: Session, name: Name) -> None:
    """Revoke a token, on open connections and dashboard sessions too."""
    tokens = Tokens(session.layout())
    session.accept(guarded(lambda: tokens.revoke(name)))
    if session.is_json:
        session.out.json({"revoked": name})
    else:
        session.out.say(f'Revoked the token "{name}".')
