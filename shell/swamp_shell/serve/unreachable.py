"""Why a server could not be reached, in words that name the cause."""

from __future__ import annotations

import aiohttp

from swamp_shell.serve.address import Address

# OpenSSL's X509_V_ERR codes.
_UNKNOWN_AUTHORITY = (2, 7, 18, 19, 20, 21)
_STRICT_CHECKS = range(78, 95)


def why_unreachable(address: Address, error: Exception) -> str:
    server = f"The server at {address.url}"
    match error:
        case aiohttp.WSServerHandshakeError(status=401 | 403):
            problem = "refused the token" if address.token else "needs a token"
            return f"{server} {problem}. Give it with --token or SWAMP_SERVER_TOKEN."
        case aiohttp.WSServerHandshakeError(status=status):
            return f"{server} answered HTTP {status}, and not as a swamp server."
        case aiohttp.ClientConnectorCertificateError(certificate_error=cause):
            reason = str(getattr(cause, "verify_message", cause)).rstrip(".")
            remedy = _remedy(getattr(cause, "verify_code", 0), address.ca_cert)
            return f"{server} has a certificate that is not trusted: {reason}. {remedy}"
        case aiohttp.ClientSSLError() | aiohttp.ServerDisconnectedError():
            other = "ws://" if address.is_secure else "wss://"
            return f"{server} broke off the handshake. Does it speak {other}?"
        case _:
            detail = getattr(error, "strerror", None) or str(error) or "it did not answer in time"
            return f"{server} cannot be reached ({detail}). Is swamp serve running there?"


def _remedy(verify_code: int, ca_cert: str | None) -> str:
    if verify_code in _STRICT_CHECKS:
        return (
            "Python 3.13 and later hold certificates to RFC 5280: issue them again, the "
            "authority's with basicConstraints=critical,CA:TRUE and keyUsage=critical,keyCertSign."
        )
    if verify_code not in _UNKNOWN_AUTHORITY:
        return "Give the server a certificate that is in date, and is for this host name."
    if ca_cert:
        return f"The authority in {ca_cert} did not issue it."
    return "If it is yours, give its authority with --ca-cert or SWAMP_CA_CERT."
