"""A server's settings, and the rules that keep them safe: it runs shell commands."""

from __future__ import annotations

import os
import secrets
import ssl
from pathlib import Path

from returns.result import Failure, Result, Success

from swamp_core.refusals import BadRequest, Refusal
from swamp_core.values import Value
from swamp_shell.serve.address import is_loopback
from swamp_shell.serve.tokens import config_folder
from swamp_shell.store.files import describe
from swamp_shell.workspace import TOKEN_VARIABLE


class Settings(Value):
    host: str
    port: int
    tls: ssl.SSLContext | None
    token: str
    token_file: str | None


def server_settings(
    host: str, port: int, cert_file: str | None, key_file: str | None
) -> Result[Settings, Refusal]:
    return Result.do(
        Settings(host, port, tls, *token)
        for tls in _tls(host, cert_file, key_file)
        for token in _token()
    )


def _tls(
    host: str, cert_file: str | None, key_file: str | None
) -> Result[ssl.SSLContext | None, Refusal]:
    if not cert_file and not key_file:
        needed = f'"{host}" is not loopback, so TLS is required: give --cert-file and --key-file.'
        return Success(None) if is_loopback(host) else Failure(BadRequest(needed))
    if not cert_file or not key_file:
        return Failure(BadRequest("--cert-file and --key-file go together."))
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(cert_file, key_file)
    except OSError as error:
        return Failure(
            BadRequest(f"{cert_file} and {key_file} cannot be used for TLS: {error.strerror}")
        )
    return Success(context)


def _token() -> Result[tuple[str, str | None], Refusal]:
    """Taken out of the environment, so that not even a Python method can pass it on."""
    if token := os.environ.pop(TOKEN_VARIABLE, "").strip():
        return Success((token, None))
    path = Path(config_folder(), "server-token")
    try:
        return Success((_token_in(path), str(path)))
    except OSError as error:
        advice = f"Set {TOKEN_VARIABLE} instead."
        return Failure(BadRequest(f"A token could not be stored: {describe(error)}. {advice}"))


def _token_in(path: Path) -> str:
    """A restart keeps its token, unless others could have read the file."""
    is_private = path.exists() and path.stat().st_mode & 0o077 == 0
    if is_private and (token := path.read_text(errors="replace").strip()):
        return token
    token = f"serve.{secrets.token_hex(32)}"
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    path.unlink(missing_ok=True)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(f"{token}\n")
    return token
