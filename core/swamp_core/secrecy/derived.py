"""A secret that is encoded or cut up no longer looks like itself, and is still secret."""

from __future__ import annotations

from collections.abc import Iterator

from swamp_core.secrecy.redactor import MASK, Redactor


def made_of_secrets(redactor: Redactor, arguments: object, result: object) -> list[str]:
    """The texts in a function's result that owe something to a secret in its arguments.

    One that is there without the secret does not, nor one that holds every secret whole.
    """
    given = list(_texts(arguments)) if redactor else []
    masked = [redactor.text(text) for text in given]
    if masked == given:
        return []
    secrets = sum(
        after.count(MASK) - before.count(MASK) for before, after in zip(given, masked, strict=True)
    )
    return [
        text
        for text in _texts(result)
        for shown in [redactor.text(text)]
        if not any(shown in each for each in masked)
        and shown.count(MASK) - text.count(MASK) < secrets
    ]


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str | bytes):
        yield value if isinstance(value, str) else value.decode(errors="replace")
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
