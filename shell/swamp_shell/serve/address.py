"""Where a client connects, and what of that may be printed."""

from __future__ import annotations

import ipaddress
import os
from urllib.parse import parse_qs, urlsplit

from returns.result import Failure, Result, Success

from swamp_core.refusals import BadRequest, Refusal
from swamp_core.values import Value

_IS_SECURE = {"ws": False, "http": False, "wss": True, "https": True}


class Address(Value):
    url: str
    """Without user info or query, either of which may hold a credential."""
    is_secure: bool
    token: str | None
    ca_cert: str | None

    @property
    def options(self) -> tuple[str, ...]:
        return ("--server", self.url, *(("--ca-cert", self.ca_cert) if self.ca_cert else ()))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def parse_address(url: str, token: str | None, ca_cert: str | None) -> Result[Address, Refusal]:
    malformed = BadRequest("--server takes a ws, wss, http or https URL, such as wss://host:9090.")
    try:
        parts = urlsplit(url.strip())
        if parts.scheme not in _IS_SECURE or not parts.hostname or parts.port == 0:
            return Failure(malformed)
    except ValueError:
        return Failure(malformed)
    clean = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    if not _IS_SECURE[parts.scheme] and not is_loopback(parts.hostname):
        reason = (
            "is not on loopback, and the token would travel in the clear. Use wss:// or https://"
        )
        return Failure(BadRequest(f"{clean} {reason}."))
    token = (token or parse_qs(parts.query).get("token", [""])[0]).strip()
    if not (token.isascii() and token.isprintable()):
        return Failure(BadRequest("The token holds a character that an HTTP header cannot."))
    trusted = os.path.abspath(ca_cert) if ca_cert else None
    return Success(Address(clean, _IS_SECURE[parts.scheme], token or None, trusted))
