"""Who is signed in. A session is a file beside the tokens, so it outlives a restart."""

from __future__ import annotations

import os
import secrets
import time

import msgspec

from swamp_core.run.journal import decoded_line
from swamp_core.values import Value
from swamp_shell.serve.tokens import Member, Tokens, digest_of
from swamp_shell.store import files

SESSION_SECONDS = 12 * 3600


class _Session(Value):
    name: str | None
    token_digest: str
    ends_at: float


class Sessions:
    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self._folder = os.path.join(tokens.folder, "sessions")

    def begin(self, member: Member) -> str:
        """Gives the cookie's value, of which only a digest is stored."""
        os.makedirs(self._tokens.folder, mode=0o700, exist_ok=True)
        os.makedirs(self._folder, mode=0o700, exist_ok=True)
        for name in files.names_in(self._folder):
            if not name.startswith(".") and self._read(name) is None:
                files.remove(os.path.join(self._folder, name))
        cookie = secrets.token_urlsafe(32)
        session = _Session(member.name, member.digest, time.time() + SESSION_SECONDS)
        path = os.path.join(self._folder, digest_of(cookie))
        files.create(path, msgspec.json.encode(session), mode=0o600)
        return cookie

    def member_of(self, cookie: str) -> Member | None:
        session = self._read(digest_of(cookie))
        return self._tokens.current(session.name, session.token_digest) if session else None

    def end(self, cookie: str) -> None:
        files.remove(os.path.join(self._folder, digest_of(cookie)))

    def _read(self, name: str) -> _Session | None:
        content = files.read_if_there(os.path.join(self._folder, name))
        session = decoded_line(msgspec.json.Decoder(_Session), content)
        return session if session and session.ends_at > time.time() else None
