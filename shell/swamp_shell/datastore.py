"""The settings that move runs and data to a database which many hosts share."""

from __future__ import annotations

from collections.abc import Mapping

from returns.result import Failure, Result, Success

from swamp_core import limits
from swamp_core.instants import seconds_of
from swamp_core.refusals import BadRequest, Refusal
from swamp_core.values import Value

URL_VARIABLE = "SWAMP_DATASTORE"
KEY_VARIABLE = "SWAMP_WORKER_KEY"
LEASE_VARIABLE = "SWAMP_LEASE"
_SCHEMES = ("postgresql://", "postgres://")
_LEASE_SECONDS = (1, 86_400)


class Datastore(Value):
    url: str
    key: str | None = None
    lease: float = limits.DEFAULT_LEASE_SECONDS

    def __repr__(self) -> str:
        return "Datastore(...)"  # It holds secrets.


def datastore_in(environment: Mapping[str, str]) -> Result[Datastore | None, Refusal]:
    """No refusal quotes the address, which may hold a password."""
    if not (url := environment.get(URL_VARIABLE, "").strip()):
        return Success(None)
    key = environment.get(KEY_VARIABLE, "").strip() or None
    lease = seconds_of(environment.get(LEASE_VARIABLE) or str(limits.DEFAULT_LEASE_SECONDS)) or 0
    if why := _problem(url, key, lease):
        return Failure(BadRequest(why, "bad_datastore"))
    return Success(Datastore(url, key, lease))


def setting_that_workers_lack(datastore: Datastore | None) -> str | None:
    return URL_VARIABLE if datastore is None else None if datastore.key else KEY_VARIABLE


def _problem(url: str, key: str | None, lease: float) -> str | None:
    from importlib.util import find_spec

    if not url.startswith(_SCHEMES):
        kind, colon, _ = url.partition(":")
        named = f' "{kind}"' if colon and kind.isalnum() else ""
        return (
            f"{URL_VARIABLE} names a kind of datastore{named} that is not built. "
            "Give a postgresql:// address, or remove it to keep runs in the repository."
        )
    authority, _, path = url.partition("://")[2].partition("/")
    if authority.count("@") > 1 or "@" in path.partition("?")[0]:
        return f"In {URL_VARIABLE}, write a password's @ as %40, and its / as %2F."
    if key and len(key) < limits.SHORTEST_WORKER_KEY:
        return (
            f"{KEY_VARIABLE} needs {limits.SHORTEST_WORKER_KEY} characters or more.\n"
            "To make one:  openssl rand -hex 32"
        )
    if not _LEASE_SECONDS[0] <= lease <= _LEASE_SECONDS[1]:
        return f"{LEASE_VARIABLE} must be a time from 1s to 1d, such as 30s."
    if not all(map(find_spec, ("psycopg", "procrastinate"))):
        return (
            f"{URL_VARIABLE} needs the extra postgres.\n"
            'To add it, in a clone of swamp-workflows:  pip install ".[postgres]"'
        )
    return None
