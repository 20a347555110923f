"""The dashboard's URLs. Names go in the query, since they may hold any character."""

from __future__ import annotations

from urllib.parse import quote, urlencode

HOME = "/dashboard"


def address(*segments: str, **query: object) -> str:
    given = {name: value for name, value in query.items() if value not in (None, "", (), False)}
    path = "/".join((HOME, *(quote(segment, safe="") for segment in segments)))
    return f"{path}?{urlencode(given, doseq=True)}" if given else path


def run_address(run_id: str, *segments: str, **query: object) -> str:
    return address("runs", run_id, *segments, **query)
