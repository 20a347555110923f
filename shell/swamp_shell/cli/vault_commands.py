"""`vault`."""

import sys
from getpass import getpass
from typing import Annotated

from typer import Argument, Option

from swamp_core import limits
from swamp_core.values import as_text
from swamp_shell.cli.arguments import BadArgument, parse_json_map
from swamp_shell.cli.groups import root
from swamp_shell.cli.invocation import Invocation
from swamp_shell.cli.options import command, command_group
from swamp_shell.cli.render import listed
from swamp_shell.operations.vaults import CreateVault, ListKeys, PutSecret, ReadSecret
from swamp_shell.text import printable

vault_group = command_group("Keep secrets, encrypted.")
root.add_typer(vault_group, name="vault")

VaultName = Annotated[str, Argument(metavar="VAULT")]


@command(
    vault_group, "create", remote=False, examples=("swamp vault create local_encryption prod",)
)
def create(
    invocation: Invocation,
    kind: Annotated[str, Argument(metavar="TYPE", help="local_encryption.")],
    name: Annotated[str, Argument(metavar="NAME", help="Lower case, digits and hyphens.")],
    config: Annotated[
        str | None, Option(metavar="JSON", help="By default, a key is generated.")
    ] = None,
) -> None:
    """Make a vault."""
    request = CreateVault(name, kind, parse_json_map(config, "--config") if config else None)
    invocation.answer(request, lambda *_: [printable(f'Created the vault "{name}".')])


@command(
    vault_group,
    "put",
    remote=False,
    examples=("swamp vault put prod api-key", "swamp vault put prod api-key --yes < key.txt"),
)
def put(
    invocation: Invocation,
    vault: VaultName,
    key: Annotated[str, Argument(metavar="KEY", help="Or KEY=VALUE.")],
    value: Annotated[
        str | None, Argument(metavar="[VALUE]", help="Better piped or typed: others can see this.")
    ] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Replace a secret that exists.")] = False,
) -> None:
    """Store a secret."""
    if value is None and "=" in key:
        key, _, value = key.partition("=")
    if value is None:
        invocation.value_of(
            invocation.perform(ListKeys(vault))
        )  # Before anything is typed in vain.
        value = _typed_or_piped(key)
    if not value:
        raise BadArgument("The value is empty. Is a variable unset?")
    stored = printable(f'Stored "{key}" in the vault "{vault}".')
    invocation.answer(PutSecret(vault, key, value, yes), lambda *_: [stored])


def _typed_or_piped(key: str) -> str:
    if sys.stdin and sys.stdin.isatty():
        try:
            content = getpass(printable(f"The value of {key}: "), sys.stderr).encode(
                errors="surrogateescape"
            )
        except EOFError:
            content = b""
    else:
        content = sys.stdin.buffer.read(limits.DOCUMENT_BYTES + 1) if sys.stdin else b""
    if not 0 < len(content) <= limits.DOCUMENT_BYTES:
        raise BadArgument("Give a value, of up to 16 MiB: as an argument, or on standard input.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise BadArgument("The value is not UTF-8 text. Store its base64 instead.") from None
    return text.removesuffix("\r\n" if text.endswith("\r\n") else "\n")


@command(vault_group, "list-keys", remote=False, examples=("swamp vault list-keys prod",))
def list_keys(invocation: Invocation, vault: VaultName) -> None:
    """List the names of a vault's secrets."""
    invocation.answer(
        ListKeys(vault),
        lambda found, _: [printable(as_text(key)) for key in listed(found, "secretKeys")],
    )


@command(
    vault_group, "read-secret", remote=False, examples=("swamp vault read-secret prod api-key",)
)
def read_secret(
    invocation: Invocation, vault: VaultName, key: Annotated[str, Argument(metavar="KEY")]
) -> None:
    """Print a secret. No other command does."""
    invocation.answer(
        ReadSecret(vault, key), lambda found, out: [out.verbatim(as_text(found["value"]))]
    )
