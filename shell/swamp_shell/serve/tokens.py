"""Named tokens. Only their digests are stored, a file each, outside the repository."""

from __future__ import annotations

import hashlib
import hmac
import os
import re
import secrets

import msgspec
from returns.result import Failure, Result, Success

from swamp_core.instants import Instant
from swamp_core.refusals import BadRequest, Refusal
from swamp_core.run.journal import decoded_line
from swamp_core.values import Value, did_you_mean
from swamp_shell.clock import now
from swamp_shell.store import files
from swamp_shell.store.layout import Layout

_NAME = r"[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}"


class Member(Value):
    """Whoever holds a token."""

    name: str | None
    """None for the server's own token."""
    digest: str
    read_only: bool = False
    created_at: Instant = ""


def config_folder() -> str:
    home = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return os.path.join(home, "swamp")


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="surrogateescape")).hexdigest()


class Tokens:
    """Of one repository. Nothing is cached, so a change takes effect at once."""

    def __init__(self, layout: Layout, servers_own: str | None = None) -> None:
        repository = digest_of(os.path.realpath(layout.root))[:32]
        self.folder = os.path.join(config_folder(), "tokens", repository)
        self._owner = Member(None, digest_of(servers_own)) if servers_own else None

    def create(self, name: str, *, read_only: bool) -> Result[str, Refusal]:
        if not re.fullmatch(_NAME, name):
            allowed = "up to 64 letters, digits and _.@-, beginning with a letter or a digit"
            return Failure(BadRequest(f'"{name}" cannot be a token\'s name: use {allowed}.'))
        token = f"{name}.{secrets.token_hex(32)}"
        content = msgspec.json.encode(Member(name, digest_of(token), read_only, now()))
        os.makedirs(self.folder, mode=0o700, exist_ok=True)
        if not files.create(self._path(name), content, durably=True, mode=0o600):
            why = f'There is a token "{name}" already. To replace it, revoke it first.'
            return Failure(BadRequest(why, "token_exists"))
        return Success(token)

    def revoke(self, name: str) -> Result[None, Refusal]:
        if name not in (names := self._names()):
            why = f'There is no token "{name}"{did_you_mean(name, names)}.'
            return Failure(BadRequest(why, "token_not_found"))
        files.remove(self._path(name))
        files.sync_folder(self.folder)
        return Success(None)

    def members(self) -> list[Member]:
        return list(filter(None, map(self._stored, self._names())))

    def holder_of(self, token: str) -> Member | None:
        digest = digest_of(token)
        return self.current(None, digest) or self.current(token.rpartition(".")[0], digest)

    def current(self, name: str | None, digest: str) -> Member | None:
        """None if that token has been revoked, even if its name is in use again."""
        member = self._owner if name is None else self._stored(name)
        return member if member and hmac.compare_digest(member.digest, digest) else None

    def _stored(self, name: str) -> Member | None:
        if not re.fullmatch(_NAME, name):
            return None
        return decoded_line(msgspec.json.Decoder(Member), files.read_if_there(self._path(name)))

    def _names(self) -> list[str]:
        names = files.names_in(self.folder)
        return sorted(name.removesuffix(".json") for name in names if name.endswith(".json"))

    def _path(self, name: str) -> str:
        return os.path.join(self.folder, f"{name}.json")
